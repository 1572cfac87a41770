//! What the log holds of a decision, and of what came of it. Every text in it is masked.

use handrail_core::{Action, Approval, Kind};
use handrail_guard::config::When;
use serde::{Deserialize, Serialize};

/// One line of the audit log.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct AuditRecord {
    /// When it was written. The log adds this.
    #[serde(skip_serializing)]
    pub time: String,
    /// Who wrote it.
    pub kind: Source,
    /// The agent host, or `ssh` for the server.
    pub host: String,
    /// The agent's session, or the SSH session.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    /// The session that started this one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<String>,
    /// The sub-agent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// The working folder on this machine.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cwd: Option<String>,
    /// The moment that was judged.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub when: Option<When>,
    /// The tool.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    /// The command or the paths.
    #[serde(alias = "command", skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
    /// What the adapter was told to do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decision: Option<Verdict>,
    /// The rules that fired.
    pub findings: Vec<FiredRule>,
    /// The guard was only observing.
    #[serde(skip_serializing_if = "is_default")]
    pub observed: bool,
    /// How it stood with the person.
    #[serde(skip_serializing_if = "is_default")]
    pub approval: Approval,
    /// The id of the question that was put, or that this record answers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub question: Option<String>,
    /// The code under which it waits for `handrail approve`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<String>,
    /// How many files were saved, so that the call can be undone.
    #[serde(skip_serializing_if = "is_default")]
    pub saved: usize,
    /// How many files `handrail undo` put back.
    #[serde(skip_serializing_if = "is_default")]
    pub restored: usize,
    /// What only the SSH server records.
    #[serde(flatten)]
    pub remote: Option<RemoteRecord>,
}

impl AuditRecord {
    /// Whether it is the first record of a call.
    pub fn is_call(&self) -> bool {
        self.when == Some(When::ToolCall) && self.decision.is_some() && !self.follows_question()
    }

    /// Whether something was refused, or put to a person.
    pub fn is_stop(&self) -> bool {
        matches!(self.decision, Some(Verdict::Confirm | Verdict::Block)) && !self.follows_question()
    }

    /// The rules that asked for a refusal or a question.
    pub fn stopping_rules(&self) -> impl Iterator<Item = &FiredRule> {
        self.findings.iter().filter(|it| matches!(it.action, Verdict::Confirm | Verdict::Block))
    }

    /// The SSH server decides on a call again once the person has answered.
    fn follows_question(&self) -> bool {
        matches!(self.approval, Approval::Accepted | Approval::Declined | Approval::Timeout)
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Who wrote a record.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    /// A hook.
    #[default]
    Guard,
    /// The SSH server.
    Ssh,
    /// `handrail undo`.
    Undo,
    /// `handrail run`.
    Run,
}

/// What was done about an event, or asked for by one rule.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// Nothing.
    Pass,
    /// Secrets were masked.
    Mask,
    /// The agent was told something.
    Warn,
    /// A person was asked.
    Confirm,
    /// It was refused.
    Block,
}

impl From<Action> for Verdict {
    fn from(action: Action) -> Self {
        match action {
            Action::Warn => Self::Warn,
            Action::Confirm => Self::Confirm,
            Action::Block => Self::Block,
        }
    }
}

impl std::fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(formatter)
    }
}

/// A rule that fired.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FiredRule {
    /// Its id.
    pub rule: String,
    /// What it asked for.
    pub action: Verdict,
    /// The sort of trouble, if it stopped something.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<Kind>,
    /// The start of the offending command, or the file, if it stopped something.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// The reason that was given, if it stopped something.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub why: Option<String>,
}

impl FiredRule {
    /// A rule of which only the action is recorded.
    pub fn new(rule: &str, action: Verdict) -> Self {
        Self { rule: rule.to_owned(), action, kind: None, command: None, why: None }
    }
}

/// An operation on an SSH host. Its output is never recorded.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RemoteRecord {
    /// How far it has come.
    pub phase: Phase,
    /// The connection's name.
    pub connection: String,
    /// Where that led, as `user@host:port`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub destination: Option<String>,
    /// The folder on the host.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub directory: Option<String>,
    /// It runs as a job.
    #[serde(default, skip_serializing_if = "is_default")]
    pub background: bool,
    /// The local file that the command came from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub script_file: Option<String>,
    /// The size of its input.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input_bytes: Option<usize>,
    /// The input itself, if a shell runs it. Other input may be a password.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<String>,
    /// How it ended.
    #[serde(flatten)]
    pub ending: Option<Ending>,
}

/// How far an operation on an SSH host has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Phase {
    /// A person is being asked.
    Asked,
    /// It will not run.
    Refused,
    /// It is about to run.
    Start,
    /// Its call has returned.
    End,
    /// A read found that its command had ended.
    Exit,
}

/// How an operation on an SSH host ended.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Ending {
    /// The command's exit code.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<i32>,
    /// Whether it did what was asked.
    pub success: bool,
    /// The error that the client got.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error_code: Option<String>,
}
