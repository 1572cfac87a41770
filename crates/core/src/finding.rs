use std::borrow::Cow;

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

/// One objection, with the way out.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Finding {
    /// The rule's stable id.
    pub rule: Cow<'static, str>,
    /// The sort of trouble.
    pub kind: Kind,
    /// What should happen to the event.
    #[serde(skip)]
    pub action: Action,
    /// The offending command or file; empty when the whole event is meant.
    pub command: String,
    /// The command at fault, where [`Self::command`] runs it from a script or a quoted string.
    #[serde(skip)]
    pub nested: Option<String>,
    /// Where the command line leads to the offending command.
    #[serde(skip)]
    pub span: Option<Span>,
    /// Why it is a problem, as a sentence.
    pub why: String,
    /// What to do instead, as a sentence.
    pub instead: String,
}

impl Finding {
    /// A finding about a whole event.
    pub fn new(
        rule: impl Into<Cow<'static, str>>,
        kind: Kind,
        action: Action,
        why: impl Into<String>,
        instead: impl Into<String>,
    ) -> Self {
        let (why, instead) = (why.into(), instead.into());
        Self {
            rule: rule.into(),
            kind,
            action,
            command: String::new(),
            nested: None,
            span: None,
            why,
            instead,
        }
    }

    /// A refusal because the guard could not do its job, naming the cause and the mend.
    pub fn error(rule: &'static str, cause: impl Into<String>, mend: impl Into<String>) -> Self {
        Self::new(rule, Kind::Error, Action::Block, cause, mend)
    }
}
