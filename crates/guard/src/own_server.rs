//! A hook's view of a call to Handrail's own SSH server. The server judges such a call itself, and alone asks about it.

use handrail_core::{Tool, ToolCall};

use crate::config::{Config, Rule};
use crate::inspect::Inspection;
use crate::ports::Workspace;
use crate::tools::{is_among, reads_ssh_session};

/// The server's tools that act on a host.
const TOOLS: [&str; 4] = ["execute-command", "session", "file-transfer", "remote-file"];

/// Whether the server will judge `call`. Users name it as they like, and other servers have tools of the same names.
pub(crate) fn will_judge(call: &ToolCall, workspace: &dyn Workspace) -> bool {
    let Tool::Mcp { server, tool } = &call.tool else { return false };
    TOOLS.contains(&tool.as_str())
        && !reads_ssh_session(call)
        && (server.contains("handrail") || workspace.is_own_server(server))
}

/// Keeps only the rules that the server cannot apply: those that select the tool by the agent host's name for it.
pub(crate) fn leave_to_server(inspection: &mut Inspection<'_>, config: &Config, call: &ToolCall) {
    let Tool::Mcp { tool, .. } = &call.tool else { return };
    let as_received = ToolCall { name: tool.clone(), ..call.clone() };
    let is_missed = |rule: &Rule| {
        rule.selectors.tools.as_ref().is_some_and(|tools| !is_among(&as_received, tools))
    };
    inspection.questions.retain(|rule| is_missed(rule));
    inspection.findings.retain(|finding| {
        config.rules.iter().any(|rule| rule.id == finding.rule && is_missed(rule))
    });
}
