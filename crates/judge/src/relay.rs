//! Asking through another process, so that a program which seldom asks need not load the HTTP and TLS libraries.
//!
//! The request travels on a pipe, so the key shows in no process list.

use std::io::{self, Read, Write};
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::{Answers, Client, Questions};

/// As [`Client::ask`], by way of `program`, which must call [`serve`]. An error is safe to show.
pub fn ask(
    program: &mut Command,
    client: &Client,
    state: &Value,
    questions: &Questions,
) -> Result<Answers, String> {
    let name = program.get_program().display().to_string();
    let mut exchange = || -> io::Result<_> {
        let mut child = program.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        if let Some(mut input) = child.stdin.take() {
            input.write_all(&serde_json::to_vec(&(client, state, questions))?)?;
        }
        Ok(serde_json::from_slice(&child.wait_with_output()?.stdout)?)
    };
    exchange()
        .unwrap_or_else(|error| Err(format!("{name}, which asks the judge, did not work: {error}")))
}

/// Makes the one request in `input`, and writes what came of it.
pub fn serve(input: impl Read, output: impl Write) -> io::Result<()> {
    let (client, state, questions): (Client, Value, Questions) =
        serde_json::from_str(&io::read_to_string(input)?)?;
    let outcome = client.ask(&state, &questions).map_err(|error| error.to_string());
    Ok(serde_json::to_writer(output, &outcome)?)
}
