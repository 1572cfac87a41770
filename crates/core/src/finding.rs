use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// What a finding asks for, mildest first. There is no "allow", so no rule can cancel another.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    /// Go on, and tell the agent.
    Warn,
    /// Go on only if a person agrees.
    Confirm,
    /// Refuse a message or a call; withhold a result.
    Block,
}

/// The sort of trouble that a finding reports.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// The command would not return.
    Hang,
    /// Something would be lost.
    Destructive,
    /// A secret would be exposed.
    Secret,
    /// The agent is going in circles.
    Loop,
    /// The session has used up its calls.
    Budget,
    /// One of the user's own rules matched.
    Custom,
    /// One of an SSH host's own lists or patterns matched. These hold in observe mode too.
    Host,
    /// The guard could not do its job.
    Error,
}

/// A range of bytes in a command line.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Span {
    /// The first byte.
    pub start: usize,
    /// One past the last byte.
    pub end: usize,
}

/// One objection, with the way out. It is whole and unmasked: policy reads it, and only its
/// [`Explanation`](crate::Explanation) is shown or stored.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding {
    /// The rule's stable id.
    pub rule: Cow<'static, str>,
    /// The sort of trouble.
    pub kind: Kind,
    /// What should happen to the event.
    pub action: Action,
    /// What is at fault.
    pub subject: Subject,
    /// What it would do, with the paths at stake where they are known.
    pub effects: Vec<Effect>,
    /// Why it is a problem.
    pub why: Reason,
    /// What to do instead, as a sentence.
    pub instead: String,
}

/// What a finding is about.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Subject {
    /// The whole event.
    Event,
    /// A command.
    Command(Invocation),
    /// A file, as the call names it.
    File(String),
}

/// A command at fault, and how its line leads to it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Invocation {
    /// The whole command line.
    pub line: Arc<str>,
    /// The command on the line that is at fault, or that runs the one at fault. None for all of it.
    pub span: Option<Span>,
    /// The command at fault, where it stands in a script or a quoted string.
    pub nested: Option<Arc<str>>,
    /// Where that was found, such as "script `dev` in package.json".
    pub source: Option<Arc<str>>,
    /// The folder that it would run in, if that is on this machine and known.
    pub folder: Option<PathBuf>,
}

impl Invocation {
    /// A command that stands by itself.
    pub fn whole(command: &str) -> Self {
        Self { line: command.into(), ..Self::default() }
    }

    /// The command as the line spells it.
    pub fn typed(&self) -> &str {
        match self.span {
            Some(span) => self.line.get(span.start..span.end).unwrap_or_default().trim(),
            None => &self.line,
        }
    }
}

/// Something that a call would do.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Effect {
    /// It waits for an answer that could be typed.
    Prompts,
    /// It waits for the account's password, as `sudo` does.
    PromptsForPassword,
    /// It deletes this file or folder.
    Deletes(PathBuf),
    /// It replaces, empties or discards the content of this file.
    Replaces(PathBuf),
    /// It shows or sends the content of this file.
    Exposes(PathBuf),
}

/// Why a finding is a problem.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Reason {
    /// What the subject does, as a phrase to follow the word "it".
    Does(String),
    /// A sentence that stands by itself.
    Sentence(String),
}

impl Finding {
    /// A finding about a whole event. `why` is a sentence.
    pub fn new(
        rule: impl Into<Cow<'static, str>>,
        kind: Kind,
        action: Action,
        why: impl Into<String>,
        instead: impl Into<String>,
    ) -> Self {
        Self {
            rule: rule.into(),
            kind,
            action,
            subject: Subject::Event,
            effects: Vec::new(),
            why: Reason::Sentence(why.into()),
            instead: instead.into(),
        }
    }

    /// A refusal because the guard could not do its job, naming the cause and the mend.
    pub fn error(rule: &'static str, cause: impl Into<String>, mend: impl Into<String>) -> Self {
        Self::new(rule, Kind::Error, Action::Block, cause, mend)
    }

    /// The command at fault, if the finding is about one.
    pub fn invocation(&self) -> Option<&Invocation> {
        match &self.subject {
            Subject::Command(invocation) => Some(invocation),
            Subject::Event | Subject::File(_) => None,
        }
    }
}
