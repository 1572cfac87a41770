//! `handrail mcp` as its clients see it, against real OpenSSH servers on loopback.
#![cfg(unix)]

mod agents;
mod approval;
mod audit;
mod client;
mod commands;
mod faults;
mod guard;
mod http;
mod lab;
mod looking;
mod operating;
mod output;
mod remote_files;
mod sdk;
mod sessions;
mod surface;
mod transfers;
mod undo;
