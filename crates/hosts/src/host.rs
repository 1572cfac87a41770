use std::borrow::Cow;
use std::fmt;
use std::panic::RefUnwindSafe;
use std::path::PathBuf;
use std::str::FromStr;

use handrail_core::{
    Abilities, Consent, Decision, Event, Session, ShellTraits, Stage, Tool, ToolCall, ToolResult,
};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::Value;

use crate::install::{Diagnosis, Error, Parts, Setup};
use crate::wire::{Mask, Occasion, Payload};
use crate::{DecodeError, Notes, Profile, Replacing, Reply};

/// The behaviour that differs between hosts. The facts that differ are in a [`Profile`].
///
/// The methods with a default are for a host's quirks.
pub(crate) trait Adapter: Sync + RefUnwindSafe {
    /// What Handrail puts into the host's settings.
    fn parts(&self, setup: &Setup) -> Parts;

    /// Reads the result of `call`.
    fn result(&self, call: &ToolCall, payload: &mut Payload) -> Result<ToolResult, DecodeError>;

    /// The reply that makes the host carry out `decision`.
    fn encode(&self, occasion: Occasion<'_>, decision: Decision) -> Reply;

    /// What the person should know after installing.
    fn notes(&self, _setup: &Setup) -> Result<Vec<String>, Error> {
        Ok(Vec::new())
    }

    /// The host's own settings and variables that keep it from running an installed Handrail.
    fn obstacles(&self, _setup: &Setup) -> Result<Vec<Diagnosis>, Error> {
        Ok(Vec::new())
    }

    /// Whether this host sent `payload`, which came to a hook of one in [`Profile::loads_hooks_of`].
    fn is_sender(&self, _payload: &Payload) -> bool {
        false
    }

    /// Rewrites the parts of an event that would be slow to read as JSON values.
    fn prepare<'a>(&self, event: &'a [u8]) -> Cow<'a, [u8]> {
        event.into()
    }

    /// Gives the fields of `payload` the names and forms that [`Payload`]'s methods read.
    fn normalise(&self, _payload: &mut Payload) {}

    /// Reads a message.
    fn input(&self, payload: &Payload) -> Result<Stage, DecodeError> {
        payload.input(payload.host.profile.machine_made)
    }

    /// Reads a call, before it runs or beside its result.
    fn call(&self, payload: &mut Payload) -> Result<ToolCall, DecodeError> {
        payload.call()
    }

    /// Adds what `payload` says beyond the profile, such as that a person can be asked now.
    fn amend(&self, _event: &mut Event, _payload: &Payload) {}

    /// The layers of settings that the host lays over the config file.
    fn settings(&self, _payload: &Payload) -> Vec<Value> {
        Vec::new()
    }

    /// Notes the part of `decision` that the host can act on only at a later event, and adds what
    /// was noted for this one.
    fn carry_over(&self, _event: &Event, _decision: &mut Decision, _notes: &dyn Notes) {}

    /// The reply to an event that the guard is not asked about.
    fn follow_up(&self, _payload: &Payload, _notes: &dyn Notes, _mask: Mask<'_>) -> Reply {
        Reply::Silent
    }
}

/// An agent host that Handrail runs in.
#[derive(Clone, Copy)]
pub struct Host {
    pub(crate) profile: &'static Profile,
    pub(crate) adapter: &'static dyn Adapter,
}

impl Host {
    /// What the host can do.
    pub fn profile(self) -> &'static Profile {
        self.profile
    }

    /// Its name on the command line, which is also the name of its program.
    pub fn name(self) -> &'static str {
        self.profile.name
    }

    /// The name that its makers give it.
    pub fn title(self) -> &'static str {
        self.profile.title
    }

    /// How its shell tool behaves.
    pub fn shell_traits(self) -> ShellTraits {
        self.profile.shell
    }

    /// An event of this host, with what its profile says that it can do about it.
    pub(crate) fn event(self, session: Session, cwd: Option<PathBuf>, stage: Stage) -> Event {
        let profile = self.profile;
        let replace_result = match (profile.replaces, &stage) {
            (Replacing::Successes, Stage::Result(_, result)) => !result.failed,
            (Replacing::McpOnly, Stage::Result(call, result)) => {
                matches!(call.tool, Tool::Mcp { .. }) && !result.failed
            }
            (Replacing::Successes | Replacing::McpOnly, _) => false,
            _ => true,
        };
        let abilities = Abilities {
            consent: Consent::Unreachable,
            replace_result,
            attaches_unmasked: false,
            end_turn: profile.ends_turn,
            force_continue: profile.forces_continuation,
        };
        Event { host: profile.name, session, cwd, abilities, stage }
    }

    /// The names of all hosts, as a list for a message.
    pub fn all_names() -> String {
        Self::ALL.iter().map(|host| host.name()).collect::<Vec<_>>().join(", ")
    }
}

impl PartialEq for Host {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl Eq for Host {}

impl fmt::Display for Host {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl fmt::Debug for Host {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

/// A name that no host has.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("unknown host {0:?}; the hosts are {names}", names = Host::all_names())]
pub struct UnknownHost(String);

impl FromStr for Host {
    type Err = UnknownHost;

    fn from_str(name: &str) -> Result<Self, UnknownHost> {
        let named = Self::ALL.iter().find(|host| host.name().eq_ignore_ascii_case(name));
        named.copied().ok_or_else(|| UnknownHost(name.to_owned()))
    }
}

impl Serialize for Host {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for Host {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_name_lists_the_known_ones() {
        let message = "vim".parse::<Host>().unwrap_err().to_string();
        assert!(message.starts_with(r#"unknown host "vim"; the hosts are claude, codex, "#));
    }
}
