//! How sessions are shown.

use handrail_core::Destination;
use handrail_guard::text::one_line;
use handrail_ssh::{End, SessionInfo, SessionKind};
use serde_json::{Value, json};

use super::reply::labelled;
use crate::gate::Gate;
use crate::json::{fields, non_default, non_empty};

/// A session with its host's address, and its command masked.
pub struct SessionView {
    pub info: SessionInfo,
    address: Option<Destination>,
    aliases: Vec<String>,
}

impl SessionView {
    pub async fn new(gate: &Gate, mut info: SessionInfo) -> Self {
        info.command = info.command.map(|command| gate.label(&command));
        let mut view = Self { info, address: None, aliases: Vec::new() };
        // A job's record can outlive its connection's place in the settings.
        if let Ok(remote) = gate.route(Some(&view.info.connection)) {
            view.address = Some(remote.destination().await);
            view.aliases = remote.config.settings.aliases.to_vec();
        }
        view
    }

    /// The sessions of `connection`, or of all.
    pub async fn all(gate: &Gate, connection: Option<&str>) -> Vec<Self> {
        let mut views = Vec::new();
        for info in gate.sessions() {
            if connection.is_none_or(|name| name == info.connection) {
                views.push(Self::new(gate, info).await);
            }
        }
        views
    }

    pub fn host_and_port(&self) -> String {
        let Some(Destination { host, port, .. }) = &self.address else { return "unknown".into() };
        format!("{host}:{port}")
    }

    pub fn json(&self) -> Value {
        let info = &self.info;
        let forward = info.forward.as_ref();
        let job_command = if is_background(info.kind) { info.command.as_ref() } else { None };
        let object = fields(json!({
            "name": info.name,
            "connectionName": info.connection,
            "idleSeconds": info.idle.as_secs(),
            "host": self.address.as_ref().map(|address| &address.host),
            "port": self.address.as_ref().map(|address| address.port),
            "aliases": non_empty(&self.aliases),
            "cwd": info.cwd,
            "background": non_default(is_background(info.kind)),
            "running": non_default(info.running),
            "bgCommand": job_command,
            "logPath": info.log_path,
            "exitCode": exit_code(info.end.as_ref()),
            "disconnected": non_default(info.disconnected),
            "orphaned": non_default(info.orphaned),
            "localPort": forward.map(|it| it.local.port()),
            "remoteHost": forward.map(|it| &it.remote.host),
            "remotePort": forward.map(|it| it.remote.port),
            "trouble": forward.and_then(|it| it.trouble.as_ref()),
        }));
        Value::Object(object)
    }

    fn line(&self) -> String {
        let info = &self.info;
        let forward = info.forward.as_ref();
        let has_command = is_background(info.kind) || (info.running && forward.is_none());
        let command = if has_command { info.command.as_ref() } else { None };
        let trouble = forward.and_then(|it| it.trouble.as_ref());
        let segments = labelled([
            ("session", Some(info.name.clone())),
            ("connection", Some(info.connection.clone())),
            ("idle", Some(format!("{}s", info.idle.as_secs()))),
            ("host", Some(self.host_and_port())),
            ("cwd", info.cwd.as_ref().map(|cwd| one_line(cwd, 200))),
            ("disconnected", info.disconnected.then(|| "true".to_owned())),
            ("background", is_background(info.kind).then(|| "true".to_owned())),
            ("running", has_command.then(|| info.running.to_string())),
            ("cmd", command.map(|command| one_line(command, 120))),
            ("forward", forward.map(|it| format!("{} to {}", it.local, it.remote))),
            ("trouble", trouble.map(|it| one_line(it, 200))),
        ]);
        segments.join(" | ")
    }
}

/// Whether such a session runs one command, which no call waits for.
pub fn is_background(kind: SessionKind) -> bool {
    matches!(kind, SessionKind::Job | SessionKind::Continued)
}

/// The exit code of a command that has ended; -1 if it gave none.
pub fn exit_code(end: Option<&End>) -> Option<i32> {
    end.map(|end| end.exit_code().unwrap_or(-1))
}

pub fn list_text(sessions: &[SessionView]) -> String {
    let lines: Vec<String> = sessions.iter().map(SessionView::line).collect();
    let lines = if lines.is_empty() { "(none)".to_owned() } else { lines.join("\n") };
    format!("Active sessions:\n{lines}")
}

pub fn list_json(sessions: &[SessionView]) -> Value {
    sessions.iter().map(SessionView::json).collect()
}
