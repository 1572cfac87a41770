//! The keys of one connection.

use std::path::PathBuf;
use std::time::Duration;

use handrail_ssh::{
    Algorithms, HostKeyCheck, OnTimeout, RemoteShell, Secret, SshConfig, Target, Transport,
};
use serde::Serialize;

use super::ConfigError;
use super::fields::{Fields, Patterns, duration, expand_home};
use crate::output::OutputSettings;
use crate::policy::{ApprovalMode, LintMode, Lists, Policy};

/// One configured host.
#[derive(Debug)]
pub struct Connection {
    pub target: Target,
    pub labels: Labels,
    pub policy: Policy,
    pub output: OutputSettings,
    pub transfer: handrail_transfer::Settings,
    pub format: Format,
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

/// The form of results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Text,
    Json,
}

impl Format {
    pub(super) fn read(fields: &mut Fields<'_>) -> Result<Self, ConfigError> {
        fields.choice("resultFormat", &[("text", Self::Text), ("json", Self::Json)])
    }
}

impl Connection {
    pub fn name(&self) -> &str {
        &self.target.name
    }

    /// Its name and its aliases.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        [self.name()].into_iter().chain(self.labels.aliases.iter().map(String::as_str))
    }

    pub(super) fn read(name: &str, fields: &mut Fields<'_>) -> Result<Self, ConfigError> {
        fields.value("name");
        fields.value("commandLogFlushMs");
        if fields.value("commandLogDir").is_some() {
            fields.warn("commandLogDir", "is not used: commands go to Handrail's audit log");
        }
        let host = fields.expanded("host")?.ok_or_else(|| fields.error("host", "is required"))?;
        let mut target = Target::new(name, host.trim());
        read_login(fields, &mut target)?;
        read_route(fields, &mut target)?;
        read_link(fields, &mut target)?;
        read_commands(fields, &mut target)?;
        let recent_size = match fields.integer("commandLogSize")? {
            Some(0) => 0,
            _ => fields.count("commandLogSize")?.unwrap_or(20),
        };
        Ok(Self {
            labels: Labels {
                aliases: fields.list("aliases|alias")?,
                description: fields.text("description|desc")?,
                business: fields.text("business|role")?,
                notes: fields.text("notes|note|caveats")?,
            },
            policy: read_policy(fields)?,
            output: read_output(fields)?,
            transfer: read_transfer(fields, target.idle_timeout)?,
            format: Format::read(fields)?,
            recent_size,
            recent_only_success: fields.switch("commandLogOnlySuccess", false)?,
            history_from_log: fields.switch("historyFromLog", false)?,
            target,
        })
    }
}

fn read_login(fields: &mut Fields<'_>, target: &mut Target) -> Result<(), ConfigError> {
    let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    target.username = fields.expanded("username|user")?;
    if target.username.is_none() && fields.value("username|user").is_some() {
        // Falling back to OpenSSH's configuration would log in as someone else.
        return Err(fields.error("username", "is empty"));
    }
    target.password = fields.expanded("password")?.map(Secret::from);
    target.private_key = fields.path("privateKey")?;
    target.certificate = fields.path("certificate")?;
    target.passphrase =
        fields.expanded("passphrase")?.or_else(|| variable("SSH_MCP_PASSPHRASE")).map(Secret::from);
    target.agent = fields.path("agent")?.map(|socket| socket.to_string_lossy().into_owned());
    target.default_agent = variable("SSH_AUTH_SOCK");
    target.try_keyboard = fields.switch("tryKeyboard", target.try_keyboard)?;
    target.one_time_code = variable("SSH_MCP_2FA_CODE").map(Secret::from);
    target.sudo_password = fields.expanded("sudoPassword")?.map(Secret::from);
    Ok(())
}

