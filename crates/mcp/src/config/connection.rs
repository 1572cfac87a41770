//! One host's settings in the terms of the crates that act on them, with variables and defaults filled in.

use std::iter::once;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use handrail_guard::config::ssh::{
    Amount, HostSettings, Limit, LocalPathMode, ResultFormat, Template,
};
use handrail_ssh::{Algorithms, HostKeyCheck, OnTimeout, Secret, SshConfig, Target, Transport};
use handrail_transfer::Settings;

use super::{duration, expand_home, variable};
use crate::flags::RecentFlags;
use crate::output::OutputSettings;
use crate::output::spill::SpillFolders;

const RECENT_COMMANDS: usize = 20;

/// One configured host.
#[derive(Debug)]
pub struct Connection {
    /// As the user wrote them.
    pub settings: HostSettings,
    pub target: Target,
    pub output: OutputSettings,
    pub transfer: Settings,
    pub format: ResultFormat,
    /// How many recent commands are remembered.
    pub recent_size: usize,
    pub recent_only_success: bool,
    /// A short `history` is filled up with the recent commands.
    pub history_from_log: bool,
}

impl Connection {
    pub fn name(&self) -> &str {
        &self.target.name
    }

    /// Its name and its aliases.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        once(self.name()).chain(self.settings.aliases.iter().map(String::as_str))
    }

    pub(super) fn new(
        name: &str,
        settings: &HostSettings,
        recent: &RecentFlags,
        state: &Path,
    ) -> Result<Self> {
        let target = target(name, settings)?;
        let output = output(settings, state);
        let recent_size = settings.command_log_size.map(|size| size.0.unwrap_or(0));
        Ok(Self {
            settings: settings.clone(),
            transfer: transfer(settings, target.idle_timeout, &output.spill_folders.chosen),
            format: settings.result_format.unwrap_or(ResultFormat::Text),
            recent_size: recent_size.or(recent.size).unwrap_or(RECENT_COMMANDS),
            recent_only_success: settings.command_log_only_success.or(recent.only_success),
            history_from_log: settings.history_from_log.or(false),
            target,
            output,
        })
    }
}

pub(super) fn give_warnings(settings: &HostSettings, mut warn: impl FnMut(&str)) {
    for name in settings.templates().into_iter().flat_map(Template::variables) {
        if std::env::var_os(name).is_none() {
            warn(&format!("${{{name}}} is not set"));
        }
    }
    if settings.host_key_check == Some(HostKeyCheck::Off) {
        warn("`hostKeyCheck` is `none`, so an impostor of this host would be accepted");
    }
    if !settings.asks() {
        warn("`approvalMode` is `auto`, so destructive commands run without anyone being asked");
    }
    if !settings.redact_secrets.or(true) {
        warn("`redactSecrets` is off, so secrets in this host's output reach the model");
    }
}

fn target(name: &str, settings: &HostSettings) -> Result<Target> {
    let host = settings.host.expand(variable).context("`host` is required")?;
    let username = settings.username.expand(variable);
    if username.is_none() && settings.username.is_set() {
        // Falling back to OpenSSH's configuration would log in as someone else.
        bail!("`username` is empty");
    }
    let passphrase = settings.passphrase.expand(variable);
    let sudo_password = settings.sudo_password.expand(variable);
    let masked = settings.secrets(variable);
    let default = Target::new(name, host.trim());
    let transport = settings.transport_mode.unwrap_or(default.transport);
    let command_timeout = match transport {
        Transport::Exec => settings.command_timeout_ms,
        Transport::Shell => settings.shell_command_timeout_ms,
    };
    let log_limit = default.background_log_max_bytes;
    Ok(Target {
        port: settings.port.0,
        username,
        password: settings.password.expand(variable).map(Secret::from),
        private_key: path(&settings.private_key),
        certificate: path(&settings.certificate),
        passphrase: passphrase.or_else(|| variable("SSH_MCP_PASSPHRASE")).map(Secret::from),
        agent: path(&settings.agent).map(|socket| socket.to_string_lossy().into_owned()),
        default_agent: variable("SSH_AUTH_SOCK"),
        try_keyboard: settings.try_keyboard.or(default.try_keyboard),
        one_time_code: variable("SSH_MCP_2FA_CODE").map(Secret::from),
        masks_sudo_password: sudo_password.as_ref().is_some_and(|it| masked.contains(it)),
        sudo_password: sudo_password.map(Secret::from),

        via: settings.via.clone(),
        ssh_config: match path(&settings.ssh_config_file) {
            Some(file) if file.as_os_str() == "none" => SshConfig::Ignore,
            Some(file) => SshConfig::File(file),
            None => SshConfig::User,
        },
        proxy: proxy(settings)?.map(Secret::from),
        known_hosts_file: path(&settings.known_hosts_file),
        host_key_check: settings.host_key_check,

        idle_timeout: period(settings.keep_alive_ms, default.idle_timeout),
        keepalive_interval: period(settings.keepalive_interval_ms, default.keepalive_interval),
        keepalive_count_max: settings.keepalive_count_max.0.unwrap_or(default.keepalive_count_max),
        connect_timeout: millis(settings.connection_timeout_ms, default.connect_timeout),
        max_connections: settings.max_connections.0.unwrap_or(default.max_connections),
        auto_probe: settings.auto_probe.or(default.auto_probe),
        algorithms: Algorithms {
            kex: settings.algorithms.kex.to_vec(),
            cipher: settings.algorithms.cipher.to_vec(),
            host_key: settings.algorithms.server_host_key.to_vec(),
            mac: settings.algorithms.hmac.to_vec(),
        },

        transport,
        remote_shell: settings.remote_shell.unwrap_or(default.remote_shell),
        pty: settings.pty.or(default.pty),
        command_template: settings.command_template.clone(),
        command_timeout: millis(command_timeout, default.command_timeout),
        on_timeout: settings.on_timeout.unwrap_or(default.on_timeout),
        hand_over_after: hand_over_after(settings, default.hand_over_after),
        shell_ready_timeout: millis(settings.shell_ready_timeout_ms, default.shell_ready_timeout),
        max_output_bytes: settings.max_output_bytes.0.unwrap_or(default.max_output_bytes),
        script_cleanup: settings.script_cleanup.or(default.script_cleanup),
        script_interpreter: settings
            .script_interpreter
            .clone()
            .unwrap_or(default.script_interpreter),
        background_log_max_bytes: log_limit.and_then(|it| settings.background_log_max_bytes.or(it)),
        ..default
    })
}

