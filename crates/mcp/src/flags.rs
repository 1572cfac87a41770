//! The command line, in the syntax of Go's `flag` package that 2native-ssh-mcp's users have in their client settings.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail, ensure};
use handrail_guard::config::ssh::{self, Table, parse_bool};

/// What `handrail mcp --help` prints.
pub const HELP: &str = include_str!("help.txt");

/// What the process is asked to do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Subcommand {
    #[default]
    Serve,
    Start,
    Stop,
    Kill,
    Status,
    Token,
    Install,
    Uninstall,
    AuditVerify,
    Version,
    Help,
}

/// How clients reach the server.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Transport {
    #[default]
    Stdio,
    Http,
}

/// A parsed command line.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Flags {
    pub subcommand: Subcommand,
    pub config_file: Option<PathBuf>,
    /// The value of each `--ssh`.
    pub ssh: Vec<String>,
    /// The single-host flags, under the server file's keys.
    pub single_host: Table,
    pub recent: RecentFlags,
    pub pre_connect: bool,
    pub allow_insecure_config_perms: bool,
    pub transport: Transport,
    pub http_addr: Option<String>,
    pub http_token: Option<String>,
    /// The log that `audit-verify` checks.
    pub file: Option<PathBuf>,
}

/// What is remembered of recent commands, for a host that says nothing else.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RecentFlags {
    pub size: Option<usize>,
    pub only_success: bool,
}

/// Each single-host flag's spellings, and its key in a server file.
const SINGLE_HOST: &[(&[&str], &str)] = &[
    (&["host", "h"], "host"),
    (&["port", "p"], "port"),
    (&["username", "u"], "username"),
    (&["password", "w"], "password"),
    (&["privateKey", "k"], "privateKey"),
    (&["passphrase", "P"], "passphrase"),
    (&["agent", "a"], "agent"),
    (&["try-keyboard"], "tryKeyboard"),
    (&["proxy"], "proxy"),
    (&["socksProxy", "s"], "socksProxy"),
    (&["ssh-config-file"], "sshConfigFile"),
    (&["transport-mode"], "transportMode"),
    (&["shell-ready-timeout"], "shellReadyTimeoutMs"),
    (&["command-template"], "commandTemplate"),
    (&["pty"], "pty"),
    (&["local-path-mode"], "localPathMode"),
    (&["whitelist", "W"], "commandWhitelist"),
    (&["blacklist", "B"], "commandBlacklist"),
    (&["allowed-local-paths"], "allowedLocalPaths"),
    (&["allowed-remote-paths"], "allowedRemotePaths"),
];
const SWITCHES: &[&str] = &[
    "try-keyboard",
    "pty",
    "command-log-only-success",
    "pre-connect",
    "allow-insecure-config-perms",
];
const POSITIONALS: [&str; 4] = ["host", "port", "username", "password"];

/// The keys whose flags take comma-separated lists.
const LISTS: [&str; 4] =
    ["commandWhitelist", "commandBlacklist", "allowedLocalPaths", "allowedRemotePaths"];

impl Flags {
    /// Reads everything after `handrail mcp`.
    pub fn parse(args: impl IntoIterator<Item = OsString>) -> Result<Self> {
        let args: Result<Vec<String>, _> = args.into_iter().map(OsString::into_string).collect();
        let args = args.map_err(|_| anyhow!("an argument is not valid UTF-8"))?;
        let mut flags = Self::default();
        let mut args = args.iter().map(String::as_str).peekable();
        if let Some(subcommand) = args.peek().copied().and_then(Subcommand::named) {
            flags.subcommand = subcommand;
            args.next();
        }
        while let Some(arg) = args.next_if(|arg| arg.len() > 1 && arg.starts_with('-')) {
            if arg == "--" {
                break;
            }
            if let Some(subcommand) = Subcommand::from_any_position(arg) {
                return Ok(Self { subcommand, ..Self::default() });
            }
            let flag = arg.strip_prefix("--").unwrap_or(&arg[1..]);
            match flag.split_once('=') {
                Some((name, value)) => flags.set(name, Some(value))?,
                None if SWITCHES.contains(&flag) => flags.set(flag, Some("true"))?,
                None => flags.set(flag, args.next())?,
            }
        }
        let positionals: Vec<&str> = args.collect();
        if let Some(subcommand) =
            positionals.iter().copied().find_map(Subcommand::from_any_position)
        {
            return Ok(Self { subcommand, ..Self::default() });
        }
        flags.set_positionals(&positionals)?;
        Ok(flags)
    }

