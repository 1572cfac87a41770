//! The choices among an SSH host's settings that the connection itself acts on.

use serde::Deserialize;

/// What happens to a host key that is not on record. A changed or revoked key is refused unless checking is off.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum HostKeyCheck {
    /// It is put on record.
    AcceptNew,
    /// It is refused.
    Strict,
    /// No key is checked at all.
    #[serde(rename = "none")]
    Off,
}

/// What kind of shell an account has.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum RemoteShell {
    /// POSIX if the server is OpenSSH (but not for Windows), Dropbear or Tailscale.
    Auto,
    /// A POSIX shell.
    Posix,
    /// Anything else, such as `cmd.exe` or a router. Commands are sent exactly as given.
    Other,
}

/// How commands reach a host.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Transport {
    /// A channel for each command.
    Exec,
    /// One shell on a terminal, for gateways that forbid anything else.
    Shell,
}

/// What becomes of a command that outlasts the default timeout or the output limit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum OnTimeout {
    /// It runs on as a session that can be read.
    KeepRunning,
    /// Its process group is killed.
    Kill,
}