fn read_route(fields: &mut Fields<'_>, target: &mut Target) -> Result<(), ConfigError> {
    target.port = fields.count("port")?;
    target.via = fields.text("via")?;
    target.ssh_config = match fields.path("sshConfigFile")? {
        Some(file) if file.as_os_str() == "none" => SshConfig::Ignore,
        Some(file) => SshConfig::File(file),
        None => SshConfig::User,
    };
    target.proxy = match (fields.expanded("proxy")?, fields.expanded("socksProxy")?) {
        (Some(_), Some(_)) => {
            return Err(fields.error("proxy", "and `socksProxy` cannot both be set"));
        }
        (None, Some(url)) if !url.to_ascii_lowercase().starts_with("socks") => {
            return Err(fields.error("socksProxy", "must start with socks:// or socks5://"));
        }
        (proxy, socks) => proxy.or(socks).map(Secret::from),
    };
    target.known_hosts_file = fields.path("knownHostsFile")?;
    if fields.value("hostKeyCheck").is_some() {
        let checks = [
            ("accept-new", HostKeyCheck::AcceptNew),
            ("strict", HostKeyCheck::Strict),
            ("none", HostKeyCheck::Off),
        ];
        target.host_key_check = Some(fields.choice("hostKeyCheck", &checks)?);
    }
    if target.host_key_check == Some(HostKeyCheck::Off) {
        fields.warn("hostKeyCheck", "is `none`, so an impostor of this host would be accepted");
    }
    Ok(())
}

fn read_link(fields: &mut Fields<'_>, target: &mut Target) -> Result<(), ConfigError> {
    let mut until_off = |key, default: Duration| {
        let millis = fields.limit(key, u64::try_from(default.as_millis()).unwrap_or(u64::MAX))?;
        Ok::<_, ConfigError>(duration(millis.unwrap_or(0)))
    };
    target.idle_timeout = until_off("keepAliveMs", target.idle_timeout)?;
    target.keepalive_interval = until_off("keepaliveIntervalMs", target.keepalive_interval)?;
    target.keepalive_count_max =
        fields.count("keepaliveCountMax")?.unwrap_or(target.keepalive_count_max);
    target.connect_timeout = fields.millis("connectionTimeoutMs", target.connect_timeout)?;
    target.max_connections = fields.count("maxConnections")?.unwrap_or(target.max_connections);
    target.auto_probe = fields.switch("autoProbe", target.auto_probe)?;
    if let Some(algorithms) = fields.value("algorithms") {
        let table = algorithms
            .as_object()
            .ok_or_else(|| fields.error("algorithms", "must be a table of lists"))?;
        let mut lists = Fields::new(format!("algorithms of {:?}", target.name), table, &[]);
        target.algorithms = Algorithms {
            kex: lists.list("kex")?,
            cipher: lists.list("cipher")?,
            host_key: lists.list("serverHostKey")?,
            mac: lists.list("hmac")?,
        };
        for key in lists.unknown_keys(table) {
            fields.warn("algorithms", &format!("has no list called `{key}`"));
        }
    }
    Ok(())
}

fn read_commands(fields: &mut Fields<'_>, target: &mut Target) -> Result<(), ConfigError> {
    let shells =
        [("auto", RemoteShell::Auto), ("posix", RemoteShell::Posix), ("other", RemoteShell::Other)];
    target.remote_shell = fields.choice("remoteShell", &shells)?;
    target.transport = fields
        .choice("transportMode", &[("exec", Transport::Exec), ("shell", Transport::Shell)])?;
    target.on_timeout = fields.choice(
        "onTimeout",
        &[("keep-running", OnTimeout::KeepRunning), ("kill", OnTimeout::Kill)],
    )?;
    target.pty = fields.switch("pty", target.pty)?;
    target.command_template = fields.text("commandTemplate")?;
    target.command_timeout = fields.millis("commandTimeoutMs", target.command_timeout)?;
    target.shell_command_timeout =
        fields.millis("shellCommandTimeoutMs", target.shell_command_timeout)?;
    target.shell_ready_timeout =
        fields.millis("shellReadyTimeoutMs", target.shell_ready_timeout)?;
    target.max_output_bytes = fields.count("maxOutputBytes")?.unwrap_or(target.max_output_bytes);
    target.script_cleanup = fields.switch("scriptCleanup", target.script_cleanup)?;
    if let Some(interpreter) = fields.text("scriptInterpreter")? {
        target.script_interpreter = interpreter;
    }
    if let Some(default) = target.background_log_max_bytes {
        target.background_log_max_bytes = fields.limit("backgroundLogMaxBytes", default)?;
    }
    Ok(())
}

