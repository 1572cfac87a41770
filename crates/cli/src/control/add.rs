//! `handrail add`.

use anyhow::{Context, ensure};
use dialoguer::{Input, Select};
use handrail_guard::config::When;
use serde_json::{Value, json};

use super::{change_config, config_file, has_terminal};

const ACTIONS: [&str; 4] = ["warn", "confirm", "block", "hide"];

#[derive(Debug, Default, clap::Args)]
#[group(requires_all = ["id", "action", "message"])]
pub struct Arguments {
    /// The rule's name: lower-case letters, digits and hyphens
    #[arg(long)]
    id: Option<String>,
    /// When it is tried [default: tool_call]
    #[arg(long, value_parser = ["input", "tool_call", "tool_result", "turn_end"])]
    #[expect(clippy::doc_markdown, reason = "help text")]
    when: Option<String>,
    /// What it does
    #[arg(long, value_parser = ACTIONS)]
    action: Option<String>,
    /// What the agent or the person is told
    #[arg(long, allow_hyphen_values = true)]
    message: Option<String>,
    /// Match only this tool; may be repeated
    #[arg(long = "tool", value_name = "NAME")]
    tools: Vec<String>,
    /// Match text that holds this
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    contains: Option<String>,
    /// Match text by a regular expression
    #[arg(long, allow_hyphen_values = true)]
    regex: Option<String>,
    /// Match a path by a glob
    #[arg(long)]
    glob: Option<String>,
    /// Match this path and those under it
    #[arg(long, value_name = "PATH")]
    path_prefix: Option<String>,
    /// Match a command line that starts this program, however it is wrapped
    #[arg(long)]
    program: Option<String>,
    /// An argument that the program must have; may be repeated
    #[arg(long = "arg", value_name = "ARG", requires = "program", allow_hyphen_values = true)]
    args: Vec<String>,
    /// A yes/no question for the judge
    #[arg(long)]
    question: Option<String>,
    /// The probability of yes from which the rule fires [default: 0.9]
    #[arg(long, requires = "question", value_parser = |text: &str| text.parse::<serde_json::Number>())]
    threshold: Option<serde_json::Number>,
    /// What happens when the judge gives no answer
    #[arg(long, requires = "question", value_parser = ACTIONS)]
    on_error: Option<String>,
}

impl Arguments {
    pub fn run(mut self) -> anyhow::Result<String> {
        let file = config_file()?;
        let config = file.parse()?;
        if self.id.is_none() {
            ensure!(
                has_terminal(),
                "give the rule as flags (see `handrail add --help`), or edit {}",
                file.path.display()
            );
            self = Self::ask().context("nothing was saved")?;
        }
        let id = self.id.as_deref().unwrap_or_default();
        ensure!(
            config.rules.iter().all(|rule| rule.id != id),
            "nothing was saved: there is a rule `{id}` already"
        );
        ensure!(
            self.program.as_ref().is_none_or(|program| !program.contains(' ')),
            "nothing was saved: `--program` takes a name alone; give each argument with `--arg`"
        );
        change_config(&json!({ "rules": [self.to_rule()] }))?;
        Ok(format!("Added `{id}` to {}.", file.path.display()))
    }

    /// Nulls are left out when it is saved.
    fn to_rule(&self) -> Value {
        let selectors = json!({
            "tools": (!self.tools.is_empty()).then_some(&self.tools),
            "contains": self.contains,
            "regex": self.regex,
            "pathPrefix": self.path_prefix,
            "glob": self.glob,
            "command": self.program.as_ref().map(|program| json!({ "program": program, "args": self.args })),
        });
        let mut given = selectors.as_object().into_iter().flatten();
        let selects = given.any(|(_, value)| !value.is_null());
        json!({
            "id": self.id,
            "when": self.when.as_deref().unwrap_or("tool_call"),
            "match": selects.then_some(selectors),
            "question": self.question,
            "threshold": self.threshold,
            "action": self.action,
            "onError": self.on_error,
            "message": self.message,
        })
    }

    fn ask() -> anyhow::Result<Self> {
        let when = When::ALL[choose("When is the rule tried?", When::ALL)?];
        let mut rule =
            Self { when: Some(when.to_string()), id: Some(enter("Its id")?), ..Self::default() };
        let mut ways = vec![
            ("a piece of text", &mut rule.contains),
            ("a question for the judge", &mut rule.question),
            ("a regular expression", &mut rule.regex),
        ];
        if when.has_tool() {
            ways.extend([("a path glob", &mut rule.glob), ("a program", &mut rule.program)]);
        }
        let chosen = choose("What does it look for?", ways.iter().map(|(way, _)| way))?;
        let (way, field) = ways.remove(chosen);
        *field = Some(enter(&format!("Enter {way}"))?);
        if rule.program.is_some() {
            let input = Input::<String>::new().with_prompt("Arguments that it must have");
            let words = input.allow_empty(true).interact_text()?;
            rule.args = shell_words::split(&words)?;
        }
        let actions = when.actions();
        rule.action = Some(actions[choose("What does it do?", actions)?].to_string());
        rule.message = Some(enter("Its message")?);
        Ok(rule)
    }
}

/// The index of the option that the person picks.
fn choose(prompt: &str, options: impl IntoIterator<Item: ToString>) -> anyhow::Result<usize> {
    Select::new().with_prompt(prompt).items(options).default(0).interact_opt()?.context("cancelled")
}

fn enter(prompt: &str) -> anyhow::Result<String> {
    Ok(Input::new().with_prompt(prompt).interact_text()?)
}
