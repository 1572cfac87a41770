//! Handrail inside the real DeepSeek Harness, Pi and OpenCode, installed as a user would.

mod broken;
mod dsh;
mod install;
mod opencode;
mod pi;
mod scenarios;
mod server;
mod user;
mod web;
