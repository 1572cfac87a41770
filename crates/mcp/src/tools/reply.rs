//! The one block of text that answers a call.

use handrail_core::Destination;
use handrail_guard::text::one_line;
use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::{Map, Value, json};

use crate::gate::Remote;
use crate::json::{fields, non_empty};
use crate::tool_error::ToolError;

/// A call's result, be it good or bad.
pub struct Reply {
    pub(super) content: Content,
    pub(super) is_error: bool,
}

pub(super) enum Content {
    Text(String),
    Json(Map<String, Value>),
}

impl Reply {
    pub(super) fn text(text: String) -> Self {
        Self { content: Content::Text(text), is_error: false }
    }

    pub(super) fn json(object: impl serde::Serialize) -> Self {
        Self { content: Content::Json(fields(object)), is_error: false }
    }

    /// Names the host, for a call that named none.
    pub(super) async fn add_host(&mut self, remote: &Remote) {
        let Destination { host, port, .. } = remote.destination().await;
        let name = remote.config.name();
        let aliases = non_empty(&remote.config.settings.aliases);
        match &mut self.content {
            Content::Text(text) => {
                let aliases =
                    aliases.map(|all| format!(" aliases={}", all.join(","))).unwrap_or_default();
                *text = format!("connection={name} host={host} port={port}{aliases}\n\n{text}");
            }
            Content::Json(object) => object.extend(fields(
                json!({"connection": name, "host": host, "port": port, "aliases": aliases}),
            )),
        }
    }
}

impl From<ToolError> for Reply {
    /// By the tools' contract, a call that lacks only a person's yes is no error.
    fn from(error: ToolError) -> Self {
        Self { content: Content::Json(error.fields()), is_error: error.approval_code.is_none() }
    }
}

impl From<Reply> for CallToolResult {
    fn from(reply: Reply) -> Self {
        let content = vec![ContentBlock::text(match reply.content {
            Content::Text(text) => text,
            Content::Json(object) => format!("{:#}", Value::Object(object)),
        })];
        if reply.is_error { Self::error(content) } else { Self::success(content) }
    }
}

/// Those `pairs` that have a value, each as `name=value` on one line.
pub(super) fn labelled<const N: usize>(pairs: [(&str, Option<String>); N]) -> Vec<String> {
    let label = |(name, value): (&str, Option<String>)| {
        Some(format!("{name}={}", one_line(&value?, usize::MAX)))
    };
    pairs.into_iter().filter_map(label).collect()
}
