//! The tables of the configuration.

use std::collections::BTreeMap;

use handrail_core::Action;
use serde::{Deserialize, Serialize};

use super::values::{BuiltinRuleId, Count, Glob, Pattern, Probability, Text, unique_keys};

/// The pattern for the tools that only look at background work.
const JOB_TOOLS: &str = "job_*";

/// Commands that would not return.
#[derive(Debug, Default, Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "a table")]
pub struct Hanging {
    /// What happens to such a command.
    pub mode: HangMode,
    /// The tools whose commands are checked. Every shell tool, if absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tools: Option<Vec<Text<100>>>,
    /// The shell has a terminal, so pagers and terminal prompts would wait.
    pub pty: bool,
    /// The rules to skip.
    pub(crate) disabled_rules: Vec<BuiltinRuleId>,
    /// Regular expressions; an offending command that one of them matches is let through.
    pub allow_patterns: Vec<Pattern>,
}

/// What happens to a command that would not return.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum HangMode {
    /// It is refused.
    #[default]
    Deny,
    /// A person is asked.
    Ask,
}

/// Commands that would lose or expose something.
#[derive(Debug, Default, Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "a table")]
pub struct Risk {
    /// The rules to skip.
    pub(crate) disabled_rules: Vec<BuiltinRuleId>,
}

/// What is never masked.
#[derive(Debug, Default, Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "a table")]
pub struct Secrets {
    /// Values that are no secrets, each given whole.
    pub allow_values: Vec<Text<2000>>,
    /// Globs, from the project's root, for files in which every secret is made up.
    pub allow_paths: Vec<Glob>,
}

/// Saving work before calls, so that they can be undone.
#[derive(Debug, Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "a table")]
pub struct UndoSettings {
    /// Whether work is saved. Without that, nothing is known to be the agent's own, and more is held.
    pub enabled: bool,
    /// The largest file that is saved, in MiB.
    pub max_file_mb: Count<1>,
    /// How much of a `.git` folder is copied, in MiB. The objects of a larger one are linked.
    pub max_history_mb: Count<0>,
    /// The size of the store, for all projects together, in MiB.
    pub max_total_mb: Count<1>,
    /// The days for which something that a call took is kept.
    pub max_age_days: Count<1>,
}

impl Default for UndoSettings {
    fn default() -> Self {
        Self {
            enabled: true,
            max_file_mb: Count::of::<100>(),
            max_history_mb: Count::of::<6>(),
            max_total_mb: Count::of::<2048>(),
            max_age_days: Count::of::<14>(),
        }
    }
}

/// The number of calls in a session.
#[derive(Debug, Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "a table")]
pub struct Budget {
    /// Whether calls are counted.
    pub enabled: bool,
    /// The calls that pass; the next is refused.
    pub max_calls: Count<1>,
    /// The first read and the first edit of each project file since the person's message are not counted.
    pub free_first_use: bool,
    /// The sub-agents that may be started.
    pub max_agents: Count<0>,
    /// The tools that are not counted, with `*` as the wildcard.
    pub exclude: Vec<Text<100>>,
    /// The only tools that are counted. All, if empty.
    pub include: Vec<Text<100>>,
    /// What starts a fresh allowance.
    pub renew: Renew,
    /// Further limits, by tool name or pattern.
    #[serde(deserialize_with = "unique_keys")]
    pub per_tool: BTreeMap<String, Count<0>>,
}

impl Default for Budget {
    fn default() -> Self {
        Self {
            enabled: true,
            max_calls: Count::of::<80>(),
            free_first_use: true,
            max_agents: Count::of::<20>(),
            exclude: vec![Text::known(JOB_TOOLS)],
            include: Vec::new(),
            renew: Renew::default(),
            per_tool: BTreeMap::new(),
        }
    }
}

/// What starts a fresh allowance.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Renew {
    /// Each message from a person.
    #[default]
    Message,
    /// Nothing: the limit covers the whole session.
    Never,
}

/// Calls that go in circles.
#[derive(Debug, Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "a table")]
pub struct Repeat {
    /// Whether repeats are stopped.
    pub enabled: bool,
    /// The identical calls, or rounds of a cycle, that pass.
    pub threshold: Count<2>,
    /// The tools that are not tracked, with `*` as the wildcard.
    pub exclude: Vec<Text<100>>,
    /// The only tools that are tracked. All, if empty.
    pub include: Vec<Text<100>>,
}

impl Default for Repeat {
    fn default() -> Self {
        Self {
            enabled: true,
            threshold: Count::of::<6>(),
            exclude: vec![Text::known(JOB_TOOLS)],
            include: Vec::new(),
        }
    }
}

/// The Jev judge.
#[derive(Debug, Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "a table")]
pub struct JudgeSettings {
    /// Whether anything is sent. If absent, the judge is on once `handrail login` has saved a key.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub enabled: Option<bool>,
    /// The base URL of another server that speaks the same protocol.
    #[serde(alias = "baseUrl", skip_serializing_if = "Option::is_none")]
    pub url: Option<Text<2000>>,
    /// The model to ask.
    pub model: Text<100>,
    /// The time allowed for a whole request.
    pub timeout_ms: Count<100, 30_000>,
    /// What happens to a call that the judge could not check.
    pub on_error: OnJudgeError,
    /// The probability from which a call is held as destructive.
    pub destructive_threshold: Probability,
    /// The probability from which a call is refused, or a result hidden, as a leak.
    pub leak_threshold: Probability,
    /// The probability from which the agent is told that it is off its task or breaking a project rule.
    pub warning_threshold: Probability,
    /// Whether results are sent.
    pub scan_output: bool,
}

impl Default for JudgeSettings {
    fn default() -> Self {
        Self {
            enabled: None,
            url: None,
            model: Text::known("jev-latest"),
            timeout_ms: Count::of::<2500>(),
            on_error: OnJudgeError::default(),
            destructive_threshold: Probability::HIGH,
            leak_threshold: Probability::HIGH,
            warning_threshold: Probability::FAIRLY_HIGH,
            scan_output: true,
        }
    }
}

/// What happens to a call that the judge could not check.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum OnJudgeError {
    /// It runs.
    #[serde(alias = "allow")]
    Pass,
    /// It runs, and the agent is told.
    Warn,
    /// A person is asked.
    #[default]
    Confirm,
    /// It is refused.
    Block,
}

impl OnJudgeError {
    pub(crate) fn action(self) -> Option<Action> {
        match self {
            Self::Pass => None,
            Self::Warn => Some(Action::Warn),
            Self::Confirm => Some(Action::Confirm),
            Self::Block => Some(Action::Block),
        }
    }
}
