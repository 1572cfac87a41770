//! What the guard needs from the outside.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use handrail_commands::Machine;
use handrail_core::undo::{CallId, Saving, Turn, WritingCall};
use handrail_core::{Event, Finding};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Fingerprint, SessionState};

/// Why the guard could not do its job, as a finding of kind `error`.
pub type Failure = Box<Finding>;

/// The store of session state.
pub trait Sessions {
    /// Calls `change` once, with nobody else changing that state meanwhile, and keeps the result.
    ///
    /// A sub-agent's event gives the state of the session that it descends from.
    fn update(
        &self,
        event: &Event,
        change: &mut dyn FnMut(&mut SessionState),
    ) -> Result<(), Failure>;
}

/// Something that waits for a person's yes.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ApprovalRequest {
    /// Exactly what an approval covers.
    pub key: Fingerprint,
    /// Where it would happen.
    pub place: String,
    /// What would happen, redacted.
    pub subject: String,
    /// Why it is held, redacted.
    pub reasons: Vec<String>,
}

/// The store of requests and approvals.
pub trait Approvals {
    /// Uses up the approval of `key`, if there is one. A store that cannot be used holds none.
    fn redeem(&self, key: Fingerprint) -> bool;
    /// Files a request and returns the code that approves it.
    fn request(&self, request: ApprovalRequest) -> Result<String, Failure>;
}

/// The probability of yes by question id, or the reason why there are no answers.
pub type Answers = Result<BTreeMap<String, f64>, String>;

/// Answers yes/no questions.
pub trait Judge {
    /// Answers all `questions`, given by id, about a redacted `state`.
    fn ask(&self, state: &Value, questions: &BTreeMap<String, String>) -> Answers;
}

/// The store of saved work.
pub trait Undo {
    /// Saves what a call may destroy.
    fn begin(&self, call: &WritingCall<'_>) -> Result<Saving, Failure>;
    /// Records what a call took, if it was begun.
    fn finish(&self, id: CallId<'_>) -> Result<Saving, Failure>;
    /// Closes the calls of `caller` that were begun and never finished.
    fn finish_all(&self, caller: &str) -> Result<Saving, Failure>;
}

/// What a check must know to tell whose work a file is, and whether it would be saved.
#[derive(Debug, Clone, Copy)]
pub struct Custody<'a> {
    /// The agent's working folder.
    pub cwd: Option<&'a Path>,
    /// With none, nothing is the agent's.
    pub turn: Option<Turn>,
    /// The paths that could not be saved after all. With no list, nothing could.
    pub unsaved: Option<&'a [PathBuf]>,
}

impl Custody<'_> {
    /// For a call of no session.
    pub const NO_SESSION: Self = Self { cwd: None, turn: None, unsaved: Some(&[]) };
}

/// The files around the agent.
pub trait Workspace {
    /// The machine as one check sees it.
    fn machine(&self, custody: Custody<'_>) -> Box<dyn Machine>;
    /// Whether the MCP server that the agent's host calls `name` is a running SSH server of this installation.
    fn is_own_server(&self, name: &str) -> bool;
    /// The project's instructions to agents that apply in `cwd` and to `target`.
    fn instructions(&self, cwd: &Path, target: Option<&Path>) -> String;
}

/// The guard's ways to the outside.
#[derive(Clone, Copy)]
pub struct Ports<'a> {
    /// Session state. Without it, each event is judged by itself and nothing is counted.
    pub sessions: Option<&'a dyn Sessions>,
    /// Approvals. Without them, a call that needs a yes is left at `confirm`.
    pub approvals: Option<&'a dyn Approvals>,
    /// The judge, if it is on.
    pub judge: Option<&'a dyn Judge>,
    /// The store of saved work, if calls are really run and saving is on.
    pub undo: Option<&'a dyn Undo>,
    /// The files.
    pub workspace: &'a dyn Workspace,
}
