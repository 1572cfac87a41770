//! One named session of any kind.

use std::sync::Mutex;
use std::time::Duration;

use tokio::time::{Instant, timeout};
use tokio_util::task::AbortOnDropHandle;

use super::forward::Forward;
use super::job::Job;
use super::page::Span;
use crate::run::Limits;
use crate::run::transcript::Transcript;
use crate::sync::lock;
use crate::terminal::Terminal;
use crate::{Command, End, Error, Host, Page, Result, SessionInfo, SessionKind};

pub(super) enum Backing {
    Interactive(Terminal),
    Job(Job),
    Continued(Transcript),
    Forward(Forward),
}

pub(super) struct Session {
    pub name: String,
    pub host: Host,
    pub backing: Backing,
    /// The log in memory, and how far it has been read. A job keeps only the latter here.
    pub transcript: Transcript,
    pub last_used: Mutex<Instant>,
    pub expiry_timer: Mutex<Option<AbortOnDropHandle<Option<()>>>>,
}

impl Session {
    pub fn new(name: &str, host: &Host, backing: Backing) -> Self {
        let transcript = match &backing {
            Backing::Interactive(Terminal { transcript, .. }) | Backing::Continued(transcript) => {
                transcript.clone()
            }
            Backing::Job(_) | Backing::Forward(_) => Transcript::new(0),
        };
        Self {
            name: name.into(),
            host: host.unattended(),
            backing,
            transcript,
            last_used: Mutex::new(Instant::now()),
            expiry_timer: Mutex::default(),
        }
    }

    pub fn kind(&self) -> SessionKind {
        match self.backing {
            Backing::Interactive(_) => SessionKind::Interactive,
            Backing::Job(_) => SessionKind::Job,
            Backing::Continued(_) => SessionKind::Continued,
            Backing::Forward(_) => SessionKind::Forward,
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

    /// Whether it runs something, not counting a command whose link was lost.
    pub fn is_active(&self) -> bool {
        self.info().running && self.stray().is_none()
    }

    pub fn info(&self) -> SessionInfo {
        let state = self.transcript.state();
        let mut info = SessionInfo {
            name: self.name.clone(),
            connection: self.host.target().name.clone(),
            kind: self.kind(),
            idle: lock(&self.last_used).elapsed(),
            cwd: state.cwd.clone(),
            command: state.command.clone(),
            running: state.running.is_some(),
            end: state.ended.as_ref().map(|(end, _)| end.clone()),
            ..SessionInfo::default()
        };
        drop(state);
        match &self.backing {
            Backing::Interactive(terminal) => info.disconnected = terminal.is_disconnected(),
            Backing::Continued(_) if self.stray().is_some() => {
                info = SessionInfo { running: true, end: None, disconnected: true, ..info };
            }
            Backing::Continued(_) => info.disconnected = info.end == Some(End::Lost),
            Backing::Job(job) => {
                info.disconnected = !self.host.is_connected();
                job.describe(&mut info);
            }
            Backing::Forward(forward) => {
                info.disconnected = !self.host.is_connected();
                info.running = true;
                info.forward = Some(forward.info());
            }
        }
        info
    }

    /// The refusal for anyone who wants this name for something else.
    pub fn name_taken(&self) -> Error {
        let info = self.info();
        let holder = match (info.kind, info.running) {
            (SessionKind::Interactive, _) => "an interactive session",
            (SessionKind::Job, true) => "a running job",
            (SessionKind::Job, false) => "a finished job",
            (SessionKind::Continued, _) => "a command that outlasted its call",
            (SessionKind::Forward, _) => "a forwarded port",
        };
        let log = info.log_path.map(|path| format!(" (logPath={path})")).unwrap_or_default();
        Error::Invalid(format!(
            "{:?} is {holder} on connection {:?}{log}: read it, close it or use another name",
            info.name, info.connection
        ))
    }

    /// How much longer it may stay unused. What runs never expires.
    pub fn time_left(&self) -> Duration {
        let target = self.host.target();
        let limit = match self.backing {
            Backing::Interactive(_) => target.session_expiry,
            _ => target.finished_job_expiry,
        };
        if self.is_active() {
            return limit.max(Duration::from_secs(1));
        }
        let mut idle = lock(&self.last_used).elapsed();
        if let Some((_, ended)) = &self.transcript.state().ended {
            idle = idle.min(ended.elapsed());
        }
        limit.saturating_sub(idle)
    }

    pub async fn read(&self, host: &Host, span: Span) -> Result<Page> {
        let transcript = &self.transcript;
        match &self.backing {
            Backing::Job(job) => return job.read(host, span, || self.info()).await,
            Backing::Forward(_) => {
                let fault = format!("{:?} is a forwarded port, which has no output", self.name);
                return Err(Error::Invalid(fault));
            }
            Backing::Continued(_) => {
                let has_news = transcript.state().log.total > span.seen;
                let wait = if has_news { Duration::ZERO } else { span.wait };
                let looked = self.look_for_stray(host, wait).await;
                // What was printed can be read even while the host is out of reach.
                if !has_news {
                    looked?;
                }
            }
            Backing::Interactive(terminal) => terminal.catch_up(host).await,
        }
        let news =
            transcript.wait_until(|state| state.log.total > span.seen || state.running.is_none());
        host.unless_cancelled(async { Ok(timeout(span.wait, news).await.is_ok()) }).await?;
        // This comes first, so that a command is never shown to have ended before all of its output.
        let info = self.info();
        Ok(Page { info, ..Page::of_log(&transcript.state().log, span.from, span.max_bytes) })
    }

    pub async fn write(&self, host: &Host, input: &str) -> Result<()> {
        let keyboard = self.transcript.state().running.as_ref().map(|it| it.input.clone());
        match (keyboard, &self.backing) {
            (Some(Some(keyboard)), _) => keyboard.send(input.into()).map_err(|_| Error::Lost),
            // A control key or a bare Enter has nothing to act on.
            (None, Backing::Interactive(_))
                if input.chars().all(|it| it.is_control() || it == ' ') =>
            {
                Ok(())
            }
            (None, Backing::Interactive(terminal)) => {
                let limits = Limits::new(host, None);
                terminal.start(&Command::shell(input), &limits).await?.leave(0, None);
                Ok(())
            }
            _ => Err(Error::Invalid(format!(
                "the input of {:?} is closed. To answer prompts, run the command in an interactive session",
                self.name
            ))),
        }
    }

    pub async fn close(&self, host: &Host) -> Result<()> {
        let gone = match &self.backing {
            Backing::Job(job) => return job.close(host).await,
            Backing::Continued(_) => self.stop_continued(host).await,
            Backing::Forward(forward) => {
                forward.close().await;
                true
            }
            Backing::Interactive(terminal) => terminal.close().await,
        };
        if gone {
            Ok(())
        } else {
            Err(Error::NotStopped(format!("the command in {:?} may still be running", self.name)))
        }
    }

    /// Closes it because it has expired or this process ends. What can run on by itself is not stopped.
    pub async fn let_go(&self) {
        match &self.backing {
            Backing::Continued(_) => self.release_continued().await,
            _ => _ = self.close(&self.host).await,
        }
    }
}
