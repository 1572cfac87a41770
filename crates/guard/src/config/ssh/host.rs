//! The keys of one SSH host.

use handrail_core::ssh::{HostKeyCheck, OnTimeout, RemoteShell, Transport};
use serde::Deserialize;

use super::values::{Amount, Limit, List, Patterns, Switch, Template, choice, text};

/// Masking a shorter word or number, such as `deploy`, would damage output and give it away.
const MIN_MASKED_WORD: usize = 8;
/// The same for a password that mixes letters with other characters.
const MIN_MASKED_PASSWORD: usize = 6;
const MIN_CHUNK_BYTES: usize = 1024;

/// One SSH host. What is not set has the default that the manual gives.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase")]
pub struct HostSettings {
    /// A host name, an address or an alias from OpenSSH's configuration.
    pub host: Template,
    /// The port.
    pub port: Amount<u16>,
    /// The account.
    pub username: Template,
    /// The account's password.
    pub password: Template,
    /// A private key file.
    pub private_key: Template,
    /// The key's certificate.
    pub certificate: Template,
    /// The key's passphrase.
    pub passphrase: Template,
    /// An agent's socket or named pipe.
    pub agent: Template,
    /// Whether the host's login questions may be put to a person.
    pub try_keyboard: Switch,
    /// The answer to `sudo`.
    pub sudo_password: Template,
    /// OpenSSH's configuration, or `none`.
    pub ssh_config_file: Template,
    /// The connection to jump through.
    #[serde(deserialize_with = "text")]
    pub via: Option<String>,
    /// A SOCKS or HTTP proxy.
    pub proxy: Template,
    /// A SOCKS proxy.
    pub socks_proxy: Template,
    /// The list of host keys.
    pub known_hosts_file: Template,
    /// What happens to a host key that is not on record.
    #[serde(deserialize_with = "choice")]
    pub host_key_check: Option<HostKeyCheck>,
    /// Algorithms to offer in place of the defaults.
    pub algorithms: AlgorithmLists,
    /// The time for the dial, and again for the handshake.
    pub connection_timeout_ms: Amount<u64>,
    /// How long an unused connection stays open.
    pub keep_alive_ms: Limit,
    /// The silence after which the host is asked for a sign of life.
    pub keepalive_interval_ms: Limit,
    /// How many such requests may go unanswered.
    pub keepalive_count_max: Amount<u32>,
    /// How many connections may be opened.
    pub max_connections: Amount<usize>,
    /// Whether the host is asked for its tools and status.
    pub auto_probe: Switch,
    /// Other names for the connection.
    pub aliases: List,
    /// What the agent is told that the host is.
    #[serde(deserialize_with = "text")]
    pub description: Option<String>,
    /// What the agent is told that the host is for.
    #[serde(deserialize_with = "text")]
    pub business: Option<String>,
    /// What else the agent is told.
    #[serde(deserialize_with = "text")]
    pub notes: Option<String>,
    /// What kind of shell the account has.
    #[serde(deserialize_with = "choice")]
    pub remote_shell: Option<RemoteShell>,
    /// How commands reach the host.
    #[serde(deserialize_with = "choice")]
    pub transport_mode: Option<Transport>,
    /// What the default timeout and the output limit do to a command.
    #[serde(deserialize_with = "choice")]
    pub on_timeout: Option<OnTimeout>,
    /// Whether commands get a terminal.
    pub pty: Switch,
    /// Wraps each command; holds `<command>` or `<quotedCommand>`.
    #[serde(deserialize_with = "text")]
    pub command_template: Option<String>,
    /// The time for a command whose call sets none.
    pub command_timeout_ms: Amount<u64>,
    /// The same under the `shell` transport.
    pub shell_command_timeout_ms: Amount<u64>,
    /// How long a call waits for a command, which then goes on as a session.
    pub hand_over_ms: Limit,
    /// How long a new shell may take.
    pub shell_ready_timeout_ms: Amount<u64>,
    /// What runs a script without `#!`.
    #[serde(deserialize_with = "text")]
    pub script_interpreter: Option<String>,
    /// Whether a script is deleted after it ran.
    pub script_cleanup: Switch,
    /// How much of a job's log is kept.
    pub background_log_max_bytes: Limit,
    /// If there are any, each command must match one of these.
    pub command_whitelist: Patterns<true>,
    /// No command may match one of these.
    pub command_blacklist: Patterns<false>,
    /// What a forwarded port may lead to besides the host's loopback, as `HOST:PORT` or `HOST`.
    pub allowed_forwards: List,
    /// Whether a person is asked about destructive commands.
    #[serde(deserialize_with = "choice")]
    pub approval_mode: Option<ApprovalMode>,
    /// Commands that need approval too.
    pub approval_patterns: Patterns<false>,
    /// Commands that need no approval.
    pub approval_exempt_patterns: Patterns<true>,
    /// What is done about quoting mistakes.
    #[serde(deserialize_with = "choice")]
    pub lint_mode: Option<LintMode>,
    /// The form of results.
    #[serde(deserialize_with = "choice")]
    pub result_format: Option<ResultFormat>,
    /// How much output one call takes.
    pub max_output_bytes: Amount<u64>,
    /// Whether repetitive output is shortened.
    pub output_compress_light: Switch,
    /// From what size it is.
    pub output_compress_threshold: Limit,
    /// From what size output goes to a file.
    pub output_spill_threshold: Limit,
    /// The folder of such files.
    pub output_spill_dir: Template,
    /// Whether secrets in output are masked.
    pub redact_secrets: Switch,
    /// Whether terminal codes are removed.
    pub strip_ansi: Switch,
    /// Whether invalid bytes are spelled out.
    pub utf8_sanitize: Switch,
    /// How many recent commands `list-servers` remembers.
    pub command_log_size: Option<Amount<usize>>,
    /// Whether it remembers only those that succeeded.
    pub command_log_only_success: Switch,
    /// Whether a short `history` is filled up with them.
    pub history_from_log: Switch,
    /// Which local files may be transferred or run.
    #[serde(deserialize_with = "choice")]
    pub local_path_mode: Option<LocalPathMode>,
    /// Local folders for that.
    pub allowed_local_paths: List,
    /// If there are any, the only remote folders for transfers.
    pub allowed_remote_paths: List,
    /// How long a transfer may stall.
    pub sftp_timeout_ms: Amount<u64>,
    /// The requests in flight for one file.
    pub sftp_concurrency: Amount<usize>,
    /// The bytes in one request.
    pub sftp_chunk_size: Amount<usize>,
    /// The files that move at once.
    pub sftp_file_concurrency: Amount<usize>,
    /// Whether each file is verified.
    pub sftp_verify_checksum: Switch,
    /// Whether transfers get a connection of their own.
    pub sftp_dedicated_conn: Switch,
}