fn read_policy(fields: &mut Fields<'_>) -> Result<Policy, ConfigError> {
    let modes = [("ask-destructive", ApprovalMode::AskDestructive), ("auto", ApprovalMode::Auto)];
    let approval = fields.choice("approvalMode", &modes)?;
    if approval == ApprovalMode::Auto {
        fields.warn(
            "approvalMode",
            "is `auto`, so destructive commands run without anyone being asked",
        );
    }
    Ok(Policy {
        lists: Lists {
            allow: fields.patterns("commandWhitelist|whitelist", Patterns::Permitting)?,
            deny: fields.patterns("commandBlacklist|blacklist", Patterns::Restricting)?,
        },
        approval,
        approval_patterns: fields.patterns("approvalPatterns", Patterns::Restricting)?,
        exempt_patterns: fields.patterns("approvalExemptPatterns", Patterns::Permitting)?,
        lint: fields.choice(
            "lintMode",
            &[("warn", LintMode::Warn), ("off", LintMode::Off), ("strict", LintMode::Strict)],
        )?,
    })
}

fn read_output(fields: &mut Fields<'_>) -> Result<OutputSettings, ConfigError> {
    let compress = fields.switch("outputCompressLight", true)?;
    let redact = fields.switch("redactSecrets", true)?;
    if !redact {
        fields.warn("redactSecrets", "is off, so secrets in this host's output reach the model");
    }
    Ok(OutputSettings {
        strip_ansi: fields.switch("stripAnsi", true)?,
        escape_invalid: fields.switch("utf8Sanitize", true)?,
        redact,
        compress_from: fields.limit("outputCompressThreshold", 4096)?.filter(|_| compress),
        spill_from: fields.limit("outputSpillThreshold", 8192)?,
        spill_folder: fields.path("outputSpillDir")?.unwrap_or_else(|| ".ssh-mcp-out".into()),
    })
}

fn read_transfer(
    fields: &mut Fields<'_>,
    idle_timeout: Duration,
) -> Result<handrail_transfer::Settings, ConfigError> {
    let default = handrail_transfer::Settings::default();
    let listed: Vec<PathBuf> =
        fields.list("allowedLocalPaths")?.iter().map(|root| expand_home(root)).collect();
    let with_cwd = [PathBuf::from(".")].into_iter().chain(listed.clone()).collect();
    let remote_roots = fields.list("allowedRemotePaths")?;
    let chunk_size = fields.count("sftpChunkSize")?;
    if chunk_size.is_some_and(|size| size < 1024) {
        return Err(fields.error("sftpChunkSize", "must be at least 1024"));
    }
    Ok(handrail_transfer::Settings {
        stall_timeout: fields.millis("sftpTimeoutMs", default.stall_timeout)?,
        requests_per_file: fields.count("sftpConcurrency")?,
        chunk_size,
        files_at_once: fields.count("sftpFileConcurrency")?,
        verify: fields.switch("sftpVerifyChecksum", default.verify)?,
        dedicated_connection: fields.switch("sftpDedicatedConn", default.dedicated_connection)?,
        keep_warm: default.keep_warm.min(idle_timeout),
        local_roots: fields.choice(
            "localPathMode",
            &[("cwd", Some(with_cwd)), ("list", Some(listed)), ("any", None)],
        )?,
        remote_roots: Some(remote_roots).filter(|roots| !roots.is_empty()),
    })
}
