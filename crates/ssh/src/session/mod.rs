//! Named sessions: interactive shells, background jobs, commands that outlasted their call, and
//! forwarded ports.

mod continued;
mod forward;
mod info;
mod job;
mod named;
mod page;
mod records;
mod table;
mod wait;

use std::sync::Arc;
use std::time::Duration;

use handrail_core::Forwarding;
use tokio::task::JoinSet;

pub use forward::ForwardInfo;
pub use info::{SessionInfo, SessionKind, StartedJob};
pub use page::{Page, ReadRequest};
pub use table::Sessions;
pub use wait::Until;

use crate::probe::Prober;
use crate::remote::text::{excerpt, random_id};
use crate::run::transcript::log_limit;
use crate::run::{Limits, prepare};
use crate::terminal::Terminal;
use crate::{Caller, Command, Error, Host, Outcome, Result, Sink};
use forward::Forward;
use job::{Job, Start};
use named::{Backing, Session};
use page::Span;
use table::{MAX_RUNNING_JOBS, check_name, limit_reached};

const MAX_PAGE_BYTES: usize = 8 << 20;
/// A job's host does the waiting, within the time for a script.
const MAX_WAIT: Duration = Duration::from_mins(1);

impl Sessions {
    pub(crate) async fn shut_down(&self) {
        let on_channels = self.all().into_iter().filter(|session| session.job().is_none());
        let closing = on_channels.map(|session| async move { session.let_go().await });
        closing.collect::<JoinSet<_>>().join_all().await;
    }

    /// Closes each port for which `is_allowed` says no, given its connection's name and where it leads.
    pub fn retain_forwards(&self, is_allowed: impl Fn(&str, &Forwarding) -> bool) {
        for session in self.all() {
            let SessionInfo { connection, forward, .. } = session.info();
            if forward.is_some_and(|forward| !is_allowed(&connection, &forward.remote)) {
                self.remove(&session);
            }
        }
    }

    /// The session of this name, which may be a job from before a restart. Never connects.
    pub fn info(&self, name: &str) -> Option<SessionInfo> {
        self.get(name).map(|session| session.info())
    }

    /// Every session, in the order of their names. Never connects.
    pub fn list(&self) -> Vec<SessionInfo> {
        self.all().iter().map(|session| session.info()).collect()
    }

    /// Opens an interactive session, or gives the one of that name on that host.
    /// Anything else under the name is a refusal.
    pub async fn open(&self, host: &Host, name: &str) -> Result<SessionInfo> {
        host.require_exec("a session")?;
        let terminal = Terminal::new(log_limit(host.target()));
        let (session, new) = self.claim(name, host, Backing::Interactive(terminal))?;
        if !session.is_on(host) {
            return Err(session.name_taken());
        }
        self.touch(&session);
        if let Err(error) = session.terminal()?.open(host).await {
            if new {
                self.remove(&session);
            }
            return Err(error);
        }
        Prober::refresh(host);
        Ok(session.info())
    }

    /// Runs a command in an interactive session, after those of other calls.
    /// An error means that it did not start.
    pub async fn run(
        &self,
        name: &str,
        command: &Command,
        sink: &mut dyn Sink,
        caller: &Caller,
    ) -> Result<Outcome> {
        let (session, host) = self.find(name, caller)?;
        let limits = Limits::new(&host, command.timeout);
        Box::pin(session.terminal()?.run(command, &limits, sink, Some(name))).await
    }

    /// Starts a background job, called `bg-` and eight random digits if no name is given.
    ///
    /// After [`Error::Lost`] the name stays, and a read tells whether the job started.
    pub async fn start_job(
        &self,
        host: &Host,
        name: Option<&str>,
        command: &Command,
    ) -> Result<StartedJob> {
        host.require_exec("a background job")?;
        prepare::check(command)?;
        let name = name.map_or_else(|| format!("bg-{}", random_id()), String::from);
        if let Some(holder) = self.get(&name)
            && holder.is_on(host)
        {
            self.refresh_job(&holder, host).await?;
        }
        self.check_job_limit(host).await?;
        let job = Job::new(&name, self.record(host, &name), command);
        let (session, new) = self.claim(&name, host, Backing::Job(job))?;
        self.touch(&session);
        let job = match session.job() {
            Some(job) if new || (session.is_on(host) && job.runs(command)) => job,
            _ => return Err(session.name_taken()),
        };
        if !new {
            return Ok(StartedJob {
                info: session.info(),
                already_running: true,
                script_path: None,
            });
        }
        let started = Box::pin(job.start(host, command)).await;
        Prober::refresh(host);
        match started {
            Ok(Start::Started(script_path)) => {
                Ok(StartedJob { info: session.info(), already_running: false, script_path })
            }
            Err(Error::Lost) => Err(Error::Lost),
            Err(error) => {
                self.remove(&session);
                Err(error)
            }
            Ok(Start::NameTaken) => {
                self.remove(&session);
                self.find_job(host, &name).await?;
                Err(self.get(&name).unwrap_or(session).name_taken())
            }
        }
    }