fn proxy(settings: &HostSettings) -> Result<Option<String>> {
    match (settings.proxy.expand(variable), settings.socks_proxy.expand(variable)) {
        (Some(_), Some(_)) => bail!("`proxy` and `socksProxy` cannot both be set"),
        (None, Some(url)) if !url.to_ascii_lowercase().starts_with("socks") => {
            bail!("`socksProxy` must start with socks:// or socks5://")
        }
        (proxy, socks) => Ok(proxy.or(socks)),
    }
}

fn hand_over_after(settings: &HostSettings, mut default: Duration) -> Duration {
    // A default timeout that only hands the command over says how long the user wants calls to wait.
    if settings.on_timeout != Some(OnTimeout::Kill) {
        default = default.max(millis(settings.command_timeout_ms, default));
    }
    match period(settings.hand_over_ms, default) {
        Duration::ZERO => Duration::MAX,
        limit => limit,
    }
}

fn output(settings: &HostSettings, state: &Path) -> OutputSettings {
    let compresses = settings.output_compress_light.or(true);
    let chosen = path(&settings.output_spill_dir).unwrap_or_else(|| ".ssh-mcp-out".into());
    OutputSettings {
        strip_ansi: settings.strip_ansi.or(true),
        escape_invalid: settings.utf8_sanitize.or(true),
        redact: settings.redact_secrets.or(true),
        compress_from: if compresses { settings.output_compress_threshold.or(4096) } else { None },
        spill_from: settings.output_spill_threshold.or(8192),
        spill_folders: SpillFolders { chosen, fallback: state.join("output") },
    }
}

fn transfer(settings: &HostSettings, idle_timeout: Duration, spill_folder: &Path) -> Settings {
    let default = Settings::default();
    let listed = settings.allowed_local_paths.iter().map(|root| expand_home(root));
    let remote_roots = &settings.allowed_remote_paths;
    Settings {
        stall_timeout: millis(settings.sftp_timeout_ms, default.stall_timeout),
        requests_per_file: settings.sftp_concurrency.0,
        chunk_size: settings.sftp_chunk_size.0,
        files_at_once: settings.sftp_file_concurrency.0,
        verify: settings.sftp_verify_checksum.or(default.verify),
        dedicated_connection: settings.sftp_dedicated_conn.or(default.dedicated_connection),
        keep_warm: default.keep_warm.min(idle_timeout),
        local_roots: match settings.local_path_mode {
            None | Some(LocalPathMode::Cwd) => Some(once(".".into()).chain(listed).collect()),
            Some(LocalPathMode::List) => Some(listed.collect()),
            Some(LocalPathMode::Any) => None,
        },
        remote_roots: (!remote_roots.is_empty()).then(|| remote_roots.to_vec()),
        own_folders: vec![spill_folder.to_owned()],
    }
}

fn path(template: &Template) -> Option<PathBuf> {
    template.expand(variable).as_deref().map(expand_home)
}

fn millis(setting: Amount<u64>, default: Duration) -> Duration {
    setting.0.map_or(default, duration)
}

/// A time that is zero when it is turned off.
fn period(setting: Limit, default: Duration) -> Duration {
    let default = u64::try_from(default.as_millis()).unwrap_or(u64::MAX);
    setting.or(default).map_or(Duration::ZERO, duration)
}
