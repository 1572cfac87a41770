//! What SFTP cannot do, in a remote `sh` that stays open so that each job costs one round trip.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::try_join;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::{SetOnce, mpsc, oneshot};

use crate::delta::{Reuse, UNIT};
use crate::digest::{Digest, Unhashed};
use crate::task::{self, Task};

/// Picks the first tool that gets the digest of nothing right, and prints that digest
/// on a line of its own.
const SET_UP: &str = r#"export LC_ALL=C; exec 2>/dev/null
pick() {
  for tool in "$@"; do
    case $($tool </dev/null) in e3b0c44298fc1c149afbf4c8996fb924*) echo "$tool"; return;; esac
  done
  echo false
}
light=$(pick sha256sum 'openssl dgst -sha256 -r' 'shasum -a 256' 'sha256 -r') fast=
echo; $light </dev/null
"#;
/// OpenSSL takes longer to start, but uses the processor's SHA instructions.
const USE_FAST: &str = "tool=${fast:=$(pick 'openssl dgst -sha256 -r' \"$light\")}\n";
const USE_LIGHT: &str = "tool=$light\n";
const FAST_FROM: u64 = 4 << 20;
/// How long the shell may take to answer the set-up.
const SET_UP_TIME: Duration = Duration::from_secs(15);
/// The most lines that one script may print.
const MOST_LINES: usize = 8192;
const MOST_FOLDERS: usize = 4096;

/// A batch ends at this many files or this much text, well below any limit on arguments.
const BATCH_FILES: usize = 512;
const BATCH_TEXT: usize = 48 << 10;
/// Files that come up within this time share a process.
const BATCH_PAUSE: Duration = Duration::from_millis(5);

/// A remote `sh` that hashes, copies and finds files. Dropping it closes its channel.
#[derive(Debug)]
pub(crate) struct Shell {
    scripts: Scripts,
    wanted: mpsc::UnboundedSender<Wanted>,
    /// What came of the set-up.
    usable: Arc<SetOnce<Result<(), Unhashed>>>,
    pump: Task,
}

/// A file that waits to join a batch.
#[derive(Debug)]
struct Wanted {
    quoted: Vec<u8>,
    size: u64,
    answer: oneshot::Sender<Digest>,
}

/// Runs scripts in turn, and answers each with the lines that it printed.
#[derive(Debug, Clone)]
struct Scripts(mpsc::UnboundedSender<(Vec<u8>, Answer)>);
type Answer = oneshot::Sender<Vec<Vec<u8>>>;

impl Shell {
    /// Takes over a channel that should be running `sh`. Jobs may follow at once, ahead of its
    /// first answer. If it turns out that it cannot hash, the channel is closed.
    pub fn start(channel: impl AsyncRead + AsyncWrite + Send + 'static) -> Self {
        let (scripts, to_run) = mpsc::unbounded_channel();
        let scripts = Scripts(scripts);
        let (wanted, to_batch) = mpsc::unbounded_channel();
        let batches = batch(to_batch, scripts.clone());
        let serve = async move {
            let (input, output) = tokio::io::split(channel);
            let (running, to_answer) = mpsc::unbounded_channel();
            // Random, so that no file's name can end an answer.
            let end_mark = format!("handrail-{:016x}", fastrand::u64(..));
            tokio::select! {
                _ = feed(to_run, running, output, &end_mark) => {}
                _ = collect(to_answer, input, &end_mark) => {}
                () = batches => {}
            }
            Ok(())
        };
        let usable = Arc::new(SetOnce::new());
        let verdict = Arc::clone(&usable);
        let check = check_set_up(scripts.run(SET_UP.into()))
            .inspect(move |result| _ = verdict.set(result.clone()));
        let pump = task::spawn(try_join(serve, check).map(drop));
        Self { scripts, wanted, usable, pump }
    }

    /// Waits until the shell has shown that it can hash.
    pub async fn ready(self: Arc<Self>) -> Result<Arc<Self>, Unhashed> {
        self.usable.wait().await.clone()?;
        Ok(self)
    }

    /// Whether it worked at first, and has ended since.
    pub fn has_ended(&self) -> bool {
        matches!(self.usable.get(), Some(Ok(()))) && self.pump.is_finished()
    }

