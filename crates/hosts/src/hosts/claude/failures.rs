//! The results of failed calls, which no settings hook can change.
//!
//! Three events follow each other. The hook for the failure leaves a note. The mod takes the note and
//! puts its text in the result's place. If the note is still there at the end of the batch, the mod
//! did not run, and only ending the turn keeps the result from the model.

use handrail_core::{Action, Decision, Event, Stage};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::is_attended;
use super::replies::unreplaceable;
use crate::wire::json::items;
use crate::wire::{Builder, Payload, plugin};
use crate::{Notes, Reply};

/// The last event before the model reads a batch of results.
pub const BATCH: &str = "PostToolBatch";
/// What the mod sends for each failed result.
const FAILED_RESULT: &str = "failed_result";

#[derive(Serialize, Deserialize)]
struct Note {
    /// The masked result, or the refusal that withholds it.
    replacement: Value,
    /// What the person is told if the result stays as it is.
    notice: Option<String>,
    ends_turn: bool,
}

pub fn carry_over(event: &Event, decision: &mut Decision, notes: &dyn Notes) {
    let Stage::Result(call, result) = &event.stage else { return };
    if !result.failed {
        return;
    }
    let is_withheld = decision.action == Some(Action::Block);
    let replacement = if is_withheld {
        decision.to_agent.clone().map(Value::from)
    } else {
        decision.replacement.take()
    };
    let Some(replacement) = replacement else { return };
    let note = match decision.exposure.take() {
        Some(exposure) => {
            Note { replacement, notice: Some(exposure.notice), ends_turn: exposure.ends_turn }
        }
        // The guard itself has failed, so nothing is known of the result.
        None if is_withheld => {
            Note { replacement, notice: decision.to_user.clone(), ends_turn: true }
        }
        None => Note { replacement, notice: None, ends_turn: false },
    };
    notes.put(&key(call.id.as_deref()), &serde_json::json!(note).to_string());
}

pub fn follow_up(payload: &Payload, notes: &dyn Notes) -> Reply {
    let take = |id: &Value| serde_json::from_str::<Note>(&notes.take(&key(id.as_str()))?).ok();
    match payload.event_name() {
        Some(FAILED_RESULT) => {
            let replacement = take(&payload["tool_use_id"]).map(|note| note.replacement);
            plugin::reply(Decision { replacement, ..Decision::default() })
        }
        Some(BATCH) => {
            let calls = items(&payload["tool_calls"]);
            end_of_batch(&calls.filter_map(|call| take(&call["tool_use_id"])).collect::<Vec<_>>())
        }
        _ => Reply::Silent,
    }
}

/// The reply when the results that `notes` are about have stayed as they were.
fn end_of_batch(notes: &[Note]) -> Reply {
    let notices: Vec<_> = notes.iter().filter_map(|note| note.notice.as_deref()).collect();
    let notice = notices.join("\n");
    if !notes.iter().any(|note| note.ends_turn) {
        return Builder::new((!notice.is_empty()).then_some(&notice)).finish(BATCH);
    }
    let reason = format!("{notice}\n{}", unreplaceable());
    // The terminal UI shows the reason by itself.
    let notice = if is_attended() { None } else { Some(reason.as_str()) };
    Builder::new(notice).refusing("block", &reason).finish(BATCH)
}

fn key(call_id: Option<&str>) -> String {
    format!("failed {}", call_id.unwrap_or_default())
}
