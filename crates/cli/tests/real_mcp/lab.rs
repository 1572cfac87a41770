//! A user's machine, an SSH host of their own, and a client.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use handrail_runtime::{Approvals, Audit, Paths};
use serde_json::{Value, json};
use test_sshd::Sshd;
use test_support::Sandbox;

use crate::client::{PATIENCE, Pipe, connection, server_command};

/// Looks like a real token, so that it is masked.
pub const TOKEN: &str = concat!("ghp_", "R7mK2pQ9xL4vT8nB3cY6wZ1sD5fG0hJaE2uI");

pub struct Lab {
    pub sandbox: Sandbox,
    pub sshd: Sshd,
}

impl Lab {
    /// A lab whose server file has one connection, `lab`, with these extra settings.
    pub fn new(settings: &Value) -> Self {
        Self::with(Sshd::start(), settings)
    }

    pub fn with(sshd: Sshd, settings: &Value) -> Self {
        let lab = Self { sandbox: Sandbox::default(), sshd };
        lab.configure(&json!({"lab": lab.connection(settings)}));
        lab
    }

    pub fn connection(&self, settings: &Value) -> Value {
        merged(&connection(&self.sshd, self.sshd.port()), settings)
    }

    pub fn server_file(&self) -> PathBuf {
        self.sandbox.home().join("ssh/servers.json")
    }

    pub fn configure(&self, servers: &Value) {
        let file = self.sandbox.write(self.server_file(), servers.to_string());
        for path in file.ancestors().take(2) {
            fs::set_permissions(path, Permissions::from_mode(0o700)).unwrap();
        }
    }

    /// `handrail mcp`, then `words`, then the server file.
    pub fn command(&self, words: &[&str]) -> Command {
        let mut command = server_command(&self.sandbox);
        command.args(words).arg("--config-file").arg(self.server_file());
        command
    }

    /// A client that cannot ask its user anything.
    pub fn client(&self) -> Client {
        Client::new(&mut self.command(&[]), &json!({}))
    }

    /// A client that shows forms.
    pub fn attended_client(&self) -> Client {
        Client::new(&mut self.command(&[]), &json!({"elicitation": {}}))
    }

    /// A path on the host.
    pub fn remote(&self, name: &str) -> PathBuf {
        self.sshd.home().join(name)
    }

    /// Makes a folder of data on the host. Returns it, and the command that deletes it.
    pub fn precious(&self) -> (PathBuf, &'static str) {
        fs::create_dir_all(self.remote("records")).unwrap();
        fs::write(self.remote("records/2020.db"), "rows").unwrap();
        (self.remote("records"), "rm -rf ~/records")
    }

    pub fn paths(&self) -> Paths {
        Paths::under(&self.sandbox.home().join("handrail"))
    }

    /// Does what `handrail approve CODE` does.
    pub fn approve(&self, code: &str) {
        let approvals = Approvals::new(&self.paths());
        let request = approvals.pending().unwrap().into_iter().find(|request| request.code == code);
        approvals.approve(request.expect("a request with that code").request.key).unwrap();
    }

    /// The server's records in the audit log.
    pub fn audit(&self) -> Vec<Value> {
        Audit::new(&self.paths()).recent(1000, |record: &Value| record["kind"] == "ssh").unwrap()
    }