    fn set(&mut self, name: &str, value: Option<&str>) -> Result<()> {
        let value = || value.with_context(|| format!("--{name} needs a value"));
        let bad = |expected: &str, value: &str| anyhow!("--{name} takes {expected}, not `{value}`");
        let switch =
            || value().and_then(|text| parse_bool(text).ok_or_else(|| bad("true or false", text)));
        match name {
            "config-file" => self.config_file = Some(value()?.into()),
            "ssh" => self.ssh.push(value()?.into()),
            "pre-connect" => self.pre_connect = switch()?,
            "allow-insecure-config-perms" => self.allow_insecure_config_perms = switch()?,
            "http-addr" => self.http_addr = Some(value()?.into()),
            "http-token" => self.http_token = Some(value()?.into()),
            "file" => self.file = Some(value()?.into()),
            "transport" => {
                self.transport = match value()? {
                    "stdio" => Transport::Stdio,
                    "http" => Transport::Http,
                    other => return Err(bad("stdio or http", other)),
                };
            }
            "command-log-size" => {
                let size = value()?;
                self.recent.size =
                    Some(size.trim().parse().map_err(|_| bad("a whole number", size))?);
            }
            "command-log-only-success" => self.recent.only_success = switch()?,
            // Commands go to the audit log, so these flags of 2native-ssh-mcp mean nothing.
            "command-log-dir" | "command-log-flush-ms" => _ = value()?,
            _ => {
                let row = SINGLE_HOST.iter().find(|(spellings, _)| spellings.contains(&name));
                let Some((_, key)) = row else {
                    bail!("unknown flag --{name}; see `handrail mcp --help`")
                };
                let setting = if LISTS.contains(key) {
                    value()?.split(',').collect()
                } else {
                    value()?.into()
                };
                ssh::set(&mut self.single_host, key, setting);
            }
        }
        Ok(())
    }

    fn set_positionals(&mut self, values: &[&str]) -> Result<()> {
        // Only a password may start with a dash. Anywhere else it is a flag that would be lost.
        let has_flag = values.iter().take(3).any(|value| value.starts_with('-'));
        ensure!(
            values.len() <= POSITIONALS.len() && !has_flag,
            "too many arguments: flags must come before HOST PORT USERNAME PASSWORD"
        );
        for (key, value) in POSITIONALS.into_iter().zip(values) {
            self.single_host.entry(key).or_insert_with(|| (*value).into());
        }
        Ok(())
    }
}

impl Subcommand {
    fn named(word: &str) -> Option<Self> {
        Some(match word {
            "start" => Self::Start,
            "stop" => Self::Stop,
            "kill" => Self::Kill,
            "status" => Self::Status,
            "token" => Self::Token,
            "install" => Self::Install,
            "uninstall" => Self::Uninstall,
            "audit-verify" => Self::AuditVerify,
            _ => return None,
        })
    }

    fn from_any_position(word: &str) -> Option<Self> {
        match word {
            "help" | "--help" | "-help" => Some(Self::Help),
            "version" | "--version" | "-version" | "-v" => Some(Self::Version),
            _ => None,
        }
    }
}

/// The flag that sets a single-host `key`.
pub fn flag_for(key: &str) -> &str {
    SINGLE_HOST.iter().find(|row| row.1 == key).map_or(key, |row| row.0[0])
}

/// Whether a single-host `key` limits what an agent may do.
pub fn is_limit(key: &str) -> bool {
    key == "localPathMode" || LISTS.contains(&key)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn parse(line: &str) -> Result<Flags> {
        Flags::parse(line.split_whitespace().map(OsString::from))
    }

    #[test]
    fn go_spellings_mean_the_same() {
        let expected = json!({"host": "a", "port": "2", "pty": "true", "commandWhitelist": ["^(ls|df)", "^id"]});
        for line in [
            "-h a -p 2 -pty -W ^(ls|df),^id",
            "--host=a -port=2 --pty=true -whitelist ^(ls|df),^id",
            "--pty --W=^(ls|df),^id a 2",
        ] {
            assert_eq!(Value::Object(parse(line).unwrap().single_host), expected, "{line}");
        }
    }

    #[test]
    fn process_flags_follow_a_subcommand() {
        let expected = Flags {
            subcommand: Subcommand::Start,
            config_file: Some("f.json".into()),
            ssh: vec!["a=b".into(), "c=d".into()],
            transport: Transport::Http,
            ..Flags::default()
        };
        let line =
            "start -config-file f.json --ssh a=b --ssh=c=d --pre-connect=false --transport http";
        assert_eq!(parse(line).unwrap(), expected);
    }

    #[test]
    fn help_acts_from_any_position_but_a_value() {
        assert_eq!(parse("-h a --help").unwrap().subcommand, Subcommand::Help);
        assert_eq!(parse("start -v").unwrap().subcommand, Subcommand::Version);
        assert_eq!(parse("-u help").unwrap().subcommand, Subcommand::Serve);
    }

    #[test]
    fn nothing_is_dropped_silently() {
        let error = |line| parse(line).unwrap_err().to_string();
        assert_eq!(error("--hots a"), "unknown flag --hots; see `handrail mcp --help`");
        assert_eq!(error("--host"), "--host needs a value");
        assert!(error("a 22 --blacklist rm").starts_with("too many arguments"));
        assert!(error("a 22 me pw -B rm").starts_with("too many arguments"));
    }
}
