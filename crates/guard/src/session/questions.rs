//! Questions that a host has put to the person. No host reports the answer, so it shows only in whether the call ran.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::push_bounded;
use crate::Fingerprint;

const MAX_OPEN: usize = 16;

/// The questions whose calls have not been seen to run.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct OpenQuestions(VecDeque<OpenQuestion>);

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct OpenQuestion {
    pub(crate) id: String,
    /// The call, with its id where the host gives one.
    pub(crate) call: Fingerprint,
    /// The sub-agent that made it.
    pub(crate) agent: Option<Fingerprint>,
    pub(crate) renews_budget: bool,
}

impl OpenQuestions {
    pub(crate) fn add(&mut self, question: OpenQuestion) {
        push_bounded(&mut self.0, question, MAX_OPEN);
    }

    /// Takes the newest question about a call that has now run.
    pub(crate) fn accepted(&mut self, call: Fingerprint) -> Option<OpenQuestion> {
        self.0.remove(self.0.iter().rposition(|question| question.call == call)?)
    }

    /// Takes the questions of an agent that has stopped without running their calls.
    pub(crate) fn declined(&mut self, agent: Option<Fingerprint>) -> Vec<String> {
        let ids = self
            .0
            .iter()
            .filter(|question| question.agent == agent)
            .map(|question| question.id.clone())
            .collect();
        self.0.retain(|question| question.agent != agent);
        ids
    }
}
