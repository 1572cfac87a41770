//! Asking through another process, so that a program which seldom asks need not load the HTTP and TLS libraries.

use std::io::{self, Read, Write};
use std::process::{Command, Stdio};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::client::DEFAULT_BASE_URL;
use crate::{Answers, ApiKey, Client, Question};

/// One request. It travels on a pipe, so the key shows in no process list.
#[derive(Serialize, Deserialize)]
pub struct Relayed {
    /// The server, if not the hosted service.
    pub base_url: Option<String>,
    /// The model to ask.
    pub model: String,
    /// The bearer token.
    pub key: Option<String>,
    /// The time for the whole request.
    pub timeout: Duration,
    /// The redacted state, and the questions about it as id and text. Without them, only the key is tried.
    pub inquiry: Option<(Value, Vec<(String, String)>)>,
}

impl Relayed {
    /// Has `program`, which must call [`serve`], make the request. An error is safe to show.
    pub fn send(&self, program: &mut Command) -> Result<Answers, String> {
        let name = program.get_program().display().to_string();
        let mut exchange = || -> io::Result<_> {
            let mut child = program.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
            if let Some(mut input) = child.stdin.take() {
                input.write_all(&serde_json::to_vec(self)?)?;
            }
            Ok(serde_json::from_slice(&child.wait_with_output()?.stdout)?)
        };
        exchange().unwrap_or_else(|error| {
            Err(format!("{name}, which asks the judge, did not work: {error}"))
        })
    }

    fn ask(self) -> Result<Answers, crate::Error> {
        let client = Client {
            base_url: self.base_url.unwrap_or_else(|| DEFAULT_BASE_URL.into()),
            model: self.model,
            key: self.key.as_deref().map(ApiKey::new).transpose()?,
            timeout: self.timeout,
        };
        let Some((state, questions)) = self.inquiry else {
            return client.check_key().map(|()| Answers::new());
        };
        let questions: Vec<_> = questions.iter().map(|(id, text)| Question { id, text }).collect();
        client.ask(&state, &questions)
    }
}

/// Makes the one request in `input`, and writes what came of it.
pub fn serve(input: impl Read, output: impl Write) -> io::Result<()> {
    let request: Relayed = serde_json::from_str(&io::read_to_string(input)?)?;
    let outcome = request.ask().map_err(|error| error.to_string());
    Ok(serde_json::to_writer(output, &outcome)?)
}
