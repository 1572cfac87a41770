//! The library against real OpenSSH servers.

mod channels;
mod commands;
mod faults;
mod forwarding;
mod handing_over;
mod host_keys;
mod jobs;
mod logins;
mod openssh_options;
mod routes;
mod sessions;
mod shells;
mod sudo;
mod support;
mod waiting;
