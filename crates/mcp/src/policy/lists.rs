//! A host's allow and deny lists, applied to each command of a line.

use handrail_commands::Command;
use handrail_shell::{Invocation, RedirectMode};
use regex_lite::Regex;

use super::{Line, excerpt};
use crate::failure::Failure;

/// Patterns that commands must and must not match. An empty allow list allows all.
#[derive(Debug)]
pub struct Lists {
    pub allow: Vec<Regex>,
    pub deny: Vec<Regex>,
}

impl Lists {
    /// Applies the deny list, and then, if `is_listed`, the allow list.
    pub(super) fn check(&self, line: &Line<'_>, is_listed: bool) -> Result<(), Failure> {
        if let Some((pattern, command)) = self.denied(line) {
            let command = excerpt(&command, 200);
            return Err(Failure::invalid(format!(
                "`{command}` matches `{pattern}` in this host's commandBlacklist"
            )));
        }
        if !is_listed || self.allow.is_empty() || self.spells_out(line.text) {
            return Ok(());
        }
        if let Some(problem) = line.script.problems.first() {
            let cause = &problem.message;
            return Err(Failure::invalid(format!(
                "this host has a commandWhitelist, and the command cannot be read: {cause}"
            )));
        }
        let Some(command) = self.unlisted(line) else { return Ok(()) };
        let patterns: Vec<&str> = self.allow.iter().map(Regex::as_str).collect();
        let command = excerpt(&command, 200);
        Err(Failure::invalid(format!(
            "`{command}` matches nothing in this host's commandWhitelist: {patterns:?}"
        )))
    }

    fn denied(&self, line: &Line<'_>) -> Option<(&Regex, String)> {
        if self.deny.is_empty() {
            return None;
        }
        // Without its folder and its quotes, so that `^rm ` also stops `/bin/rm` and `\rm`.
        let plain = line.commands.iter().map(|command| {
            [std::slice::from_ref(&command.program), &command.arguments].concat().join(" ")
        });
        let mut forms = line.parts().map(str::to_owned).chain(plain).chain([line.text.to_owned()]);
        forms.find_map(|form| {
            self.deny.iter().find(|pattern| pattern.is_match(&form)).map(|pattern| (pattern, form))
        })
    }

    /// Whether a pattern such as `^cd /app && git pull$` is this very line, with no wildcard to hide a command in.
    fn spells_out(&self, text: &str) -> bool {
        let literal = |pattern: &Regex| {
            pattern.as_str().trim_start_matches('^').trim_end_matches('$').replace('\\', "")
        };
        self.allow.iter().any(|pattern| pattern.is_match(text) && literal(pattern) == text)
    }

    /// The first command that no pattern allows.
    fn unlisted(&self, line: &Line<'_>) -> Option<String> {
        let mut allowed = std::collections::HashMap::new();
        for invocation in &line.script.invocations {
            let text = as_written(invocation, line.text);
            let Some(part) = permitted_part(&self.allow, &text) else { return Some(text) };
            let mut words = invocation.words.iter().map(|word| word.text.clone());
            let program =
                words.next().unwrap_or_default().rsplit('/').next().map(str::to_lowercase);
            allowed.insert((program.unwrap_or_default(), words.collect::<Vec<_>>()), part);
        }
        // What a wrapper starts needs a pattern of its own, unless the wrapper's names it: `^sudo systemctl status`.
        let mut wrapper_part: Option<String> = None;
        for Command { program, arguments, text, is_wrapper } in &line.commands {
            let names_program =
                |part: &String| part.split([' ', '/', '\'', '"']).any(|word| word == program);
            let part = allowed.get(&(program.clone(), arguments.clone())).cloned();
            let Some(part) = part
                .or(wrapper_part.filter(names_program))
                .or_else(|| permitted_part(&self.allow, text))
            else {
                return Some(text.clone());
            };
            wrapper_part = is_wrapper.then_some(part);
        }
        None
    }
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
