//! The `list-servers` tool.

use std::time::SystemTime;

use handrail_core::Destination;
use handrail_guard::config::ssh::ResultFormat;
use handrail_guard::text::one_line;
use handrail_ssh::{Facts, Probe};
use serde_json::{Map, Value, json};

use super::Call;
use super::reply::{Reply, labelled};
use super::session_info::{SessionView, list_json, list_text};
use crate::config::DEFAULT_CONNECTION;
use crate::error_code::Code;
use crate::gate::{RecentCommand, Remote};
use crate::json::{fields, non_default, non_empty};

const SHOWN_COMMANDS: usize = 3;

/// A host as it is known without asking it.
struct ServerView<'a> {
    remote: &'a Remote,
    address: Destination,
    probe: Probe,
    recent: Vec<RecentCommand>,
}

impl Call<'_> {
    pub(super) async fn list_servers(self) -> Reply {
        let mut servers = Vec::new();
        for remote in &self.gate.remotes {
            let address = remote.destination().await;
            let recent = self.gate.recent(remote, &address);
            servers.push(ServerView { remote, address, probe: remote.probe(), recent });
        }
        let sessions = SessionView::all(self.gate, None).await;
        let asks = servers.iter().any(ServerView::asks);
        let can_ask = self.caller.shows_forms;
        if self.gate.format == ResultFormat::Json {
            let servers: Value = servers.iter().map(ServerView::fields).collect();
            let elicitation = asks.then_some(can_ask);
            return Reply::json(
                json!({"servers": servers, "sessions": list_json(&sessions), "elicitation": elicitation}),
            );
        }
        let servers = servers.iter().map(ServerView::line).collect::<Vec<_>>().join("\n");
        let support = match (asks, can_ask) {
            (false, _) => "",
            (true, true) => {
                "\n\nClient elicitation support: yes (the user is asked before a destructive command)"
            }
            (true, false) => {
                "\n\nClient elicitation support: no (a destructive command is refused with a code for the user to approve)"
            }
        };
        let sessions = list_text(&sessions);
        Reply::text(format!("Configured SSH servers:\n{servers}\n\n{sessions}{support}"))
    }
}

impl ServerView<'_> {
    fn asks(&self) -> bool {
        self.remote.config.settings.asks()
    }

    fn is_default(&self) -> bool {
        self.remote.config.name() == DEFAULT_CONNECTION
    }

    fn facts(&self) -> Option<&Facts> {
        if let Probe::Done(facts) = &self.probe { Some(facts) } else { None }
    }

    fn line(&self) -> String {
        let config = &self.remote.config;
        let Destination { host, port, user } = &self.address;
        let state = if self.remote.is_connected() { "connected" } else { "disconnected" };
        let shown = &self.recent[self.recent.len().saturating_sub(SHOWN_COMMANDS)..];
        let recent: Vec<_> = shown.iter().map(recent_text).collect();
        let default = "true (used when connectionName is omitted)";
        let segments = labelled([
            ("aliases", non_empty(&config.settings.aliases).map(|aliases| aliases.join(","))),
            ("description", config.settings.description.clone()),
            ("business", config.settings.business.clone()),
            ("notes", config.settings.notes.clone()),
            ("approval", self.asks().then(|| "ask-destructive".to_owned())),
            ("via", config.target.via.clone()),
            ("default", self.is_default().then(|| default.to_owned())),
            ("capabilities", self.capabilities()),
            ("hostname", self.facts().and_then(|facts| facts.hostname.clone())),
            ("os", self.facts().and_then(|facts| facts.os_name.clone())),
            ("shell", self.facts().and_then(|facts| facts.shell.clone())),
            ("updated", self.facts().map(|facts| timestamp(facts.probed_at))),
            ("recent", non_default(recent.join(" · "))),
        ]);
        let start = format!("[{state}] {} | {user}@{host}:{port}", config.name());
        [vec![start], segments].concat().join(" | ")
    }

    fn capabilities(&self) -> Option<String> {
        Some(match &self.probe {
            Probe::Pending => return None,
            Probe::Off => "not probed (autoProbe=false)".to_owned(),
            Probe::Failed(error) => format!("probe failed ({})", Code::of_ssh(error)),
            Probe::Done(facts) => match (facts.base64, facts.jq) {
                (true, true) => "base64,jq",
                (true, false) => "base64",
                (false, true) => "jq",
                (false, false) => "none (no base64, no jq)",
            }
            .to_owned(),
        })
    }

    fn fields(&self) -> Map<String, Value> {
        let config = &self.remote.config;
        let Destination { host, port, user } = &self.address;
        let capabilities = match &self.probe {
            Probe::Pending => Value::Null,
            Probe::Off => json!({"skipped": true}),
            Probe::Failed(error) => json!({"error": Code::of_ssh(error)}),
            Probe::Done(facts) => {
                json!({"base64": facts.base64, "jq": facts.jq, "probedAt": timestamp(facts.probed_at)})
            }
        };
        fields(json!({
            "name": config.name(),
            "host": host,
            "port": port,
            "username": user,
            "connected": self.remote.is_connected(),
            "aliases": non_empty(&config.settings.aliases),
            "description": config.settings.description,
            "business": config.settings.business,
            "notes": config.settings.notes,
            "approvalMode": if self.asks() { "ask-destructive" } else { "auto" },
            "via": config.target.via,
            "default": non_default(self.is_default()),
            "recentCommands": non_empty(&self.recent),
            "capabilities": capabilities,
            "status": self.facts().map(status),
        }))
    }
}

fn status(facts: &Facts) -> Map<String, Value> {
    let group = |members: Value| non_default(fields(members));
    fields(json!({
        "reachable": true,
        "hostname": facts.hostname,
        "ipAddresses": non_empty(&facts.ip_addresses),
        "shell": facts.shell,
        "osName": facts.os_name,
        "osVersion": facts.os_version,
        "kernelVersion": facts.kernel_version,
        "uptime": facts.uptime,
        "diskSpace": group(json!({"free": facts.disk_free, "total": facts.disk_total})),
        "memory": group(json!({"free": facts.memory_free, "total": facts.memory_total})),
        "cpu": group(json!({"name": facts.cpu_name, "usage": facts.cpu_usage})),
        "processes": group(json!({"running": facts.processes, "threads": facts.threads})),
        "lastUpdated": timestamp(facts.probed_at),
    }))
}

fn timestamp(time: SystemTime) -> String {
    humantime::format_rfc3339_seconds(time).to_string()
}

fn recent_text(recent: &RecentCommand) -> String {
    let age =
        humantime::parse_rfc3339_weak(&recent.timestamp).ok().and_then(|time| time.elapsed().ok());
    let seconds = age.unwrap_or_default().as_secs();
    let (size, unit) = [(86_400, 'd'), (3600, 'h'), (60, 'm')]
        .into_iter()
        .find(|(size, _)| seconds >= *size)
        .unwrap_or((1, 's'));
    let exit = if recent.success { String::new() } else { format!(" (exit {})", recent.exit_code) };
    format!("{}{unit} {}{exit}", seconds / size, one_line(&recent.command, 60))
}
