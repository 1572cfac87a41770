//! Turns parsed scripts into steps, and descends into whatever each step starts.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::rc::Rc;

use handrail_core::{MAX_COMMAND_BYTES, MAX_NESTING, ShellCall, Span, Stdin};
use handrail_programs::{Language, Rule, Trait, Usage};
use handrail_shell::{Budget, EndlessLoop, HoleKind, Input, Limit, Output, Redirect, Script, Word};

use super::step::StepLink;
use super::{CommandLine, Context, Feed, Job, Place, Sink, Step, git_options};
use crate::location::Location;
use crate::tasks::TaskFiles;
use crate::{Machine, Platform};

/// The budget of one line, in bytes of text. Wrappers and scripts read the same text again.
const ALLOWANCE: usize = 4 * MAX_COMMAND_BYTES;
/// What a command or a path costs beyond its text, so that a line has at most about 60,000.
pub(super) const ITEM_COST: usize = 1 << 10;
/// The most words in one command, whose work cannot be interrupted.
const MAX_WORDS: usize = 50_000;

pub(super) type Outcome = Result<(), Limit>;

pub(super) struct Walker<'a> {
    pub line: CommandLine<'a>,
    pub task_files: TaskFiles<'a>,
    /// The tasks and script files being read, so that a cycle is followed once.
    open: Vec<String>,
    /// A command such as `source` or `eval` may have set any variable.
    has_sourced: bool,
    /// The files that earlier commands on the line write, with their content.
    pub written: HashMap<Location, String>,
}

