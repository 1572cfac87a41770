//! What the guard remembers of a session. Every part is bounded.

mod budget;
mod progress;
mod repeat;

use std::collections::VecDeque;

use handrail_core::undo::Turn;
use handrail_core::{Event, Finding, Session, ToolCall};
use serde::{Deserialize, Serialize};

use crate::Fingerprint;
use crate::config::{Config, Renew};
use crate::tools::is_tracked;
use budget::Allowance;
pub(crate) use progress::{Progress, is_source};
use repeat::Trail;

const MAX_AGENTS: usize = 32;
const MAX_RUNNING: usize = 8;
const MAX_MESSAGES: usize = 5;
const MAX_NUDGES: u32 = 4;
/// Refusals in a row that an agent gets to take the hint; it may have sent several calls at once.
const MAX_STOPS: u32 = 3;

/// The state of a session and its sub-agents.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SessionState {
    /// What has happened so far.
    pub totals: Totals,
    allowance: Allowance,
    agents: VecDeque<Agent>,
    /// Calls that were let through and have no result yet, so that a retry is not counted again.
    running: VecDeque<Fingerprint>,
    /// Set at the first call.
    turn: Option<Turn>,
    /// The person's last messages, redacted, kept only while the judge is on.
    messages: VecDeque<String>,
    pub(crate) request: RequestState,
    pub(crate) greeted: bool,
    pub(crate) told_of_mask: bool,
    pub(crate) told_of_undo_failure: bool,
    /// The stored state could not be read and this one replaces it.
    pub was_damaged: bool,
}

/// Counts over the whole session.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Totals {
    /// Calls checked.
    pub checks: u64,
    /// Messages and calls refused, and results withheld.
    pub blocks: u64,
    /// Secrets masked.
    pub masks: u64,
}

/// What each message from a person starts afresh.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct RequestState {
    nudges: u32,
    pub(crate) continued: bool,
    pub(crate) told_of_judge_failure: bool,
    pub(crate) progress: Progress,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Agent {
    name: String,
    trail: Trail,
    stops: u32,
}

/// What the limits say about a call.
#[derive(Debug, Default)]
pub(crate) struct Admission {
    pub(crate) findings: Vec<Finding>,
    pub(crate) stopped: bool,
    /// The agent has ignored several stops.
    pub(crate) overrun: bool,
}

impl SessionState {
    /// The calls drawn from the current allowance.
    pub fn calls_used(&self) -> u32 {
        self.allowance.used()
    }

    /// Whether source has changed since a check last passed.
    pub fn has_unverified_writes(&self) -> bool {
        self.request.progress.is_unverified()
    }

    pub(crate) fn begin_request(&mut self, config: &Config, message: Option<String>) {
        if config.budget.renew == Renew::Message {
            self.allowance = Allowance::default();
        }
        if let Some(turn) = &mut self.turn {
            turn.message += 1;
        }
        self.agents.clear();
        self.running.clear();
        self.request = RequestState::default();
        match message {
            Some(message) => push_bounded(&mut self.messages, message, MAX_MESSAGES),
            None => self.messages.clear(),
        }
    }

    /// Counts a call against the budget and the repeat limit.
    pub(crate) fn admit(
        &mut self,
        config: &Config,
        session: &Session,
        call: &ToolCall,
        print: Fingerprint,
    ) -> Admission {
        let attempt = attempt_of(call, print);
        if attempt.is_some_and(|attempt| self.running.contains(&attempt)) {
            return Admission::default();
        }
        self.totals.checks += 1;
        let (budget, repeat) = (&config.budget, &config.repeat);
        let counted = budget.enabled && is_tracked(call, &budget.include, &budget.exclude);
        let over_budget =
            if budget.enabled { self.allowance.draw(budget, call, counted) } else { None };
        let tracked = repeat.enabled && is_tracked(call, &repeat.include, &repeat.exclude);
        let agent = self.agent(session);
        let in_circles = if tracked {
            agent.trail.call(print, repeat.threshold.get(), &call.name)
        } else {
            None
        };

        let mut findings: Vec<_> = over_budget.into_iter().chain(in_circles).collect();
        let stopped = !findings.is_empty();
        if stopped || counted || tracked {
            agent.stops = if stopped { agent.stops.saturating_add(1) } else { 0 };
        }
        let overrun = stopped && agent.stops > MAX_STOPS;
        if !stopped {
            if let Some(attempt) = attempt {
                push_bounded(&mut self.running, attempt, MAX_RUNNING);
            }
            findings.extend(self.allowance.warning(budget).filter(|_| counted));
        }
        Admission { findings, stopped, overrun }
    }

    /// Notes that a call is over, with the fingerprint of its result if it ran.
    pub(crate) fn finish(
        &mut self,
        event: &Event,
        call: &ToolCall,
        print: Fingerprint,
        result: Option<Fingerprint>,
    ) {
        let attempt = attempt_of(call, print);
        self.running.retain(|running| Some(*running) != attempt);
        if let Some(result) = result {
            self.agent(&event.session).trail.result(print, result);
        }
    }

    /// Takes one of the request's nudges, if any is left.
    pub(crate) fn take_nudge(&mut self) -> bool {
        self.request.nudges = self.request.nudges.saturating_add(1);
        self.request.nudges <= MAX_NUDGES
    }

    pub(crate) fn turn(&mut self, event: &Event) -> Turn {
        let session = (Fingerprint::of([event.host, &event.session.id]).bits() >> 64) as u64;
        *self.turn.get_or_insert(Turn { session, message: 0 })
    }

    pub(crate) fn messages(&self) -> Vec<String> {
        self.messages.iter().cloned().collect()
    }

    /// The agent's own record, which becomes the last to be forgotten.
    fn agent(&mut self, session: &Session) -> &mut Agent {
        let name =
            agent_name(session).map(|name| Fingerprint::of([name]).to_string()).unwrap_or_default();
        let known = self
            .agents
            .iter()
            .position(|agent| agent.name == name)
            .and_then(|at| self.agents.remove(at));
        push_bounded(
            &mut self.agents,
            known.unwrap_or(Agent { name, ..Agent::default() }),
            MAX_AGENTS,
        );
        let last = self.agents.len() - 1;
        &mut self.agents[last]
    }
}

/// The sub-agent's name; none for the agent that the person talks to.
pub(crate) fn agent_name(session: &Session) -> Option<&str> {
    session.agent.as_deref().or(session.parent.as_ref().map(|_| session.id.as_str()))
}

fn attempt_of(call: &ToolCall, print: Fingerprint) -> Option<Fingerprint> {
    call.id.as_ref().map(|id| Fingerprint::of([id.as_bytes(), &print.bits().to_le_bytes()]))
}

fn push_bounded<T>(queue: &mut VecDeque<T>, item: T, limit: usize) {
    queue.drain(..(queue.len() + 1).saturating_sub(limit));
    queue.push_back(item);
}
