//! Sends a command through `handrail run`, since no hook can mask a failed or a long result.
//!
//! The hook puts `. SCRIPT; ` before the command, and the route's script starts the whole text anew
//! under `handrail run`. The command stays in plain sight of the person and of the host's own check
//! for dangerous commands. But the host's permission rules are patterns for the whole text, so a
//! command that one of them is about is left as it is.

use std::path::{Path, PathBuf};
use std::{env, fs};

use handrail_core::{SecretOutput, Tool, ToolCall};
use serde_json::Value;

use super::PROFILE;
use crate::install::{BASH_SCRIPT, Syntax};
use crate::wire::json::one_or_many;

/// Where an administrator's settings are.
const MANAGED: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/Kimi/Code"
} else {
    "/etc/kimi/code"
};

/// The arguments with which the command of `call` has its output masked, if it needs and allows that.
pub(super) fn arguments(call: &ToolCall, output: SecretOutput) -> Option<Value> {
    let Tool::Shell(shell) = &call.tool else { return None };
    // The host runs such a command unasked, and would ask about the changed one.
    if output == SecretOutput::Unlikely {
        return None;
    }
    let folder = host_folder()?;
    let script = folder.join(BASH_SCRIPT);
    let is_masked = env::var_os("BASH_ENV").is_some_and(|file| file == script)
        || original_command(&shell.command) != shell.command;
    if is_masked || !script.is_file() {
        return None;
    }
    // Where a secret is likely, it is worth a question that the person's rule would have spared them.
    let is_in_the_way = |rule: &PermissionRule| {
        rule.may_match(&shell.command) && (!rule.allows || output != SecretOutput::Likely)
    };
    if permission_rules(&folder).iter().any(is_in_the_way) {
        return None;
    }
    let mut arguments = call.arguments.clone();
    let script = shell_words::quote(script.to_str()?);
    arguments["command"] = format!(". {script}; {}", shell.command).into();
    Some(arguments)
}

/// `command` without what [`arguments`] has put before it.
pub(super) fn original_command(command: &str) -> &str {
    match command.strip_prefix(". ").and_then(|rest| rest.split_once("; ")) {
        Some((script, original)) if script.trim_end_matches('\'').ends_with(BASH_SCRIPT) => {
            original
        }
        _ => command,
    }
}

fn host_folder() -> Option<PathBuf> {
    let variable = |name: &str| env::var_os(name).filter(|it| !it.is_empty()).map(PathBuf::from);
    let moved = PROFILE.files.moved_folder(variable);
    moved.or_else(|| Some(env::home_dir()?.join(PROFILE.files.folder)))
}

/// One of the host's rules for certain commands.
struct PermissionRule {
    allows: bool,
    tool: String,
    command: String,
}

impl PermissionRule {
    /// Reads a rule from the list called `list`. One for every command of a tool gives nothing.
    fn read(fields: &Value, list: &str) -> Option<Self> {
        let field = |key: &str| fields[key].as_str();
        let (tool, command) = match field("tool") {
            Some(tool) => (tool, field("match").or(field("pattern"))?),
            None => field("pattern")?.trim().strip_suffix(')')?.split_once('(')?,
        };
        let decision = if list == "rules" { field("decision")? } else { list };
        let allows = decision == "allow" && !command.starts_with('!');
        Some(Self { allows, tool: tool.to_owned(), command: command.to_owned() })
    }

    fn may_match(&self, command: &str) -> bool {
        let pattern = self.command.trim_start_matches("./");
        may_match(&self.tool, "Bash") && may_match(pattern, command.trim_start_matches("./"))
    }
}

/// Whether the host's `glob` may match `text`. From any operator but `*` on, it is taken to match anything.
fn may_match(glob: &str, text: &str) -> bool {
    match glob.find(['?', '[', '{', '(', '!', '+', '@', '\\', '"']) {
        _ if glob.contains('|') => true,
        Some(operator) => handrail_wildcard::matches(&format!("{}*", &glob[..operator]), text),
        None => handrail_wildcard::matches(glob, text),
    }
}

fn permission_rules(folder: &Path) -> Vec<PermissionRule> {
    let mut files = vec![folder.join("config.toml"), Path::new(MANAGED).join("config.toml")];
    let fragments = fs::read_dir(Path::new(MANAGED).join("config.d"));
    files.extend(fragments.into_iter().flatten().flatten().map(|fragment| fragment.path()));

    let mut rules = Vec::new();
    for config in files.iter().filter_map(|file| Syntax::Toml.read(file).ok()) {
        for list in ["rules", "allow", "ask", "deny"] {
            let tables = one_or_many(&config["permission"][list]);
            rules.extend(tables.filter_map(|it| PermissionRule::read(it, list)));
        }
    }
    rules
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rules_are_read_in_each_form_and_match_at_least_what_the_host_matches() {
        let folder = tempfile::tempdir().unwrap();
        let config = r#"
            [permission]
            ask = [{tool = "Bash", match = "git {push,pull}*"}, {pattern = "Bash"}]
            deny = {pattern = "*(./deploy.sh)"}
            [[permission.rules]]
            decision = "allow"
            pattern = "Bash(npm test*)"
            [[permission.rules]]
            decision = "deny"
            pattern = "Read(*)"
        "#;
        fs::write(folder.path().join("config.toml"), config).unwrap();
        let rules = permission_rules(folder.path());
        let allows = |command| rules.iter().find(|it| it.may_match(command)).map(|it| it.allows);
        assert_eq!(allows("npm test -- login"), Some(true));
        assert_eq!(allows("git pull"), Some(false));
        assert_eq!(allows("deploy.sh"), Some(false));
        assert_eq!(allows("npm start"), None);
    }
}
