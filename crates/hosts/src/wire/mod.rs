//! From a host's bytes to an event, and from a decision to its reply.
//!
//! No host is ever told "allow", which would skip the user's own permission prompts.

pub mod json;
mod patch;
mod payload;
pub mod plugin;
pub mod reply;
mod tools;

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use handrail_core::{Action, Decision, Event, Kind, MAX_EVENT_BYTES, Stage, ToolCall, ToolResult};
use serde_json::Value;

use self::payload::MAX_VALUES;
pub use self::payload::Payload;
pub use self::reply::Builder;
use crate::{Host, Mechanism};

/// The event with which a plugin or a mod has a `text` masked that reaches the model by no tool.
const ATTACHMENT: &str = "attachment";

/// Masks a text as seen from a working folder. It gives nothing if the text is to stay as it is.
pub type Mask<'a> = &'a dyn Fn(Option<&Path>, &str) -> Option<String>;

/// What a host has sent.
#[derive(Debug)]
pub enum Message {
    /// An event for the guard to decide on.
    Guarded(Box<HostEvent>),
    /// Any other event.
    Side(SideEvent),
}

/// An event for the guard, with what else its host sent.
#[derive(Debug, Clone, PartialEq)]
pub struct HostEvent {
    /// The host that sent it.
    pub host: Host,
    /// What is happening.
    pub event: Event,
    /// Layers of settings that the host holds, in the config's schema. They override the config file.
    pub settings: Vec<Value>,
    /// At the end of a turn, the session file to search for texts that passed no hook.
    pub transcript: Option<PathBuf>,
    name: &'static str,
    moment: Moment,
}

/// An event that the guard is not asked about.
#[derive(Debug)]
pub struct SideEvent(Payload);

/// What a reply answers.
#[derive(Debug, Clone, Copy)]
pub struct Occasion<'a> {
    /// The host's name for the event.
    pub name: &'static str,
    pub moment: Moment,
    /// The event, unless it could not be read.
    pub event: Option<&'a Event>,
}

impl<'a> Occasion<'a> {
    /// The call and its result, if the event is a result that the host lets a hook replace.
    pub fn replaceable_result(self) -> Option<(&'a ToolCall, &'a ToolResult)> {
        let event = self.event?;
        match &event.stage {
            Stage::Result(call, result) if event.abilities.replace_result => Some((call, result)),
            _ => None,
        }
    }

    /// The masked result of `decision`, if the host will take it.
    pub fn replacement(self, decision: &Decision) -> Option<&Value> {
        self.replaceable_result().and(decision.replacement.as_ref())
    }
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

/// Keeps a text from one run of the hook to a later one.
pub trait Notes {
    /// Keeps `text` under `key`.
    fn put(&self, key: &str, text: &str);

    /// Gives the text under `key`, once.
    fn take(&self, key: &str) -> Option<String>;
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
    /// The host has left out a part of the arguments.
    #[error("the arguments are longer than this host shows to a hook")]
    Cut,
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

impl DecodeError {
    /// What the agent can do about it.
    pub fn mend(&self) -> &'static str {
        match self {
            Self::TooLarge | Self::TooManyValues | Self::Cut => "Work in smaller pieces.",
            _ => "The user should run `handrail doctor`.",
        }
    }
}

impl Host {
    /// Reads what was sent to this host's hook, which may come from another host that loads its hooks.
    pub fn decode(self, bytes: &[u8]) -> Result<Message, DecodeError> {
        if bytes.len() > MAX_EVENT_BYTES {
            return Err(DecodeError::TooLarge);
        }
        let mut payload = Payload::parse(self, &self.adapter.prepare(bytes))?;
        let is_sender = |other: &&Self| {
            other.profile.loads_hooks_of.contains(&self.name()) && other.adapter.is_sender(&payload)
        };
        if let Some(&sender) = Self::ALL.iter().find(is_sender) {
            payload.host = sender;
            if let Cow::Owned(prepared) = sender.adapter.prepare(bytes) {
                payload = Payload::parse(sender, &prepared)?;
            }
        }
        payload.host.decode_payload(payload)
    }

    fn decode_payload(self, mut payload: Payload) -> Result<Message, DecodeError> {
        self.adapter.normalise(&mut payload);
        let name = payload.event_name().ok_or(DecodeError::Missing(Payload::NAME_KEYS[0]))?;
        let Some((name, moment)) = self.event_named(name) else {
            if name != ATTACHMENT && self.is_foreign(name) {
                return Err(DecodeError::Foreign(name.to_owned()));
            }
            return Ok(Message::Side(SideEvent(payload)));
        };
        let transcript = match moment {
            Moment::TurnEnd => payload["transcript_path"].as_str().map(PathBuf::from),
            _ => None,
        };
        let settings = self.adapter.settings(&payload);
        let event = payload.into_event(moment)?;
        let event = HostEvent { host: self, event, settings, transcript, name, moment };
        Ok(Message::Guarded(Box::new(event)))
    }

