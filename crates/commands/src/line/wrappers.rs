//! Follows a step into the commands and scripts that its cases say it starts.

use std::rc::Rc;

use handrail_core::{Dialect, Stdin};
use handrail_programs::{Case, Check, Language, Trait};
use handrail_shell::{Scope, Word};

use super::listing::{self, Search};
use super::step::join_quoted;
use super::walker::{Outcome, Walker};
use super::{Context, Feed, Job, Place, Step, join};
use crate::Platform;
use crate::code::Script;

impl Walker<'_> {
    pub fn descend(&mut self, index: usize) -> Outcome {
        for case in self.line.steps[index].cases.clone() {
            let step = &self.line.steps[index];
            let starts_nothing = [&case.runs, &case.script, &case.script_file, &case.task]
                .iter()
                .all(|fact| fact.is_empty());
            if case.language == Language::General {
                self.inline_code(index, case)?;
                continue;
            }
            let only_lists_tasks = step.is_dry_run() && case.tasks.is_some();
            if (starts_nothing && case.check != Some(Check::Find)) || only_lists_tasks {
                continue;
            }
            let context = inner_context(step, case);
            for context in self.in_workspaces(index, case, context) {
                let handled = case.tasks.is_some() && self.tasks(index, case, &context)?;
                if !handled {
                    self.inner_commands(index, case, &context)?;
                }
                self.inner_scripts(index, case, context)?;
            }
        }
        Ok(())
    }

    /// Notes inline code that never ends, and follows the commands that it hands to a shell.
    fn inline_code(&mut self, index: usize, case: &Case) -> Outcome {
        let step = &self.line.steps[index];
        let Some(code) = self.line.code(step, case) else { return Ok(()) };
        // The code around a call may skip it, or give it a time limit.
        let context = Context {
            conditional: true,
            source: Some("in its code".into()),
            dialect: Dialect::Bash,
            ..inner_context(step, case)
        };
        let script = Script::read(&code);
        self.line.steps[index].presumed = script.endless_rule();
        script.shell_commands().try_for_each(|line| self.script(&line, &context))
    }

    fn inner_commands(&mut self, index: usize, case: &Case, context: &Context) -> Outcome {
        let step = &self.line.steps[index];
        let commands = match case.check {
            Some(Check::Find) => Search::parse(&step.words).commands(),
            Some(Check::Xargs) => {
                vec![listing::xargs_command(&self.line, step, step.select(&case.runs))]
            }
            _ if case.runs.is_empty() => Vec::new(),
            _ => vec![
                case.runs_as.iter().map(Word::literal).chain(step.select(&case.runs)).collect(),
            ],
        };
        for words in commands {
            let mut context = context.clone();
            let mut skipped = 0;
            for (name, value) in words.iter().map_while(assignment) {
                context.scope.export(name, value);
                skipped += 1;
            }
            if skipped < words.len() {
                self.command(Rc::from(&words[skipped..]), Vec::new(), context)?;
            }
        }
        Ok(())
    }

    fn inner_scripts(&mut self, index: usize, case: &Case, mut context: Context) -> Outcome {
        let step = &self.line.steps[index];
        let arguments = step.select(&case.arguments);
        context.dialect = match case.language {
            Language::Powershell => Dialect::PowerShell,
            Language::Cmd => Dialect::Cmd,
            _ => Dialect::Bash,
        };
        if let Some(file) = step.select(&case.script_file).first() {
            return self.script_file(index, file, arguments, context);
        }

        let words = step.select(&case.script);
        let scripts = match words.as_slice() {
            [] if case.script.includes_stdin() => {
                context.input = Feed::Something;
                self.line.input_text(&step.context).into_iter().collect()
            }
            [] => Vec::new(),
            _ if step.is(Trait::SeparateScripts) => {
                words.iter().map(|word| expand_shorthand(&word.text)).collect()
            }
            // `cmd` sees its own command line, quotes and all.
            [_, _, ..] if context.dialect == Dialect::Cmd => {
                vec![join_quoted(&words, Dialect::Cmd)]
            }
            _ => vec![join(&words)],
        };
        if !step.is(Trait::SameShell) {
            context.scope = context.scope.child(arguments);
        }
        scripts.iter().try_for_each(|script| self.script(script, &context))
    }
}

/// The conditions that `step` hands to what it starts.
pub(super) fn inner_context(step: &Step, case: &Case) -> Context {
    let mut context = step.context.clone();
    context.depth += 1;
    if step.is(Trait::Detaches) {
        context.job = Job::Detached;
    }
    if step.is(Trait::SharesOutput) {
        context.job = context.job.max(Job::Spawned);
    }
    if step.is(Trait::ClosesInput) || case.check == Some(Check::Xargs) {
        context.input = Feed::Nothing;
        context.stdin = Stdin::Null;
    }
    let places = [
        (Trait::OnRemote, Place::Remote),
        (Trait::Throwaway, Place::Throwaway),
        (Trait::InContainer, Place::Container),
    ];
    if let Some((_, place)) = places.into_iter().find(|&(fact, _)| step.is(fact)) {
        context.place = place;
        context.platform = Platform::Unix;
        context.scope = Scope::default();
        // The terminal stays behind unless the command asks for one.
        if !step.has_any("-t --tty") {
            context.stdin = context.stdin.min(Stdin::Open);
        }
    }
    context
}

/// `NAME=value`, as `env` and `sudo` take it before a command.
fn assignment(word: &Word) -> Option<(&str, Word)> {
    let (name, _) = word.text.split_once('=')?;
    let is_name =
        !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    is_name.then(|| (name, word.slice_from(name.len() + 1)))
}

/// `npm:dev`, which `concurrently` reads as `npm run dev`.
fn expand_shorthand(script: &str) -> String {
    match script.split_once(':') {
        Some((manager @ ("npm" | "pnpm" | "yarn" | "bun"), task)) => {
            format!("{manager} run {task}")
        }
        _ => script.to_owned(),
    }
}
