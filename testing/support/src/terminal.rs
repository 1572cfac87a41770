//! Runs a program on a pseudo-terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::process::Command;

use rustix::fs::{Mode, OFlags};
use rustix::io::{FdFlags, fcntl_setfd};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};

use crate::Run;

/// Runs `command` on a terminal, typing each answer once its prompt has appeared.
///
/// All that the terminal showed is the run's standard output.
pub fn run_in_terminal(mut command: Command, dialogue: &[(&str, &str)]) -> Run {
    let (mut screen, terminal) = open().expect("a pseudo-terminal");
    let stream = || terminal.try_clone().expect("a descriptor");
    command.env("TERM", "xterm").stdin(stream()).stdout(stream()).stderr(stream());
    let mut child = command.spawn().expect("the program starts");
    // The screen ends only when no one holds the terminal any more.
    drop((command, terminal));

    let mut seen = Vec::new();
    for (prompt, answer) in dialogue {
        while !seen.ends_with(prompt.as_bytes()) {
            let mut byte = [0];
            let outcome = screen.read_exact(&mut byte);
            assert!(outcome.is_ok(), "no {prompt:?} in {}", seen.escape_ascii());
            seen.extend(byte);
        }
        screen.write_all(answer.as_bytes()).expect("a reader");
    }
    // Linux reports the end as an error.
    screen.read_to_end(&mut seen).ok();
    let stdout = String::from_utf8_lossy(&seen).replace("\r\n", "\n");
    Run { code: child.wait().expect("the program ends").code(), stdout, stderr: String::new() }
}

fn open() -> rustix::io::Result<(File, File)> {
    let screen = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?;
    fcntl_setfd(&screen, FdFlags::CLOEXEC)?;
    grantpt(&screen)?;
    unlockpt(&screen)?;
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
    let terminal = rustix::fs::open(ptsname(&screen, Vec::new())?, flags, Mode::empty())?;
    Ok((screen.into(), terminal.into()))
}
