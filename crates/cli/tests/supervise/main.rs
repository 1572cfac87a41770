//! `handrail run` and `handrail jobs`, with nothing but the shell.
#![cfg(unix)]

#[cfg(target_os = "linux")]
mod jobs;
#[cfg(target_os = "linux")]
mod kills;
mod masking;
mod routes;
mod shell;
mod support;
