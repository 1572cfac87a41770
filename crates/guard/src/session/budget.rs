//! The call budget.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use handrail_core::{Action, Finding, Kind, Tool, ToolCall};
use serde::{Deserialize, Serialize};

use crate::Fingerprint;
use crate::config::{Budget, Renew};
use crate::tools::is_named;

/// Past this many free reads and edits, every call counts.
const MAX_FREE_USES: usize = 1024;

/// The calls made since the last renewal.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Spending {
    pub(super) used: u32,
    per_tool: BTreeMap<String, u32>,
    agents: u32,
    warned: bool,
}

/// A limit that has been reached.
pub(super) struct Exhausted {
    /// Such as "80 tool calls".
    what: String,
    advice: &'static str,
    /// A limit of 0 is a ban, which no renewal lifts.
    is_renewable: bool,
}

impl Spending {
    /// Takes one call from every limit that covers it, or takes nothing and names the limit.
    pub(super) fn draw(
        &mut self,
        budget: &Budget,
        call: &ToolCall,
        counted: bool,
    ) -> Result<(), Exhausted> {
        const WITHOUT_IT: &str = "Finish without this tool if you can, or stop.";
        let reached = |limit: u32, unit: &str, advice| Exhausted {
            what: format!("{limit} {unit}"),
            advice,
            is_renewable: limit > 0,
        };
        if counted && self.used >= budget.max_calls.get() {
            return Err(reached(budget.max_calls.get(), "tool calls", "Make no more tool calls."));
        }
        let starts_agent = call.tool == Tool::Agent;
        if starts_agent && self.agents >= budget.max_agents.get() {
            return Err(reached(budget.max_agents.get(), "sub-agents", WITHOUT_IT));
        }
        let limits = budget.per_tool.iter().filter(|(pattern, _)| is_named(call, pattern));
        for (pattern, limit) in limits.clone() {
            if self.per_tool.get(pattern).copied().unwrap_or_default() >= limit.get() {
                return Err(reached(limit.get(), &format!("calls of `{pattern}`"), WITHOUT_IT));
            }
        }
        for (pattern, _) in limits {
            *self.per_tool.entry(pattern.clone()).or_default() += 1;
        }
        self.used += u32::from(counted);
        self.agents += u32::from(starts_agent);
        Ok(())
    }

    /// The one warning, due when four fifths are used.
    pub(super) fn warning(&mut self, budget: &Budget) -> Option<Finding> {
        let max = budget.max_calls.get();
        if self.warned || u64::from(self.used) * 5 < u64::from(max) * 4 {
            return None;
        }
        self.warned = true;
        let why = format!("You have used {} of your budget of {max} tool calls.", self.used);
        let instead = "Do what matters most first, and plan to wrap up.";
        Some(Finding::new("budget", Kind::Budget, Action::Warn, why, instead))
    }
}

impl Exhausted {
    /// The question whether to go on if `can_ask`, and else the refusal.
    pub(super) fn finding(&self, budget: &Budget, can_ask: bool) -> Finding {
        let (span, renewal) = match budget.renew {
            Renew::Message if self.is_renewable => {
                ("request", "their next message renews the budget")
            }
            Renew::Message => ("request", "they can raise the limit with `handrail config edit`"),
            Renew::Never => (
                "session",
                "they can open a new session or raise the limit with `handrail config edit`",
            ),
        };
        let mut why = format!("The budget of {} for this {span} is used up.", self.what);
        let mut action = Action::Block;
        if can_ask && self.is_renewable {
            why += " A yes renews it.";
            action = Action::Confirm;
        }
        let instead =
            format!("{} Tell the user what is done and what is left; {renewal}.", self.advice);
        Finding::new("budget", Kind::Budget, action, why, instead)
    }
}

/// The project files that have been read, and those that have been edited, since the person's message.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct UsedFiles(BTreeSet<u32>);

impl UsedFiles {
    /// Notes that `call` reads or edits `files`, and tells whether it is the first to do so with any.
    pub(super) fn is_first_use(&mut self, call: &ToolCall, files: &[impl AsRef<Path>]) -> bool {
        let verb: &[u8] = if matches!(call.tool, Tool::Read { .. }) { b"read" } else { b"edit" };
        let before = self.0.len();
        for file in files.iter().take(MAX_FREE_USES.saturating_sub(before)) {
            let print = Fingerprint::of([verb, file.as_ref().as_os_str().as_encoded_bytes()]);
            self.0.insert(print.short());
        }
        self.0.len() > before
    }
}
