//! A shell that keeps its state from one command to the next, and is reopened when it is gone.

mod continuity;
mod shell;

use std::sync::{Arc, Mutex};

use tokio::sync::OwnedMutexGuard;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use crate::run::mask::Mask;
use crate::run::prepare::{self, Place, Prepared};
use crate::run::transcript::{Subscription, Transcript};
use crate::run::{Follower, Limits};
use crate::sync::lock;
use crate::{Captured, Command, End, Error, Host, Outcome, Result, Sink};
use continuity::Continuity;
use shell::Shell;

/// The right to use the shell, which is open while this is held.
type Turn = OwnedMutexGuard<Option<Shell>>;

pub(crate) struct Terminal {
    pub transcript: Transcript,
    shell: Arc<tokio::sync::Mutex<Option<Shell>>>,
    /// Set when the current shell is gone.
    closed: Mutex<Option<CancellationToken>>,
    idle_timer: Mutex<Option<AbortOnDropHandle<()>>>,
    continuity: Arc<Mutex<Continuity>>,
}

impl Terminal {
    pub fn new(log_limit: usize) -> Self {
        Self {
            transcript: Transcript::new(log_limit),
            shell: Arc::default(),
            closed: Mutex::default(),
            idle_timer: Mutex::default(),
            continuity: Arc::default(),
        }
    }

    pub fn is_disconnected(&self) -> bool {
        lock(&self.closed).as_ref().is_none_or(CancellationToken::is_cancelled)
    }

    /// Opens the shell, unless it is open.
    pub async fn open(&self, host: &Host) -> Result<()> {
        if self.is_disconnected() {
            host.unless_cancelled(Box::pin(self.turn(host))).await?;
        }
        Ok(())
    }

    /// Waits for the commands of other calls, but not for one that nobody waits for.
    async fn turn(&self, host: &Host) -> Result<Turn> {
        let mut turn = tokio::select! {
            biased;
            turn = Arc::clone(&self.shell).lock_owned() => turn,
            () = self.transcript.wait_until(|state| state.running.as_ref().is_some_and(|it| it.unattended)) => {
                return Err(Error::Invalid("the session is still running its last command: read it, write to it or close it".into()));
            }
        };
        self.note_idle_output(&mut turn, host).await;
        if turn.as_ref().is_none_or(|shell| shell.closed().is_cancelled()) {
            lock(&self.continuity).note_loss(self.cause_of_loss(turn.take()));
            *turn = Some(self.reopen(host).await?);
        }
        Ok(turn)
    }

    /// `shell` is `None` if it ended during a command.
    fn cause_of_loss(&self, shell: Option<Shell>) -> &'static str {
        const LINK_LOST: &str = "the connection was lost";
        match (shell, &self.transcript.state().ended) {
            (Some(shell), _) if !shell.has_link() => LINK_LOST,
            (None, Some((End::Lost, _))) => LINK_LOST,
            (None, Some((End::Stopped { .. }, _))) => "it had to be killed to stop a command",
            _ => "it exited, as after `exit` or after a failure under `set -e`",
        }
    }

    /// Opens a shell in the directory of the last one.
    async fn reopen(&self, host: &Host) -> Result<Shell> {
        let directory = self.transcript.state().cwd.clone();
        let shell = Shell::open(host, directory.as_deref()).await?;
        if let Some(directory) = directory
            && shell.cwd.as_ref() != Some(&directory)
        {
            lock(&self.continuity).note_missing_folder(directory);
        }
        *lock(&self.closed) = Some(shell.closed().clone());
        self.transcript.update(|state| state.cwd.clone_from(&shell.cwd));
        Ok(shell)
    }

    /// Adds what was printed since the last command to the log.
    pub async fn catch_up(&self, host: &Host) {
        if let Ok(mut shell) = self.shell.try_lock() {
            self.note_idle_output(&mut shell, host).await;
        }
    }

    async fn note_idle_output(&self, shell: &mut Option<Shell>, host: &Host) {
        if let Some(shell) = shell {
            let mut output = Vec::from(shell.idle_output().await);
            Mask::new(host.target()).apply(&mut output);
            self.transcript.update(|state| state.log.append(&output));
        }
    }

    /// Starts a command as soon as the shell is free.
    pub async fn start(&self, command: &Command, limits: &Limits) -> Result<Subscription> {
        let host = &limits.host;
        prepare::check(command)?;
        let losses_told = lock(&self.continuity).losses_told();
        let ready = async {
            let turn = self.turn(host).await?;
            let cwd = self.transcript.state().cwd.clone().unwrap_or_default();
            lock(&self.continuity).admit(command, losses_told, &cwd)?;
            let Prepared { text, script_path, .. } =
                prepare::prepare(host, command, Place::Terminal).await?;
            let mut subscription = self.type_in(turn, host, &text, prepare::label(command))?;
            subscription.script_path = script_path;
            Ok(subscription)
        };
        limits.before_start(Box::pin(ready)).await
    }

    fn type_in(
        &self,
        mut turn: Turn,
        host: &Host,
        text: &str,
        label: String,
    ) -> Result<Subscription> {
        let mut shell = turn.take().ok_or(Error::Lost)?;
        shell.start(text);
        let (mut recorder, subscription) =
            self.transcript.begin(host.target(), label, Some(shell.keyboard.clone()));
        let host = host.unattended();
        let transcript = self.transcript.clone();
        tokio::spawn(async move {
            let end = shell.follow(&host, &mut recorder).await;
            transcript.update(|state| state.cwd.clone_from(&shell.cwd));
            *turn = if shell.closed().is_cancelled() { None } else { Some(shell) };
            recorder.finish(Ok(end), turn).await;
        });
        Ok(subscription)
    }

    /// Runs a command. At its limits it runs on under the name `session`, if there is one.
    pub async fn run(
        &self,
        command: &Command,
        limits: &Limits,
        sink: &mut dyn Sink,
        session: Option<&str>,
    ) -> Result<Outcome> {
        let subscription = self.start(command, limits).await?;
        Follower::new(subscription, limits, sink).follow(|_| session.map(String::from)).await
    }

    /// What `text` prints when it is run as it is, without the command template.
    pub async fn output_of(&self, host: &Host, text: &str) -> Result<Vec<u8>> {
        let limits = &Limits::new(host, None);
        let subscription = self.type_in(self.turn(host).await?, host, text, String::new())?;
        let mut output = Captured::default();
        let ended = Follower::new(subscription, limits, &mut output).follow(|_| None).await;
        self.close_when_idle(host);
        ended.map(|_| output.stdout)
    }

    /// Closes the shell of the shell transport, unless another command follows in time.
    pub fn close_when_idle(&self, host: &Host) {
        let shell = Arc::downgrade(&self.shell);
        let continuity = Arc::clone(&self.continuity);
        let limit = host.target().idle_timeout;
        let timer = tokio::spawn(async move {
            tokio::time::sleep(limit).await;
            if let Some(mut unused) = shell.upgrade().and_then(|shell| shell.try_lock_owned().ok())
            {
                *unused = None;
                lock(&continuity).note_idle_close();
            }
        });
        *lock(&self.idle_timer) = Some(AbortOnDropHandle::new(timer));
    }

    /// Stops the running command and hangs up. Tells whether the command is known to be gone.
    pub async fn close(&self) -> bool {
        let gone = self.transcript.stop().await;
        if let Ok(mut shell) = self.shell.try_lock() {
            *shell = None;
        }
        gone
    }
}
