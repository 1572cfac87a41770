use std::path::PathBuf;

use serde_json::Value;

use crate::ToolCall;

/// One moment in an agent's work, in terms that are the same for every host.
#[derive(Debug, Clone, PartialEq)]
pub struct Event {
    /// The name of the host that sent it.
    pub host: &'static str,
    /// Whose work it is.
    pub session: Session,
    /// The agent's working folder.
    pub cwd: Option<PathBuf>,
    /// What the host can do about this event.
    pub abilities: Abilities,
    /// What is happening.
    pub stage: Stage,
}

/// A conversation, and the agent within it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Session {
    /// The host's id for the session.
    pub id: String,
    /// The session that started this one, where sub-agents get sessions of their own.
    pub parent: Option<String>,
    /// The sub-agent, where they share their parent's session.
    pub agent: Option<String>,
}

impl Session {
    /// How the ids of the sessions begin that `handrail doctor` makes up. Their events are not logged.
    pub const PROBE: &str = "handrail-doctor-";
}

/// What the host can do about an event.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Abilities {
    /// Whether a person can be asked.
    pub consent: Consent,
    /// The result can be replaced before the model sees it. Before a call: it will be, whole, however the call ends.
    pub replace_result: bool,
    /// A file that a message mentions with `@` reaches the model as it is.
    pub attaches_unmasked: bool,
    /// The turn can be ended.
    pub end_turn: bool,
    /// The agent can be made to continue when it wants to stop.
    pub force_continue: bool,
}

/// Whether a person can be asked about an event.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Consent {
    /// Nobody can be reached, so a held call is refused with an approval code.
    #[default]
    Unreachable,
    /// The host can put the question.
    Askable,
    /// The question has been put, and the same event comes back with what came of it.
    Answered(Answer),
}

/// What came of asking a person.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Answer {
    /// They agreed. Nothing else is consent.
    Yes,
    /// They refused, or closed the question.
    No,
    /// They did not answer in time.
    Silence,
}

/// The moments at which the guard is consulted.
#[derive(Debug, Clone, PartialEq)]
pub enum Stage {
    /// A session opens.
    Start,
    /// A message is about to reach the agent.
    Input {
        /// The message.
        text: String,
        /// A person wrote it; task notifications, continuations and sub-agents' briefs are not so.
        from_person: bool,
    },
    /// A tool is about to run.
    Call(ToolCall),
    /// A tool has run.
    Result(ToolCall, ToolResult),
    /// The agent is about to stop.
    TurnEnd {
        /// Its last message.
        reply: String,
    },
}

/// What a tool returned.
#[derive(Debug, Clone, PartialEq)]
pub struct ToolResult {
    /// Everything that the host would pass on or store, in the host's own shape.
    pub content: Value,
    /// The part that the model reads, without what differs between equal results (times, ids).
    pub text: String,
    /// The tool failed, or the command's exit code was not zero.
    pub failed: bool,
}
