//! The server's process, and the least that is needed to talk to it. The benchmark uses this too.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};
use test_sshd::Sshd;
use test_support::Sandbox;

/// Generous, for a loaded machine.
pub const PATIENCE: Duration = Duration::from_mins(2);

/// `handrail mcp`. `HANDRAIL_UNDER_TEST` may name an installed `handrail`.
pub fn server_command(sandbox: &Sandbox) -> Command {
    let installed = std::env::var_os("HANDRAIL_UNDER_TEST");
    let mut command = sandbox.command(installed.unwrap_or(env!("CARGO_BIN_EXE_handrail").into()));
    command.arg("mcp").env("HANDRAIL_HOME", sandbox.home().join("handrail"));
    command
}

/// The settings that log in to `sshd` at `port`.
pub fn connection(sshd: &Sshd, port: u16) -> Value {
    json!({
        "host": "127.0.0.1",
        "port": port,
        "username": sshd.user(),
        "privateKey": sshd.client_key(),
        "knownHostsFile": sshd.known_hosts(),
        "sshConfigFile": "none",
    })
}

pub fn initialize_params(capabilities: &Value) -> Value {
    json!({"protocolVersion": "2025-11-25", "capabilities": capabilities, "clientInfo": {"name": "test", "version": "1"}})
}

/// A server process, which is killed on drop.
pub struct Process(pub Child);

impl Process {
    /// A line of `/proc/PID/status`, such as `VmHWM`, in MiB.
    pub fn memory_mib(&self, field: &str) -> f64 {
        let status = std::fs::read_to_string(
            Path::new("/proc").join(self.0.id().to_string()).join("status"),
        )
        .unwrap();
        let line = status.lines().find(|line| line.starts_with(field)).unwrap();
        line.split_whitespace().nth(1).unwrap().parse::<f64>().unwrap() / 1024.0
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn lines_of(stream: impl Read + Send + 'static) -> Receiver<String> {
    let (sender, lines) = channel();
    std::thread::spawn(move || {
        BufReader::new(stream)
            .lines()
            .map_while(Result::ok)
            .for_each(|line| drop(sender.send(line)))
    });
    lines
}

/// A server on stdio.
pub struct Pipe {
    pub process: Process,
    lines: Receiver<String>,
    last_id: u64,
}

impl Pipe {
    pub fn spawn(command: &mut Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Self { lines: lines_of(child.stdout.take().unwrap()), process: Process(child), last_id: 0 }
    }

    /// Opens a session as clients before 2026-07-28 do, and returns the server's answer.
    pub fn initialize(&mut self, capabilities: &Value) -> Value {
        let result = self.request("initialize", &initialize_params(capabilities));
        self.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        result
    }

    pub fn send(&mut self, message: &Value) {
        self.process
            .0
            .stdin
            .as_mut()
            .unwrap()
            .write_all(format!("{message}\n").as_bytes())
            .unwrap();
    }

    /// Sends a request and returns its id.
    pub fn start(&mut self, method: &str, params: &Value) -> u64 {
        self.last_id += 1;
        self.send(
            &json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}),
        );
        self.last_id
    }

    pub fn receive(&self) -> Value {
        serde_json::from_str(&self.lines.recv_timeout(PATIENCE).expect("a message from the server"))
            .unwrap()
    }

    /// The result of a request that nothing else comes before.
    pub fn request(&mut self, method: &str, params: &Value) -> Value {
        self.start(method, params);
        let mut response = self.receive();
        assert!(response["result"].is_object(), "{response}");
        response["result"].take()
    }
}

/// A server on HTTP.
pub struct Listening {
    pub process: Process,
    /// Such as `http://127.0.0.1:1234`.
    pub origin: String,
}

impl Listening {
    /// `command` must select HTTP. A free port is added.
    pub fn spawn(command: &mut Command) -> Self {
        let mut child =
            command.args(["--http-addr", "127.0.0.1:0"]).stderr(Stdio::piped()).spawn().unwrap();
        let (log, process) = (lines_of(child.stderr.take().unwrap()), Process(child));
        let mut log = std::iter::from_fn(|| log.recv_timeout(PATIENCE).ok());
        let origin = log.find_map(|line| {
            Some(line.split_once("listening on ")?.1.strip_suffix("/mcp")?.to_owned())
        });
        Self { process, origin: origin.expect("the server listens") }
    }
}

/// A session with a server on HTTP.
pub struct HttpSession {
    agent: ureq::Agent,
    url: String,
    headers: Vec<(&'static str, String)>,
}

impl HttpSession {
    pub fn open(server: &Listening, token: &str) -> Self {
        let agent =
            ureq::Agent::config_builder().proxy(None).timeout_global(Some(PATIENCE)).build().into();
        let headers = vec![("Authorization", format!("Bearer {token}"))];
        let mut session = Self { agent, url: format!("{}/mcp", server.origin), headers };
        let opened = session.post(
            json!({"id": 0, "method": "initialize", "params": initialize_params(&json!({}))}),
        );
        session.headers.push((
            "Mcp-Session-Id",
            opened.headers()["Mcp-Session-Id"].to_str().unwrap().to_owned(),
        ));
        session.post(json!({"method": "notifications/initialized"}));
        session
    }

    pub fn request(&self, method: &str, params: &Value) -> Value {
        let events = self
            .post(json!({"id": 1, "method": method, "params": params}))
            .body_mut()
            .read_to_string()
            .unwrap();
        let data = events.lines().rev().find_map(|line| line.strip_prefix("data:")).unwrap();
        serde_json::from_str::<Value>(data).unwrap()["result"].take()
    }

    fn post(&self, mut message: Value) -> ureq::http::Response<ureq::Body> {
        message["jsonrpc"] = "2.0".into();
        let request =
            self.agent.post(&self.url).header("Accept", "application/json, text/event-stream");
        let request = self
            .headers
            .iter()
            .fold(request, |request, (name, value)| request.header(*name, value));
        request.content_type("application/json").send(message.to_string()).unwrap()
    }
}
