//! Runs a child process and gives up on one that is stuck.

use std::cell::Cell;
use std::io::{Read, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use handrail_commands::Unknown;

/// How long one check may wait for all its children. A busy machine stays far below this; it is for
/// a child that is stuck, as on a dead network share, and ends well before the hook's own deadline.
const PATIENCE: Duration = Duration::from_secs(12);

/// What a process that ended in time left.
pub(crate) struct Finished {
    pub succeeded: bool,
    pub output: Vec<u8>,
}

/// Runs the children of one check.
#[derive(Debug, Default)]
pub(crate) struct Runner {
    waited: Cell<Duration>,
}

impl Runner {
    /// Runs `command`, which must read all of `input` before it writes.
    pub fn run(&self, command: &mut Command, input: Vec<u8>) -> Result<Finished, Unknown> {
        let left = PATIENCE.checked_sub(self.waited.get()).ok_or(Unknown)?;
        let started = Instant::now();
        let finished = run_within(left, command, input);
        self.waited.set(self.waited.get() + started.elapsed());
        finished
    }
}

fn run_within(limit: Duration, command: &mut Command, input: Vec<u8>) -> Result<Finished, Unknown> {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .map_err(|_| Unknown)?;
    let (mut stdin, mut stdout) = child.stdin.take().zip(child.stdout.take()).ok_or(Unknown)?;
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut output = Vec::new();
        let written = stdin.write_all(&input);
        drop(stdin);
        sender.send(written.and_then(|()| stdout.read_to_end(&mut output)).map(|_| output))
    });
    let Ok(Ok(output)) = receiver.recv_timeout(limit) else {
        // It may have ended by itself in the meantime; either way there is no answer.
        child.kill().and_then(|()| child.wait()).ok();
        return Err(Unknown);
    };
    Ok(Finished { succeeded: child.wait().map_err(|_| Unknown)?.success(), output })
}
