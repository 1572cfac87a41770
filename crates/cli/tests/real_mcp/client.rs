//! The server's process, and the least that is needed to talk to it. The benchmark uses this too.

use std::process::{Command, Stdio};

use serde_json::{Value, json};
use test_sshd::Sshd;
use test_support::Sandbox;
use test_support::mcp::lines_of;
pub use test_support::mcp::{PATIENCE, Pipe, Process, initialize_params};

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
