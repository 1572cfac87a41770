use handrail_core::{Action, Decision, Event, Stage, ToolCall};
use serde_json::{Map, Value};

use crate::{Host, Moment, Notes, Reply};

const CONTINUATION: &str = "[Handrail, not the user] ";

/// A reply under construction. Codex rejects one with a key that it does not know, and lets the
/// call run, so a field without a value is left out.
pub struct Builder {
    top: Map<String, Value>,
    specific: Map<String, Value>,
}

impl Builder {
    /// A reply that shows `notice` to the person.
    pub fn new(notice: Option<&str>) -> Self {
        Self { top: Map::new(), specific: Map::new() }.with("systemMessage", notice)
    }

    /// Adds a top-level field.
    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        insert(&mut self.top, key, value.into());
        self
    }

    /// Adds a field to `hookSpecificOutput`.
    pub fn with_specific(mut self, key: &str, value: impl Into<Value>) -> Self {
        insert(&mut self.specific, key, value.into());
        self
    }

    /// Adds text for the model.
    pub fn with_context(self, text: Option<&str>) -> Self {
        self.with_specific("additionalContext", text)
    }

    /// Refuses the event, with the host's word for that.
    pub fn refusing(self, word: &str, reason: &str) -> Self {
        self.with("decision", word).with("reason", reason)
    }

    /// Answers a call in the form of Claude Code and Codex.
    pub fn with_permission(self, word: &str, reason: &str) -> Self {
        self.with_specific("permissionDecision", word)
            .with_specific("permissionDecisionReason", reason)
    }

    /// Ends the turn, if there is a reason to.
    pub fn ending_turn(self, reason: Option<&str>) -> Self {
        self.with("continue", reason.map(|_| false)).with("stopReason", reason)
    }

    /// Puts `decision` in the terms that most hosts obey. Hosts differ too much in how a masked
    /// result is given, so that is left out.
    pub fn usual(self, moment: Moment, decision: &Decision) -> Self {
        match (moment, refusal(decision)) {
            (Moment::Call, Some(reason)) => self.with_permission("deny", reason),
            (Moment::Input | Moment::Result, Some(reason)) => self.refusing("block", reason),
            (Moment::TurnEnd, Some(reason)) => self.refusing("block", &continuation(reason)),
            (Moment::TurnEnd, None) => self,
            (Moment::Start, _) | (_, None) => self.with_context(decision.to_agent.as_deref()),
        }
    }

    /// The reply to the event called `name`.
    pub fn finish(mut self, name: &str) -> Reply {
        if !self.specific.is_empty() {
            self.specific.shift_insert(0, "hookEventName".into(), name.into());
            self.top.insert("hookSpecificOutput".into(), self.specific.into());
        }
        if self.top.is_empty() { Reply::Silent } else { Reply::Json(self.top.into()) }
    }
}

fn insert(fields: &mut Map<String, Value>, key: &str, value: Value) {
    if !value.is_null() {
        fields.insert(key.to_owned(), value);
    }
}

/// Why the event is stopped, if it is. Never empty, since Codex ignores a refusal without a reason.
pub fn refusal(decision: &Decision) -> Option<&str> {
    let texts = [&decision.to_agent, &decision.to_user];
    let reason = texts.into_iter().flatten().find(|text| !text.trim().is_empty());
    (decision.action >= Some(Action::Confirm))
        .then(|| reason.map_or("Handrail stopped this.", String::as_str))
}

/// What to show the person, unless the host shows them the same text as the reason of a refusal.
pub fn notice(decision: &Decision) -> Option<&str> {
    decision.to_user.as_deref().filter(|&notice| Some(notice) != refusal(decision))
}

/// A masked result, for hosts that can replace one only by an error text.
pub fn masked_as_error(result: &str, decision: &Decision) -> String {
    let advice =
        decision.to_agent.as_ref().map(|advice| format!("\n\n{advice}")).unwrap_or_default();
    format!(
        "The call did run, and its result follows. It is reported as an error only because \
         Handrail masked secrets in it, so do not repeat the call.\n\n{result}{advice}"
    )
}

/// Why a turn was ended, on a host where `remedy` takes a result out of the conversation.
pub fn unreplaceable(host: Host, remedy: &str) -> String {
    format!(
        "{} does not let a hook change this result, so Handrail ended the turn before the model \
         read it. It is still in the conversation, and your next message would send it: use \
         {remedy} first.",
        host.title()
    )
}

/// `value` with its shape and tags kept, `message` in the fields named in `texts`, and every other
/// string empty. It withholds a result from a host that checks the shape of a replacement.
pub fn emptied(value: &Value, texts: &[&str], message: &str) -> Value {
    const TAGS: [&str; 4] = ["type", "status", "mode", "filePath"];
    let field = |(key, field): (&String, &Value)| {
        let new = match field {
            Value::String(_) if TAGS.contains(&key.as_str()) => field.clone(),
            Value::String(_) if texts.contains(&key.as_str()) => message.into(),
            _ => emptied(field, texts, message),
        };
        (key.clone(), new)
    };
    match value {
        Value::String(_) => "".into(),
        Value::Array(items) => items.iter().take(1).map(|it| emptied(it, texts, message)).collect(),
        Value::Object(fields) => fields.iter().map(field).collect(),
        Value::Null | Value::Bool(_) | Value::Number(_) => value.clone(),
    }
}

/// The reason of a blocked stop, for hosts that submit it as a prompt. Only its opening marks it as ours.
pub fn continuation(reason: &str) -> String {
    format!("{CONTINUATION}{reason}")
}

/// Whether a person can have written `prompt`, given how the host's own messages begin.
pub fn is_typed(prompt: &str, machine_made: &[&str]) -> bool {
    let mut openings = machine_made.iter().chain([&CONTINUATION]);
    !openings.any(|opening| prompt.trim_start().starts_with(opening))
}

/// For hosts that drop advice given before a call: keeps it, and gives it with the call's result.
pub fn postpone_advice(event: &Event, decision: &mut Decision, notes: &dyn Notes) {
    let key = |call: &ToolCall| format!("{} {} {}", event.session.id, call.name, call.arguments);
    match &event.stage {
        Stage::Call(call) if decision.to_agent.is_some() => {
            keep_advice(decision, notes, &key(call))
        }
        Stage::Result(call, _) => add_kept_advice(decision, notes, &key(call)),
        _ => {}
    }
}

/// Moves the advice of `decision` to the note `key`. The reason of a refusal stays.
pub fn keep_advice(decision: &mut Decision, notes: &dyn Notes, key: &str) {
    if refusal(decision).is_none() && decision.to_agent.is_some() {
        add_kept_advice(decision, notes, key);
        notes.put(key, &decision.to_agent.take().unwrap_or_default());
    }
}

/// Adds the advice in the note `key` to `decision`.
pub fn add_kept_advice(decision: &mut Decision, notes: &dyn Notes, key: &str) {
    if let Some(kept) = notes.take(key) {
        let texts: Vec<_> = decision.to_agent.take().into_iter().chain([kept]).collect();
        decision.to_agent = Some(texts.join("\n"));
    }
}
