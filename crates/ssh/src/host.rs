//! One host.

use std::sync::{Arc, Mutex, Weak};

use handrail_core::Destination;

use crate::dial::Route;
use crate::pool::{Hold, Lease, Link, Pool, Purpose};
use crate::probe::Prober;
use crate::remote::Script;
use crate::run::launch::LoginShell;
use crate::run::{self, Limits};
use crate::terminal::Terminal;
use crate::{
    Caller, Channel, Command, Error, Outcome, Probe, Result, Sessions, Sink, Target, Transport,
};

/// One host. It is cheap to clone, and connects on first use and again after a loss.
#[derive(Clone)]
pub struct Host {
    pub(crate) pool: Arc<Pool>,
    pub(crate) shared: Arc<Shared>,
    pub(crate) caller: Caller,
}

pub(crate) struct Shared {
    pub prober: Prober,
    /// The one shell of [`Transport::Shell`].
    pub terminal: Terminal,
    /// Weak, because sessions hold their hosts.
    pub sessions: Weak<Sessions>,
    pub login_shell: Mutex<LoginShell>,
}

impl Host {
    /// A host on its own. It has no sessions, so a command that reaches its limits is killed.
    pub fn new(target: Target) -> Result<Self> {
        Self::assemble(target, None, Weak::new())
    }

    pub(crate) fn assemble(
        target: Target,
        via: Option<&Self>,
        sessions: Weak<Sessions>,
    ) -> Result<Self> {
        let name = target.name.clone();
        let route = check(&target, via)
            .and_then(|()| Route::new(target, via.map(|jump| Arc::clone(&jump.pool))));
        let route =
            route.map_err(|error| Error::Settings(format!("connection {name:?}: {error}")))?;
        let shared = Shared {
            prober: Prober::default(),
            terminal: Terminal::new(0),
            sessions,
            login_shell: Mutex::default(),
        };
        Ok(Self {
            pool: Pool::new(Arc::new(route)),
            shared: Arc::new(shared),
            caller: Caller::default(),
        })
    }

    /// The same host, acting for `caller`.
    #[must_use]
    pub fn with_caller(&self, caller: Caller) -> Self {
        Self { caller, ..self.clone() }
    }

    /// The same host for work that outlives the call.
    pub(crate) fn unattended(&self) -> Self {
        self.with_caller(Caller::default())
    }

    /// The same host for a step that must not be left half done.
    pub(crate) fn uncancellable(&self) -> Self {
        self.with_caller(Caller { prompter: self.caller.prompter.clone(), ..Caller::default() })
    }

    /// The same host over connections of its own, which close with its last clone and channel.
    #[must_use]
    pub fn dedicated(&self) -> Self {
        Self { pool: Pool::new(Arc::clone(&self.pool.route)), ..self.clone() }
    }

