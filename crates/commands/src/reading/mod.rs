//! Reads a command line through its wrappers and scripts into a flat list of steps.

mod clock;
mod files;
mod listing;
mod step;
mod tasks;
mod walker;
mod wrappers;

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use handrail_core::{
    Action, Finding, Invocation, MAX_COMMAND_BYTES, MAX_NESTING, Reason, ShellCall, Subject,
};
use handrail_programs::{Rule, Trait};
use handrail_shell::{Limit, Word};

pub(crate) use listing::{Search, listed};
pub(crate) use step::{Context, Feed, Job, Place, Sink, Step, join};

use crate::location::Location;
use crate::risk::Effect;
use crate::{Machine, rules};

/// A command line, read through its wrappers and scripts.
pub struct Reading<'a> {
    pub(crate) call: &'a ShellCall,
    pub(crate) machine: &'a dyn Machine,
    pub(crate) steps: Vec<Step>,
    /// What each step does to files, worked out when it is first asked for.
    pub(crate) effects: OnceCell<Vec<Vec<Effect>>>,
    pub(crate) clock: clock::Clock,
    /// The one copy of the line that all findings share.
    pub(crate) line: OnceCell<Arc<str>>,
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
}

impl<'a> Reading<'a> {
    /// Reads a line. Fails with a finding of kind `error` when the line is past a limit.
    pub fn new(call: &'a ShellCall, machine: &'a dyn Machine) -> Result<Self, Box<Finding>> {
        walker::Walker::read(call, machine).map_err(|limit| Box::new(refusal(limit)))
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
            })
            .collect()
    }

    /// Whether the line runs tests, a build, a type check or a linter, and waits for the outcome.
    pub fn verifies(&self) -> bool {
        self.steps.iter().any(|step| {
            let by_task = || {
                step.cases
                    .iter()
                    .any(|case| step.select(&case.task).iter().any(crate::tasks::verifies))
            };
            step.context.job != Job::Background
                && (step.is(Trait::Verifies) && !step.cases.is_empty() || by_task())
        })
    }

    /// The folder that the call starts in, if `context` is on this machine and it is known.
    pub(crate) fn cwd(&self, context: &Context) -> Option<&'a Path> {
        self.call.cwd.as_deref().filter(|_| context.place == Place::Here)
    }

    /// The path that `location` names, if it can be looked at.
    pub(crate) fn path(&self, location: &Location, context: &Context) -> Option<PathBuf> {
        location.path(Some(self.cwd(context)?), self.machine)
    }

    /// The content of the file that `word` names, if it can be looked at.
    pub(crate) fn read(&self, word: &Word, context: &Context) -> Option<String> {
        self.machine.read(&self.path(&context.locate(word), context)?)
    }

    pub(crate) fn linked(&self, link: &step::StepLink) -> Option<&Step> {
        let index = *link.get()?;
        // A wrapper's streams are those of the command that it starts.
        self.steps.get(index..)?.iter().find(|step| !step.is_wrapper).or(self.steps.get(index))
    }

    /// The steps that the output of `step` passes through, in order.
    pub(crate) fn downstream<'s>(&'s self, step: &'s Step) -> impl Iterator<Item = &'s Step> {
        let next = |step: &Step| match &step.context.output {
            Sink::Step(link) => self.linked(link),
            _ => None,
        };
        std::iter::successors(next(step), move |step| next(step)).take(MAX_NESTING)
    }

    /// The steps that the input of a command has passed through, nearest first.
    pub(crate) fn upstream<'s>(
        &'s self,
        context: &Context,
    ) -> impl Iterator<Item = &'s Step> + use<'s, 'a> {
        let previous = |context: &Context| match &context.input {
            Feed::Step(link) => self.linked(link),
            _ => None,
        };
        std::iter::successors(previous(context), move |step| previous(&step.context))
            .take(MAX_NESTING)
    }

    /// The text that a command gets as input, where the line or a readable file gives it.
    pub(crate) fn input_text(&self, context: &Context) -> Option<String> {
        let mut input = context;
        for step in self.upstream(context) {
            if step.is(Trait::Echoes) {
                return Some(join(&step.select("operands")).replace("\\n", "\n"));
            }
            match (step.name.as_str(), step.select("operands").as_slice()) {
                ("cat", []) | ("tee", _) => input = &step.context,
                ("cat", [file]) => return self.read(file, &step.context),
                _ => return None,
            }
        }
        match &input.input {
            Feed::Text(word) => Some(word.text.clone()),
            Feed::File(file) => self.read(file, input),
            Feed::Nothing | Feed::Something | Feed::Step(_) => None,
        }
    }

    /// The command on the line that leads to `context`.
    pub(crate) fn typed(&self, context: &Context) -> &'a str {
        self.call.command.get(context.span.start..context.span.end).unwrap_or_default().trim()
    }

    /// A finding about `step`, which `does` something: a phrase to follow the word "it".
    pub(crate) fn finding(
        &self,
        step: &Step,
        rule: Rule,
        action: Action,
        does: &str,
        instead: String,
    ) -> Finding {
        let context = &step.context;
        let invocation = Invocation {
            line: Arc::clone(self.line.get_or_init(|| self.call.command.as_str().into())),
            span: Some(context.span),
            nested: context.nested_text.clone(),
            source: context.source.as_deref().map(Arc::from),
        };
        Finding {
            rule: rule.id().into(),
            kind: rules::kind(rule),
            action,
            subject: Subject::Command(invocation),
            effects: Vec::new(),
            why: Reason::Does(does.to_owned()),
            instead,
        }
    }
}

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
            "The command has too many parts to be checked in time.".to_owned(),
            "Split it into several simpler commands.",
        ),
    };
    Finding::error("input-limit", cause, mend)
}
