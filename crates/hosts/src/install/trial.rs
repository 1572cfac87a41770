//! Runs an installed hook or script once, to see that it works.

use std::io::{self, Read, Write};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

/// Longer than a hook's own deadline.
const TIMEOUT: Duration = Duration::from_secs(30);

/// Runs `command` with a short `input`, and returns how it ended and what it printed on both streams.
pub fn run(mut command: Command, input: Option<&str>) -> io::Result<(ExitStatus, String)> {
    let (mut reader, writer) = io::pipe()?;
    let stdin = if input.is_some() { Stdio::piped() } else { Stdio::null() };
    let mut child = command.stdin(stdin).stdout(writer.try_clone()?).stderr(writer).spawn()?;
    // It holds the pipe open.
    drop(command);
    if let (Some(mut stdin), Some(input)) = (child.stdin.take(), input) {
        // A program that exits without reading is judged by what it says.
        stdin.write_all(input.as_bytes()).ok();
    }

    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut output = String::new();
        sender.send(reader.read_to_string(&mut output).map(|_| output))
    });
    let Ok(output) = receiver.recv_timeout(TIMEOUT) else {
        child.kill()?;
        child.wait()?;
        return Err(io::ErrorKind::TimedOut.into());
    };
    Ok((child.wait()?, output?))
}
