//! Turns findings into a decision, before any person is involved.

use std::cmp::Reverse;

use handrail_core::{Action, Decision, Explanation, Finding, Kind};

use crate::config::Mode;
use crate::explain::explain_all;
use crate::inquiry::JUDGE_UNAVAILABLE;
use crate::inspect::MASK_WRITE;
use crate::message::{self, Topic};
use crate::{GUARD_TAMPER, Guard};

impl Guard<'_> {
    /// The strictest finding that is in force decides. The person is told of those that are only observed.
    pub(crate) fn weigh(&self, topic: Topic, mut findings: Vec<Finding>) -> Decision {
        findings.sort_by_key(|finding| Reverse(finding.action));
        let explained = explain_all(self.redactor, &findings).into_iter();
        let (enforced, observed): (Vec<_>, Vec<_>) =
            explained.partition(|finding| self.enforces(topic, finding));
        let findings = [&enforced[..], &observed].concat();
        let mut decision = Decision { findings, ..Decision::default() };
        act_on(&mut decision, topic, &enforced);
        if !observed.is_empty() {
            let lead = if self.is_paused() { " (paused)" } else { " (observing only)" };
            decision.tell_user(&message::notice(lead, &observed));
        }
        decision
    }

    /// Observing does not show a hidden result, let a mask overwrite a secret, lift an SSH host's lists or excuse our own failure.
    pub(crate) fn enforces(&self, topic: Topic, finding: &Explanation) -> bool {
        if self.mode == Mode::Guard || finding.kind == Kind::Host {
            return true;
        }
        if self.is_paused() && finding.rule == GUARD_TAMPER {
            return true;
        }
        let our_failure = finding.kind == Kind::Error && finding.rule != JUDGE_UNAVAILABLE;
        finding.action == Action::Block
            && (topic == Topic::Result || our_failure || finding.rule == MASK_WRITE)
    }

    fn is_paused(&self) -> bool {
        self.config.local.paused_until.is_some()
    }
}

/// Sets the action and what the agent is told, from `findings`, of which the strictest is first.
pub(crate) fn act_on(decision: &mut Decision, topic: Topic, findings: &[Explanation]) {
    decision.action = findings.first().map(|finding| finding.action);
    decision.to_agent = decision.action.map(|action| match action {
        Action::Warn => message::nudge(findings),
        Action::Confirm => message::declined(findings),
        Action::Block => message::refusal(topic, findings),
    });
    if decision.action == Some(Action::Block) && topic == Topic::Message {
        decision.to_user.clone_from(&decision.to_agent);
    }
}
