//! The library against real OpenSSH servers.

mod channels;
mod commands;
mod faults;
mod host_keys;
mod jobs;
mod logins;
mod routes;
mod sessions;
mod sudo;
mod support;
