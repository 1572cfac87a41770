//! The settings of one host.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use handrail_core::ssh::{HostKeyCheck, OnTimeout, RemoteShell, Transport};

/// How to reach one host and run commands there. [`Target::new`] gives the defaults.
///
/// What is left as `None` is taken from OpenSSH's configuration, if [`Target::ssh_config`] allows.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Target {
    /// The connection's name.
    pub name: String,
    /// A host name, an address or an alias from OpenSSH's configuration.
    pub host: String,
    /// The port; 22 if nothing sets it.
    pub port: Option<u16>,
    /// The account.
    pub username: Option<String>,
    /// Which OpenSSH configuration fills the gaps.
    pub ssh_config: SshConfig,

    /// A private key file.
    pub private_key: Option<PathBuf>,
    /// The key's certificate. `KEY-cert.pub` is found without it.
    pub certificate: Option<PathBuf>,
    /// The passphrase of an encrypted key.
    pub passphrase: Option<Secret>,
    /// An agent's socket or named pipe, or `pageant`.
    pub agent: Option<String>,
    /// The agent (`SSH_AUTH_SOCK`) to try when no key, agent or password is set.
    pub default_agent: Option<String>,
    /// The account's password.
    pub password: Option<Secret>,
    /// Whether the host's login questions may be put to a person.
    pub try_keyboard: bool,
    /// The answer to a login question that nobody answers.
    pub one_time_code: Option<Secret>,

    /// A `socks://`, `socks5://`, `http://` or `https://` URL, which may hold credentials.
    pub proxy: Option<Secret>,
    /// The name of the connection to jump through.
    pub via: Option<String>,
    /// How host keys are checked; [`HostKeyCheck::AcceptNew`] if nothing sets it.
    pub host_key_check: Option<HostKeyCheck>,
    /// The list of host keys; `~/.ssh/known_hosts` if nothing sets it.
    pub known_hosts_file: Option<PathBuf>,
    /// Algorithms to offer in place of the defaults.
    pub algorithms: Algorithms,

    /// The time for the dial, and again for the handshake. It stands still while a person is asked.
    pub connect_timeout: Duration,
    /// How long an unused connection stays open. Zero closes it after each command.
    pub idle_timeout: Duration,
    /// The silence after which the host is asked for a sign of life. Zero never asks.
    pub keepalive_interval: Duration,
    /// How many such requests may go unanswered.
    pub keepalive_count_max: u32,
    /// How many connections may be opened when the server has no channel left.
    pub max_connections: usize,

    /// How commands reach the host.
    pub transport: Transport,
    /// What kind of shell the account has.
    pub remote_shell: RemoteShell,
    /// Whether commands get a terminal.
    pub pty: bool,
    /// Wraps every command; holds `<command>` or `<quotedCommand>`.
    pub command_template: Option<String>,
    /// The answer to `sudo`'s password prompt.
    pub sudo_password: Option<Secret>,
    /// Whether that password is overwritten with asterisks in output.
    pub masks_sudo_password: bool,
    /// The time for a command whose caller sets none.
    pub command_timeout: Duration,
    /// The longest that a call waits for a command, which then runs on as a session until its
    /// timeout. Many MCP clients give up on a call after 60 seconds.
    pub hand_over_after: Duration,
    /// The time for a new shell to become ready.
    pub shell_ready_timeout: Duration,
    /// What becomes of a command without a timeout of its own at the default one, or at
    /// [`Target::max_output_bytes`].
    pub on_timeout: OnTimeout,
    /// How much output one call takes, both streams together.
    pub max_output_bytes: u64,
    /// Runs a script that has no `#!` line; split on spaces.
    pub script_interpreter: String,
    /// Whether a staged script is deleted after it ran.
    pub script_cleanup: bool,
    /// How much of a job's output is kept. `None` keeps all of it.
    pub background_log_max_bytes: Option<u64>,
    /// How long an unused interactive session lasts.
    pub session_expiry: Duration,
    /// How long a finished job stays readable after its last use.
    pub finished_job_expiry: Duration,
    /// Whether the host is asked for its tools and status after connecting.
    pub auto_probe: bool,
}

impl Target {
    /// A connection called `name` to `host`, with every default.
    pub fn new(name: impl Into<String>, host: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            host: host.into(),
            port: None,
            username: None,
            ssh_config: SshConfig::User,
            private_key: None,
            certificate: None,
            passphrase: None,
            agent: None,
            default_agent: None,
            password: None,
            try_keyboard: false,
            one_time_code: None,
            proxy: None,
            via: None,
            host_key_check: None,
            known_hosts_file: None,
            algorithms: Algorithms::default(),
            connect_timeout: Duration::from_secs(30),
            idle_timeout: Duration::from_mins(10),
            keepalive_interval: Duration::from_secs(10),
            keepalive_count_max: 3,
            max_connections: 10,
            transport: Transport::Exec,
            remote_shell: RemoteShell::Auto,
            pty: false,
            command_template: None,
            sudo_password: None,
            masks_sudo_password: true,
            command_timeout: Duration::from_mins(2),
            hand_over_after: Duration::from_secs(50),
            shell_ready_timeout: Duration::from_secs(10),
            on_timeout: OnTimeout::KeepRunning,
            max_output_bytes: 10 << 20,
            script_interpreter: "sh".into(),
            script_cleanup: true,
            background_log_max_bytes: Some(8 << 20),
            session_expiry: Duration::from_mins(10),
            finished_job_expiry: Duration::from_hours(1),
            auto_probe: true,
        }
    }
}

/// Text that debug output must not show.
#[derive(Clone, PartialEq, Eq)]
pub struct Secret(String);

impl Secret {
    /// The text itself.
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl<T: Into<String>> From<T> for Secret {
    fn from(text: T) -> Self {
        Self(text.into())
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Secret(..)")
    }
}

/// Which OpenSSH client configuration applies.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum SshConfig {
    /// `~/.ssh/config`, if it exists.
    User,
    /// This file.
    File(PathBuf),
    /// None.
    Ignore,
}

/// Algorithms by their SSH names, best first. An empty list keeps the default.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Algorithms {
    /// Key exchange.
    pub kex: Vec<String>,
    /// Encryption.
    pub cipher: Vec<String>,
    /// Host key types.
    pub host_key: Vec<String>,
    /// Message authentication.
    pub mac: Vec<String>,
}
