//! Handrail inside the real agent hosts, installed as a user would.

mod broken;
mod claude;
mod codex;
mod common;
mod dsh;
mod gemini;
mod import;
mod judge;
mod opencode;
mod pi;
mod replay;
mod server;
#[path = "../hosts/users.rs"]
mod users;
mod web;

use common::HANDRAIL;
use users::{user, user_with_awkward_path};
