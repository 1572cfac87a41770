//! The SSH server with hosts that it has no credentials for, so that what it lets through fails before any connection.

use serde_json::{Value, json};
use test_support::mcp::Pipe;

use crate::support::User;

/// A host table for the connection `default`.
pub const HOST: &str = "[ssh.hosts.default]\nhost = '127.0.0.1'\nport = 1\nusername = 'deploy'\nsshConfigFile = 'none'\n";

pub struct Server(pub Pipe);

/// The text of a tool's result.
#[derive(Debug)]
pub struct Outcome(pub String);

impl Server {
    /// A server whose client cannot ask its user anything.
    pub fn start(user: &User) -> Self {
        Self::with(user, &[], &json!({}))
    }

    pub fn with(user: &User, flags: &[&str], capabilities: &Value) -> Self {
        let mut pipe = Pipe::spawn(user.command(&["mcp"]).args(flags));
        pipe.initialize(capabilities);
        Self(pipe)
    }

    pub fn call(&mut self, tool: &str, arguments: &Value) -> Outcome {
        Outcome::of(&self.0.request("tools/call", &json!({"name": tool, "arguments": arguments})))
    }

    pub fn run(&mut self, command: &str) -> Outcome {
        self.call("execute-command", &json!({"cmdString": command}))
    }
}

impl Outcome {
    pub fn of(result: &Value) -> Self {
        Self(result["content"][0]["text"].as_str().unwrap().to_owned())
    }

    /// `.` was let through, `?` is held, and `x` is refused.
    #[track_caller]
    pub fn mark(&self) -> char {
        match self.json()["code"].as_str() {
            Some("SSH_AUTHENTICATION_MISSING") => '.',
            Some("COMMAND_VALIDATION_FAILED") => 'x',
            None => '?',
            Some(_) => panic!("{self:?}"),
        }
    }

    /// What the agent is told of a refusal or a hold.
    pub fn reason(&self) -> String {
        let json = self.json();
        json["reason"].as_str().or(json["message"].as_str()).unwrap().to_owned()
    }

    #[track_caller]
    pub fn code(&self) -> String {
        self.json()["approvalCode"].as_str().unwrap().to_owned()
    }

    #[track_caller]
    fn json(&self) -> Value {
        self.0.parse().unwrap_or_else(|_| panic!("{self:?}"))
    }
}
