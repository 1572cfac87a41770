use std::fmt;
use std::str::FromStr;

use handrail_core::{Abilities, Consent, ShellTraits};
use serde::{Deserialize, Serialize};

use crate::{Profile, table};

/// An agent host that Handrail runs in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Host {
    /// Claude Code.
    Claude,
    /// Codex.
    Codex,
    /// Gemini CLI.
    Gemini,
    /// DeepSeek Harness.
    Dsh,
    /// Pi.
    Pi,
    /// OpenCode.
    OpenCode,
}

impl Host {
    /// Every host.
    pub const ALL: [Self; 6] =
        [Self::Claude, Self::Codex, Self::Gemini, Self::Dsh, Self::Pi, Self::OpenCode];

    /// What the host can do.
    pub const fn profile(self) -> &'static Profile {
        match self {
            Self::Claude => &table::CLAUDE,
            Self::Codex => &table::CODEX,
            Self::Gemini => &table::GEMINI,
            Self::Dsh => &table::DSH,
            Self::Pi => &table::PI,
            Self::OpenCode => &table::OPENCODE,
        }
    }

    /// Its name on the command line, which is also the name of its program.
    pub const fn name(self) -> &'static str {
        self.profile().name
    }

    /// The name that its makers give it.
    pub const fn title(self) -> &'static str {
        self.profile().title
    }

    /// How its shell tool behaves.
    pub const fn shell_traits(self) -> ShellTraits {
        self.profile().shell
    }

    /// What it can do about an event, given whether a person is there to answer.
    pub fn abilities(self, attended: bool) -> Abilities {
        let profile = self.profile();
        let askable = attended && profile.asks.is_some();
        Abilities {
            consent: if askable { Consent::Askable } else { Consent::Unreachable },
            replace_result: true,
            end_turn: profile.ends_turn,
            force_continue: profile.forces_continuation,
        }
    }
}

impl fmt::Display for Host {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

/// A name that no host has.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("unknown host {0:?}; the hosts are {names}", names = Host::ALL.map(Host::name).join(", "))]
pub struct UnknownHost(String);

impl FromStr for Host {
    type Err = UnknownHost;

    fn from_str(name: &str) -> Result<Self, UnknownHost> {
        let named = Self::ALL.into_iter().find(|host| host.name().eq_ignore_ascii_case(name));
        named.ok_or_else(|| UnknownHost(name.to_owned()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_has_one_name_everywhere() {
        for host in Host::ALL {
            assert_eq!(host.name().parse(), Ok(host));
            assert_eq!(serde_json::to_value(host).unwrap(), host.name());
        }
    }

    #[test]
    fn an_unknown_name_lists_the_known_ones() {
        assert_eq!(
            "vim".parse::<Host>().unwrap_err().to_string(),
            r#"unknown host "vim"; the hosts are claude, codex, gemini, dsh, pi, opencode"#
        );
    }
}
