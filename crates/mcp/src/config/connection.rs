//! One host's settings in the terms of the crates that act on them, with variables and defaults filled in.

use std::iter::once;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use handrail_guard::config::ssh::{
    self, Amount, HostSettings, Limit, LocalPathMode, ResultFormat, Switch, Template,
};
use handrail_ssh::{
    Algorithms, HostKeyCheck, OnTimeout, RemoteShell, Secret, SshConfig, Target, Transport,
};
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
            recent_only_success: switch(settings.command_log_only_success, recent.only_success),
            history_from_log: switch(settings.history_from_log, false),
            target,
            output,
        })
    }
}

pub(super) fn give_warnings(settings: &HostSettings, mut warn: impl FnMut(&str)) {
    for name in settings.templates().flat_map(Template::variables) {
        if std::env::var_os(name).is_none() {
            warn(&format!("${{{name}}} is not set"));
        }
    }
    if settings.host_key_check == Some(ssh::HostKeyCheck::None) {
        warn("`hostKeyCheck` is `none`, so an impostor of this host would be accepted");
    }
    if !settings.asks() {
        warn("`approvalMode` is `auto`, so destructive commands run without anyone being asked");
    }
    if !switch(settings.redact_secrets, true) {
        warn("`redactSecrets` is off, so secrets in this host's output reach the model");
    }
}

fn target(name: &str, settings: &HostSettings) -> Result<Target> {
    let host = expand(settings.host.as_ref()).context("`host` is required")?;
    let username = expand(settings.username.as_ref());
    if username.is_none() && settings.username.is_some() {
        // Falling back to OpenSSH's configuration would log in as someone else.
        bail!("`username` is empty");
    }
    let passphrase = expand(settings.passphrase.as_ref());
    let sudo_password = expand(settings.sudo_password.as_ref());
    let masked = settings.secrets(variable);
    let default = Target::new(name, host.trim());
    let mut target = Target {
        port: settings.port.0,
        username,
        password: expand(settings.password.as_ref()).map(Secret::from),
        private_key: path(settings.private_key.as_ref()),
        certificate: path(settings.certificate.as_ref()),
        passphrase: passphrase.or_else(|| variable("SSH_MCP_PASSPHRASE")).map(Secret::from),
        agent: path(settings.agent.as_ref()).map(|socket| socket.to_string_lossy().into_owned()),
        default_agent: variable("SSH_AUTH_SOCK"),
        try_keyboard: switch(settings.try_keyboard, default.try_keyboard),
        one_time_code: variable("SSH_MCP_2FA_CODE").map(Secret::from),
        masks_sudo_password: sudo_password.as_ref().is_some_and(|it| masked.contains(it)),
        sudo_password: sudo_password.map(Secret::from),

        via: settings.via.clone(),
        ssh_config: match path(settings.ssh_config_file.as_ref()) {
            Some(file) if file.as_os_str() == "none" => SshConfig::Ignore,
            Some(file) => SshConfig::File(file),
            None => SshConfig::User,
        },
        proxy: proxy(settings)?.map(Secret::from),
        known_hosts_file: path(settings.known_hosts_file.as_ref()),
        host_key_check: settings.host_key_check.map(|check| match check {
            ssh::HostKeyCheck::AcceptNew => HostKeyCheck::AcceptNew,
            ssh::HostKeyCheck::Strict => HostKeyCheck::Strict,
            ssh::HostKeyCheck::None => HostKeyCheck::Off,
        }),

        idle_timeout: period(settings.keep_alive_ms, default.idle_timeout),
        keepalive_interval: period(settings.keepalive_interval_ms, default.keepalive_interval),
        keepalive_count_max: settings.keepalive_count_max.0.unwrap_or(default.keepalive_count_max),
        connect_timeout: millis(settings.connection_timeout_ms, default.connect_timeout),
        max_connections: settings.max_connections.0.unwrap_or(default.max_connections),
        auto_probe: switch(settings.auto_probe, default.auto_probe),
        algorithms: Algorithms {
            kex: settings.algorithms.kex.to_vec(),
            cipher: settings.algorithms.cipher.to_vec(),
            host_key: settings.algorithms.server_host_key.to_vec(),
            mac: settings.algorithms.hmac.to_vec(),
        },
        ..default
    };
    set_commands(&mut target, settings);
    Ok(target)
}

