//! Reads a command line through its wrappers and scripts into a flat list of steps.

mod effects;
mod expression;
mod files;
mod folders;
mod found;
mod git;
mod git_options;
mod grep;
mod listing;
mod step;
mod streams;
mod tasks;
mod transfers;
mod walker;
mod wrappers;

use std::cell::OnceCell;
use std::path::PathBuf;
use std::sync::Arc;

use handrail_core::{Finding, Invocation, MAX_COMMAND_BYTES, MAX_NESTING, ShellCall};
use handrail_programs::Trait;
use handrail_shell::{Budget, Limit, Word};

use crate::Machine;
use crate::disk::{Disk, NamedPath};
use crate::location::Location;
use crate::repository::Repository;
pub(crate) use effects::{FileEffect, Verb};
pub(crate) use found::Found;
pub(crate) use grep::Grep;
pub(crate) use listing::unknown_word;
pub(crate) use step::{Context, Feed, Job, Place, Sink, Step, join};

/// A command line, read through its wrappers and scripts.
pub struct CommandLine<'a> {
    pub(crate) call: &'a ShellCall,
    pub(crate) machine: &'a dyn Machine,
    pub(crate) steps: Vec<Step>,
    pub(crate) budget: Budget,
    /// The one copy of the text that all findings share.
    shared_text: OnceCell<Arc<str>>,
}

/// One program that a line would start.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Command {
    /// The program's plain name: no folder, no `.exe`, lower case.
    pub program: String,
    /// Its arguments.
    pub arguments: Vec<String>,
    /// The program and its arguments as one would type them.
    pub text: String,
    /// It starts the commands that follow it in the list, as `sudo` and `bash -c` do.
    pub is_wrapper: bool,
    /// The words that it has another shell read as commands.
    pub script: Vec<Word>,
}

impl<'a> CommandLine<'a> {
    /// Reads a line. Fails with a finding of kind `error` when the line is past a limit.
    pub fn new(call: &'a ShellCall, machine: &'a dyn Machine) -> Result<Self, Box<Finding>> {
        walker::Walker::read(call, machine)
            .and_then(effects::add_to_steps)
            .map_err(|limit| Box::new(refusal(limit)))
    }

    /// Every program that the line would start, wrappers included.
    pub fn commands(&self) -> Vec<Command> {
        let programs = self.steps.iter().filter(|step| !step.words.is_empty());
        programs
            .map(|step| Command {
                program: step.name.clone(),
                arguments: step.words[1..].iter().map(|word| word.text.clone()).collect(),
                text: step.text(),
                is_wrapper: step.is_wrapper,
                script: script_of(step),
            })
            .collect()
    }

    /// Whether the line runs tests, a build, a type check or a linter, and waits for the outcome.
    pub fn verifies(&self) -> bool {
        self.steps.iter().any(|step| step.context.job != Job::Background && verifies(step))
    }

    /// Whether every command is known to change nothing.
    pub fn is_read_only(&self) -> bool {
        self.steps.iter().all(Step::is_read_only)
    }

    /// The files that a command would find, if it runs on this machine in a known folder.
    pub(crate) fn disk(&self, context: &Context) -> Option<Disk<'a>> {
        let cwd = self.call.cwd.as_deref()?;
        (context.place == Place::Here).then_some(Disk { machine: self.machine, cwd })
    }

    /// The repository that a command runs in, if it can be looked at.
    pub(crate) fn repository(&self, context: &Context) -> Option<Repository<'a>> {
        let disk = self.disk(context)?;
        let folder = disk.path_of(&context.folder())?;
        Some(Repository { disk, root: disk.work_tree(&folder)?, folder })
    }

    /// The target of one of a step's effects.
    pub(crate) fn file_of<'e>(&'e self, step: &Step, effect: &'e FileEffect) -> NamedPath<'e> {
        effect.target.on(if effect.elsewhere { None } else { self.disk(&step.context) })
    }

    /// The steps before and after `step`, which is one of the line's.
    pub(crate) fn split_at(&self, step: &Step) -> (&[Step], &[Step]) {
        let index =
            self.steps.element_offset(step).expect("a line is asked only about its own steps");
        (&self.steps[..index], &self.steps[index + 1..])
    }

    /// The steps before `step`, nearest first. Only `reach` of them, which keeps a long line linear.
    pub(crate) fn before(
        &self,
        step: &Step,
        reach: usize,
    ) -> impl Iterator<Item = &Step> + use<'_> {
        self.split_at(step).0.iter().rev().take(reach)
    }

    /// The path that `location` names, if it can be looked at.
    pub(crate) fn path(&self, location: &Location, context: &Context) -> Option<PathBuf> {
        self.disk(context)?.path(location)
    }

    /// The content of the file that `word` names, if it can be looked at.
    pub(crate) fn read(&self, word: &Word, context: &Context) -> Option<String> {
        self.budget.check().ok()?;
        let text = self.machine.read(&self.path(&context.locate(word), context)?)?;
        self.budget.spend(text.len() / 4).ok()?;
        Some(text)
    }

    /// The command on the line that leads to `context`.
    pub(crate) fn typed(&self, context: &Context) -> &'a str {
        self.call.command.get(context.span.start..context.span.end).unwrap_or_default().trim()
    }

    /// `step` as a finding names it.
    pub(crate) fn invocation(&self, step: &Step) -> Invocation {
        let line = self.shared_text.get_or_init(|| self.call.command.as_str().into());
        let folder = self.path(&step.context.folder(), &step.context);
        Invocation {
            line: Arc::clone(line),
            span: Some(step.context.span),
            nested: step.context.nested_text.clone(),
            source: step.context.source.as_deref().map(Arc::from),
            folder: folder.map(|folder| self.machine.resolve(&folder)),
        }
    }
}

fn script_of(step: &Step) -> Vec<Word> {
    if step.is(Trait::SameShell) {
        return Vec::new();
    }
    step.cases.iter().flat_map(|case| step.select(&case.script)).collect()
}

fn verifies(step: &Step) -> bool {
    step.cases.iter().any(|case| {
        step.is(Trait::Verifies) || step.select(&case.task).iter().any(crate::tasks::verifies)
    })
}

/// The refusal of a line that is past a limit.
pub(crate) fn refusal(limit: Limit) -> Finding {
    let (cause, mend) = match limit {
        Limit::Size => (
            format!(
                "The command or a script that it runs is over the limit of {} MiB.",
                MAX_COMMAND_BYTES >> 20
            ),
            "Put the data in a file, and keep the command short.",
        ),
        Limit::Nesting => (
            format!("The command nests deeper than the limit of {MAX_NESTING} levels."),
            "Split it into several simpler commands.",
        ),
        Limit::Work => (
            "The command has too many parts to be checked.".to_owned(),
            "Split it into several simpler commands.",
        ),
    };
    Finding::error("input-limit", cause, mend)
}
