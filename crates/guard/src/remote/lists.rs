//! A host's own lists and patterns, applied to each command of a line.

use std::collections::HashMap;

use handrail_commands::Command;
use handrail_core::{Action, Finding, Kind, Subject};
use handrail_shell::{Invocation, RedirectMode, Script};
use regex_lite::Regex;

use crate::config::ssh::HostSettings;

pub(super) const OWN_RULE: &str =
    "This is the user's own rule for this host: do not work around it.";

/// Text, and the commands in it if a shell reads it.
#[derive(Default)]
pub(super) struct ListedText<'a> {
    pub text: &'a str,
    pub script: Script,
    /// Wrappers, and what they start, included.
    pub commands: Vec<Command>,
}

impl ListedText<'_> {
    /// Applies the deny list and `approvalPatterns`.
    pub fn restrictions(&self, host: &HostSettings) -> Vec<Finding> {
        let mut findings: Vec<Finding> = self.denied(&host.command_blacklist).into_iter().collect();
        if host.asks() {
            let exempt = &host.approval_exempt_patterns;
            findings.extend(host.approval_patterns.iter().filter_map(|it| self.held(it, exempt)));
        }
        findings
    }

    /// Applies the allow list. An empty one allows all.
    pub fn unlisted(&self, allow: &[Regex]) -> Option<Finding> {
        if allow.is_empty() || allow.iter().any(|pattern| spells_out(pattern, self.text)) {
            return None;
        }
        if let Some(problem) = self.script.problems.first() {
            let why = "This host has a commandWhitelist, and the command cannot be read";
            return Some(refusal("allow-list", self.text, format!("{why}: {}.", problem.message)));
        }
        let patterns: Vec<&str> = allow.iter().map(Regex::as_str).collect();
        let why = format!("It matches nothing in this host's commandWhitelist: {patterns:?}.");
        Some(refusal("allow-list", &self.first_unlisted(allow)?, why))
    }

    fn denied(&self, deny: &[Regex]) -> Option<Finding> {
        if deny.is_empty() {
            return None;
        }
        // Without its folder and its quotes, so that `^rm ` also stops `/bin/rm` and `\rm`.
        let plain = self.commands.iter().map(|command| {
            [std::slice::from_ref(&command.program), &command.arguments].concat().join(" ")
        });
        let mut forms = self.parts().map(str::to_owned).chain(plain).chain([self.text.to_owned()]);
        forms.find_map(|form| {
            let pattern = deny.iter().find(|pattern| pattern.is_match(&form))?;
            let why = format!("It matches `{pattern}` in this host's commandBlacklist.");
            Some(refusal("deny-list", &form, why))
        })
    }

    fn held(&self, pattern: &Regex, exempt: &[Regex]) -> Option<Finding> {
        let mut matches = self.parts().filter(|part| pattern.is_match(part)).peekable();
        // A pattern may also span several commands.
        let command = if matches.peek().is_none() && pattern.is_match(self.text) {
            self.text
        } else {
            matches.find(|part| permitted_part(exempt, part).is_none())?
        };
        let why = format!("It matches `{pattern}` in this host's approvalPatterns.");
        let refusal = refusal("approval-pattern", command, why);
        Some(Finding { action: Action::Confirm, instead: "Ask the user.".into(), ..refusal })
    }

    fn first_unlisted(&self, allow: &[Regex]) -> Option<String> {
        let mut allowed = HashMap::new();
        for invocation in &self.script.invocations {
            let text = as_written(invocation, self.text);
            let Some(part) = permitted_part(allow, &text) else { return Some(text) };
            let mut words = invocation.words.iter().map(|word| word.text.clone());
            let program =
                words.next().unwrap_or_default().rsplit('/').next().map(str::to_lowercase);
            allowed.insert((program.unwrap_or_default(), words.collect::<Vec<_>>()), part);
        }
        // What a wrapper starts needs a pattern of its own, unless the wrapper's names it: `^sudo systemctl status`.
        let mut wrapper_part: Option<String> = None;
        for Command { program, arguments, text, is_wrapper, .. } in &self.commands {
            let names_program =
                |part: &String| part.split([' ', '/', '\'', '"']).any(|word| word == program);
            let part = allowed.get(&(program.clone(), arguments.clone())).cloned();
            let part = part.or(wrapper_part.filter(names_program));
            let Some(part) = part.or_else(|| permitted_part(allow, text)) else {
                return Some(text.clone());
            };
            wrapper_part = is_wrapper.then_some(part);
        }
        None
    }

    /// Each command as it is written, and as it would be started.
    fn parts(&self) -> impl Iterator<Item = &str> {
        let spans = self.script.invocations.iter().map(|invocation| invocation.span);
        let written = spans.filter_map(|span| self.text.get(span.start..span.end));
        written.chain(self.commands.iter().map(|command| command.text.as_str()))
    }
}

/// A refusal of `command` by one of the host's lists.
fn refusal(rule: &'static str, command: &str, why: String) -> Finding {
    let subject = Subject::Command(handrail_core::Invocation::whole(command));
    Finding { subject, ..Finding::new(rule, Kind::Host, Action::Block, why, OWN_RULE) }
}

/// Whether a pattern such as `^cd /app && git pull$` is this very line, with no wildcard to hide a command in.
fn spells_out(pattern: &Regex, text: &str) -> bool {
    let literal = pattern.as_str().trim_start_matches('^').trim_end_matches('$').replace('\\', "");
    literal == text && pattern.is_match(text)
}

/// A command's source, with the files that an enclosing group or loop has it write.
fn as_written(invocation: &Invocation, source: &str) -> String {
    let span = invocation.span.start..invocation.span.end;
    let written =
        invocation.redirects.iter().filter(|redirect| redirect.mode != RedirectMode::Read);
    let outside = written.filter(|redirect| !span.contains(&redirect.target.span.start));
    let text = source.get(span.clone()).unwrap_or(source).trim().to_owned();
    outside.fold(text, |text, redirect| text + " > " + &redirect.target.text)
}

/// The longest part of `command` that one of `patterns` matches. A bare `ls` counts as matching `^ls `.
pub(super) fn permitted_part(patterns: &[Regex], command: &str) -> Option<String> {
    let spaced = format!("{command} ");
    let matches = patterns
        .iter()
        .filter_map(|pattern| pattern.find(command).or_else(|| pattern.find(&spaced)));
    matches.max_by_key(regex_lite::Match::len).map(|found| found.as_str().to_owned())
}
