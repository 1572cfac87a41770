//! The guard's files and network: config, sessions, approvals, the audit log and the judge.
//!
//! A hook calls [`answer_event`]. Everything else opens a [`Runtime`]. The usual call reads the config
//! and touches three files, with no flush to disk and no look through a folder.

mod approvals;
mod audit;
mod config;
mod decide;
mod environment;
mod error;
mod exchange;
mod files;
mod judge;
mod key;
mod paths;
mod permissions;
mod record;
mod secrets;
mod server;
mod sessions;
mod supervision;
mod undo;
mod workspace;

use std::env;
use std::path::{Path, PathBuf};

use handrail_core::{Decision, Event, ToolCall};
use handrail_guard::config::{Config, Mode, Renew};
use handrail_guard::ports::{Custody, Ports, Sessions};
use handrail_guard::{Guard, SessionState};
use handrail_judge::ApiKey;
use handrail_machine::LocalMachine;
use handrail_redact::Redactor;
use serde_json::Value;

pub use approvals::{APPROVAL_LIFETIME, Approvals, Pending};
pub use audit::{Audit, AuditRecord, Ending, FiredRule, Phase, RemoteRecord, Source, Verdict};
pub use config::{ConfigFile, project_of};
pub use decide::MAX_LOGGED_TEXT;
pub use environment::{ProjectVariables, variable};
pub use error::{Error, STATE_UNAVAILABLE};
pub use exchange::{answer_event, answer_lines};
pub use files::{now, write_private};
pub use handrail_machine::RemoteShell;
pub use judge::JUDGE_RELAY;
pub use key::{KEY_VARIABLE, KeyFile, KeySource};
pub use paths::Paths;
pub use permissions::{Pause, Permissions, TrustedFile};
pub use secrets::credential_files_named_in;
pub use server::server_executable;
use sessions::{SessionFiles, SessionMap};
pub use undo::{SavedDownload, undo_store};
use workspace::LocalWorkspace;

/// A loaded config and the files around it.
#[derive(Debug)]
pub struct Runtime {
    paths: Paths,
    config: Config,
    redactor: Redactor,
    key: Option<ApiKey>,
    key_source: KeySource,
    /// The user has logged in, even if the key has since become unreadable.
    logged_in: bool,
    /// The file from which the SSH server takes its hosts, if that is not the config.
    server_file: Option<PathBuf>,
}

impl Runtime {
    /// Loads the settings that hold in the current folder.
    pub fn open() -> Result<Self, Error> {
        Self::open_in(env::current_dir().ok().as_deref(), &[])
    }

    /// Loads the settings that hold in `cwd`, with a host's own laid over them.
    pub fn open_in(cwd: Option<&Path>, overrides: &[Value]) -> Result<Self, Error> {
        let paths = Paths::from_env()?;
        let config = config::load(&paths, cwd, overrides)?;
        let key = variable(KEY_VARIABLE).and_then(|key| ApiKey::new(key.to_str()?).ok());
        Ok(Self::new(paths, config, key))
    }

    /// Loads the config at `paths`, taking no setting from the environment.
    pub fn at(paths: Paths) -> Result<Self, Error> {
        let config = ConfigFile::read(&paths.config)?.parse()?;
        Ok(Self::new(paths, config, None))
    }

    fn new(paths: Paths, config: Config, from_environment: Option<ApiKey>) -> Self {
        let file = KeyFile::new(&paths);
        let (logged_in, saved) =
            file.read().map_or_else(|_| (file.exists(), None), |key| (key.is_some(), key));
        let keys = saved.iter().chain(&from_environment).map(ApiKey::expose);
        let allowed = config.secrets.allow_values.iter().map(|value| value.as_str().to_owned());
        let redactor = Redactor::new()
            .allowing(allowed)
            .with_env(env::vars_os())
            .with_secrets(keys)
            .with_secrets(server::passwords(&config.ssh).iter().map(String::as_str));
        let key_source = match (&saved, &from_environment) {
            (Some(_), _) => KeySource::Saved,
            (None, Some(_)) => KeySource::Environment,
            (None, None) => KeySource::None,
        };
        let key = saved.or(from_environment);
        Self { paths, config, redactor, key, key_source, logged_in, server_file: None }
    }

