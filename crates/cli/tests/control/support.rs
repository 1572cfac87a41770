//! A user with a scratch home, whose agent speaks Claude Code's hook protocol.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use handrail_runtime::{Approvals, Audit, Paths};
use serde_json::{Value, json};
use test_support::{Run, Sandbox, run};

const HANDRAIL: &str = env!("CARGO_BIN_EXE_handrail");

#[derive(Default)]
pub struct User {
    pub sandbox: Sandbox,
    pub variables: Vec<(&'static str, String)>,
}

impl User {
    pub fn with_config(text: &str) -> Self {
        let user = Self::default();
        user.configure(text);
        user
    }

    pub fn configure(&self, text: &str) {
        self.sandbox.write(self.path("config.toml"), text);
    }

    pub fn config(&self) -> String {
        fs::read_to_string(self.path("config.toml")).unwrap()
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.sandbox.home().join("handrail").join(relative)
    }

    fn program(&self, program: &str) -> Command {
        let mut command = self.sandbox.command(program);
        command.env("HANDRAIL_HOME", self.path("")).envs(self.variables.iter().cloned());
        command
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.program(HANDRAIL);
        command.args(arguments);
        command
    }

    pub fn run(&self, arguments: &[&str], input: &str) -> Run {
        let Run { code, stdout, stderr } = run(&mut self.command(arguments), input);
        Run { code, stdout: self.portable(&stdout), stderr: self.portable(&stderr) }
    }

    /// The output of a command that must succeed.
    pub fn output(&self, arguments: &[&str]) -> String {
        let result = self.run(arguments, "");
        assert_eq!((result.code, result.stderr.as_str()), (Some(0), ""), "{arguments:?}");
        result.stdout.trim_end().into()
    }

    /// The message of a command that must fail.
    pub fn error(&self, arguments: &[&str], input: &str) -> String {
        let result = self.run(arguments, input);
        assert_eq!((result.code, result.stdout.as_str()), (Some(2), ""), "{arguments:?}");
        result.stderr.trim_end().trim_start_matches("handrail: ").into()
    }

    /// Runs a command in a terminal, typing each answer once its prompt has appeared.
    #[cfg(unix)]
    pub fn in_terminal(&self, arguments: &str, dialogue: &[(&str, &str)]) -> Run {
        let mut shell = self.program("sh");
        shell.args(["-c", &format!("'{HANDRAIL}' {arguments}")]);
        let result = test_support::run_in_terminal(shell, dialogue);
        Run { stdout: self.portable(&result.stdout), ..result }
    }

    /// Does what `handrail approve CODE` and a yes do.
    pub fn approve(&self, code: &str) {
        let approvals = Approvals::new(&Paths::under(&self.path("")));
        let pending = approvals.pending().unwrap().into_iter().find(|pending| pending.code == code);
        approvals.approve(pending.unwrap().request.key).unwrap();
    }

    /// The records of the audit log.
    pub fn audit(&self) -> Vec<Value> {
        Audit::new(&Paths::under(&self.path(""))).recent(1000, |_| true).unwrap()
    }

    fn portable(&self, text: &str) -> String {
        self.sandbox.shorten_home(text)
    }

    pub fn event(&self, name: &str, fields: Value) -> String {
        let mut event =
            json!({ "hook_event_name": name, "session_id": "s1", "cwd": self.sandbox.project() });
        let Value::Object(fields) = fields else { panic!("{fields}") };
        event.as_object_mut().unwrap().extend(fields);
        event.to_string()
    }

    pub fn hook(&self, name: &str, fields: Value) -> Reply {
        let result = self.run(&["hook", "claude"], &self.event(name, fields));
        assert_eq!((result.code, result.stderr.as_str()), (Some(0), ""));
        Reply(if result.stdout.is_empty() { Value::Null } else { result.stdout.parse().unwrap() })
    }

    pub fn says(&self, text: &str) -> Reply {
        self.hook("UserPromptSubmit", json!({ "prompt": text }))
    }

    pub fn calls(&self, tool: &str, input: &Value) -> Reply {
        self.hook("PreToolUse", json!({ "tool_name": tool, "tool_input": input }))
    }

    pub fn bash(&self, command: &str) -> Reply {
        self.hook("PreToolUse", bash(command))
    }

    pub fn bash_returns(&self, command: &str, stdout: &str) -> Reply {
        let response = json!({ "stdout": stdout, "stderr": "" });
        self.hook("PostToolUse", with(bash(command), "tool_response", response))
    }

    pub fn bash_fails(&self, command: &str, error: &str) -> Reply {
        self.hook("PostToolUseFailure", with(bash(command), "error", error))
    }

    pub fn stops(&self, reply: &str) -> Reply {
        self.hook("Stop", json!({ "last_assistant_message": reply }))
    }
}

pub fn bash(command: &str) -> Value {
    json!({ "tool_name": "Bash", "tool_input": { "command": command } })
}

pub fn with(mut object: Value, key: &str, value: impl Into<Value>) -> Value {
    object[key] = value.into();
    object
}

/// A rule in TOML whose message is its id.
pub fn rule(id: &str, when: &str, action: &str, rest: &str) -> String {
    format!(
        "[[rules]]\nid = '{id}'\nwhen = '{when}'\naction = '{action}'\nmessage = 'Mind {id}.'\n{rest}\n"
    )
}

#[derive(Debug, PartialEq)]
pub struct Reply(pub Value);

impl Reply {
    /// `.` goes on, `w` goes on with advice, `?` asks, `x` is refused, and `X` also ends the turn.
    pub fn mark(&self) -> char {
        match self.0["hookSpecificOutput"]["permissionDecision"].as_str() {
            _ if self.0["continue"] == false => 'X',
            _ if self.0["decision"] == "block" => 'x',
            Some("deny") => 'x',
            Some("ask") => '?',
            _ if self.text().is_empty() => '.',
            _ => 'w',
        }
    }

    /// The reason or the advice.
    pub fn text(&self) -> &str {
        let specific = &self.0["hookSpecificOutput"];
        let texts = [
            &self.0["reason"],
            &specific["permissionDecisionReason"],
            &specific["additionalContext"],
        ];
        texts.into_iter().find_map(Value::as_str).unwrap_or_default()
    }

    pub fn notice(&self) -> &str {
        self.0["systemMessage"].as_str().unwrap_or_default()
    }

    /// What the model gets in place of a command's output.
    pub fn replaced(&self) -> Option<&str> {
        self.0["hookSpecificOutput"]["updatedToolOutput"]["stdout"].as_str()
    }

    pub fn code(&self) -> &str {
        let (_, rest) = self.text().split_once("`handrail approve ").expect("an approval code");
        rest.split('`').next().unwrap()
    }
}

pub fn marks(replies: impl IntoIterator<Item = Reply>) -> String {
    replies.into_iter().map(|reply| reply.mark()).collect()
}
