//! The hosts that run a command for each event: Claude Code, Codex and Gemini CLI.
//!
//! Their events share one layout. Their replies do not, and a wrong one lets the call run. None
//! of them is ever told "allow", which would skip the user's own permission prompts.

pub mod claude;
pub mod codex;
mod gemini;
mod notes;
mod payload;
mod reply;

use handrail_core::{Action, Decision, Event, Kind, Stage};
use serde_json::json;

pub use self::notes::Notes;
use self::payload::Payload;
use crate::{DecodeError, Host, Moment, Reply, json};

/// What differs between the three hosts.
struct Adapter {
    /// The host's names for the events that the guard needs.
    events: &'static [(&'static str, Moment)],
    decode: fn(Moment, Payload) -> Result<Event, DecodeError>,
    /// Is given the event where it could be read, and always the name and moment.
    encode: fn(&str, Moment, Option<&Event>, &Decision) -> Reply,
}

const ADAPTERS: [(Host, &Adapter); 3] = [
    (Host::Claude, &claude::ADAPTER),
    (Host::Codex, &codex::ADAPTER),
    (Host::Gemini, &gemini::ADAPTER),
];

impl Adapter {
    fn of(host: Host) -> &'static Self {
        let (_, adapter) = ADAPTERS.iter().find(|(it, _)| *it == host).expect("a command host");
        adapter
    }

    fn moment(&self, name: &str) -> Option<Moment> {
        self.events.iter().find(|(known, _)| *known == name).map(|&(_, moment)| moment)
    }
}

impl Host {
    /// The events that a command hook must be registered for. A host with a plugin has none.
    pub fn hook_events(self) -> impl Iterator<Item = &'static str> {
        self.moments().map(|&(name, _)| name).chain((self == Self::Claude).then_some(claude::BATCH))
    }

    /// The first of a command hook's events that stands for `moment`.
    pub fn hook_event(self, moment: Moment) -> Option<&'static str> {
        self.moments().find(|(_, it)| *it == moment).map(|&(name, _)| name)
    }

    fn moments(self) -> impl Iterator<Item = &'static (&'static str, Moment)> {
        ADAPTERS.iter().filter(move |(host, _)| *host == self).flat_map(|(_, it)| it.events)
    }
}

pub fn decode(host: Host, bytes: &[u8]) -> Result<Option<Event>, DecodeError> {
    let adapter = Adapter::of(host);
    let payload: Payload = json::parse(bytes)?;
    let name = &payload.hook_event_name;
    if let Some(moment) = adapter.moment(name) {
        return (adapter.decode)(moment, payload).map(Some);
    }
    // A hook line with the wrong host in it must not pass for a working guard.
    if ADAPTERS.iter().any(|(_, other)| other.moment(name) == Some(Moment::Call)) {
        return Err(DecodeError::Foreign(payload.hook_event_name));
    }
    Ok(None)
}

pub fn encode(host: Host, event: &Event, decision: &Decision) -> Reply {
    let adapter = Adapter::of(host);
    let moment = Moment::from(&event.stage);
    let mut names = adapter.events.iter().filter(|(_, it)| *it == moment);
    // Where a host has a second name for a moment, it is the one for failed calls.
    let failed = matches!(&event.stage, Stage::Result(_, result) if result.failed);
    let (name, _) = if failed { names.next_back() } else { names.next() }.expect("every moment");

    // A guard that is broken now will be at the next stop too, and the agent could never end.
    let is_broken = decision.findings.iter().any(|finding| finding.kind == Kind::Error);
    if is_broken && matches!(moment, Moment::Start | Moment::TurnEnd) {
        return notice(decision.to_user.as_deref().or(decision.to_agent.as_deref()));
    }
    (adapter.encode)(name, moment, Some(event), decision)
}

pub fn refuse(host: Host, bytes: &[u8], message: &str) -> Reply {
    let adapter = Adapter::of(host);
    let name = json::sniff(bytes, "hook_event_name").unwrap_or_default();
    match adapter.moment(name) {
        // All three hosts take exit code 2 as a refusal, whatever the event was.
        None => Reply::Failure(message.to_owned()),
        Some(Moment::Start | Moment::TurnEnd) => notice(Some(message)),
        Some(moment) => {
            let to_agent = Some(message.to_owned());
            let decision =
                Decision { action: Some(Action::Block), to_agent, ..Decision::default() };
            (adapter.encode)(name, moment, None, &decision)
        }
    }
}

fn notice(message: Option<&str>) -> Reply {
    message.map_or(Reply::Silent, |message| Reply::Json(json!({"systemMessage": message})))
}