impl<'a> Walker<'a> {
    /// The steps of `call`, still without their effects.
    pub fn read(call: &'a ShellCall, machine: &'a dyn Machine) -> Result<CommandLine<'a>, Limit> {
        let mut walker = Self {
            line: CommandLine {
                call,
                machine,
                steps: Vec::new(),
                budget: Budget::new(ALLOWANCE),
                shared_text: OnceCell::new(),
            },
            task_files: TaskFiles::new(machine),
            open: Vec::new(),
            has_sourced: false,
            written: HashMap::new(),
        };
        let mut context = Context {
            dialect: call.dialect,
            platform: if call.remote.is_some() { Platform::Unix } else { machine.platform() },
            is_unset: machine.unset_variables(),
            stdin: call.traits.stdin,
            errors_reach_call: true,
            job: if call.background { Job::Detached } else { Job::Foreground },
            place: if call.remote.is_some() { Place::Remote } else { Place::Here },
            ..Context::default()
        };
        if let Some(directory) = &call.directory {
            context.scope.enter(&Word::path(directory));
        }
        if let Some(input) = &call.input {
            if input.len() > MAX_COMMAND_BYTES {
                return Err(Limit::Size);
            }
            context.input = Feed::Text(Rc::new(Word::literal(input)));
        }
        let script = walker.parse(&call.command, &context)?;
        if script.redirects_input && call.traits.redirect_opens_stdin {
            context.stdin = context.stdin.max(Stdin::Open);
        }
        walker.walk(&call.command, script, &context)?;
        Ok(walker.line)
    }

    /// Reads shell text that a step runs.
    pub fn script(&mut self, text: &str, context: &Context) -> Outcome {
        let script = self.parse(text, context)?;
        self.walk(text, script, context)
    }

    /// Runs `read`, unless the task, file or alias with this `key` is already being read.
    pub fn unless_open(&mut self, key: String, read: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        if self.open.contains(&key) {
            return Ok(());
        }
        self.open.push(key);
        read(self)?;
        self.open.pop();
        Ok(())
    }

    pub fn parse(&mut self, text: &str, context: &Context) -> Result<Script, Limit> {
        if text.len() > MAX_COMMAND_BYTES {
            return Err(Limit::Size);
        }
        self.line.budget.spend(text.len())?;
        handrail_shell::parse(text, context.dialect, &context.scope)
    }

    pub fn walk(&mut self, text: &str, script: Script, outer: &Context) -> Outcome {
        // A pipe's ends are given as indexes of invocations, each of which may become many steps.
        let links: Vec<StepLink> = script.invocations.iter().map(|_| StepLink::default()).collect();
        let link = |invocation: usize| links.get(invocation).cloned().unwrap_or_default();
        let sink = |stdout| match stdout {
            Output::Inherited => outer.output.clone(),
            Output::Null => Sink::Null,
            Output::File | Output::Pipe(None) => Sink::File,
            Output::Captured => Sink::Captured,
            Output::Pipe(Some(reader)) => Sink::Step(link(reader)),
        };
        let loop_step = |endless: EndlessLoop| {
            let mut context =
                outer.with_streams(sink(endless.stdout), endless.stderr, endless.background);
            context.place_at(text, endless.span);
            Step { presumed: Some(Rule::Endless), context, ..Step::default() }
        };
        let mut loops = script.endless_loops.into_iter().peekable();
        for (index, invocation) in script.invocations.into_iter().enumerate() {
            // A loop keeps its place among the commands, since a later one may kill it.
            while let Some(endless) = loops.next_if(|it| it.next_invocation <= index) {
                self.line.steps.push(loop_step(endless));
            }
            links[index].get_or_init(|| self.line.steps.len());
            let mut context = outer.with_streams(
                sink(invocation.stdout),
                invocation.stderr,
                invocation.background,
            );
            context.place_at(text, invocation.span);
            context.scope = invocation.scope;
            context.conditional |= invocation.conditional;
            context.sustains_loop = invocation.sustains_loop;
            self.allow_for_failed_cd(text, &mut context);
            context.input = match invocation.stdin {
                Input::Inherited => context.input,
                Input::Terminal => Feed::Nothing,
                Input::Null | Input::Pipe(None) => Feed::Something,
                Input::File(file) => Feed::File(file),
                Input::Text(text) => Feed::Text(text),
                Input::Pipe(Some(writer)) => Feed::Step(link(writer)),
            };
            self.command(invocation.words.into(), invocation.redirects, context)?;
        }
        self.line.steps.extend(loops.map(loop_step));
        Ok(())
    }

    /// Adds a step, and then the steps that it starts.
    pub fn command(
        &mut self,
        mut words: Rc<[Word]>,
        redirects: Vec<Redirect>,
        mut context: Context,
    ) -> Outcome {
        if context.depth > MAX_NESTING {
            return Err(Limit::Nesting);
        }
        if words.len() > MAX_WORDS {
            return Err(Limit::Work);
        }
        let size: usize = words.iter().map(|word| word.text.len() + size_of::<Word>()).sum();
        self.line.budget.spend(ITEM_COST + size)?;

        if self.has_sourced || context.place != Place::Here {
            context.is_unset = None;
        }

        let name = words.first().map(program_name).unwrap_or_default();
        let is_git = name == "git";
        if is_git {
            words = git_options::with_whole_options(words);
        }
        let own_script = self.own_script(&name, &words, &context);
        let usage = if own_script.is_some() || words.is_empty() {
            None
        } else {
            let known = handrail_programs::find(&name, context.dialect_of(&name));
            Some(Usage::new(known.unwrap_or_else(handrail_programs::unknown), Rc::clone(&words)))
        };
        let cases =
            usage.as_ref().map(|usage| usage.cases(context.situation())).unwrap_or_default();
        for folder in usage.iter().flat_map(|usage| usage.select(&usage.program().folder)) {
            context.scope.enter(&folder);
        }

        let index = self.line.steps.len();
        let runs_code = cases.iter().any(|case| case.language == Language::General);
        self.line.steps.push(Step {
            name,
            words,
            usage,
            cases,
            redirects,
            context,
            ..Step::default()
        });
        self.note_written_file(index);
        self.has_sourced |= self.line.steps[index].is(Trait::SameShell);
        match own_script {
            Some(script) => self.run_own_script(index, &script)?,
            None => self.descend(index)?,
        }
        if is_git {
            self.git_alias(index)?;
        }
        self.line.steps[index].is_wrapper = self.line.steps.len() > index + 1 && !runs_code;
        Ok(())
    }
}

/// The plain name of the program that a command's first word starts.
fn program_name(word: &Word) -> String {
    let variable = match word.sole_hole() {
        Some(HoleKind::Variable { name, .. }) => name,
        _ => "",
    };
    handrail_programs::plain_name(match variable {
        "EDITOR" | "VISUAL" => "editor",
        "PAGER" => "less",
        "SHELL" => "sh",
        // A release of an Erlang or Elixir application takes the application's name.
        _ if word.text.contains("rel/")
            && handrail_programs::matches("{,*/}rel/*/bin/*", &word.text) =>
        {
            "erlang-release"
        }
        _ => &word.text,
    })
}

impl Context {
    /// These conditions as the streams and the `&` of one command change them.
    fn with_streams(&self, output: Sink, stderr: Output, background: bool) -> Self {
        Self {
            output,
            errors_reach_call: self.errors_reach_call && stderr == Output::Inherited,
            job: if background { self.job.max(Job::Background) } else { self.job },
            ..self.clone()
        }
    }

    /// Records where in `text` a command stands: on the line itself, or in a nested script.
    fn place_at(&mut self, text: &str, span: Span) {
        if self.depth == 0 {
            self.span = span;
        } else {
            self.nested_text = text.get(span.start..span.end).map(|text| text.trim().into());
        }
    }
}