    /// The paths of some folders below `root`, outside those that a `skipped` glob matches.
    pub async fn folders_below(&self, root: &[u8], skipped: &[String]) -> Vec<Vec<u8>> {
        let mut script = [b"(cd ", &quote(root)[..], b" && find . -xdev -type d"].concat();
        for glob in skipped {
            script.extend([br" ! \( -path ", &quote(glob.as_bytes())[..], br" -prune \)"].concat());
        }
        script.extend(format!(" -print | head -n {MOST_FOLDERS})").bytes());
        let lines = self.scripts.run(script).await.unwrap_or_default();
        lines.iter().filter_map(|line| Some(line.strip_prefix(b"./")?.to_vec())).collect()
    }

    /// The digest of the file at the absolute `path`.
    pub async fn file(&self, path: &[u8], size: u64) -> Result<Digest, Unhashed> {
        let quoted = quote(path);
        // The tools print names, each escaping these bytes in its own way.
        if !path.iter().any(|&byte| byte == b'\\' || byte.is_ascii_control()) {
            let (answer, digest) = oneshot::channel();
            let _ = self.wanted.send(Wanted { quoted: quoted.clone(), size, answer });
            if let Ok(digest) = digest.await {
                return Ok(digest);
            }
        }
        let script = [tool_for(size), b"$tool <", &quoted].concat();
        Ok(self.expect_digests(1, script).await?[0])
    }

    /// The digest of each range. They start at multiples of [`UNIT`], and end at one or with the file.
    pub async fn ranges(
        &self,
        path: &[u8],
        ranges: &[Range<u64>],
    ) -> Result<Vec<Digest>, Unhashed> {
        let longest = ranges.iter().map(|range| range.end - range.start).max().unwrap_or(0);
        let mut script = [tool_for(longest), b"file=", &quote(path)].concat();
        for range in ranges {
            script.extend(format!("\n{} | $tool", print_range(range)).bytes());
        }
        self.expect_digests(ranges.len(), script).await
    }

    /// Copies ranges of `from`, which start and end at multiples of [`UNIT`], into the file `to`.
    /// Returns whether all were copied.
    pub async fn copy_ranges(&self, from: &[u8], to: &[u8], ranges: &[Reuse]) -> bool {
        let mut script =
            [b"file=", &quote(from)[..], b" into=", &quote(to), b"\nresult=copied"].concat();
        for range in ranges {
            // The first `dd` only moves the offset of the output that both share.
            let seek = format!("dd if=/dev/null bs=1 seek={} conv=notrunc", range.to);
            let print = print_range(&(range.from..range.from + range.length));
            let copy = format!("\n({seek} && {print} conv=notrunc) 1<>\"$into\" || result=failed");
            script.extend(copy.bytes());
        }
        script.extend(b"\necho $result");
        let lines = self.scripts.run(script).await.unwrap_or_default();
        lines.iter().any(|line| line == b"copied")
    }

    async fn expect_digests(&self, count: usize, script: Vec<u8>) -> Result<Vec<Digest>, Unhashed> {
        let lines = self.scripts.run(script).await;
        let digests = digests_in(&lines.map_err(|_| Unhashed("the remote shell ended".into()))?);
        if digests.len() != count {
            return Err(Unhashed("the remote shell cannot read the file".into()));
        }
        Ok(digests)
    }
}

impl Scripts {
    /// Sends `script` at once. No answer comes if the shell ends first.
    fn run(&self, script: Vec<u8>) -> oneshot::Receiver<Vec<Vec<u8>>> {
        let (answer, lines) = oneshot::channel();
        let _ = self.0.send((script, answer));
        lines
    }
}

async fn check_set_up(answer: oneshot::Receiver<Vec<Vec<u8>>>) -> Result<(), Unhashed> {
    let fault = match tokio::time::timeout(SET_UP_TIME, answer).await {
        Ok(Ok(lines)) if !digests_in(&lines).is_empty() => return Ok(()),
        Ok(Ok(_)) => "the remote has no sha256sum, openssl or shasum",
        Ok(Err(_)) => "the account cannot run a POSIX shell",
        Err(_) => "the remote shell does not answer",
    };
    Err(Unhashed(fault.into()))
}

