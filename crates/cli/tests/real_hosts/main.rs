//! Handrail inside the real agent hosts, installed as a user would.

mod broken;
mod claude;
mod codex;
mod common;
mod copilot;
mod dsh;
mod gemini;
mod grok;
mod import;
mod judge;
mod kimi;
mod opencode;
mod pi;
mod qwen;
mod replay;
mod secrets;
mod server;
#[cfg(target_os = "linux")]
mod supervision;
mod undo;
#[path = "../hosts/users.rs"]
mod users;
mod variables;
mod web;

use common::HANDRAIL;
use users::{user, user_with_awkward_path};
