//! Runs a child process, and gives up on one that is stuck.

use std::cell::Cell;
use std::io::{Read, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use handrail_commands::Unknown;

/// How long one check may wait for all its children. A busy machine stays far below this; it is for
/// a child that is stuck, as on a dead network share, and ends well before the hook's own deadline.
const MAX_WAIT: Duration = Duration::from_secs(12);

/// Runs the children of one check.
#[derive(Debug, Default)]
pub(crate) struct Runner {
    waited: Cell<Duration>,
}

impl Runner {
    /// The output of `command`, if it succeeds.
    pub fn output(&self, command: &mut Command, input: Vec<u8>) -> Result<Vec<u8>, Unknown> {
        let left = MAX_WAIT.checked_sub(self.waited.get()).ok_or(Unknown::TooMuch)?;
        let started = Instant::now();
        let output = output_within(left, command, input);
        self.waited.set(self.waited.get() + started.elapsed());
        output
    }
}

fn output_within(
    limit: Duration,
    command: &mut Command,
    input: Vec<u8>,
) -> Result<Vec<u8>, Unknown> {
    let stdin = if input.is_empty() { Stdio::null() } else { Stdio::piped() };
    command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = command.spawn().map_err(|_| Unknown::NoGit)?;
    if let Some(mut stdin) = child.stdin.take() {
        // A child that stops reading has failed, which its exit status tells.
        thread::spawn(move || stdin.write_all(&input));
    }
    let mut stdout = child.stdout.take().ok_or(Unknown::GitFailed)?;
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut output = Vec::new();
        sender.send(stdout.read_to_end(&mut output).map(|_| output))
    });
    let Ok(Ok(output)) = receiver.recv_timeout(limit) else {
        // It may have ended by itself in the meantime; either way there is no answer.
        child.kill().and_then(|()| child.wait()).ok();
        return Err(Unknown::TooMuch);
    };
    if child.wait().is_ok_and(|status| status.success()) {
        Ok(output)
    } else {
        Err(Unknown::GitFailed)
    }
}