fn proxy(settings: &HostSettings) -> Result<Option<String>> {
    match (expand(settings.proxy.as_ref()), expand(settings.socks_proxy.as_ref())) {
        (Some(_), Some(_)) => bail!("`proxy` and `socksProxy` cannot both be set"),
        (None, Some(url)) if !url.to_ascii_lowercase().starts_with("socks") => {
            bail!("`socksProxy` must start with socks:// or socks5://")
        }
        (proxy, socks) => Ok(proxy.or(socks)),
    }
}

/// Replaces the defaults for running commands.
fn set_commands(target: &mut Target, settings: &HostSettings) {
    target.remote_shell = match settings.remote_shell {
        None | Some(ssh::RemoteShell::Auto) => RemoteShell::Auto,
        Some(ssh::RemoteShell::Posix) => RemoteShell::Posix,
        Some(ssh::RemoteShell::Other) => RemoteShell::Other,
    };
    let mut timeout = settings.command_timeout_ms;
    if settings.transport_mode == Some(ssh::TransportMode::Shell) {
        target.transport = Transport::Shell;
        timeout = settings.shell_command_timeout_ms;
    }
    if settings.on_timeout == Some(ssh::OnTimeout::Kill) {
        target.on_timeout = OnTimeout::Kill;
    }
    target.pty = switch(settings.pty, target.pty);
    target.command_template.clone_from(&settings.command_template);
    target.command_timeout = millis(timeout, target.command_timeout);
    // A default timeout that only hands the command over says how long the user wants calls to wait.
    if target.on_timeout == OnTimeout::KeepRunning {
        let chosen = millis(settings.command_timeout_ms, Duration::ZERO);
        target.hand_over_after = target.hand_over_after.max(chosen);
    }
    target.hand_over_after = match period(settings.hand_over_ms, target.hand_over_after) {
        Duration::ZERO => Duration::MAX,
        limit => limit,
    };
    target.shell_ready_timeout =
        millis(settings.shell_ready_timeout_ms, target.shell_ready_timeout);
    target.max_output_bytes = settings.max_output_bytes.0.unwrap_or(target.max_output_bytes);
    target.script_cleanup = switch(settings.script_cleanup, target.script_cleanup);
    if let Some(interpreter) = &settings.script_interpreter {
        target.script_interpreter.clone_from(interpreter);
    }
    if let Some(default) = target.background_log_max_bytes {
        target.background_log_max_bytes = settings.background_log_max_bytes.or(default);
    }
}

fn output(settings: &HostSettings, state: &Path) -> OutputSettings {
    let compresses = switch(settings.output_compress_light, true);
    let chosen = path(settings.output_spill_dir.as_ref()).unwrap_or_else(|| ".ssh-mcp-out".into());
    OutputSettings {
        strip_ansi: switch(settings.strip_ansi, true),
        escape_invalid: switch(settings.utf8_sanitize, true),
        redact: switch(settings.redact_secrets, true),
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
        verify: switch(settings.sftp_verify_checksum, default.verify),
        dedicated_connection: switch(settings.sftp_dedicated_conn, default.dedicated_connection),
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

fn expand(template: Option<&Template>) -> Option<String> {
    template?.expand(variable)
}

fn path(template: Option<&Template>) -> Option<PathBuf> {
    expand(template).as_deref().map(expand_home)
}

fn switch(setting: Option<Switch>, default: bool) -> bool {
    setting.map_or(default, |Switch(is_on)| is_on)
}

fn millis(setting: Amount<u64>, default: Duration) -> Duration {
    setting.0.map_or(default, duration)
}

/// A time that is zero when it is turned off.
fn period(setting: Limit, default: Duration) -> Duration {
    let default = u64::try_from(default.as_millis()).unwrap_or(u64::MAX);
    setting.or(default).map_or(Duration::ZERO, duration)
}
