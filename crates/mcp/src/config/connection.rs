//! One host's settings in the terms of the crates that act on them, with variables and defaults filled in.

use std::path::PathBuf;
use std::time::Duration;

use handrail_guard::config::ssh::{
    self, Amount, HostSettings, Limit, LocalPathMode, ResultFormat, Switch, Template,
};
use handrail_ssh::{
    Algorithms, HostKeyCheck, OnTimeout, RemoteShell, Secret, SshConfig, Target, Transport,
};
use serde::Serialize;

use super::{duration, expand_home, variable};
use crate::flags::RecentFlags;
use crate::output::OutputSettings;

const RECENT_COMMANDS: usize = 20;

/// One configured host.
#[derive(Debug)]
pub struct Connection {
    pub target: Target,
    pub labels: Labels,
    /// A person is asked about destructive commands.
    pub asks: bool,
    pub output: OutputSettings,
    pub transfer: handrail_transfer::Settings,
    pub format: ResultFormat,
    /// How many recent commands are remembered.
    pub recent_size: usize,
    pub recent_only_success: bool,
    /// A short `history` is filled up with the recent commands.
    pub history_from_log: bool,
}

/// What the agent is told about a host.
#[derive(Debug, Serialize)]
pub struct Labels {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<String>,
    pub description: Option<String>,
    pub business: Option<String>,
    pub notes: Option<String>,
}

impl Connection {
    pub fn name(&self) -> &str {
        &self.target.name
    }

    /// Its name and its aliases.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        [self.name()].into_iter().chain(self.labels.aliases.iter().map(String::as_str))
    }

    pub(super) fn new(
        name: &str,
        settings: &HostSettings,
        recent: &RecentFlags,
        warn: &mut dyn FnMut(&str),
    ) -> Result<Self, String> {
        give_warnings(settings, warn);
        let host = expand(settings.host.as_ref()).ok_or("`host` is required")?;
        let mut target = Target::new(name, host.trim());
        set_login(&mut target, settings)?;
        set_route(&mut target, settings)?;
        set_link(&mut target, settings);
        set_commands(&mut target, settings);
        let recent_size = settings.command_log_size.map(|size| size.0.unwrap_or(0));
        Ok(Self {
            labels: Labels {
                aliases: settings.aliases.to_vec(),
                description: settings.description.clone(),
                business: settings.business.clone(),
                notes: settings.notes.clone(),
            },
            asks: settings.asks(),
            output: output(settings),
            transfer: transfer(settings, target.idle_timeout),
            format: settings.result_format.unwrap_or(ResultFormat::Text),
            recent_size: recent_size.or(recent.size).unwrap_or(RECENT_COMMANDS),
            recent_only_success: switch(settings.command_log_only_success, recent.only_success),
            history_from_log: switch(settings.history_from_log, false),
            target,
        })
    }
}

