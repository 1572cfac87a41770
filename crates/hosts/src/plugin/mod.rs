//! The hosts that load a JavaScript plugin: DeepSeek Harness, Pi and OpenCode.
//!
//! A plugin forwards its host's events nearly as they come, so each host has a decoder here. All
//! three get the same reply, which `plugins/binary.js` describes from the other side.

mod dsh;
mod lines;
mod opencode;
mod pi;
#[cfg(test)]
mod tests;

use handrail_core::{Decision, Event, Kind, Stage};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::{DecodeError, Host, Reply, Request, json};

/// The version of the reply. A plugin refuses any other, and so an empty answer too.
const PROTOCOL: u32 = 1;

pub(crate) fn decode(host: Host, bytes: &[u8]) -> Result<Option<Request>, DecodeError> {
    let plain = |event| Request { event, settings: None };
    let request = match host {
        Host::Dsh => dsh::decode(json::parse(bytes)?)?,
        Host::Pi => plain(pi::decode(json::parse(bytes)?)?),
        Host::OpenCode => plain(opencode::decode(json::parse(bytes)?)?),
        Host::Claude | Host::Codex | Host::Gemini => unreachable!("{host} has no plugin"),
    };
    Ok(Some(request))
}

pub(crate) fn encode(host: Host, event: &Event, mut decision: Decision) -> Reply {
    if host == Host::Dsh {
        dsh::adapt(event, &mut decision);
    }
    // A block would make the agent continue, and a guard that has failed would do so for ever.
    let failed = decision.findings.iter().any(|finding| finding.kind == Kind::Error);
    if failed && matches!(event.stage, Stage::TurnEnd { .. }) {
        decision =
            Decision { to_user: decision.to_user.or(decision.to_agent), ..Decision::default() };
    }
    reply(decision)
}

pub(crate) fn refuse(_host: Host, _bytes: &[u8], message: &str) -> Reply {
    // A failure, unlike a block, never makes a plugin force the agent to continue.
    Reply::Failure(message.to_owned())
}

fn reply(decision: Decision) -> Reply {
    let Decision { action, findings, to_agent, to_user, replacement, end_turn } = decision;
    let fields = [
        ("version", json!(PROTOCOL)),
        ("action", json!(action)),
        ("rule", json!(findings.first().map(|finding| &finding.rule))),
        ("toAgent", to_agent.into()),
        ("toUser", to_user.into()),
        ("replacement", replacement.into()),
        ("endTurn", end_turn.then_some(true).into()),
    ];
    Reply::Json(object(fields))
}

/// An object of the fields that are not null, since hosts read a missing field as "unchanged".
fn object<const N: usize>(fields: [(&str, Value); N]) -> Value {
    let present = fields.into_iter().filter(|(_, value)| !value.is_null());
    present.map(|(name, value)| (name.to_owned(), value)).collect::<Map<_, _>>().into()
}

fn read<T: DeserializeOwned>(payload: Value) -> Result<T, DecodeError> {
    Ok(serde_json::from_value(payload)?)
}

/// The text blocks of a message, without its reasoning, images and tool calls.
fn spoken(blocks: &Value) -> String {
    let blocks = blocks.as_array().into_iter().flatten().filter(|block| block["type"] == "text");
    blocks.filter_map(|block| block["text"].as_str()).collect::<Vec<_>>().join("\n")
}
