//! A background job. Its state lives on the host; this is what was last seen of it.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Mutex;

use data_encoding::HEXLOWER;
use tokio_util::sync::CancellationToken;

use super::page::Span;
use super::records::Record;
use crate::pool::Hold;
use crate::remote::{Script, text, ticks};
use crate::run::log::{HEAD_BYTES, Pieces, with_context};
use crate::run::mask::Mask;
use crate::run::prepare::{self, Place, Prepared};
use crate::sync::lock;
use crate::{Command, End, Error, Host, Page, Result, SessionInfo};

/// Offsets beyond this would overflow a shell's arithmetic.
const MAX_OFFSET: u64 = 1 << 60;

pub(super) struct Job {
    name: String,
    /// Identifies the command, if this process started it.
    fingerprint: Option<u64>,
    record: Record,
    seen: Mutex<Seen>,
    /// Set once the job has started or failed to. Until then its folder is incomplete.
    start_ended: CancellationToken,
}

#[derive(Default)]
struct Seen {
    command: Option<String>,
    folder: Option<String>,
    end: Option<End>,
    orphaned: bool,
    /// A running job keeps the link open, which may have cost a one-time code.
    hold: Option<Hold>,
}

/// What became of a request to start.
pub(super) enum Start {
    /// With the path at which its script was staged, if it is one.
    Started(Option<String>),
    NameTaken,
}

impl Job {
    /// A job that is about to start `command`.
    pub fn new(name: &str, record: Record, command: &Command) -> Self {
        let seen = Mutex::new(Seen { command: Some(prepare::label(command)), ..Seen::default() });
        let fingerprint = Some(fingerprint(command));
        Self { name: name.into(), fingerprint, record, seen, start_ended: CancellationToken::new() }
    }

    /// A job that another process started, with its `end` if that is known.
    pub fn earlier(name: &str, record: Record, end: Option<End>) -> Self {
        let seen = Mutex::new(Seen { end, ..Seen::default() });
        let start_ended = CancellationToken::new();
        start_ended.cancel();
        Self { name: name.into(), fingerprint: None, record, seen, start_ended }
    }

    pub fn describe(&self, info: &mut SessionInfo) {
        let seen = lock(&self.seen);
        info.command.clone_from(&seen.command);
        info.running = seen.end.is_none();
        info.end.clone_from(&seen.end);
        info.log_path.clone_from(&seen.folder);
        info.orphaned = seen.orphaned;
    }

    pub fn runs(&self, command: &Command) -> bool {
        self.fingerprint == Some(fingerprint(command)) && lock(&self.seen).end.is_none()
    }

    pub async fn start(&self, host: &Host, command: &Command) -> Result<Start> {
        let _starting = self.start_ended.drop_guard_ref();
        let target = host.target();
        let hold = host.pool.hold();
        let Prepared { text, secret, script_path, files } =
            host.unless_cancelled(prepare::prepare(host, command, Place::Job)).await?;
        // Before the start, so that no job exists which a later process would not know of.
        self.record.save(None)?;
        let max_bytes = target.background_log_max_bytes.map(|max| max.min(MAX_OFFSET));
        let max_bytes = max_bytes.map_or("-1".into(), |max| max.to_string());
        let about = format!("{max_bytes} {}", HEXLOWER.encode(prepare::label(command).as_bytes()));
        // On a terminal sudo would ask there, where nobody answers.
        let terminal = if target.pty && secret.is_empty() { "yes" } else { "no" };
        // Under a template, the directory may be one in a container or of another account.
        let check = match command.directory.as_deref() {
            Some(directory) if !directory.is_empty() && target.command_template.is_none() => {
                text::enter(directory)
            }
            _ => String::new(),
        };
        let arguments = [
            self.name.clone(),
            Script::JOB_RUN.source(),
            max_bytes,
            terminal.into(),
            secret.len().to_string(),
            check,
        ];
        let lines = format!("{about}\neval {}\n# end\n", crate::quote(&text));
        let input = [&secret, lines.as_bytes()].concat();
        // Cancelling this step could leave a job running that nobody knows of.
        let folder = Script::JOB_START
            .run(&host.uncancellable(), &[&arguments, &files[..]].concat(), &input)
            .await?;
        if folder.is_empty() {
            return Ok(Start::NameTaken);
        }
        let mut seen = lock(&self.seen);
        seen.folder = Some(String::from_utf8_lossy(&folder).into_owned());
        seen.hold = Some(hold);
        Ok(Start::Started(script_path))
    }

    /// Brings the state up to date. `false` if the host has no such job.
    pub async fn refresh(&self, host: &Host) -> Result<bool> {
        Ok(self.fetch(host, [0; 4]).await?.is_some())
    }

