//! Handrail inside the real DeepSeek Harness, Pi and OpenCode, installed as a user would.

mod broken;
mod common;
mod dsh;
mod install;
mod opencode;
mod pi;
mod server;
mod web;
