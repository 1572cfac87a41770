//! What the guard remembers of a session. Every part is bounded.

mod budget;
mod progress;
mod questions;
mod repeat;

use std::collections::VecDeque;
use std::path::PathBuf;

use handrail_core::undo::Turn;
use handrail_core::{Consent, Event, Finding, Session, Tool, ToolCall};
use serde::{Deserialize, Serialize};

use crate::Fingerprint;
use crate::config::{Config, Renew};
use crate::tools::is_tracked;
use budget::{Spending, UsedFiles};
pub(crate) use progress::{Progress, changes_only_comments, is_source};
use questions::OpenQuestion;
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
    #[serde(rename = "allowance")]
    spending: Spending,
    questions: VecDeque<OpenQuestion>,
    agents: VecDeque<Agent>,
    /// Calls that were let through and have no result yet, so that a retry is not counted again.
    running: VecDeque<Fingerprint>,
    /// Set at the first call.
    turn: Option<Turn>,
    /// The person's last messages, redacted, kept only while the judge is on.
    messages: VecDeque<String>,
    pub(crate) request: RequestState,
    pub(crate) greeted: bool,
    /// The project's notices that the person was last shown.
    pub(crate) announced: Option<Fingerprint>,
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
    used_files: UsedFiles,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Agent {
    name: String,
    trail: Trail,
    stops: u32,
}

/// A call, and the fingerprints by which a session knows it again.
#[derive(Debug, Clone, Copy)]
pub(crate) struct SessionCall<'a> {
    pub(crate) call: &'a ToolCall,
    /// Equal for the same call, whenever it is made.
    pub(crate) print: Fingerprint,
    /// Equal for calls that count as repeats of each other.
    step: Fingerprint,
    /// Stands for this very call, if the host gives it an id.
    attempt: Option<Fingerprint>,
    /// The sub-agent that makes it.
    agent: Option<Fingerprint>,
}

impl<'a> SessionCall<'a> {
    pub(crate) fn new(call: &'a ToolCall, session: &Session) -> Self {
        let print = Fingerprint::of_call(call);
        let step = match &call.tool {
            Tool::Shell(shell) => Fingerprint::of_command(&call.name, shell),
            _ => print,
        };
        let attempt = |id: &String| Fingerprint::of([id.as_bytes(), &print.bits().to_le_bytes()]);
        Self {
            call,
            print,
            step,
            attempt: call.id.as_ref().map(attempt),
            agent: agent_print(session),
        }
    }
}

/// What the limits say about a call.
#[derive(Debug, Default)]
pub(crate) struct Admission {
    pub(crate) findings: Vec<Finding>,
    /// The agent has ignored several stops.
    pub(crate) overrun: bool,
}

impl SessionState {
    /// The calls drawn from the current budget.
    pub fn calls_used(&self) -> u32 {
        self.spending.used
    }

    /// Whether source has changed since a check last passed.
    pub fn has_unverified_writes(&self) -> bool {
        self.request.progress.unverified
    }

    pub(crate) fn begin_request(&mut self, config: &Config, message: Option<String>) {
        if config.budget.renew == Renew::Message {
            self.spending = Spending::default();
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

    /// Counts a call against the budget and the repeat limit. `files` are the project's that it reads or edits.
    pub(crate) fn admit(
        &mut self,
        config: &Config,
        event: &Event,
        call: SessionCall<'_>,
        files: &[PathBuf],
    ) -> Admission {
        let SessionCall { call, step, attempt, agent, .. } = call;
        if attempt.is_some_and(|attempt| self.running.contains(&attempt)) {
            return Admission::default();
        }
        self.totals.checks += 1;
        let (budget, repeat) = (&config.budget, &config.repeat);
        let is_free = budget.free_first_use && self.request.used_files.is_first_use(call, files);
        let counted =
            budget.enabled && !is_free && is_tracked(call, &budget.include, &budget.exclude);
        let exhausted =
            if budget.enabled { self.spending.draw(budget, call, counted).err() } else { None };
        let tracked = repeat.enabled && is_tracked(call, &repeat.include, &repeat.exclude);
        let agent = self.agent(agent);
        let mut findings = Vec::new();
        if tracked {
            findings.extend(agent.trail.call(step, repeat.threshold.get(), &call.name));
        }

        let is_at_limit = exhausted.is_some() || !findings.is_empty();
        if is_at_limit {
            agent.stops = agent.stops.saturating_add(1);
        } else if counted || (tracked && !is_free) {
            agent.stops = 0;
        }
        let overrun = is_at_limit && agent.stops > MAX_STOPS;
        if let Some(exhausted) = exhausted {
            let can_ask =
                event.abilities.consent == Consent::Askable && findings.is_empty() && !overrun;
            findings.insert(0, exhausted.finding(budget, can_ask));
        }
        if !is_at_limit {
            if let Some(attempt) = attempt {
                push_bounded(&mut self.running, attempt, MAX_RUNNING);
            }
            if counted {
                findings.extend(self.spending.warning(budget));
            }
        }
        Admission { findings, overrun }
    }

    /// Notes that a call is over, with the fingerprint of its result if it ran.
    pub(crate) fn finish(&mut self, call: SessionCall<'_>, result: Option<Fingerprint>) {
        self.running.retain(|running| Some(*running) != call.attempt);
        if let Some(result) = result {
            self.agent(call.agent).trail.result(call.step, result);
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
    fn agent(&mut self, print: Option<Fingerprint>) -> &mut Agent {
        let name = print.map(|print| print.to_string()).unwrap_or_default();
        let known = self.agents.iter().position(|agent| agent.name == name);
        let agent = known.and_then(|at| self.agents.remove(at));
        let agent = agent.unwrap_or(Agent { name, ..Agent::default() });
        push_bounded(&mut self.agents, agent, MAX_AGENTS);
        let last = self.agents.len() - 1;
        &mut self.agents[last]
    }
}

/// The sub-agent's name; none for the agent that the person talks to.
pub(crate) fn agent_name(session: &Session) -> Option<&str> {
    session.agent.as_deref().or(session.parent.as_ref().map(|_| session.id.as_str()))
}

fn agent_print(session: &Session) -> Option<Fingerprint> {
    agent_name(session).map(|name| Fingerprint::of([name]))
}

fn push_bounded<T>(queue: &mut VecDeque<T>, item: T, limit: usize) {
    queue.drain(..(queue.len() + 1).saturating_sub(limit));
    queue.push_back(item);
}
