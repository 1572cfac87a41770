//! One named session of any kind.

use std::sync::Mutex;
use std::time::Duration;

use tokio::time::{Instant, timeout};
use tokio_util::sync::DropGuard;

use super::info::Excerpt;
use super::job::Job;
use crate::run::Limits;
use crate::run::transcript::Transcript;
use crate::sync::lock;
use crate::terminal::Terminal;
use crate::{Command, End, Error, Host, ReadRequest, Result, SessionInfo, SessionKind};

pub(super) enum Backing {
    Interactive(Terminal),
    Job(Job),
    Continued(Transcript),
}

pub(super) struct Session {
    pub name: String,
    pub host: Host,
    pub backing: Backing,
    pub last_used: Mutex<Instant>,
    pub expiry_timer: Mutex<Option<DropGuard>>,
}

impl Session {
    pub fn new(name: &str, host: &Host, backing: Backing) -> Self {
        Self {
            name: name.into(),
            host: host.unattended(),
            backing,
            last_used: Mutex::new(Instant::now()),
            expiry_timer: Mutex::default(),
        }
    }

    pub fn kind(&self) -> SessionKind {
        match self.backing {
            Backing::Interactive(_) => SessionKind::Interactive,
            Backing::Job(_) => SessionKind::Job,
            Backing::Continued(_) => SessionKind::Continued,
        }
    }

    pub fn is_on(&self, host: &Host) -> bool {
        self.host.target().name == host.target().name
    }

    pub fn job(&self) -> Option<&Job> {
        if let Backing::Job(job) = &self.backing { Some(job) } else { None }
    }

    pub fn terminal(&self) -> Result<&Terminal> {
        if let Backing::Interactive(terminal) = &self.backing {
            Ok(terminal)
        } else {
            Err(self.name_taken())
        }
    }

    pub fn info(&self) -> SessionInfo {
        let blank = SessionInfo {
            name: self.name.clone(),
            connection: self.host.target().name.clone(),
            kind: self.kind(),
            idle: lock(&self.last_used).elapsed(),
            cwd: None,
            command: None,
            running: false,
            end: None,
            log_path: None,
            disconnected: false,
            orphaned: false,
        };
        match &self.backing {
            Backing::Interactive(terminal) => SessionInfo {
                disconnected: terminal.is_disconnected(),
                ..describe(&terminal.transcript, blank)
            },
            Backing::Continued(transcript) => {
                let info = describe(transcript, blank);
                SessionInfo { disconnected: info.end == Some(End::Lost), ..info }
            }
            Backing::Job(job) => {
                let disconnected = !self.host.is_connected();
                let seen = lock(&job.seen);
                let (command, end, log_path) =
                    (seen.command.clone(), seen.end.clone(), seen.folder.clone());
                SessionInfo {
                    command,
                    running: end.is_none(),
                    end,
                    log_path,
                    disconnected,
                    orphaned: seen.orphaned,
                    ..blank
                }
            }
        }
    }

    /// The refusal for anyone who wants this name for something else.
    pub fn name_taken(&self) -> Error {
        let info = self.info();
        let holder = match (info.kind, info.running) {
            (SessionKind::Interactive, _) => "an interactive session",
            (SessionKind::Job, true) => "a running job",
            (SessionKind::Job, false) => "a finished job",
            (SessionKind::Continued, _) => "a command that outlasted its call",
        };
        let log = info.log_path.map(|path| format!(" (logPath={path})")).unwrap_or_default();
        Error::Invalid(format!(
            "{:?} is {holder} on connection {:?}{log}: read it, close it or use another name",
            info.name, info.connection
        ))
    }

    /// How much longer it may stay unused. What runs never expires.
    pub fn time_left(&self) -> Duration {
        let (target, info) = (self.host.target(), self.info());
        let (limit, transcript) = match &self.backing {
            Backing::Interactive(terminal) => (target.session_expiry, Some(&terminal.transcript)),
            Backing::Continued(transcript) => (target.finished_job_expiry, Some(transcript)),
            Backing::Job(_) => (target.finished_job_expiry, None),
        };
        if info.running {
            return limit.max(Duration::from_secs(1));
        }
        let since_end =
            transcript.and_then(|it| it.0.borrow().ended.as_ref().map(|(_, time)| time.elapsed()));
        limit.saturating_sub(since_end.map_or(info.idle, |since| since.min(info.idle)))
    }

    /// `None` if it is a job that its host no longer has.
    pub async fn read(&self, host: &Host, request: ReadRequest) -> Result<Option<Excerpt>> {
        let transcript = match &self.backing {
            Backing::Job(job) => return job.read(host, request).await,
            Backing::Continued(transcript) => transcript,
            Backing::Interactive(terminal) => {
                terminal.catch_up(host).await;
                &terminal.transcript
            }
        };
        let from = request.offset.unwrap_or_else(|| transcript.0.borrow().cursor);
        let news = transcript.wait_until(|state| state.log.total > from || state.running.is_none());
        host.unless_cancelled(async { Ok(timeout(request.wait, news).await.is_ok()) }).await?;
        let mut excerpt = None;
        transcript.0.send_modify(|state| {
            let (log, running) = (&state.log, state.running.is_some());
            let cut = log.read(from, request.max_bytes);
            state.cursor = cut.next_offset;
            excerpt = Some(Excerpt {
                cut,
                total: log.total,
                dropped: log.dropped(),
                limit: Some(log.tail_limit as u64),
                running,
            });
        });
        Ok(excerpt)
    }

    pub async fn write(&self, host: &Host, input: &str) -> Result<()> {
        let closed = || {
            Error::Invalid(format!(
                "the input of {:?} is closed. To answer prompts, run the command in an interactive session",
                self.name
            ))
        };
        let transcript = match &self.backing {
            Backing::Job(_) => return Err(closed()),
            Backing::Continued(transcript) => transcript,
            Backing::Interactive(terminal) => &terminal.transcript,
        };
        let keyboard = transcript.0.borrow().running.as_ref().map(|running| running.input.clone());
        match (keyboard, &self.backing) {
            (Some(Some(keyboard)), _) => keyboard.send(input.into()).map_err(|_| Error::Lost),
            // A control key or a bare Enter has nothing to act on.
            (None, Backing::Interactive(_))
                if input.chars().all(|it| it.is_control() || it == ' ') =>
            {
                Ok(())
            }
            (None, Backing::Interactive(terminal)) => {
                terminal
                    .start(host, &Command::shell(input), &Limits::new(host, None))
                    .await?
                    .0
                    .leave(0);
                Ok(())
            }
            _ => Err(closed()),
        }
    }

    pub async fn close(&self, host: &Host) -> Result<()> {
        let gone = match &self.backing {
            Backing::Job(job) => return job.close(host).await,
            Backing::Continued(transcript) => transcript.stop().await,
            Backing::Interactive(terminal) => terminal.close().await,
        };
        if gone {
            Ok(())
        } else {
            Err(Error::NotStopped(format!("the command in {:?} may still be running", self.name)))
        }
    }
}

fn describe(transcript: &Transcript, blank: SessionInfo) -> SessionInfo {
    let state = transcript.0.borrow();
    let end = state.ended.as_ref().map(|(end, _)| end.clone());
    SessionInfo {
        cwd: state.cwd.clone(),
        command: state.command.clone(),
        running: state.running.is_some(),
        end,
        ..blank
    }
}
