//! What happens at each moment. The session is never locked while a check or the judge runs.

mod call;
mod masking;
mod result;
mod saving;

use handrail_core::{Action, Decision, Event, Finding, Kind};

use crate::config::{Mode, When};
use crate::custom::{self, Candidate};
use crate::inquiry::{Inquiry, MAX_REQUEST};
use crate::inspect::Inspection;
use crate::message::{self, Topic};
use crate::ports::Ports;
use crate::session::agent_name;
use crate::text::{escaped, excerpt};
use crate::{Fingerprint, Guard, SessionState, explain};

/// The work on one event.
pub(crate) struct Evaluation<'a> {
    pub(crate) guard: Guard<'a>,
    pub(crate) event: &'a Event,
    pub(crate) ports: Ports<'a>,
    /// For the person, whatever the decision.
    pub(crate) notices: Vec<String>,
    /// The session could not be read or written.
    pub(crate) lost_state: bool,
}

impl Evaluation<'_> {
    pub(crate) fn start(&mut self) -> Decision {
        self.update(|_| Decision::default())
    }

    pub(crate) fn input(&mut self, text: &str, from_person: bool) -> Decision {
        let Self { guard, event, .. } = *self;
        let mut findings = self.text_findings(When::Input, text);
        findings.extend(self.secret_in_mentions(text));
        let mut decision = guard.weigh(Topic::Message, findings);
        self.seek_consent(&mut decision);
        let begins_request = from_person
            && agent_name(&event.session).is_none()
            && decision.action != Some(Action::Block);
        if begins_request {
            self.close_calls();
        }
        let task = self.ports.judge.is_some().then(|| excerpt(guard.redactor, text, MAX_REQUEST));
        self.update(|state| {
            if begins_request {
                decision.answers = state.decline_open_questions(event);
                state.begin_request(guard.config, task.clone());
            }
            account(state, &mut decision);
        });
        decision
    }

    pub(crate) fn turn_end(&mut self, reply: &str) -> Decision {
        let Self { guard, event, .. } = *self;
        self.close_calls();
        let mut findings = self.text_findings(When::TurnEnd, reply);
        let checks_completion =
            guard.config.builtins.completion_check && agent_name(&event.session).is_none();
        let can_continue = event.abilities.force_continue && guard.mode == Mode::Guard;
        let mut answers = Vec::new();
        let continues = self.update(|state| {
            answers = state.decline_open_questions(event);
            // With the budget spent, the agent could not run a check if it wanted to.
            let budget = &guard.config.budget;
            let is_spent = budget.enabled && state.calls_used() >= budget.max_calls.get();
            if checks_completion && !is_spent {
                findings.extend(state.request.progress.reminder());
            }
            if !can_continue || findings.is_empty() || state.request.continued {
                return false;
            }
            state.request.continued = state.take_nudge();
            state.request.continued
        });
        let mut decision = guard.weigh(Topic::Message, findings);
        decision.answers = answers;
        // Without its state, an agent could be sent back for ever.
        if continues && !self.lost_state {
            decision.action = Some(Action::Block);
        } else if decision.action.is_some() {
            decision.action = None;
            decision.to_agent = None;
            decision.to_user = Some(message::notice("", &decision.findings));
        }
        decision
    }

    fn text_findings(&mut self, when: When, text: &str) -> Vec<Finding> {
        let cwd = self.event.cwd.as_deref();
        let local = &self.guard.config.local;
        let candidate = Candidate { when, cwd, local, text: Some(text), call: None };
        let mut inspection = Inspection::default();
        candidate.apply(custom::active(self.guard.config, when), &mut inspection);
        if !inspection.questions.is_empty() {
            let messages = &self.update(|state| state.messages());
            // With no built-in question, there is no error.
            let _ = self.consult(&Inquiry { candidate, messages, builtin: false }, &mut inspection);
        }
        inspection.findings
    }

    /// Sets a flag of the session, and tells whether it was not yet set.
    fn is_first_time(&mut self, flag: fn(&mut SessionState) -> &mut bool) -> bool {
        !self.update(|state| std::mem::replace(flag(state), true))
    }

    /// Changes the session. If it cannot be kept, the event is judged as the first of a new one, and the person is told.
    fn update<T>(&mut self, mut change: impl FnMut(&mut SessionState) -> T) -> T {
        let mut outcome = None;
        if let Some(sessions) = self.ports.sessions
            && !self.lost_state
        {
            let event = self.event;
            let kept = sessions.update(event, &mut |state| {
                self.greet(state);
                outcome = Some(change(state));
            });
            if let Err(failure) = kept {
                self.lost_state = true;
                let lead = " still judges each call, but cannot count calls or notice loops";
                self.notices.push(message::notice(lead, &[explain(self.guard.redactor, &failure)]));
            }
        }
        outcome.unwrap_or_else(|| change(&mut SessionState::default()))
    }

    /// Picks up what the person is to be told once.
    fn greet(&mut self, state: &mut SessionState) {
        if state.was_damaged {
            state.was_damaged = false;
            self.notify("this session's saved state was damaged, so its counts start again.");
        }
        let notices = &self.guard.config.local.notices;
        let announced = (!notices.is_empty()).then(|| Fingerprint::of(notices));
        if state.announced != announced {
            state.announced = announced;
            for notice in notices {
                self.notify(&escaped(notice));
            }
        }
        if state.greeted {
            return;
        }
        state.greeted = true;
        let ignored = &self.guard.config.ignored;
        if !ignored.is_empty() {
            self.notify(&format!("these settings have no effect: {}.", ignored.join(", ")));
        }
        if self.ports.judge.is_some() {
            self.notify("the judge is on, so redacted excerpts of this session are sent to it.");
        }
    }

    /// Tells the person, whatever the decision.
    fn notify(&mut self, text: &str) {
        self.notices.push(format!("Handrail: {text}"));
    }
}

/// Whether the event is refused, whatever further checks may find.
pub(crate) fn is_settled(findings: &[Finding]) -> bool {
    findings.iter().any(|finding| finding.action == Action::Block)
}

/// Counts a refusal or a warning. A request gets only a few warnings, and further ones are dropped.
fn account(state: &mut SessionState, decision: &mut Decision) {
    if decision.action == Some(Action::Block) {
        state.totals.blocks += 1;
    }
    if decision.action != Some(Action::Warn) || state.take_nudge() {
        return;
    }
    // Two are always given: the budget's, which comes only once, and the notice of lost work.
    let mut kept = decision.findings.clone();
    kept.retain(|finding| finding.kind == Kind::Budget || finding.rule == saving::WORK_LOST);
    if kept.is_empty() {
        decision.action = None;
        decision.to_agent = None;
    } else {
        decision.to_agent = Some(message::nudge(&kept));
    }
}