fn give_warnings(settings: &HostSettings, warn: &mut dyn FnMut(&str)) {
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

fn set_login(target: &mut Target, settings: &HostSettings) -> Result<(), String> {
    target.username = expand(settings.username.as_ref());
    if target.username.is_none() && settings.username.is_some() {
        // Falling back to OpenSSH's configuration would log in as someone else.
        return Err("`username` is empty".into());
    }
    target.password = expand(settings.password.as_ref()).map(Secret::from);
    target.private_key = path(settings.private_key.as_ref());
    target.certificate = path(settings.certificate.as_ref());
    target.passphrase = expand(settings.passphrase.as_ref())
        .or_else(|| variable("SSH_MCP_PASSPHRASE"))
        .map(Secret::from);
    target.agent =
        path(settings.agent.as_ref()).map(|socket| socket.to_string_lossy().into_owned());
    target.default_agent = variable("SSH_AUTH_SOCK");
    target.try_keyboard = switch(settings.try_keyboard, target.try_keyboard);
    target.one_time_code = variable("SSH_MCP_2FA_CODE").map(Secret::from);
    let sudo_password = expand(settings.sudo_password.as_ref());
    target.masks_sudo_password =
        sudo_password.as_ref().is_some_and(|it| settings.secrets(variable).contains(it));
    target.sudo_password = sudo_password.map(Secret::from);
    Ok(())
}

fn set_route(target: &mut Target, settings: &HostSettings) -> Result<(), String> {
    target.port = settings.port.0;
    target.via.clone_from(&settings.via);
    target.ssh_config = match path(settings.ssh_config_file.as_ref()) {
        Some(file) if file.as_os_str() == "none" => SshConfig::Ignore,
        Some(file) => SshConfig::File(file),
        None => SshConfig::User,
    };
    target.proxy = match (expand(settings.proxy.as_ref()), expand(settings.socks_proxy.as_ref())) {
        (Some(_), Some(_)) => return Err("`proxy` and `socksProxy` cannot both be set".into()),
        (None, Some(url)) if !url.to_ascii_lowercase().starts_with("socks") => {
            return Err("`socksProxy` must start with socks:// or socks5://".into());
        }
        (proxy, socks) => proxy.or(socks).map(Secret::from),
    };
    target.known_hosts_file = path(settings.known_hosts_file.as_ref());
    target.host_key_check = settings.host_key_check.map(|check| match check {
        ssh::HostKeyCheck::AcceptNew => HostKeyCheck::AcceptNew,
        ssh::HostKeyCheck::Strict => HostKeyCheck::Strict,
        ssh::HostKeyCheck::None => HostKeyCheck::Off,
    });
    Ok(())
}

fn set_link(target: &mut Target, settings: &HostSettings) {
    target.idle_timeout = period(settings.keep_alive_ms, target.idle_timeout);
    target.keepalive_interval = period(settings.keepalive_interval_ms, target.keepalive_interval);
    target.keepalive_count_max =
        settings.keepalive_count_max.0.unwrap_or(target.keepalive_count_max);
    target.connect_timeout = millis(settings.connection_timeout_ms, target.connect_timeout);
    target.max_connections = settings.max_connections.0.unwrap_or(target.max_connections);
    target.auto_probe = switch(settings.auto_probe, target.auto_probe);
    let lists = &settings.algorithms;
    target.algorithms = Algorithms {
        kex: lists.kex.to_vec(),
        cipher: lists.cipher.to_vec(),
        host_key: lists.server_host_key.to_vec(),
        mac: lists.hmac.to_vec(),
    };
}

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

fn output(settings: &HostSettings) -> OutputSettings {
    let compresses = switch(settings.output_compress_light, true);
    OutputSettings {
        strip_ansi: switch(settings.strip_ansi, true),
        escape_invalid: switch(settings.utf8_sanitize, true),
        redact: switch(settings.redact_secrets, true),
        compress_from: if compresses { settings.output_compress_threshold.or(4096) } else { None },
        spill_from: settings.output_spill_threshold.or(8192),
        spill_folder: path(settings.output_spill_dir.as_ref())
            .unwrap_or_else(|| ".ssh-mcp-out".into()),
    }
}

fn transfer(settings: &HostSettings, idle_timeout: Duration) -> handrail_transfer::Settings {
    let default = handrail_transfer::Settings::default();
    let listed = settings.allowed_local_paths.iter().map(|root| expand_home(root));
    let remote_roots = &settings.allowed_remote_paths;
    handrail_transfer::Settings {
        stall_timeout: millis(settings.sftp_timeout_ms, default.stall_timeout),
        requests_per_file: settings.sftp_concurrency.0,
        chunk_size: settings.sftp_chunk_size.0,
        files_at_once: settings.sftp_file_concurrency.0,
        verify: switch(settings.sftp_verify_checksum, default.verify),
        dedicated_connection: switch(settings.sftp_dedicated_conn, default.dedicated_connection),
        keep_warm: default.keep_warm.min(idle_timeout),
        local_roots: match settings.local_path_mode {
            None | Some(LocalPathMode::Cwd) => {
                Some([".".into()].into_iter().chain(listed).collect())
            }
            Some(LocalPathMode::List) => Some(listed.collect()),
            Some(LocalPathMode::Any) => None,
        },
        remote_roots: (!remote_roots.is_empty()).then(|| remote_roots.to_vec()),
        own_folders: vec![output(settings).spill_folder],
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
