//! Refusing a parameter that a tool does not have. Dropping it would run another call than was meant.

use rmcp::model::JsonObject;

use crate::schema::{self, Tool};
use crate::tool_error::{Result, ToolError};

/// Taken and ignored by every tool.
const IGNORED: [&str; 7] = [
    // Older clients of 2native-ssh-mcp send these, which it ignores too.
    "pty",
    "lintMode",
    "scriptCleanup",
    "keepAlive",
    "keepAliveDuration",
    // Gemini CLI and Cursor add these to the tools that they show their models.
    "wait_for_previous",
    "random_string",
];

/// Parameters, with the names that other tools have for them, in lower case and without separators.
const SYNONYMS: [(&str, &[&str]); 22] = [
    ("connectionName", &["host", "hostname", "connection", "server", "servername", "alias"]),
    ("directory", &["cwd", "dir", "workdir", "workingdir", "workingdirectory"]),
    ("cmdString", &["cmd", "command", "script"]),
    ("args", &["arguments", "argv"]),
    ("stdin", &["input"]),
    ("input", &["text", "data", "keys"]),
    ("timeout", &["timeoutms", "timeoutseconds", "timeoutsec"]),
    ("waitMs", &["timeout", "timeoutms", "wait"]),
    ("waitFor", &["until", "pattern", "regex", "match", "waitforexit"]),
    ("sessionName", &["session", "sessionid", "name", "id", "job", "jobname"]),
    ("background", &["runinbackground", "isbackground", "detach", "async"]),
    ("maxBytes", &["maxoutput", "maxoutputbytes", "limit", "tail"]),
    ("remotePort", &["port"]),
    ("localPath", &["local"]),
    ("remotePath", &["remote", "path", "file", "filepath"]),
    ("action", &["direction", "operation"]),
    ("exclude", &["excludes", "ignore"]),
    ("delete", &["mirror", "prune"]),
    ("oldText", &["old", "oldstring", "oldstr", "find", "search"]),
    ("newText", &["new", "newstring", "newstr", "replace"]),
    ("offset", &["start", "startline", "line", "tail"]),
    ("limit", &["lines", "count", "endline", "maxlines"]),
];

/// Checks that `tool` has every parameter that is given a value.
pub fn check(tool: Tool, arguments: &JsonObject) -> Result<()> {
    let listed = schema::parameters(&tool.to_string());
    let is_known = |name: &str| {
        listed.contains(&name) || unlisted(tool).contains(&name) || IGNORED.contains(&name)
    };
    let unknown = arguments.iter().filter(|(name, value)| !value.is_null() && !is_known(name));
    let faults: Vec<_> = unknown.map(|(name, _)| fault(name, &listed)).collect();
    if faults.is_empty() {
        return Ok(());
    }
    let all = if listed.is_empty() { "none".to_owned() } else { listed.join(", ") };
    Err(ToolError::invalid(format!(
        "Nothing was done: {tool} has no parameter {}. Its parameters are: {all}.",
        faults.join(", and no ")
    )))
}

/// What a tool takes although the model is not told, to keep the tool list short.
fn unlisted(tool: Tool) -> &'static [&'static str] {
    match tool {
        Tool::ListServers => &["connectionName"],
        Tool::Session => &["args", "scriptFile", "stdin"],
        Tool::ExecuteCommand | Tool::FileTransfer | Tool::RemoteFile => &[],
    }
}

/// The unknown parameter `name`, and what to do instead if that can be told.
fn fault(name: &str, listed: &[&str]) -> String {
    let plain = name.replace(['_', '-'], "").to_ascii_lowercase();
    let is_meant = |parameter: &str| {
        let mut synonyms = SYNONYMS.iter().filter(|(own, _)| *own == parameter);
        parameter.eq_ignore_ascii_case(&plain)
            || synonyms.any(|(_, names)| names.contains(&&*plain))
    };
    let other_tool = schema::TOOLS.iter().find(|it| schema::parameters(&it.name).contains(&name));
    if let Some(meant) = listed.iter().find(|parameter| is_meant(parameter)) {
        format!("`{name}` (use `{meant}`)")
    } else if let Some(other) = other_tool {
        format!("`{name}` (it belongs to {})", other.name)
    } else if plain.starts_with("env") && listed.contains(&"cmdString") {
        format!("`{name}` (start `cmdString` with `export NAME=value;`)")
    } else {
        format!("`{name}`")
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn refusal(tool: Tool, arguments: &Value) -> Option<String> {
        check(tool, arguments.as_object().unwrap()).err().map(|failure| failure.message)
    }

    #[test]
    fn an_unknown_parameter_is_refused_with_the_right_one() {
        for (tool, name, advice) in [
            (Tool::ExecuteCommand, "host", "`host` (use `connectionName`)"),
            (Tool::ExecuteCommand, "working_directory", "(use `directory`)"),
            (Tool::ExecuteCommand, "cmd_string", "(use `cmdString`)"),
            (Tool::ExecuteCommand, "timeoutMs", "(use `timeout`)"),
            (Tool::ExecuteCommand, "env", "export NAME=value"),
            (Tool::ExecuteCommand, "waitFor", "(it belongs to session)"),
            (
                Tool::ExecuteCommand,
                "sudo",
                "`sudo` (it belongs to remote-file). Its parameters are: cmdString, ",
            ),
            (Tool::Session, "timeout", "(use `waitMs`)"),
            (Tool::FileTransfer, "connection", "(use `connectionName`)"),
            (Tool::ListServers, "verbose", "Its parameters are: none."),
        ] {
            let message = refusal(tool, &json!({name: "x"})).unwrap();
            assert!(message.contains(advice), "{message}");
        }
    }

    #[test]
    fn what_other_clients_send_is_taken() {
        let arguments = json!({"cmdString": "ls", "pty": true, "keepAlive": 1, "wait_for_previous": true, "cwd": null});
        assert_eq!(refusal(Tool::ExecuteCommand, &arguments), None);
    }
}
