//! The guard and its commands, through the real binary.
#![cfg(unix)]

mod approvals;
mod commands;
mod config;
mod daily_use;
mod judge;
mod limits;
mod one_guard;
mod rules;
mod server;
mod ssh_aliases;
mod state;
mod stored;
mod support;
mod undo;