    /// Where the files are.
    pub fn paths(&self) -> &Paths {
        &self.paths
    }

    /// The settings in effect.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// A redactor that knows the environment's secrets, the judge's key and the SSH hosts' passwords.
    pub fn redactor(&self) -> &Redactor {
        &self.redactor
    }

    /// Whether findings are only reported.
    pub fn is_observing(&self) -> bool {
        self.config.mode == Mode::Observe
    }

    /// Whether anything is sent to the judge. A key that merely lies in the environment does not turn it on.
    pub fn judge_is_on(&self) -> bool {
        self.config.judge.enabled.unwrap_or(self.logged_in)
    }

    /// Where the judge's key comes from.
    pub fn key_source(&self) -> KeySource {
        self.key_source
    }

    /// Tries a key on the judge and, if it works, saves it. On any failure the old key stays.
    pub fn login(&self, key: &str) -> Result<(), Error> {
        judge::try_key(&self.config.judge, &ApiKey::new(key)?).map_err(Error::KeyRefused)?;
        KeyFile::new(&self.paths).save(key)
    }

    /// The state of a session, if the guard has seen it.
    pub fn session(&self, id: &str) -> Result<Option<SessionState>, Error> {
        SessionFiles(&self.paths.state).read(id)
    }

    /// Judges a call with no session, audit, judge or observe mode.
    ///
    /// A shell call is judged in its own folder; `cwd` is for file tools and path selectors.
    pub fn check(&self, call: &ToolCall, cwd: Option<&Path>) -> Decision {
        self.checker().check(call, cwd)
    }

    /// As [`Self::check`], for many calls at one moment.
    pub fn checker(&self) -> Checker<'_> {
        Checker {
            guard: self.guard().enforcing(),
            machine: self.workspace().local_machine(Custody::NO_SESSION),
        }
    }

    /// A guard for recorded events.
    pub fn replay(&self) -> Replay<'_> {
        Replay { runtime: self, sessions: SessionMap::default() }
    }

    /// The call budget and how to change it, for a person.
    pub fn describe_budget(&self) -> String {
        let budget = &self.config.budget;
        let span = match budget.renew {
            _ if !budget.enabled => {
                return "The call budget is off. `handrail enable budget` turns it on.".into();
            }
            Renew::Message => "for each message of yours",
            Renew::Never => "for a whole session",
        };
        format!(
            "An agent gets {} tool calls {span}. To change that, run `handrail config set budget.maxCalls N`.",
            budget.max_calls.get()
        )
    }

    fn guard(&self) -> Guard<'_> {
        Guard::new(&self.config, &self.redactor)
    }

    fn workspace(&self) -> LocalWorkspace<'_> {
        let masks_results = self.config.builtins.redact_output;
        LocalWorkspace { runtime: self, event: None, masks_results, ssh_host: None }
    }
}

/// Judges calls with no side effects, remembering what it has seen of the machine.
#[derive(Debug)]
pub struct Checker<'a> {
    guard: Guard<'a>,
    machine: LocalMachine,
}

impl Checker<'_> {
    /// What the guard would find at `call`.
    pub fn check(&self, call: &ToolCall, cwd: Option<&Path>) -> Decision {
        self.guard.check(call, cwd, &self.machine)
    }
}

/// Decides with sessions kept in memory, and with no audit, judge, approvals or observe mode.
#[derive(Debug)]
pub struct Replay<'a> {
    runtime: &'a Runtime,
    sessions: SessionMap,
}

impl Replay<'_> {
    /// What the guard would have done.
    pub fn decide(&self, event: &Event) -> Decision {
        let workspace = &self.runtime.workspace();
        let sessions: Option<&dyn Sessions> = Some(&self.sessions);
        let ports = Ports { sessions, approvals: None, judge: None, undo: None, workspace };
        self.runtime.guard().enforcing().decide(event, ports)
    }
}
