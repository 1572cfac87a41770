use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Action, Kind, Span};

/// The guard's answer to an event. The default is "no objection".
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Decision {
    /// What the adapter must do, after observe mode, approvals and the host's abilities.
    ///
    /// [`Action::Confirm`] appears only where the event said that a person can be asked.
    /// [`Action::Block`] withholds a result, and at the end of a turn makes the agent continue.
    pub action: Option<Action>,
    /// Everything that was found, strictest first, except that what is only observed comes last.
    pub findings: Vec<Explanation>,
    /// The refusal or nudge that the model reads.
    pub to_agent: Option<String>,
    /// The question or notice that the person reads.
    pub to_user: Option<String>,
    /// The result with its secrets masked, in the shape of [`crate::ToolResult::content`].
    pub replacement: Option<Value>,
    /// What follows if the host neither replaces nor withholds the result.
    pub exposure: Option<Exposure>,
    /// The agent keeps calling after a stop, so its turn should end.
    pub end_turn: bool,
    /// How the event stands with the person.
    pub approval: Approval,
    /// The code with which `handrail approve` lifts this refusal.
    pub code: Option<String>,
    /// The id of the question that is put to the person.
    pub question: Option<String>,
    /// The earlier questions that this event shows the answer to, by id.
    pub answers: Vec<(String, Approval)>,
    /// A remote command's input is read by a shell, so it is commands rather than a password, and may be logged.
    pub input_runs: bool,
    /// How many files were saved, so that the call can be undone.
    pub saved: usize,
    /// Set for a call whose output the host lets no hook mask.
    pub secret_output: SecretOutput,
}

impl Decision {
    /// Adds a line to what the person reads.
    pub fn tell_user(&mut self, text: &str) {
        match &mut self.to_user {
            Some(told) => told.extend(["\n", text]),
            None => self.to_user = Some(text.to_owned()),
        }
    }
}

/// Whether a command will print a secret.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum SecretOutput {
    /// It only shows what holds none.
    #[default]
    Unlikely,
    /// It runs a program, which may print anything.
    Possible,
    /// It loads or shows a file that holds one, or prints variables.
    Likely,
}

/// A known secret or a hidden result would reach the model.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Exposure {
    /// What the person is told. It names the secret and where it is kept.
    pub notice: String,
    /// The turn should be ended, if that keeps the model from reading it.
    pub ends_turn: bool,
}

/// How an event stands with the person.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Approval {
    /// No yes is needed.
    #[default]
    None,
    /// The question is being put.
    Asked,
    /// They said yes to the question.
    Accepted,
    /// They said yes earlier, with `handrail approve`.
    Redeemed,
    /// They gave a standing yes, with `handrail allow`.
    Allowed,
    /// They said no.
    Declined,
    /// They did not answer.
    Timeout,
    /// Nobody could be asked.
    CannotAsk,
}

/// A [`Finding`](crate::Finding) in words, masked and cut, so that it can be shown and stored.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Explanation {
    /// The rule's stable id.
    pub rule: Cow<'static, str>,
    /// The sort of trouble.
    pub kind: Kind,
    /// What the finding asks for.
    #[serde(skip)]
    pub action: Action,
    /// The start of the offending command, or the file; empty when the whole event is meant.
    pub command: String,
    /// Where the command line leads to the offending command.
    #[serde(skip)]
    pub span: Option<Span>,
    /// Why it is a problem, as a sentence.
    pub why: String,
    /// What to do instead, as a sentence.
    pub instead: String,
}
