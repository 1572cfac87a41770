//! Runs a shell command, masks its output, and gives the call back when it is stuck.
//!
//! ```text
//! caller -> front -> keeper -> shell -> ...
//! ```
//!
//! A caller gets its call back only when the process that it started exits, while the command has
//! to keep its parent. So [`run`] forks. The *front* stands in for the shell: it passes signals on
//! and exits as the shell did. The *keeper* starts the shell, relays its output and watches its
//! processes. When they are stuck the front exits, and the keeper stays behind with a [`Job`].
//!
//! Watching has two halves: `inspect` turns what the system shows into a [`Sample`], and the
//! [`Classifier`] judges samples without any I/O.

mod classify;
#[cfg(unix)]
mod inspect;
mod jobs;
mod prompt;
#[cfg(unix)]
mod run;
pub mod sample;
pub mod script;
mod stuck;
#[cfg(unix)]
mod tree;

use std::path::Path;
use std::process::{Command, ExitCode};
use std::{fs, io};

pub use classify::Classifier;
use handrail_redact::Redactor;
pub use jobs::{Job, JobError, JobState, Jobs, LogReader};
pub use prompt::ends_in_prompt;
pub use sample::Sample;
pub use stuck::Stuck;

/// The exit code of a call that was given back: `EX_TEMPFAIL`.
pub const GIVEN_BACK: u8 = 75;

/// How to supervise one command.
///
/// Most commands are over in a moment, so what takes work to find out is asked only when it is needed.
pub struct Supervision<'a> {
    /// The command as its author wrote it, without what a host put around it.
    pub text: &'a str,
    /// Makes the redactor, if output is to be masked. Not called for a command that prints nothing.
    pub redactor: &'a dyn Fn() -> Option<Redactor>,
    /// Whether a stuck call is given back.
    pub gives_back: &'a dyn Fn() -> bool,
    /// Where jobs are recorded.
    pub jobs: &'a dyn Fn() -> Option<Jobs>,
    /// The caller is an agent's host, so the command is of no use once the caller has gone.
    pub ends_with_caller: bool,
    /// Makes the shell word that starts Handrail, for the advice that a given-back call ends with.
    pub program: &'a dyn Fn() -> String,
    /// Is told of what was done to the call.
    pub record: &'a dyn Fn(Intervention<'_>),
}

/// Something that the plain shell would not have done.
#[derive(Debug, Clone, Copy)]
pub enum Intervention<'a> {
    /// The output has ended, and secrets in it were masked.
    Masked,
    /// The call was given back.
    GaveBack(&'a Stuck),
}

/// Runs `shell` under supervision, or plainly if that cannot be set up.
///
/// It forks, so the calling process must have a single thread. It also blanks the process's own
/// arguments.
#[cfg(unix)]
pub fn run(mut shell: Command, supervision: &Supervision<'_>) -> io::Result<ExitCode> {
    run::supervised(&mut shell, supervision).map_or_else(|| run_plainly(shell), Ok)
}

/// Runs `shell` plainly: Windows has no supervision.
#[cfg(not(unix))]
pub fn run(shell: Command, _supervision: &Supervision<'_>) -> io::Result<ExitCode> {
    run_plainly(shell)
}

/// Hands this process over to `shell`.
#[cfg(unix)]
pub fn run_plainly(mut shell: Command) -> io::Result<ExitCode> {
    Err(std::os::unix::process::CommandExt::exec(&mut shell))
}

/// Runs `shell` to its end.
#[cfg(not(unix))]
pub fn run_plainly(mut shell: Command) -> io::Result<ExitCode> {
    std::process::exit(shell.status()?.code().unwrap_or(1))
}

/// The numbers that follow `prefix` in the names of a folder's entries, in the folder's order.
fn numbered_entries(folder: impl AsRef<Path>, prefix: &str) -> Vec<u32> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|it| it.file_name().to_str()?.strip_prefix(prefix)?.parse().ok()).collect()
}