    /// `text` without what differs from run to run.
    pub fn steady(&self, text: &str) -> String {
        let text = text.replace(self.sshd.home().to_str().unwrap(), "REMOTE");
        let text = text.replace(self.sandbox.project().to_str().unwrap(), "PROJECT");
        let rules = [
            (format!(r"\b{}\b", self.sshd.port()), "PORT"),
            (r"exec-\d{8}-\d{6}-\w{8}".to_owned(), "exec-STAMP"),
            (r#"(idle=|idleSeconds": ?|recent=|· )\d+"#.to_owned(), "${1}0"),
            (r#"(logPath(=|": ?")|remotePath": "| -> )[^\s"]+"#.to_owned(), "${1}PATH"),
        ];
        rules.iter().fold(text, |text, (pattern, with)| {
            regex_lite::Regex::new(pattern).unwrap().replace_all(&text, *with).into()
        })
    }
}

pub struct Client(pub Pipe);

/// A tool's result.
#[derive(Debug, PartialEq, Eq)]
pub struct Reply {
    pub text: String,
    pub is_error: bool,
}

impl Client {
    pub fn new(command: &mut Command, capabilities: &Value) -> Self {
        let mut pipe = Pipe::spawn(command);
        pipe.initialize(capabilities);
        Self(pipe)
    }

    /// Starts a call on the connection `lab`, unless the arguments say otherwise.
    pub fn start(&mut self, tool: &str, arguments: &Value) -> u64 {
        self.0.start("tools/call", &call_params(tool, arguments))
    }

    /// The next message, which must be a result.
    pub fn reply(&self) -> Reply {
        Reply::from(&self.0.receive()["result"])
    }

    pub fn call(&mut self, tool: &str, arguments: &Value) -> Reply {
        self.start(tool, arguments);
        self.reply()
    }

    pub fn execute(&mut self, arguments: &Value) -> Reply {
        self.call("execute-command", arguments)
    }

    pub fn shell(&mut self, text: &str) -> Reply {
        self.execute(&json!({"cmdString": text}))
    }

    pub fn session(&mut self, action: &str, name: &str, arguments: &Value) -> Reply {
        self.call("session", &merged(&json!({"action": action, "sessionName": name}), arguments))
    }

    /// Reads a session until its output holds `wanted`, headers included, and returns all that was read.
    pub fn read_until(&mut self, name: &str, wanted: &str) -> String {
        let mut seen = String::new();
        eventually(|| {
            seen += &self.session("read", name, &json!({"waitMs": 5000})).ok();
            seen.contains(wanted)
        });
        seen
    }

    /// Answers the form that must be the next message, and returns its parameters.
    pub fn answer(&mut self, result: &Value) -> Value {
        let mut request = self.0.receive();
        assert_eq!(request["method"], "elicitation/create", "{request}");
        self.0.send(&json!({"jsonrpc": "2.0", "id": request["id"], "result": result}));
        request["params"].take()
    }
}

impl From<&Value> for Reply {
    fn from(result: &Value) -> Self {
        let text = result["content"][0]["text"]
            .as_str()
            .unwrap_or_else(|| panic!("not a result: {result}"));
        Self { text: text.to_owned(), is_error: result["isError"] == true }
    }
}

impl Reply {
    #[track_caller]
    pub fn ok(self) -> String {
        assert!(!self.is_error, "{}", self.text);
        self.text
    }

    #[track_caller]
    pub fn json(self) -> Value {
        let text = self.ok();
        serde_json::from_str(&text).unwrap_or_else(|_| panic!("not JSON: {text}"))
    }

    /// The error's object, which must have this code.
    #[track_caller]
    pub fn error(self, code: &str) -> Value {
        assert!(self.is_error, "{}", self.text);
        let error: Value = serde_json::from_str(&self.text).unwrap();
        assert_eq!(error["code"], code, "{error}");
        error
    }

    /// The message of a call that was refused as it stands.
    #[track_caller]
    pub fn refused(self) -> String {
        self.error("COMMAND_VALIDATION_FAILED")["message"].as_str().unwrap().to_owned()
    }

    /// The approval code of a call that was held.
    #[track_caller]
    pub fn held(self) -> String {
        let result = self.json();
        assert_eq!(result["executed"], false, "{result}");
        result["approvalCode"].as_str().unwrap().to_owned()
    }
}

pub fn call_params(tool: &str, arguments: &Value) -> Value {
    json!({"name": tool, "arguments": merged(&json!({"connectionName": "lab"}), arguments)})
}

pub fn merged(base: &Value, changes: &Value) -> Value {
    base.as_object()
        .unwrap()
        .iter()
        .chain(changes.as_object().unwrap())
        .map(|(k, v)| (k.clone(), v.clone()))
        .collect()
}

/// The values of some of an object's fields.
pub fn pick(object: &Value, keys: &[&str]) -> Value {
    keys.iter().map(|key| object[key].clone()).collect()
}

pub fn yes() -> Value {
    json!({"action": "accept", "content": {"confirm": true}})
}

#[track_caller]
pub fn eventually(mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !condition() {
        assert!(Instant::now() < deadline, "the condition never came true");
        std::thread::sleep(Duration::from_millis(20));
    }
}
