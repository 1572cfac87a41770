//! What the model is told about the server. Every byte is paid for in every conversation.

use std::fmt;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

pub const INSTRUCTIONS: &str = "\
Call list-servers first: it names the hosts, their notes and the open sessions. Any exit code is a normal result. \
Large output goes to a local file, which `session read` can also page through; shortened output always says so. \
An interrupted call may have run: check before repeating it. A command that outlasts its call keeps \
running under a session name; start long work with background=true. Destructive commands need a person's approval: \
if a refusal gives a code, ask the user to approve it, then repeat the same call. Secrets in output are masked.";

pub static TOOLS: LazyLock<Vec<rmcp::model::Tool>> = LazyLock::new(|| {
    serde_json::from_str(include_str!("tools.json"))
        .expect("tools.json lists tools, as its snapshot test shows")
});

/// One of the tools in the list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Tool {
    ListServers,
    ExecuteCommand,
    Session,
    FileTransfer,
    RemoteFile,
}

impl fmt::Display for Tool {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// The names of the parameters that the list gives for a tool.
pub fn parameters(tool: &str) -> Vec<&'static str> {
    let schema = TOOLS.iter().find(|listed| listed.name == tool).map(|it| &it.input_schema);
    let properties = schema.and_then(|schema| schema.get("properties")?.as_object());
    properties.into_iter().flatten().map(|(name, _)| name.as_str()).collect()
}
