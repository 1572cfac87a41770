//! What the person must know of a headless run. `claude -p` shows neither a hook's notices nor why a turn was
//! ended, but it does print the error of a hook that fails as the session ends.

use handrail_core::{Decision, Event};

use super::is_attended;
use crate::wire::Payload;
use crate::{Notes, Reply};

pub const SESSION_END: &str = "SessionEnd";

/// Keeps the latest notice that leaves the person something to do.
pub fn carry_over(event: &Event, decision: &Decision, notes: &dyn Notes) {
    if let Some(notice) = &decision.to_user
        && (decision.end_turn || decision.code.is_some())
        && !is_attended()
    {
        notes.put(&key(&event.session.id), notice);
    }
}

pub fn follow_up(payload: &Payload, notes: &dyn Notes) -> Reply {
    let session = payload["session_id"].as_str().unwrap_or_default();
    notes.take(&key(session)).map_or(Reply::Silent, Reply::Failure)
}

fn key(session: &str) -> String {
    format!("headless {session}")
}
