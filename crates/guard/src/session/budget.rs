//! The call budget.

use std::collections::BTreeMap;

use handrail_core::{Action, Finding, Kind, ToolCall};
use serde::{Deserialize, Serialize};

use crate::config::{Budget, Renew};
use crate::tools::is_named;

/// The calls made since the last renewal.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Allowance {
    used: u32,
    per_tool: BTreeMap<String, u32>,
    warned: bool,
}

impl Allowance {
    pub(super) fn used(&self) -> u32 {
        self.used
    }

    /// Takes one call from every limit that covers it, or objects and takes nothing.
    pub(super) fn draw(
        &mut self,
        budget: &Budget,
        call: &ToolCall,
        counted: bool,
    ) -> Option<Finding> {
        let max = budget.max_calls.get();
        if counted && self.used >= max {
            return Some(exhausted(
                budget,
                &format!("{max} tool calls"),
                "Make no more tool calls.",
            ));
        }
        let limits = || budget.per_tool.iter().filter(|(pattern, _)| is_named(call, pattern));
        let used = |pattern: &str| self.per_tool.get(pattern).copied().unwrap_or_default();
        if let Some((pattern, limit)) =
            limits().find(|(pattern, limit)| used(pattern) >= limit.get())
        {
            let what = format!("{} calls of `{pattern}`", limit.get());
            return Some(exhausted(budget, &what, "Finish without this tool if you can, or stop."));
        }
        limits().for_each(|(pattern, _)| *self.per_tool.entry(pattern.clone()).or_default() += 1);
        self.used += u32::from(counted);
        None
    }

    /// The one warning, due when four fifths are used.
    pub(super) fn warning(&mut self, budget: &Budget) -> Option<Finding> {
        let (used, max) = (self.used, budget.max_calls.get());
        let due = budget.enabled && !self.warned && u64::from(used) * 5 >= u64::from(max) * 4;
        self.warned |= due;
        due.then(|| {
            let why = format!("You have used {used} of your budget of {max} tool calls.");
            Finding::new(
                "budget",
                Kind::Budget,
                Action::Warn,
                why,
                "Do what matters most first, and plan to wrap up.",
            )
        })
    }
}

fn exhausted(budget: &Budget, what: &str, advice: &str) -> Finding {
    let (span, renewal) = match budget.renew {
        Renew::Message => ("request", "their next message renews the budget"),
        Renew::Never => (
            "session",
            "they can open a new session or raise the limit with `handrail config edit`",
        ),
    };
    let why = format!("The budget of {what} for this {span} is used up.");
    let instead = format!("{advice} Tell the user what is done and what is left; {renewal}.");
    Finding::new("budget", Kind::Budget, Action::Block, why, instead)
}
