//! Remote digests, from a shell that stays open so that each costs one round trip.

use std::future::Future;
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::{mpsc, oneshot};

use crate::digest::{Digest, Unhashed};
use crate::side::Blocks;
use crate::task::Task;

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
const DONE: &str = "handrail-done";

/// A batch ends at this many files or this much text, well below any limit on arguments.
const BATCH_FILES: usize = 512;
const BATCH_TEXT: usize = 48 << 10;
/// Files that come up within this time share a process.
const BATCH_PAUSE: Duration = Duration::from_millis(5);

/// A remote `sh` that hashes files. Dropping it closes its channel.
#[derive(Debug)]
pub(crate) struct Hasher {
    scripts: Scripts,
    wanted: mpsc::UnboundedSender<Wanted>,
    pump: Task,
}

/// A file that waits to join a batch.
#[derive(Debug)]
struct Wanted {
    quoted: Vec<u8>,
    size: u64,
    answer: oneshot::Sender<Digest>,
}

/// Runs scripts in turn, and answers each with the digests that it printed.
#[derive(Debug, Clone)]
struct Scripts(mpsc::UnboundedSender<(Vec<u8>, Answer)>);
type Answer = oneshot::Sender<Vec<Digest>>;

impl Hasher {
    /// Takes over a channel that should be running `sh`, and checks that it can hash.
    pub async fn start(
        channel: impl AsyncRead + AsyncWrite + Send + 'static,
    ) -> Result<Self, Unhashed> {
        let (scripts, to_run) = mpsc::unbounded_channel();
        let (wanted, to_batch) = mpsc::unbounded_channel();
        let scripts = Scripts(scripts);
        let batches = batch(to_batch, scripts.clone());
        let pump = Task::spawn(async move {
            let (input, output) = tokio::io::split(channel);
            let (running, to_answer) = mpsc::unbounded_channel();
            tokio::select! {
                _ = feed(to_run, running, output) => {}
                _ = collect(to_answer, input) => {}
                () = batches => {}
            }
        });
        match scripts.run(SET_UP.into()).await.as_deref() {
            Some([]) => Err(Unhashed("the remote has no sha256sum, openssl or shasum".into())),
            Some(_) => Ok(Self { scripts, wanted, pump }),
            None => Err(Unhashed("the account cannot run a POSIX shell".into())),
        }
    }

    pub fn is_closed(&self) -> bool {
        self.pump.is_finished()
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
        Ok(self.expect(1, script).await?[0])
    }

    /// The digest of each of the blocks of the file at `path`.
    pub async fn blocks(&self, path: &[u8], blocks: Blocks) -> Result<Vec<Digest>, Unhashed> {
        let mut script = [tool_for(blocks.size), b"file=", &quote(path)].concat();
        for block in blocks.ranges() {
            let unit = Blocks::UNIT;
            let (skip, count) = (block.start / unit, (block.end - block.start) / unit);
            let line = format!("\ndd if=\"$file\" bs={unit} skip={skip} count={count} | $tool");
            script.extend(line.bytes());
        }
        self.expect(blocks.ranges().count(), script).await
    }

    async fn expect(&self, count: usize, script: Vec<u8>) -> Result<Vec<Digest>, Unhashed> {
        match self.scripts.run(script).await {
            Some(digests) if digests.len() == count => Ok(digests),
            Some(_) => Err(Unhashed("the remote shell cannot read the file".into())),
            None => Err(Unhashed("the remote shell ended".into())),
        }
    }
}

impl Scripts {
    /// Sends `script` at once. The answer is `None` if the shell ends first.
    fn run(&self, script: Vec<u8>) -> impl Future<Output = Option<Vec<Digest>>> + use<> {
        let (answer, digests) = oneshot::channel();
        let _ = self.0.send((script, answer));
        async { digests.await.ok() }
    }
}

async fn feed(
    mut to_run: mpsc::UnboundedReceiver<(Vec<u8>, Answer)>,
    running: mpsc::UnboundedSender<Answer>,
    mut output: impl AsyncWrite + Unpin,
) -> Option<()> {
    loop {
        let (mut script, answer) = to_run.recv().await?;
        running.send(answer).ok()?;
        script.extend(format!("\necho; echo {DONE}\n").bytes());
        output.write_all(&script).await.ok()?;
        output.flush().await.ok()?;
    }
}

/// Reads the shell's output. Other lines, such as a start-up file's greeting, are passed over.
async fn collect(
    mut running: mpsc::UnboundedReceiver<Answer>,
    input: impl AsyncRead + Unpin,
) -> Option<()> {
    let (mut input, mut line, mut digests) = (BufReader::new(input), Vec::new(), Vec::new());
    while digests.len() <= BATCH_FILES {
        line.clear();
        let read = (&mut input).take(64 << 10).read_until(b'\n', &mut line).await;
        read.ok().filter(|&length| length > 0)?;
        if line.trim_ascii_end() == DONE.as_bytes() {
            let _ = running.try_recv().ok()?.send(std::mem::take(&mut digests));
        } else {
            digests.extend(Digest::parse(&line));
        }
    }
    None
}

/// Hashes waiting files many to a process. If one of them fails, none gets an answer.
async fn batch(mut wanted: mpsc::UnboundedReceiver<Wanted>, scripts: Scripts) {
    let mut files = Vec::new();
    while let Some(first) = wanted.recv().await {
        let mut text = first.quoted.len();
        files.push(first);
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
        let (digests, files) = (scripts.run(script), std::mem::take(&mut files));
        tokio::spawn(async move {
            let digests = digests.await.filter(|digests| digests.len() == files.len());
            for (file, digest) in files.into_iter().zip(digests.unwrap_or_default()) {
                let _ = file.answer.send(digest);
            }
        });
        if wanted.is_empty() {
            tokio::time::sleep(BATCH_PAUSE).await;
        }
    }
}

fn tool_for(size: u64) -> &'static [u8] {
    if size < FAST_FROM { USE_LIGHT } else { USE_FAST }.as_bytes()
}

/// `path` as one literal word of a POSIX shell, whatever its encoding.
fn quote(path: &[u8]) -> Vec<u8> {
    let runs: Vec<&[u8]> = path.split(|&byte| byte == b'\'').collect();
    [b"'", &runs.join(&br"'\''"[..])[..], b"'"].concat()
}
