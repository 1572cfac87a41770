//! Matches the user's own rules against an event.

use std::path::{Path, PathBuf};

use handrail_commands::Command;
use handrail_core::{Finding, Invocation, Kind, Operation, Subject, Tool, ToolCall};
use serde_json::Value;

use crate::config::{CommandSelector, Config, Glob, Local, Pattern, Rule, RuleAction, Text, When};
use crate::inspect::Inspection;
use crate::remote;
use crate::tools::{is_among, paths_of, resolve};

/// An event as selectors and the judge see it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Candidate<'a> {
    pub(crate) when: When,
    pub(crate) cwd: Option<&'a Path>,
    pub(crate) local: &'a Local,
    /// The message, result or reply. A call has its arguments instead.
    pub(crate) text: Option<&'a str>,
    pub(crate) call: Option<&'a ToolCall>,
}

pub(crate) fn active(config: &Config, when: When) -> impl Iterator<Item = &Rule> {
    config.rules.iter().filter(move |rule| rule.enabled && rule.when == when)
}

/// Whether it is worth listing the commands of a line.
pub(crate) fn selects_commands(config: &Config, when: When) -> bool {
    active(config, when).any(|rule| rule.selectors.command.is_some())
}

pub(crate) fn finding(rule: &Rule, action: RuleAction) -> Finding {
    let instead = match (action, rule.when) {
        (RuleAction::Block, When::ToolCall) => {
            "This is the user's own rule: do not retry the call or work around it."
        }
        _ => "",
    };
    Finding::new(rule.id.clone(), Kind::Custom, action.into(), rule.message.as_str(), instead)
}

impl<'a> Candidate<'a> {
    /// A call that is about to run.
    pub(crate) fn of_call(call: &'a ToolCall, cwd: Option<&'a Path>, local: &'a Local) -> Self {
        Self { when: When::ToolCall, cwd, local, text: None, call: Some(call) }
    }

    /// Adds a finding for each of the `rules` that selects the event, or a question if it has one.
    pub(crate) fn apply<'r>(&self, rules: impl Iterator<Item = &'r Rule>, to: &mut Inspection<'r>) {
        for rule in rules {
            let Some(subject) = self.selected_by(rule, &to.commands) else { continue };
            if rule.question.is_none() {
                to.findings.push(Finding { subject, ..finding(rule, rule.action) });
            } else if to.questions.iter().all(|asked| asked.id != rule.id) {
                to.questions.push(rule);
            }
        }
    }

    /// What `rule` selects of the event, if anything. The event's line would start `commands`.
    fn selected_by(&self, rule: &Rule, commands: &[Command]) -> Option<Subject> {
        let selectors = &rule.selectors;
        let is_named = |tools: &[_]| self.call.is_some_and(|call| is_among(call, tools));
        let has_part = |part: &Text<2000>| self.any_text(&|text| text.contains(part.as_str()));
        let has_match = |regex: &Pattern| self.any_text(&|text| regex.matches(text));
        let holds = selectors.tools.as_deref().is_none_or(is_named)
            && selectors.contains.as_ref().is_none_or(has_part)
            && selectors.regex.as_ref().is_none_or(has_match);
        if !holds {
            return None;
        }
        let mut selected = Subject::Event;
        if selectors.selects_paths() {
            let path = paths_of(self.call?).into_iter().find(|path| {
                let path = resolve(self.cwd, path);
                selectors.path_prefix.as_ref().is_none_or(|it| self.has_prefix(it.as_str(), &path))
                    && selectors.glob.as_ref().is_none_or(|glob| self.glob_matches(glob, &path))
            });
            selected = Subject::File(path?.to_owned());
        }
        if let Some(selector) = &selectors.command {
            let command = commands.iter().find(|command| selects(selector, command))?;
            selected = Subject::Command(Invocation::whole(&command.text));
        }
        Some(selected)
    }

    /// A call is searched value by value, where quotes and anchors mean what they seem to, and as JSON.
    fn any_text(&self, accepts: &dyn Fn(&str) -> bool) -> bool {
        match (self.text, self.call) {
            (Some(text), _) => accepts(text),
            (None, Some(call)) => {
                any_string(&call.arguments, accepts)
                    || accepts(&call.arguments.to_string())
                    || remote_text(call).is_some_and(|text| accepts(&text))
            }
            (None, None) => false,
        }
    }

    fn has_prefix(&self, prefix: &str, path: &Path) -> bool {
        let folder = resolve(None, prefix);
        let is_here = folder.as_os_str().is_empty();
        path.starts_with(resolve(self.cwd, prefix))
            || (!is_here && self.forms(path, prefix).iter().any(|form| form.starts_with(&folder)))
    }

    fn glob_matches(&self, glob: &Glob, path: &Path) -> bool {
        let mut forms = self.forms(path, glob.as_str());
        forms.extend(path.file_name().map(PathBuf::from));
        forms.iter().any(|form| glob.matches(form))
    }

    /// The ways to write `path` that `selector` may mean: whole, or from a folder that it can start at.
    fn forms(&self, path: &Path, selector: &str) -> Vec<PathBuf> {
        let mut forms = vec![path.to_owned()];
        // A file on an SSH host has no working folder, and lies in none of ours.
        let Some(cwd) = self.cwd else { return forms };
        let within = |folder: &Path| path.strip_prefix(folder).ok().map(Path::to_owned);
        forms.extend(within(cwd));
        forms.extend(self.local.roots.iter().filter_map(|root| within(root)));
        if selector.starts_with('~') {
            let part = self.local.home.as_deref().and_then(within);
            forms.extend(part.map(|part| Path::new("~").join(part)));
        }
        forms
    }
}

/// What the SSH server would run or type, which the arguments may hold only in parts, or in a file.
fn remote_text(call: &ToolCall) -> Option<String> {
    let Tool::Remote(remote) = &call.tool else { return None };
    match &remote.operation {
        Operation::Run(command) => Some(remote::text::program(&command.program)),
        Operation::Type(typing) => Some(typing.text.clone()),
        Operation::Transfer(_) | Operation::Forward(_) | Operation::Manage(_) => None,
    }
}

fn any_string(value: &Value, accepts: &dyn Fn(&str) -> bool) -> bool {
    match value {
        Value::String(text) => accepts(text),
        Value::Array(items) => items.iter().any(|item| any_string(item, accepts)),
        Value::Object(object) => object.values().any(|item| any_string(item, accepts)),
        Value::Null | Value::Bool(_) | Value::Number(_) => false,
    }
}

fn selects(selector: &CommandSelector, command: &Command) -> bool {
    let is_given = |wanted: &str| {
        command.arguments.iter().any(|argument| handrail_wildcard::matches(wanted, argument))
    };
    handrail_wildcard::matches(&selector.program.as_str().to_lowercase(), &command.program)
        && selector.args.iter().all(|wanted| is_given(wanted.as_str()))
}
