//! The settings. A value of these types is valid: every check happens while it is deserialised,
//! where the parser can still point at the line.

mod rule;
#[cfg(test)]
mod schema;
mod sections;
pub mod ssh;
mod values;

use std::fmt;
use std::path::PathBuf;

use handrail_core::{Action, Kind};
use serde::{Deserialize, Serialize};

use crate::Allowance;
pub use rule::{CommandSelector, Rule, RuleAction, Rules, When};
pub use sections::{
    Budget, HangMode, Hanging, JudgeSettings, OnJudgeError, Renew, Repeat, Risk, Secrets,
    UndoSettings,
};
pub use values::{Count, Glob, Pattern, Probability, Text, likely_spelling};

/// Handrail's configuration.
#[derive(Debug, Default, Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, expecting = "a table of settings")]
pub struct Config {
    /// Where an editor finds the schema of this file.
    #[serde(rename = "$schema", skip_serializing)]
    schema: Option<String>,
    /// The format of this file.
    version: Version,
    /// Whether findings stop anything.
    pub mode: Mode,
    /// Commands that would not return.
    pub hanging: Hanging,
    /// Commands that would lose or expose something.
    pub risk: Risk,
    /// What is never masked.
    pub secrets: Secrets,
    /// Saving work before calls, so that they can be undone.
    pub undo: UndoSettings,
    /// The number of calls in a session.
    pub budget: Budget,
    /// Calls that go in circles.
    pub repeat: Repeat,
    /// The switches of the built-in checks.
    pub builtins: Builtins,
    /// The Jev judge.
    pub judge: JudgeSettings,
    /// Your own rules.
    pub rules: Rules,
    /// The SSH server and its hosts.
    #[serde(skip_serializing)]
    pub ssh: ssh::Ssh,
    /// The settings of replaced tools that the file holds, and that do nothing here.
    #[serde(skip)]
    pub ignored: Vec<String>,
    /// What holds here and now, and is written in no config.
    #[serde(skip)]
    pub local: Local,
}

/// What holds in one project at one time.
#[derive(Debug, Default)]
pub struct Local {
    /// The paths of the project's root, if a rule selects paths. There are two if a link leads there.
    pub roots: Vec<PathBuf>,
    /// The folder that `~` stands for, if a rule selects paths.
    pub home: Option<PathBuf>,
    /// The person's standing yeses.
    pub allowances: Vec<Allowance>,
    /// The end of the pause that has set the mode to observe, in seconds since 1970.
    pub paused_until: Option<u64>,
    /// What the person is told once in a session.
    pub notices: Vec<String>,
}

impl Config {
    /// Whether the hang or risk `rule` may fire.
    pub fn enables(&self, rule: handrail_commands::Rule) -> bool {
        let is_hang = handrail_commands::kind_of(rule) == Kind::Hang;
        (is_hang || self.builtins.local_risk) && !self.disables(rule.id())
    }

    /// The ids under `hanging.disabledRules` and under `risk.disabledRules`.
    pub fn disabled_rules(&self) -> [Vec<&str>; 2] {
        [&self.hanging.disabled_rules, &self.risk.disabled_rules]
            .map(|ids| ids.iter().map(values::BuiltinRuleId::as_str).collect())
    }

    pub(crate) fn disables(&self, id: &str) -> bool {
        let mut disabled = self.hanging.disabled_rules.iter().chain(&self.risk.disabled_rules);
        disabled.any(|disabled| disabled.as_str() == id)
    }

    pub(crate) fn hang_action(&self) -> Action {
        match self.hanging.mode {
            HangMode::Deny => Action::Block,
            HangMode::Ask => Action::Confirm,
        }
    }
}

#[derive(Debug, Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Version(Count<1, 1>);

impl Default for Version {
    fn default() -> Self {
        Self(Count::of::<1>())
    }
}

/// Whether findings stop anything.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// Refuse, ask and warn.
    #[default]
    Guard,
    /// Only tell the person. Secrets are still masked and results still hidden.
    Observe,
}

impl fmt::Display for Mode {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// The switches of the built-in checks.
#[derive(Debug, Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case", expecting = "a table of switches")]
pub struct Builtins {
    /// Hold calls that would lose work or expose a credential.
    pub local_risk: bool,
    /// Ask the judge about calls that change something.
    pub semantic_action: bool,
    /// Mask secrets in results.
    pub redact_output: bool,
    /// Ask the judge whether a result still holds a credential.
    pub semantic_output: bool,
    /// Tell the agent when a call has failed three times in the same way.
    pub repeated_failure: bool,
    /// Tell the agent when it stops with source changes unverified.
    pub completion_check: bool,
    /// Mask a command's output as it flows, and give a stuck call back as a job.
    pub supervise: bool,
}

impl Default for Builtins {
    fn default() -> Self {
        Self {
            local_risk: true,
            semantic_action: true,
            redact_output: true,
            semantic_output: true,
            repeated_failure: true,
            completion_check: true,
            supervise: true,
        }
    }
}

/// A built-in check and its switch.
#[derive(Debug, Clone, Copy)]
pub struct Builtin {
    /// Its key under `builtins`.
    pub id: &'static str,
    /// Whether it is on.
    pub enabled: bool,
    /// When it runs.
    pub when: When,
    /// What it does, in a phrase.
    pub summary: &'static str,
}

impl Builtins {
    /// Every check.
    pub fn list(&self) -> [Builtin; 7] {
        use When::{ToolCall, ToolResult, TurnEnd};
        [
            (
                "local-risk",
                self.local_risk,
                ToolCall,
                "holds calls that would lose work or expose a credential",
            ),
            (
                "semantic-action",
                self.semantic_action,
                ToolCall,
                "asks the judge about calls that change something",
            ),
            ("redact-output", self.redact_output, ToolResult, "masks secrets in results"),
            (
                "semantic-output",
                self.semantic_output,
                ToolResult,
                "asks the judge whether a credential is left",
            ),
            (
                "repeated-failure",
                self.repeated_failure,
                ToolResult,
                "speaks up at the third equal failure",
            ),
            (
                "completion-check",
                self.completion_check,
                TurnEnd,
                "speaks up when source changes are unverified",
            ),
            ("supervise", self.supervise, ToolCall, "gives a stuck command back as a job"),
        ]
        .map(|(id, enabled, when, summary)| Builtin { id, enabled, when, summary })
    }
}
