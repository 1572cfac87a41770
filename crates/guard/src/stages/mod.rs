//! What happens at each moment. The session is never locked while a check or the judge runs.

mod call;
mod result;

use handrail_core::{Action, Decision, Event, Finding, Kind};

use crate::config::{Mode, Moment};
use crate::custom::{self, Candidate};
use crate::inquiry::Inquiry;
use crate::message::{self, Topic};
use crate::ports::{Failure, Ports};
use crate::session::agent_name;
use crate::{Guard, SessionState, explain};

/// The work on one event.
pub(crate) struct Hearing<'a> {
    pub(crate) guard: Guard<'a>,
    pub(crate) event: &'a Event,
    pub(crate) ports: Ports<'a>,
    /// For the person, whatever the decision.
    pub(crate) notices: Vec<String>,
}

impl Hearing<'_> {
    pub(crate) fn start(&mut self) -> Result<Decision, Failure> {
        self.update(|_| Decision::default())
    }

    pub(crate) fn input(&mut self, text: &str, from_person: bool) -> Result<Decision, Failure> {
        let guard = self.guard;
        let findings = self.text_findings(Moment::Input, text)?;
        let mut decision = guard.weigh(Topic::Message, findings);
        guard.seek_consent(self.event, &mut decision, self.ports.approvals)?;
        let renews = from_person
            && agent_name(&self.event.session).is_none()
            && decision.action != Some(Action::Block);
        let task = self.ports.judge.filter(|_| renews).map(|_| guard.task_excerpt(text));
        self.update_if_possible(|state| {
            if renews {
                state.begin_request(guard.config, task.clone());
            }
            account(state, &mut decision);
        });
        Ok(decision)
    }

    pub(crate) fn turn_end(&mut self, reply: &str) -> Result<Decision, Failure> {
        let (guard, event) = (self.guard, self.event);
        let mut findings = self.text_findings(Moment::TurnEnd, reply)?;
        let checks_completion =
            guard.config.builtins.completion_check && agent_name(&event.session).is_none();
        let can_continue = event.abilities.force_continue && guard.mode == Mode::Guard;
        let continues = self.update(|state| {
            // With the budget spent, the agent could not run a check if it wanted to.
            let spent = guard.config.budget.enabled
                && state.calls_used() >= guard.config.budget.max_calls.get();
            if checks_completion && !spent {
                findings.extend(state.request.progress.reminder());
            }
            let continues = can_continue
                && !findings.is_empty()
                && !state.request.continued
                && state.take_nudge();
            state.request.continued |= continues;
            continues
        })?;
        let mut decision = guard.weigh(Topic::Message, findings);
        if continues {
            decision.action = Some(Action::Block);
        } else if decision.action.take().is_some() {
            (decision.to_agent, decision.to_user) =
                (None, Some(message::notice("", &decision.findings)));
        }
        Ok(decision)
    }

    fn text_findings(&mut self, when: Moment, text: &str) -> Result<Vec<Finding>, Failure> {
        let event = self.event;
        let subject = Candidate {
            when,
            cwd: event.cwd.as_deref(),
            text: Some(text),
            call: None,
            commands: &[],
        };
        let mut matches = custom::matches(self.guard.config, subject);
        if !matches.questions.is_empty() && !is_settled(&matches.findings) {
            let (messages, rules) = (&self.update(|state| state.messages())?, &matches.questions);
            let inquiry = Inquiry {
                event,
                when,
                text: Some(text),
                call: None,
                messages,
                rules,
                builtin: false,
            };
            matches.findings.extend(self.guard.consult(&inquiry, self.ports).findings);
        }
        Ok(matches.findings)
    }

    /// Changes the session, and picks up what the person is to be told once.
    fn update<T: Default>(
        &mut self,
        mut change: impl FnMut(&mut SessionState) -> T,
    ) -> Result<T, Failure> {
        let (config, judged, notices) =
            (self.guard.config, self.ports.judge.is_some(), &mut self.notices);
        self.ports.update(self.event, |state| {
            if std::mem::take(&mut state.was_damaged) {
                notices.push("Handrail: this session's saved state was damaged, so its counts start again.".into());
            }
            if !std::mem::replace(&mut state.greeted, true) {
                let idle = config.without_effect();
                if !idle.is_empty() {
                    notices.push(format!("Handrail: these settings have no effect: {}.", idle.join(", ")));
                }
                if judged {
                    notices.push("Handrail: the judge is on, so redacted excerpts of this session are sent to it.".into());
                }
            }
            change(state)
        })
    }

    /// For moments whose answer is right without the session. The next call is refused if it is still out of reach.
    fn update_if_possible<T: Default>(&mut self, change: impl FnMut(&mut SessionState) -> T) -> T {
        self.update(change).unwrap_or_else(|failure| {
            self.notices.push(message::notice("", &[explain(self.guard.redactor, &failure)]));
            T::default()
        })
    }
}

/// Nothing that the judge says could change the outcome.
fn is_settled(findings: &[Finding]) -> bool {
    findings.iter().any(|finding| finding.action == Action::Block)
}

/// Counts a refusal, or pays for a nudge and drops it if none is left.
fn account(state: &mut SessionState, decision: &mut Decision) {
    match decision.action {
        Some(Action::Block) => state.totals.blocks += 1,
        Some(Action::Warn) if !state.take_nudge() => {
            // The budget's warning comes only once, and spares more tokens than it costs.
            let kept: Vec<_> = decision
                .findings
                .iter()
                .filter(|finding| finding.kind == Kind::Budget)
                .cloned()
                .collect();
            decision.to_agent = (!kept.is_empty()).then(|| message::nudge(&kept));
            decision.action = decision.action.filter(|_| !kept.is_empty());
        }
        Some(Action::Warn | Action::Confirm) | None => {}
    }
}
