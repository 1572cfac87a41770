//! Hooks, installation and replays, with no host running.
#![cfg_attr(not(unix), allow(dead_code, unused_imports, reason = "some tests need a POSIX shell"))]

mod callers;
mod doctor;
mod hook;
mod install;
mod plugins;
mod replay;
mod secrets;
mod tamper;
#[cfg(unix)]
mod upgrade;
mod users;
#[cfg(unix)]
mod variables;

use users::{user, user_with_awkward_path};

const HANDRAIL: &str = env!("CARGO_BIN_EXE_handrail");
/// The hosts that run a command for each event.
const HOSTS: [&str; 3] = ["claude", "codex", "gemini"];
