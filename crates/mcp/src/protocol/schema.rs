//! What the model is told about the server. Every byte is paid for in every conversation.

use rmcp::model::Tool;

pub const INSTRUCTIONS: &str = "\
Call list-servers first: it names the hosts, their notes and the open sessions. Any exit code is a normal result. \
Large output goes to a local file, which `session read` can also page through; shortened output always says so. \
An interrupted call may have run: check before repeating it. A command that outlasts the default timeout keeps \
running under a session name; start long work with background=true. Destructive commands need a person's approval: \
if a refusal gives a code, ask the user to approve it, then repeat the same call. Secrets in output are masked.";

pub fn tools() -> Vec<Tool> {
    serde_json::from_str(include_str!("tools.json"))
        .expect("tools.json lists tools, as its snapshot test shows")
}
