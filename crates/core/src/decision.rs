use serde_json::Value;

use crate::{Action, Finding};

/// The guard's answer to an event. The default is "no objection".
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Decision {
    /// What the adapter must do, after observe mode, approvals and the host's abilities.
    ///
    /// [`Action::Confirm`] appears only where the event said that a person can be asked.
    /// [`Action::Block`] withholds a result, and at the end of a turn makes the agent continue.
    pub action: Option<Action>,
    /// Everything that was found, strictest first.
    pub findings: Vec<Finding>,
    /// The refusal or nudge that the model reads.
    pub to_agent: Option<String>,
    /// The question or notice that the person reads.
    pub to_user: Option<String>,
    /// The result with its secrets masked, in the shape of [`crate::ToolResult::content`].
    pub replacement: Option<Value>,
    /// The agent keeps calling after a stop, so its turn should end.
    pub end_turn: bool,
}
