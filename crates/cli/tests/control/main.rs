//! The guard and its commands, through the real binary.
#![cfg_attr(
    not(unix),
    allow(dead_code, unused_imports, reason = "some tests need a terminal or a POSIX shell")
)]

#[cfg(unix)]
mod approvals;
mod commands;
mod config;
mod daily_use;
mod judge;
mod limits;
mod one_guard;
mod rules;
mod server;
#[cfg(unix)]
mod ssh_aliases;
mod state;
mod stored;
mod support;
mod undo;
mod undo_without_shell;
