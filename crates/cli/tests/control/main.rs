//! The guard and its commands, through the real binary.

mod approvals;
mod commands;
mod config;
mod judge;
mod limits;
mod rules;
mod state;
mod support;
