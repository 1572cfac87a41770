//! The user's own rules.

use std::fmt;
use std::ops::Deref;

use handrail_core::Action;
use serde::de::{
    self, DeserializeSeed, MapAccess, SeqAccess, Visitor, value::MapAccessDeserializer,
};
use serde::{Deserialize, Deserializer, Serialize};

use super::Builtins;
use super::values::{Glob, Pattern, Probability, Text};

const MAX_RULES: usize = 256;

/// Your own rules, each with an id of its own.
#[derive(Debug, Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Rules(Vec<Rule>);

impl Deref for Rules {
    type Target = [Rule];

    fn deref(&self) -> &[Rule] {
        &self.0
    }
}

/// One of your own rules. It needs `match`, `question` or both.
#[derive(Debug, Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Rule {
    /// Its name in messages and in `handrail enable` and `disable`.
    #[cfg_attr(test, schemars(pattern(r"^[a-z][a-z0-9-]{0,63}$")))]
    pub id: String,
    /// Whether it is on.
    #[serde(default = "on")]
    pub enabled: bool,
    /// The moment at which it is tried.
    pub when: When,
    /// The conditions, all of which must hold.
    #[serde(default, rename = "match")]
    pub selectors: Selectors,
    /// A yes/no question for the judge, asked when the conditions hold.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub question: Option<Text<2000>>,
    /// The probability of yes from which the rule fires; 0.9 if absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub threshold: Option<Probability>,
    /// What happens when it fires.
    pub action: RuleAction,
    /// What happens when the judge gives no answer; the moment's strictest action if absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub on_error: Option<RuleAction>,
    /// What the agent or the person is told.
    pub message: Text<2000>,
}

fn on() -> bool {
    true
}

/// The conditions of a rule.
#[derive(Debug, Default, Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "a table of selectors")]
pub struct Selectors {
    /// The tool has one of these names, with `*` as the wildcard.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tools: Option<Vec<Text<100>>>,
    /// The text holds this, in the same case.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub contains: Option<Text<2000>>,
    /// The text matches this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub regex: Option<Pattern>,
    /// The call's path is this one or lies under it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path_prefix: Option<Text<2000>>,
    /// The call's path matches this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub glob: Option<Glob>,
    /// The command line starts this program, however it is wrapped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<CommandSelector>,
}

impl Selectors {
    /// Whether there is a condition on the call's path.
    pub fn selects_paths(&self) -> bool {
        self.path_prefix.is_some() || self.glob.is_some()
    }
}

/// A program and its arguments, with `*` as the wildcard.
#[derive(Debug, Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a table with `program` and `args`")]
pub struct CommandSelector {
    /// The program's name, without folder or `.exe`.
    pub program: Text<100>,
    /// Arguments that must all be present, in any order.
    #[serde(default, alias = "arguments")]
    pub args: Vec<Text<2000>>,
}

/// When a rule is tried.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum When {
    /// Before a message reaches the agent.
    Input,
    /// Before a tool runs.
    ToolCall,
    /// Before its result reaches the agent.
    ToolResult,
    /// When the agent is about to stop.
    TurnEnd,
}

impl When {
    /// Every moment.
    pub const ALL: [Self; 4] = [Self::Input, Self::ToolCall, Self::ToolResult, Self::TurnEnd];

    /// The actions that are possible at this moment, mildest first.
    pub fn actions(self) -> &'static [RuleAction] {
        match self {
            Self::Input | Self::ToolCall => {
                &[RuleAction::Warn, RuleAction::Confirm, RuleAction::Block]
            }
            Self::ToolResult => &[RuleAction::Warn, RuleAction::Hide],
            Self::TurnEnd => &[RuleAction::Warn],
        }
    }

    /// Whether the event is about a tool.
    pub fn has_tool(self) -> bool {
        matches!(self, Self::ToolCall | Self::ToolResult)
    }
}

impl fmt::Display for When {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// What a rule does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum RuleAction {
    /// Go on, and tell the agent.
    Warn,
    /// Go on only if a person agrees.
    Confirm,
    /// Refuse the message or the call.
    Block,
    /// Withhold the result.
    Hide,
}

impl fmt::Display for RuleAction {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

impl From<RuleAction> for Action {
    fn from(action: RuleAction) -> Self {
        match action {
            RuleAction::Warn => Self::Warn,
            RuleAction::Confirm => Self::Confirm,
            RuleAction::Block | RuleAction::Hide => Self::Block,
        }
    }
}

impl Rule {
    pub(crate) fn action_on_error(&self) -> RuleAction {
        self.on_error.or(self.when.actions().last().copied()).unwrap_or(self.action)
    }

    fn validate(&self, earlier: &[Self]) -> Result<(), String> {
        self.validate_id(earlier)?;
        let Self { when, action, .. } = *self;
        let legal = when.actions();
        if let Some(illegal) =
            [action, self.action_on_error()].iter().find(|it| !legal.contains(it))
        {
            let legal: Vec<_> = legal.iter().map(|action| format!("`{action}`")).collect();
            let legal = legal.join(" or ");
            return Err(format!("`{illegal}` is not possible at `{when}`; use {legal}"));
        }
        let Selectors { tools, contains, regex, command, .. } = &self.selectors;
        let selects_tool = tools.is_some() || command.is_some() || self.selectors.selects_paths();
        if selects_tool && !when.has_tool() {
            let selectors = "`tools`, `pathPrefix`, `glob` and `command`";
            return Err(format!("{selectors} select nothing at `{when}`"));
        }
        if tools.as_ref().is_some_and(Vec::is_empty) {
            return Err("`tools` is empty, so it would never match".into());
        }
        if !selects_tool && contains.is_none() && regex.is_none() && self.question.is_none() {
            return Err("it needs a `match` or a `question`".into());
        }
        Ok(())
    }

    fn validate_id(&self, earlier: &[Self]) -> Result<(), &'static str> {
        let id = self.id.as_str();
        let plain = id.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'));
        if !plain || id.len() > 64 || !id.starts_with(|first: char| first.is_ascii_lowercase()) {
            Err("an id is a lower-case letter, then up to 63 lower-case letters, digits or hyphens")
        } else if Builtins::default().list().iter().any(|builtin| builtin.id == id) {
            Err("this id belongs to a built-in check")
        } else if earlier.iter().any(|rule| rule.id == id) {
            Err("an earlier rule has the same id")
        } else {
            Ok(())
        }
    }
}

impl<'de> Deserialize<'de> for Rules {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self::default())
    }
}

impl<'de> Visitor<'de> for Rules {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a list of rules (in TOML, `[[rules]]`)")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut access: A) -> Result<Self, A::Error> {
        while let Some(rule) = access.next_element_seed(RuleAfter(&self.0))? {
            if self.0.len() == MAX_RULES {
                return Err(de::Error::custom(format!("there are more than {MAX_RULES} rules")));
            }
            self.0.push(rule);
        }
        Ok(self)
    }
}

/// Validates a rule while the parser is still inside it, so that an error carries its position.
struct RuleAfter<'a>(&'a [Rule]);

impl<'de> DeserializeSeed<'de> for RuleAfter<'_> {
    type Value = Rule;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Rule, D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for RuleAfter<'_> {
    type Value = Rule;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a rule")
    }

    fn visit_map<A: MapAccess<'de>>(self, access: A) -> Result<Rule, A::Error> {
        let rule = Rule::deserialize(MapAccessDeserializer::new(access))?;
        rule.validate(self.0)
            .map_err(|fault| de::Error::custom(format!("rule `{}`: {fault}", rule.id)))?;
        Ok(rule)
    }
}