    /// Reads from the log. `info` describes the session as this read leaves it.
    pub async fn read(
        &self,
        host: &Host,
        span: Span,
        info: impl Fn() -> SessionInfo,
    ) -> Result<Page> {
        let from = span.from.min(MAX_OFFSET);
        let (first, count) = with_context(from, span.max_bytes);
        let range = [first, count as u64, span.seen.min(MAX_OFFSET), ticks(span.wait)];
        let Some(mut reply) = self.fetch(host, range).await? else {
            let connection = host.target().name.clone();
            return Err(Error::NoJob { connection, name: self.name.clone() });
        };
        for (_, bytes) in &mut reply.pieces.0 {
            Mask::new(host.target()).apply(bytes);
        }
        // Another read may have seen it end since, after printing more than this page knows of.
        let info = SessionInfo { running: reply.end.is_none(), end: reply.end, ..info() };
        Ok(Page {
            dropped_bytes: reply.tail_start.saturating_sub(HEAD_BYTES as u64),
            log_max_bytes: reply.max_bytes,
            log_failed: reply.log_failed,
            info,
            ..Page::join(&reply.pieces, reply.total, from, span.max_bytes)
        })
    }

    async fn fetch(&self, host: &Host, range: [u64; 4]) -> Result<Option<Reply>> {
        self.start_ended.cancelled().await;
        let mut arguments = vec![self.name.clone()];
        arguments.extend(range.map(|number| number.to_string()));
        // Reading changes nothing, so it can be repeated.
        let output = match Script::JOB_READ.run(host, &arguments, &[]).await {
            Err(Error::Lost) => Script::JOB_READ.run(host, &arguments, &[]).await?,
            other => other?,
        };
        if output.is_empty() {
            return Ok(None);
        }
        let reply = Reply::parse(&output)
            .ok_or_else(|| Error::Remote(format!("the log of job {:?} is damaged", self.name)))?;
        let mut seen = lock(&self.seen);
        if seen.folder.is_none() || seen.end != reply.end {
            // The record only spares a later process a search, so a read goes on without it.
            let _ = self.record.save(reply.end.as_ref());
        }
        seen.command = Some(reply.command.clone());
        seen.folder = Some(reply.folder.clone());
        seen.end.clone_from(&reply.end);
        seen.hold = reply.end.is_none().then(|| host.pool.hold());
        Ok(Some(reply))
    }

    /// Stops the job and deletes its log.
    pub async fn close(&self, host: &Host) -> Result<()> {
        self.start_ended.cancelled().await;
        let name = &self.name;
        if let Err(error) = Script::JOB_CLOSE.run(host, std::slice::from_ref(name), &[]).await {
            lock(&self.seen).orphaned = true;
            return Err(Error::NotStopped(format!("job {name:?} may still be running: {error}")));
        }
        Ok(())
    }

    pub fn forget(&self) {
        self.record.delete();
    }
}

fn fingerprint(command: &Command) -> u64 {
    let mut hasher = DefaultHasher::new();
    (&command.program, &command.directory, &command.stdin).hash(&mut hasher);
    hasher.finish()
}

/// What `job_read.sh` prints.
struct Reply {
    end: Option<End>,
    total: u64,
    tail_start: u64,
    log_failed: bool,
    max_bytes: Option<u64>,
    command: String,
    folder: String,
    pieces: Pieces,
}

impl Reply {
    fn parse(mut rest: &[u8]) -> Option<Self> {
        let mut fields = take_line(&mut rest)?.split(' ');
        let mut reply = Self {
            end: match fields.next()? {
                "running" => None,
                code => Some(code.parse().map_or(End::Lost, End::Exited)),
            },
            total: fields.next()?.parse().ok()?,
            tail_start: fields.next()?.parse().ok()?,
            log_failed: fields.next()? == "full",
            max_bytes: fields.next()?.parse().ok(),
            command: String::from_utf8(HEXLOWER.decode(fields.next()?.as_bytes()).ok()?).ok()?,
            folder: take_line(&mut rest)?.into(),
            pieces: Pieces::default(),
        };
        while !rest.is_empty() {
            let (offset, length) = take_line(&mut rest)?.split_once(' ')?;
            let offset = offset.parse().ok().filter(|&offset| offset <= MAX_OFFSET)?;
            reply.pieces.push(offset, rest.split_off(..length.parse::<usize>().ok()?)?);
        }
        Some(reply)
    }
}

fn take_line<'a>(rest: &mut &'a [u8]) -> Option<&'a str> {
    let line = rest.split_off(..=memchr::memchr(b'\n', rest)?)?;
    std::str::from_utf8(line).ok()?.strip_suffix('\n')
}
