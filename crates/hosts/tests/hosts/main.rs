//! Hosts' abilities, events and replies.

mod docs;
mod events;
mod plugins;
mod replies;

use handrail_hosts::{Host, HostEvent, Message};
use serde_json::Value;

fn host(name: &str) -> Host {
    name.parse().unwrap()
}

/// Reads an event that is for the guard.
fn decode(host: Host, payload: &Value) -> HostEvent {
    match host.decode(payload.to_string().as_bytes()).unwrap() {
        Message::Guarded(sent) => *sent,
        Message::Side(_) => panic!("the guard is not asked about {payload}"),
    }
}