    /// A hook line with the wrong host in it must not pass for a working guard.
    fn is_foreign(self, name: &str) -> bool {
        let is_call = |other: &Self| matches!(other.event_named(name), Some((_, Moment::Call)));
        self.profile.mechanism == Mechanism::Plugin || Self::ALL.iter().any(is_call)
    }

    /// The reply that refuses an unreadable event, as far as its `bytes` show what it was.
    pub fn refuse(self, bytes: &[u8], message: &str) -> Reply {
        let name = Payload::NAME_KEYS.iter().find_map(|key| json::sniff(bytes, key));
        match (self.profile.mechanism, name.and_then(|name| self.event_named(name))) {
            // Every host takes exit code 2 as a refusal, and so does a plugin.
            (Mechanism::Plugin, _) | (_, None) => Reply::Failure(message.to_owned()),
            (Mechanism::Command, Some((name, moment))) => {
                let to_agent = Some(message.to_owned());
                let refusal =
                    Decision { action: Some(Action::Block), to_agent, ..Decision::default() };
                self.encode_failure(Occasion { name, moment, event: None }, refusal)
            }
        }
    }

    /// A guard that is broken now will be at the next stop too, and the agent could never end. So
    /// at the start and at the end, a failure is only told.
    fn encode_failure(self, occasion: Occasion<'_>, mut decision: Decision) -> Reply {
        if matches!(occasion.moment, Moment::Start | Moment::TurnEnd) {
            let to_user = decision.to_user.or(decision.to_agent);
            decision = Decision { to_user, ..Decision::default() };
        }
        self.adapter.encode(occasion, decision)
    }

    /// The first of the host's events that stands for `moment`.
    pub fn hook_event(self, moment: Moment) -> Option<&'static str> {
        self.profile.events.iter().find(|(_, it)| *it == moment).map(|&(name, _)| name)
    }

    /// The events that a command hook must be registered for.
    pub fn hook_events(self) -> impl Iterator<Item = &'static str> {
        let guarded = self.profile.events.iter().map(|&(name, _)| name);
        guarded.chain(self.profile.side_events.iter().copied())
    }

    fn event_named(self, name: &str) -> Option<(&'static str, Moment)> {
        self.profile.events.iter().copied().find(|(known, _)| *known == name)
    }
}

impl HostEvent {
    /// Keeps in `notes` the part of `decision` that the host can act on only at a later event, and
    /// adds what was kept for this one.
    pub fn carry_over(&self, decision: &mut Decision, notes: &dyn Notes) {
        self.host.adapter.carry_over(&self.event, decision, notes);
    }

    /// Whether a plugin or a mod has masked an attachment in this session. The transcript keeps the original.
    pub fn masks_attachments(&self, notes: &dyn Notes) -> bool {
        let key = masked_attachments_key(&self.event.session.id);
        notes.take(&key).inspect(|text| notes.put(&key, text)).is_some()
    }

    /// The reply that makes the host carry out `decision`.
    pub fn reply(&self, decision: Decision) -> Reply {
        let occasion = Occasion { name: self.name, moment: self.moment, event: Some(&self.event) };
        if decision.findings.iter().any(|finding| finding.kind == Kind::Error) {
            self.host.encode_failure(occasion, decision)
        } else {
            self.host.adapter.encode(occasion, decision)
        }
    }
}

fn masked_attachments_key(session: &str) -> String {
    format!("masked attachments {session}")
}

impl SideEvent {
    /// The reply, which acts on anything that was kept in `notes` for this event.
    pub fn reply(&self, notes: &dyn Notes, mask: Mask<'_>) -> Reply {
        let Self(payload) = self;
        if payload.event_name() == Some(ATTACHMENT) {
            let text = payload["text"].as_str().unwrap_or_default();
            let replacement = mask(payload["cwd"].as_str().map(Path::new), text).map(Value::from);
            if let (Some(session), Some(_)) = (payload["session_id"].as_str(), &replacement) {
                notes.put(&masked_attachments_key(session), "");
            }
            return plugin::reply(Decision { replacement, ..Decision::default() });
        }
        payload.host.adapter.follow_up(payload, notes, mask)
    }
}
