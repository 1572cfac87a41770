//! The events that Pi's plugin forwards.

use std::path::{Path, PathBuf};

use handrail_core::{Event, Session, Stage, ToolCall, ToolResult};
use serde::Deserialize;
use serde_json::{Value, from_value};

use super::HOST;
use crate::wire::json::{object, spoken};
use crate::{DecodeError, Moment};

#[derive(Deserialize)]
pub(super) struct Envelope {
    payload: Value,
    ctx: Context,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Context {
    session_id: String,
    cwd: Option<PathBuf>,
    #[serde(default, rename = "hasUI")]
    has_ui: bool,
}

#[derive(Deserialize)]
struct Input {
    text: String,
    source: Option<String>,
}

/// A call, and its result once it has one.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ToolEvent {
    tool_name: Option<String>,
    tool_call_id: Option<String>,
    input: Value,
    content: Value,
    details: Value,
    structured_content: Value,
    is_error: bool,
}

pub(super) fn decode(
    moment: Moment,
    Envelope { payload, ctx }: Envelope,
) -> Result<Event, DecodeError> {
    let cwd = ctx.cwd.as_deref();
    let stage = match moment {
        Moment::Start => Stage::Start,
        Moment::Input => {
            let Input { text, source } = from_value(payload)?;
            Stage::Input { text, from_person: source.as_deref() != Some("extension") }
        }
        Moment::Call => Stage::Call(from_value::<ToolEvent>(payload)?.take_call(cwd)?),
        Moment::Result => {
            let mut event: ToolEvent = from_value(payload)?;
            Stage::Result(event.take_call(cwd)?, event.into_result())
        }
        Moment::TurnEnd => Stage::TurnEnd { reply: spoken(&payload["message"]["content"]) },
    };
    let session = Session { id: ctx.session_id, ..Session::default() };
    Ok(HOST.event(session, ctx.cwd, ctx.has_ui, stage))
}

impl ToolEvent {
    fn take_call(&mut self, cwd: Option<&Path>) -> Result<ToolCall, DecodeError> {
        let name = self.tool_name.take().ok_or(DecodeError::Missing("toolName"))?;
        Ok(HOST.tool_call(self.tool_call_id.take(), name, self.input.take(), cwd))
    }

    /// The session file keeps `details`, and scripts get `structuredContent`.
    fn into_result(self) -> ToolResult {
        let text = spoken(&self.content);
        let content = object([
            ("content", self.content),
            ("details", self.details),
            ("structuredContent", self.structured_content),
        ]);
        ToolResult { content, text, failed: self.is_error }
    }
}