    /// Brings a job up to date, and forgets it if its host no longer has it.
    async fn refresh_job(&self, session: &Arc<Session>, host: &Host) -> Result<()> {
        if let Some(job) = session.job()
            && !job.refresh(host).await?
        {
            self.remove(session);
        }
        Ok(())
    }

    async fn check_job_limit(&self, host: &Host) -> Result<()> {
        let running =
            || self.on(host, SessionKind::Job).into_iter().filter(|session| session.info().running);
        if running().count() < MAX_RUNNING_JOBS {
            return Ok(());
        }
        // Some may have ended unseen.
        for session in running() {
            self.refresh_job(&session, host).await?;
            if running().count() < MAX_RUNNING_JOBS {
                return Ok(());
            }
        }
        Err(limit_reached(host, MAX_RUNNING_JOBS, "running jobs"))
    }

    /// Looks on `host` for a job that [`Sessions::info`] does not know, and takes it up.
    pub async fn find_job(&self, host: &Host, name: &str) -> Result<Option<SessionInfo>> {
        host.require_exec("a background job")?;
        check_name(name)?;
        let job = Job::earlier(name, self.record(host, name), None);
        if !job.refresh(host).await? {
            return Ok(None);
        }
        let (session, _) = self.claim(name, host, Backing::Job(job))?;
        if !session.is_on(host) || session.job().is_none() {
            return Err(session.name_taken());
        }
        self.touch(&session);
        Ok(Some(session.info()))
    }

    /// Forwards a port of this machine's loopback to `destination`, or gives the session of that
    /// name that already does. Without a name it is called `port-` and the destination's port.
    pub async fn forward(
        &self,
        host: &Host,
        name: Option<&str>,
        destination: Forwarding,
        local_port: Option<u16>,
    ) -> Result<SessionInfo> {
        host.require_exec("port forwarding")?;
        let is_wanted = |session: &Session| {
            let matches = |it: ForwardInfo| {
                it.remote == destination && local_port.is_none_or(|port| port == it.local.port())
            };
            session.is_on(host) && session.info().forward.is_some_and(matches)
        };
        let name = if let Some(name) = name {
            name.to_owned()
        } else if let Some(same) = self.all().into_iter().find(|session| is_wanted(session)) {
            same.name.clone()
        } else {
            self.free_name(&format!("port-{}", destination.port))
        };
        check_name(&name)?;
        let session = if let Some(holder) = self.get(&name) {
            holder
        } else {
            let forward = Box::pin(Forward::open(host, destination.clone(), local_port)).await?;
            self.claim(&name, host, Backing::Forward(forward))?.0
        };
        if !is_wanted(&session) {
            return Err(session.name_taken());
        }
        self.touch(&session);
        Ok(session.info())
    }

    /// Reads the output of a session once `until` is met or the wait is over.
    pub async fn read(
        &self,
        name: &str,
        request: ReadRequest,
        until: Until<'_>,
        caller: &Caller,
    ) -> Result<Page> {
        let (session, host) = self.find(name, caller)?;
        let from = request.offset.unwrap_or_else(|| session.transcript.state().cursor);
        let span = Span {
            from,
            max_bytes: request.max_bytes.min(MAX_PAGE_BYTES),
            seen: from,
            wait: request.wait.min(host.target().hand_over_after).min(MAX_WAIT),
        };
        let page = Box::pin(session.read_until(&host, span, until)).await;
        match &page {
            Ok(page) => {
                self.touch(&session);
                session.transcript.update(|state| state.cursor = page.next_offset);
            }
            Err(Error::NoJob { .. }) => self.remove(&session),
            Err(_) => {}
        }
        page
    }

    /// Types `input`, exactly, for the command that runs on the session's terminal.
    ///
    /// In an interactive session that runs nothing, `input` is started as a command.
    pub async fn write(&self, name: &str, input: &str, caller: &Caller) -> Result<()> {
        let (session, host) = self.find(name, caller)?;
        session.write(&host, input).await
    }

    /// Stops what the session runs and deletes its log. An unknown name is no error.
    pub async fn close(&self, name: &str, caller: &Caller) -> Result<()> {
        if let Ok((session, host)) = self.find(name, caller) {
            session.close(&host).await?;
            self.remove(&session);
        }
        Ok(())
    }

    fn find(&self, name: &str, caller: &Caller) -> Result<(Arc<Session>, Host)> {
        let session = self
            .get(name)
            .ok_or_else(|| Error::Invalid(format!("there is no session {:?}", excerpt(name))))?;
        self.touch(&session);
        let host = session.host.with_caller(caller.clone());
        Ok((session, host))
    }
}
