//! From a host's bytes to an event, and from a decision to its reply.

use handrail_core::{Decision, Event, MAX_EVENT_BYTES, Stage};
use serde_json::Value;

use crate::{Host, Mechanism, command, json, plugin};

/// The most JSON values in one event, which bounds the memory that reading it takes.
const MAX_VALUES: usize = 1_000_000;

/// What a host asks of the guard.
#[derive(Debug, Clone, PartialEq)]
pub struct Request {
    /// What is happening.
    pub event: Event,
    /// Settings that the host holds, in the config's schema. They override the config file.
    pub settings: Option<Value>,
}

/// A hook's answer.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Reply {
    /// No objection: no output, and exit code 0.
    Silent,
    /// A line on standard output, and exit code 0.
    Json(Value),
    /// A message on standard error, and exit code 2.
    Failure(String),
}

/// A stage of an agent's work, without its details.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    /// A session opens.
    Start,
    /// A message is about to reach the agent.
    Input,
    /// A tool is about to run.
    Call,
    /// A tool has run.
    Result,
    /// The agent is about to stop.
    TurnEnd,
}

impl From<&Stage> for Moment {
    fn from(stage: &Stage) -> Self {
        match stage {
            Stage::Start => Self::Start,
            Stage::Input { .. } => Self::Input,
            Stage::Call(_) => Self::Call,
            Stage::Result(..) => Self::Result,
            Stage::TurnEnd { .. } => Self::TurnEnd,
        }
    }
}

/// Why an event cannot be read.
#[derive(Debug, thiserror::Error)]
pub enum DecodeError {
    /// It is past the limit.
    #[error("the event is larger than the limit of {} MiB", MAX_EVENT_BYTES >> 20)]
    TooLarge,
    /// It is past the limit on its parts.
    #[error("the event holds more than the limit of {MAX_VALUES} JSON values")]
    TooManyValues,
    /// It is not JSON, or a field has the wrong type.
    #[error("the event is not the JSON that this host sends: {0}")]
    Json(#[from] serde_json::Error),
    /// It lacks a field that the guard needs.
    #[error("the event has no `{0}`")]
    Missing(&'static str),
    /// It is in another host's format.
    #[error("`{0}` is an event of another host")]
    Foreign(String),
}

impl Host {
    /// Reads one event. One that is of no concern to the guard gives `None`.
    pub fn decode(self, bytes: &[u8]) -> Result<Option<Request>, DecodeError> {
        if bytes.len() > MAX_EVENT_BYTES {
            return Err(DecodeError::TooLarge);
        }
        if json::has_more_values_than(bytes, MAX_VALUES) {
            return Err(DecodeError::TooManyValues);
        }
        match self.profile().mechanism {
            Mechanism::Command => {
                let request = |event| Request { event, settings: None };
                Ok(command::decode(self, bytes)?.map(request))
            }
            Mechanism::Plugin => plugin::decode(self, bytes),
        }
    }

    /// The reply that makes this host carry out `decision`.
    pub fn encode(self, event: &Event, decision: Decision) -> Reply {
        match self.profile().mechanism {
            Mechanism::Command => command::encode(self, event, &decision),
            Mechanism::Plugin => plugin::encode(self, event, decision),
        }
    }

    /// The reply that refuses an unreadable event, as far as its `bytes` show what it was.
    pub fn refuse(self, bytes: &[u8], message: &str) -> Reply {
        match self.profile().mechanism {
            Mechanism::Command => command::refuse(self, bytes, message),
            Mechanism::Plugin => plugin::refuse(self, bytes, message),
        }
    }
}
