//! The events that dsh's plugin forwards.

use std::path::PathBuf;

use handrail_core::{Action, Decision, Event, Session, Stage, Stdin, Tool, ToolCall, ToolResult};
use serde::Deserialize;
use serde_json::{Map, Value, from_value, json};

use super::{HOST, lines};
use crate::wire::json::{object, spoken};
use crate::wire::{Occasion, plugin};
use crate::{DecodeError, Moment, Reply};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Agent {
    id: String,
    session: AgentSession,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct AgentSession {
    header: Header,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Header {
    cwd: Option<PathBuf>,
    /// Also set in a fork that a person made, which is a session in its own right.
    parent_session: Option<String>,
    origin: Option<String>,
    agent_preset: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Exec {
    #[serde(default)]
    agent: Agent,
    call_id: Option<String>,
    name: String,
    #[serde(default)]
    arguments: Value,
    /// The names of the parameters that the tool declares.
    parameters: Option<Vec<String>>,
    /// The session's approval policy, unless nobody is there to be asked.
    policy: Option<String>,
}

#[derive(Deserialize)]
struct Finished {
    exec: Exec,
    result: Outcome,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Outcome {
    is_error: bool,
    content: Value,
    #[serde(default)]
    value: Value,
}

/// Any event of the agent itself.
#[derive(Deserialize)]
struct Step {
    agent: Agent,
    #[serde(default)]
    messages: Vec<Value>,
    #[serde(default)]
    message: Value,
}

pub(super) fn decode(moment: Moment, payload: Value) -> Result<Event, DecodeError> {
    Ok(match moment {
        Moment::Start => from_value::<Step>(payload)?.agent.event(false, Stage::Start),
        Moment::Input => input(from_value(payload)?),
        Moment::Call => {
            let exec: Exec = from_value(payload)?;
            let attended = exec.policy.as_deref() == Some("ask");
            let (agent, call) = exec.into_call();
            agent.event(attended, Stage::Call(call))
        }
        Moment::Result => {
            let Finished { exec, mut result } = from_value(payload)?;
            let (agent, call) = exec.into_call();
            lines::fold(&call.name, &mut result.value);
            agent.event(false, Stage::Result(call, result.into_result()))
        }
        Moment::TurnEnd => {
            let Step { agent, message, .. } = from_value(payload)?;
            agent.event(false, Stage::TurnEnd { reply: spoken(&message["content"]) })
        }
    })
}

/// The profile's settings with the card's laid over them, unless there are none.
pub(super) fn settings(layers: Value) -> Option<Value> {
    let Value::Array(layers) = layers else { return None };
    let settings = layers.into_iter().fold(json!({}), overlay);
    let is_empty = settings.as_object().is_some_and(Map::is_empty);
    (!is_empty).then_some(settings)
}

pub(super) fn encode(occasion: Occasion<'_>, mut decision: Decision) -> Reply {
    if let Some(event) = occasion.event {
        decision.replacement = decision.replacement.map(|masked| replacement(event, masked));
    }
    if let (Some(Action::Confirm), Some(question)) = (decision.action, &mut decision.to_user) {
        // The approval prompt runs lines together, so a long command, which is indented, goes last.
        let mut lines: Vec<&str> = question.lines().collect();
        lines.sort_by_key(|line| line.starts_with(' '));
        *question = lines.into_iter().map(str::trim).collect::<Vec<_>>().join(" — ");
    }
    plugin::reply(decision)
}

/// The decision of `tools/post-execute` that puts `masked` in the place of the event's result.
fn replacement(event: &Event, mut masked: Value) -> Value {
    let Some(value) = masked.get_mut("value") else {
        // Only a block rebuilds the error's message, which scripts and the session log get.
        return json!({"kind": "block", "feedback": masked["content"]});
    };
    if let Stage::Result(call, original) = &event.stage {
        lines::unfold(&call.name, value, &original.content["value"]);
    }
    json!({"kind": "accept", "value": value})
}

fn input(Step { agent, messages, .. }: Step) -> Event {
    let typed = messages.iter().filter(|message| message["source"]["kind"] == "user");
    let texts: Vec<String> = typed.map(|message| spoken(&message["content"])).collect();
    let from_person = !texts.is_empty() && !agent.is_subagent();
    agent.event(false, Stage::Input { text: texts.join("\n"), from_person })
}

fn overlay(under: Value, over: Value) -> Value {
    match (under, over) {
        (Value::Object(mut under), Value::Object(over)) => {
            for (key, value) in over {
                let slot = under.entry(key).or_insert(Value::Null);
                *slot = overlay(slot.take(), value);
            }
            under.into()
        }
        (_, over) => over,
    }
}

impl Agent {
    fn is_subagent(&self) -> bool {
        self.session.header.origin.as_deref() == Some("subagent")
    }

    fn event(self, attended: bool, stage: Stage) -> Event {
        let subagent = self.is_subagent();
        let Header { cwd, parent_session, .. } = self.session.header;
        let parent = if subagent { parent_session } else { None };
        let session = Session { id: self.id, parent, agent: None };
        // dsh rejects a sub-agent's question without asking anyone.
        HOST.event(session, cwd, attended && !subagent, stage)
    }
}

impl Exec {
    /// The persistent shells share their names with the plain ones, but take only a command.
    fn is_persistent_shell(&self) -> bool {
        match &self.parameters {
            Some(parameters) => parameters == &["command"],
            None => self.agent.session.header.agent_preset.as_deref() == Some("minimal"),
        }
    }

    fn into_call(self) -> (Agent, ToolCall) {
        let persistent = self.is_persistent_shell();
        let cwd = self.agent.session.header.cwd.as_deref();
        let mut call = HOST.tool_call(self.call_id, self.name, self.arguments, cwd);
        if persistent && let Tool::Shell(shell) = &mut call.tool {
            shell.traits.stdin = Stdin::Pty;
            shell.traits.background_argument = None;
            shell.traits.timeout_argument = None;
            shell.background = false;
            shell.timeout = false;
            // An earlier call may have left it in any folder.
            shell.cwd = None;
        }
        (self.agent, call)
    }
}

impl Outcome {
    /// dsh renders a success anew from its `value`, which is also what scripts get.
    fn into_result(self) -> ToolResult {
        let text = spoken(&self.content);
        let failed = self.is_error || self.value.get("exitCode").is_some_and(|code| *code != 0);
        let content = if self.value.is_null() {
            object([("content", self.content)])
        } else {
            object([("value", self.value)])
        };
        ToolResult { content, text, failed }
    }
}
