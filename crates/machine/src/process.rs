//! Runs a child process under a deadline.

use std::io::{Read, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Instant;

use handrail_commands::Unknown;

/// What a process that ended in time left.
pub(crate) struct Finished {
    pub succeeded: bool,
    pub output: Vec<u8>,
}

/// Runs `command`, which must read all of `input` before it writes, and kills it at the `deadline`.
pub(crate) fn run(
    command: &mut Command,
    input: Vec<u8>,
    deadline: Instant,
) -> Result<Finished, Unknown> {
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
    let Ok(Ok(output)) = receiver.recv_timeout(deadline.saturating_duration_since(Instant::now()))
    else {
        // It may have ended by itself in the meantime; either way there is no answer.
        child.kill().and_then(|()| child.wait()).ok();
        return Err(Unknown);
    };
    Ok(Finished { succeeded: child.wait().map_err(|_| Unknown)?.success(), output })
}