    /// Whether both are clones of one host.
    pub fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.pool, &other.pool)
    }

    /// Its settings.
    pub fn target(&self) -> &Target {
        self.pool.target()
    }

    /// Where it is, according to its settings and OpenSSH's configuration. Never connects.
    pub async fn address(&self) -> Result<Destination> {
        self.pool.route.address().await.cloned()
    }

    /// Whether a connection is open.
    pub fn is_connected(&self) -> bool {
        self.pool.is_connected()
    }

    /// Connects, unless a connection is open.
    pub async fn connect(&self) -> Result<()> {
        self.unless_cancelled(self.is_posix()).await?;
        Prober::refresh(self);
        Ok(())
    }

    /// What the last probe found. Never connects.
    pub fn probe(&self) -> Probe {
        if self.target().auto_probe { self.shared.prober.result() } else { Probe::Off }
    }

    /// Runs a command. An error means that it did not start.
    ///
    /// Dropping the future stops the command, as cancelling does.
    pub async fn run(&self, command: &Command, sink: &mut dyn Sink) -> Result<Outcome> {
        let _hold = self.pool.hold();
        let limits = Limits::new(self, command.timeout);
        let outcome = match self.target().transport {
            Transport::Exec => Box::pin(run::exec(command, &limits, sink)).await,
            Transport::Shell => {
                let outcome =
                    Box::pin(self.shared.terminal.run(command, &limits, sink, None)).await;
                self.shared.terminal.close_when_idle(self);
                outcome
            }
        };
        Prober::refresh(self);
        outcome
    }

    /// What `script` prints when `sh` runs it, with no template, terminal or session. It must change
    /// nothing, since a lost link may leave it half run.
    pub async fn query(&self, script: &str) -> Result<Vec<u8>> {
        self.require_exec("looking at the host")?;
        Script::QUERY.run(self, &[], script.as_bytes()).await
    }

    /// Opens a subsystem such as `sftp`, waiting for a channel or opening another connection.
    ///
    /// Whoever already holds a channel should use [`Host::try_subsystem`]: there may be no other.
    pub async fn subsystem(&self, name: &str) -> Result<Channel> {
        self.unless_cancelled(Channel::subsystem(self.bulk_lease().await?, name)).await
    }

    /// Opens a subsystem, or gives `None` if the open connections have no channel to spare.
    pub async fn try_subsystem(&self, name: &str) -> Result<Option<Channel>> {
        let Some(lease) = self.spare_lease().await? else { return Ok(None) };
        self.unless_cancelled(Channel::subsystem(lease, name)).await.map(Some)
    }

    /// Starts `command` exactly as given: no template, terminal or timeout.
    pub async fn helper(&self, command: &str) -> Result<Channel> {
        Channel::exec(self.bulk_lease().await?, command).await
    }

    /// Starts `command`, or gives `None` if the open connections have no channel to spare.
    pub async fn try_helper(&self, command: &str) -> Result<Option<Channel>> {
        let Some(lease) = self.spare_lease().await? else { return Ok(None) };
        Channel::exec(lease, command).await.map(Some)
    }

    async fn bulk_lease(&self) -> Result<Lease> {
        self.require_exec("file transfer")?;
        self.unless_cancelled(self.lease(Purpose::Bulk)).await
    }

    async fn spare_lease(&self) -> Result<Option<Lease>> {
        self.require_exec("file transfer")?;
        self.unless_cancelled(self.pool.spare_channel(&self.caller)).await
    }

    pub(crate) async fn lease(&self, purpose: Purpose) -> Result<Lease> {
        self.pool.channel(purpose, &self.caller).await
    }

    pub(crate) async fn first_link(&self) -> Result<(Arc<Link>, Hold)> {
        self.pool.first_link(&self.caller).await
    }

    pub(crate) async fn is_posix(&self) -> Result<bool> {
        Ok(self.first_link().await?.0.posix)
    }

    pub(crate) async fn unless_cancelled<T>(
        &self,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        self.caller.cancel.run_until_cancelled(work).await.unwrap_or(Err(Error::Cancelled))
    }

    pub(crate) fn require_exec(&self, what: &'static str) -> Result<()> {
        match self.target().transport {
            Transport::Exec => Ok(()),
            Transport::Shell => Err(Error::UnsupportedInShellMode(what)),
        }
    }
}

fn check(target: &Target, via: Option<&Host>) -> Result<()> {
    let has_place =
        |template: &String| template.contains("<command>") || template.contains("<quotedCommand>");
    let fault = if target.via.is_some() && via.is_none() {
        "via names no connection"
    } else if !target.command_template.iter().all(has_place) {
        "the command template must contain <command> or <quotedCommand>"
    } else if target.sudo_password.as_ref().is_some_and(|it| it.expose().contains(char::is_control))
    {
        "the sudo password must not contain control characters"
    } else if target.script_interpreter.trim().is_empty() {
        "the script interpreter is empty"
    } else {
        return Ok(());
    };
    Err(Error::Settings(fault.into()))
}
