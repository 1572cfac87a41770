//! What a host can act on only at a later event than the one that calls for it.

use std::path::PathBuf;

use handrail_core::{Action, Decision, Event, Stage, ToolCall};

use super::reply::Builder;
use super::{Payload, claude};
use crate::{Host, Reply, json};

/// Keeps a text from one run of the hook to a later one.
pub trait Notes {
    /// Keeps `text` under `key`.
    fn put(&self, key: &str, text: &str);

    /// Gives the text under `key`, once.
    fn take(&self, key: &str) -> Option<String>;
}

impl Host {
    /// Notes the part of `decision` that must wait, and adds what has waited for this event.
    ///
    /// Gemini CLI drops advice given before a call, so it comes with the result. Claude Code lets
    /// no hook change a failed call's result, so [`Host::follow_up`] ends the turn instead.
    pub fn carry_over(self, event: &Event, decision: &mut Decision, notes: &impl Notes) {
        let session = &event.session;
        let call_key = |call: &ToolCall| format!("{} {} {}", session.id, call.name, call.arguments);
        match (self, &event.stage) {
            (Self::Gemini, Stage::Call(call)) if decision.action == Some(Action::Warn) => {
                notes.put(&call_key(call), &decision.to_agent.take().unwrap_or_default());
            }
            (Self::Gemini, Stage::Result(call, _)) => {
                if let Some(advice) = notes.take(&call_key(call)) {
                    let texts: Vec<_> =
                        decision.to_agent.take().into_iter().chain([advice]).collect();
                    decision.to_agent = Some(texts.join("\n"));
                }
            }
            (Self::Claude, Stage::Result(_, result))
                if result.failed && must_not_be_read(decision) =>
            {
                decision.replacement = None;
                let cause = decision.to_user.take().or_else(|| decision.to_agent.clone());
                let reason = format!("{}\n{}", cause.unwrap_or_default(), claude::UNREPLACEABLE);
                notes.put(&batch_key(&session.id, session.agent.as_deref()), &reason);
            }
            _ => {}
        }
    }

    /// The transcript in which to look for texts that passed no hook, if `event` is the time to.
    ///
    /// Codex shows no hook the output of a command that is still running, or an MCP tool's error.
    /// Claude Code shows none the files that it attaches to the conversation.
    pub fn transcript_to_review(self, event: &Event, bytes: &[u8]) -> Option<PathBuf> {
        let is_due = matches!(self, Self::Claude | Self::Codex)
            && matches!(event.stage, Stage::TurnEnd { .. });
        is_due.then(|| json::parse::<Payload>(bytes).ok()?.transcript_path)?
    }

    /// The reply to an event that [`Host::decode`] found to be of no concern to the guard.
    pub fn follow_up(self, bytes: &[u8], notes: &impl Notes) -> Reply {
        let batch =
            json::parse::<Payload>(bytes).ok().filter(|it| it.hook_event_name == claude::BATCH);
        let key =
            batch.map(|it| batch_key(&it.session_id.unwrap_or_default(), it.agent_id.as_deref()));
        match key.filter(|_| self == Self::Claude).and_then(|key| notes.take(&key)) {
            Some(reason) => {
                // The terminal UI shows the reason by itself.
                let notice = (!claude::is_attended()).then_some(reason.as_str());
                Builder::new(notice).refusing("block", &reason).finish(claude::BATCH)
            }
            None => Reply::Silent,
        }
    }
}

fn batch_key(session: &str, agent: Option<&str>) -> String {
    format!("{session} {}", agent.unwrap_or_default())
}

fn must_not_be_read(decision: &Decision) -> bool {
    decision.replacement.is_some() || decision.action == Some(Action::Block)
}
