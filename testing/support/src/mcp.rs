//! The least that is needed to talk to an MCP server on stdio.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};

/// Generous, for a loaded machine.
pub const PATIENCE: Duration = Duration::from_mins(2);

/// The parameters of `initialize` for a client with these capabilities.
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

/// The lines of `stream`, read by a thread of their own.
pub fn lines_of(stream: impl Read + Send + 'static) -> Receiver<String> {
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
    /// Its process.
    pub process: Process,
    lines: Receiver<String>,
    last_id: u64,
}

impl Pipe {
    /// Starts the server.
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

    /// Sends a message.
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

    /// The next message.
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
