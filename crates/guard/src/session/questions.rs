//! Questions that a host has put to the person. No host reports the answer, so it shows only in whether the call ran.

use handrail_core::{Approval, Event};
use serde::{Deserialize, Serialize};

use super::{SessionCall, SessionState, Spending, agent_print, push_bounded};
use crate::Fingerprint;

const MAX_OPEN: usize = 16;

/// A question whose call has not been seen to run.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct OpenQuestion {
    id: String,
    /// The call, with its id where the host gives one.
    call: Fingerprint,
    /// The sub-agent that made it.
    agent: Option<Fingerprint>,
    renews_budget: bool,
}

impl SessionState {
    /// Notes that the person is asked about a call.
    pub(crate) fn ask(&mut self, call: SessionCall<'_>, id: String, renews_budget: bool) {
        let SessionCall { attempt, print, agent, .. } = call;
        let question = OpenQuestion { id, call: attempt.unwrap_or(print), agent, renews_budget };
        push_bounded(&mut self.questions, question, MAX_OPEN);
    }

    /// Notes that a call has run, and returns the id of the newest question about it, if there was one.
    pub(crate) fn accept(&mut self, call: SessionCall<'_>) -> Option<String> {
        let asked = call.attempt.unwrap_or(call.print);
        let newest = self.questions.iter().rposition(|question| question.call == asked)?;
        let question = self.questions.remove(newest)?;
        if question.renews_budget {
            self.spending = Spending::default();
            self.agent(call.agent).stops = 0;
        }
        Some(question.id)
    }

    /// Closes the questions of an agent that has stopped without running their calls.
    pub(crate) fn decline_open_questions(&mut self, event: &Event) -> Vec<(String, Approval)> {
        let agent = agent_print(&event.session);
        let left_behind = self.questions.iter().filter(|question| question.agent == agent);
        let answers = left_behind.map(|it| (it.id.clone(), Approval::Declined)).collect();
        self.questions.retain(|question| question.agent != agent);
        answers
    }
}
