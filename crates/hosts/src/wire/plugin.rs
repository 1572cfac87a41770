//! The one reply that all JavaScript plugins get, which `plugins/binary.js` describes from the other side.

use handrail_core::Decision;
use serde_json::json;

use super::json::object;
use crate::Reply;

/// The version of the reply. A plugin refuses any other, and so an empty answer too.
const PROTOCOL: u32 = 1;

pub fn reply(decision: Decision) -> Reply {
    let fields = [
        ("version", json!(PROTOCOL)),
        ("action", json!(decision.action)),
        ("rule", json!(decision.findings.first().map(|finding| &finding.rule))),
        ("toAgent", decision.to_agent.into()),
        ("toUser", decision.to_user.into()),
        ("replacement", decision.replacement.into()),
        ("endTurn", decision.end_turn.then_some(true).into()),
    ];
    Reply::Json(object(fields))
}