/// Other lines, such as a start-up file's greeting, are passed over.
fn digests_in(lines: &[Vec<u8>]) -> Vec<Digest> {
    lines.iter().filter_map(|line| Digest::parse(line)).collect()
}

async fn feed(
    mut to_run: mpsc::UnboundedReceiver<(Vec<u8>, Answer)>,
    running: mpsc::UnboundedSender<Answer>,
    mut output: impl AsyncWrite + Unpin,
    end_mark: &str,
) -> Option<()> {
    loop {
        let (mut script, answer) = to_run.recv().await?;
        running.send(answer).ok()?;
        script.extend(format!("\necho; echo {end_mark}\n").bytes());
        output.write_all(&script).await.ok()?;
        output.flush().await.ok()?;
    }
}

/// Reads the shell's output, and hands each script its lines.
async fn collect(
    mut running: mpsc::UnboundedReceiver<Answer>,
    input: impl AsyncRead + Unpin,
    end_mark: &str,
) -> Option<()> {
    let mut input = BufReader::new(input);
    let mut lines = Vec::new();
    while lines.len() <= MOST_LINES {
        let mut line = Vec::new();
        if (&mut input).take(8 << 10).read_until(b'\n', &mut line).await.ok()? == 0 {
            break;
        }
        line.pop_if(|last| *last == b'\n');
        if line.trim_ascii_end() == end_mark.as_bytes() {
            let _ = running.try_recv().ok()?.send(std::mem::take(&mut lines));
        } else {
            lines.push(line);
        }
    }
    None
}

/// Hashes waiting files many to a process. If one of them fails, none gets an answer.
async fn batch(mut wanted: mpsc::UnboundedReceiver<Wanted>, scripts: Scripts) {
    while let Some(first) = wanted.recv().await {
        let mut text = first.quoted.len();
        let mut files = vec![first];
        while files.len() < BATCH_FILES
            && text < BATCH_TEXT
            && let Ok(file) = wanted.try_recv()
        {
            text += file.quoted.len();
            files.push(file);
        }
        let size = files.iter().fold(0, |sum, file| file.size.saturating_add(sum));
        let mut script = [tool_for(size), b"$tool"].concat();
        script.extend(files.iter().flat_map(|file| [b" ", &file.quoted[..]]).flatten());
        let lines = scripts.run(script);
        tokio::spawn(async move {
            let digests = digests_in(&lines.await.unwrap_or_default());
            if digests.len() == files.len() {
                for (file, digest) in files.into_iter().zip(digests) {
                    let _ = file.answer.send(digest);
                }
            }
        });
        if wanted.is_empty() {
            tokio::time::sleep(BATCH_PAUSE).await;
        }
    }
}

/// A command that prints a range of `$file`.
fn print_range(range: &Range<u64>) -> String {
    let count = (range.end - range.start).div_ceil(UNIT);
    format!("dd if=\"$file\" bs={UNIT} skip={} count={count}", range.start / UNIT)
}

fn tool_for(size: u64) -> &'static [u8] {
    if size < FAST_FROM { USE_LIGHT } else { USE_FAST }.as_bytes()
}

/// `path` as one literal word of a POSIX shell, whatever its encoding.
fn quote(path: &[u8]) -> Vec<u8> {
    let runs: Vec<&[u8]> = path.split(|&byte| byte == b'\'').collect();
    [b"'", &runs.join(&br"'\''"[..])[..], b"'"].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn folders_are_asked_for_before_the_shell_has_answered() {
        let (ours, theirs) = tokio::io::duplex(4096);
        let shell = Shell::start(ours);
        let hang_up_at_the_question = async {
            let mut lines = BufReader::new(theirs).lines();
            while !lines.next_line().await.unwrap().unwrap().contains("find .") {}
        };
        let both =
            async { tokio::join!(shell.folders_below(b"/srv", &[]), hang_up_at_the_question) };
        let (folders, ()) = tokio::time::timeout(Duration::from_mins(1), both).await.unwrap();
        assert!(folders.is_empty());
        let Unhashed(why) = Arc::new(shell).ready().await.unwrap_err();
        assert_eq!(why, "the account cannot run a POSIX shell");
    }
}