impl HostSettings {
    /// The passwords that are worth masking.
    pub fn secrets(&self, variable: impl Fn(&str) -> Option<String>) -> Vec<String> {
        let passwords = [&self.password, &self.passphrase, &self.sudo_password];
        let secrets = passwords.into_iter().filter_map(|password| password.expand(&variable));
        // The account's name is shown anyway, and is part of most paths.
        let username = self.username.expand(&variable);
        secrets.filter(|it| is_worth_masking(it) && Some(it) != username.as_ref()).collect()
    }

    /// The settings that may use variables.
    pub fn templates(&self) -> [&Template; 13] {
        [
            &self.host,
            &self.username,
            &self.password,
            &self.private_key,
            &self.certificate,
            &self.passphrase,
            &self.agent,
            &self.sudo_password,
            &self.ssh_config_file,
            &self.proxy,
            &self.socks_proxy,
            &self.known_hosts_file,
            &self.output_spill_dir,
        ]
    }

    /// Whether a person is asked about destructive commands.
    pub fn asks(&self) -> bool {
        self.approval_mode != Some(ApprovalMode::Auto)
    }

    pub(super) fn validate(&self) -> Result<(), String> {
        if !self.host.is_set() {
            return Err("`host` is required".into());
        }
        if self.sftp_chunk_size.0.is_some_and(|size| size < MIN_CHUNK_BYTES) {
            return Err(format!("`sftpChunkSize` must be at least {MIN_CHUNK_BYTES}"));
        }
        Ok(())
    }
}

fn is_worth_masking(password: &str) -> bool {
    let is_word = password.bytes().all(|byte| byte.is_ascii_alphabetic());
    let is_number = password.bytes().all(|byte| byte.is_ascii_digit());
    password.len() >= if is_word || is_number { MIN_MASKED_WORD } else { MIN_MASKED_PASSWORD }
}

/// Algorithms by their SSH names, best first.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase", expecting = "a table of lists")]
pub struct AlgorithmLists {
    /// Key exchange.
    pub kex: List,
    /// Encryption.
    pub cipher: List,
    /// Host key types.
    pub server_host_key: List,
    /// Message authentication.
    pub hmac: List,
}

/// Whether a person is asked about destructive commands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum ApprovalMode {
    /// They are.
    AskDestructive,
    /// Such commands run unasked.
    Auto,
}

/// What is done about quoting mistakes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum LintMode {
    /// They are reported, and the command runs.
    Warn,
    /// Nothing.
    Off,
    /// Errors are refused, and warnings reported.
    Strict,
}

/// The form of results.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum ResultFormat {
    /// Lines of text.
    Text,
    /// A JSON object.
    Json,
}

/// Which local files may be transferred or run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum LocalPathMode {
    /// Those in the server's working folder and in `allowedLocalPaths`.
    Cwd,
    /// Only those in `allowedLocalPaths`.
    List,
    /// All.
    Any,
}
