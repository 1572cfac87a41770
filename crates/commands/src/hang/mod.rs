//! The hang policy: weighs how a program waits against how it would be run.

mod advice;
mod wait_loop;

use handrail_core::{Dialect, Effect, Finding, ShellTraits, Stdin, Subject};
use handrail_programs::{Case, Rule, Trait, Wait};
use handrail_shell::Word;

use crate::line::{CommandLine, Feed, Job, Place, Sink, Step};
use crate::objection::without_repeats;

/// A way in which a step waits. It is a hang if the call waits too, and nothing ends the wait.
#[derive(Clone, Copy)]
struct Waiting<'a> {
    step: &'a Step,
    rule: Rule,
    /// The case that says so; none if it is presumed from the step's name or shape.
    case: Option<&'a Case>,
    wait: Wait,
}

/// What would keep the call from returning: one finding for each rule and offending command.
pub fn hangs(line: &CommandLine<'_>) -> Vec<Finding> {
    let last_kill = line.steps.iter().rposition(|step| step.is(Trait::Kills));
    let mut findings = Vec::new();
    for (index, step) in line.steps.iter().enumerate() {
        let is_killed_later = last_kill.is_some_and(|kill| kill > index);
        for waiting in waits_of(line, step) {
            if waiting.holds_call(line, is_killed_later) && waiting.never_ends(line) {
                let objection = advice::explain(line, waiting).with(waiting.prompt());
                findings.push(objection.about(Subject::Command(line.invocation(step))));
            }
        }
    }
    without_repeats(findings)
}

fn waits_of<'a>(line: &CommandLine<'_>, step: &'a Step) -> impl Iterator<Item = Waiting<'a>> {
    let stated = step.cases.iter().filter_map(|&case| Some((case.rule?, Some(case))));
    let is_endless = drains_endless_device(step) || wait_loop::finds_itself(line, step);
    let presumed = step.presumed.or(is_endless.then_some(Rule::Endless));
    stated.chain(presumed.map(|rule| (rule, None))).filter_map(move |(rule, case)| {
        let usual = rule.usual_wait()?;
        let wait = case.and_then(|case| case.wait).unwrap_or(usual);
        Some(Waiting { step, rule, case, wait })
    })
}

impl<'a> Waiting<'a> {
    /// Whether the call would wait for the step.
    fn holds_call(self, line: &CommandLine<'_>, is_killed_later: bool) -> bool {
        let context = &self.step.context;
        // A script's author had reasons for its branches, and we cannot tell which is taken.
        if context.conditional && context.source.is_some() {
            return false;
        }
        match context.job {
            Job::Foreground => true,
            Job::Detached => false,
            Job::Spawned => {
                self.wait == Wait::Forever && line.call.traits.job_holds_output && !is_killed_later
            }
            Job::Background => {
                // A PowerShell job has streams of its own.
                let output_holds_call = context.dialect == Dialect::Bash
                    && (line.call.traits.job_holds_output || context.place == Place::Remote);
                let last = line.downstream(self.step).last().unwrap_or(self.step);
                let shares_output =
                    context.errors_reach_call || matches!(last.context.output, Sink::Call);
                self.wait == Wait::Forever && output_holds_call && shares_output && !is_killed_later
            }
        }
    }

    /// Whether what the step waits for would never come.
    fn never_ends(self, line: &CommandLine<'_>) -> bool {
        let context = &self.step.context;
        let traits = &line.call.traits;
        let is_unfed = matches!(context.input, Feed::Nothing);
        let writes_to_terminal =
            context.stdin == Stdin::Pty && matches!(context.output, Sink::Call);
        match self.wait {
            Wait::Forever => {
                // A stream ends when its reader leaves; a quiet server never notices.
                let is_cut_short = matches!(self.rule, Rule::Follow | Rule::Endless)
                    && line.downstream(self.step).any(|reader| reader.is(Trait::QuitsEarly));
                !(line.call.timeout || traits.returns_while_running || is_cut_short)
            }
            Wait::Person => true,
            // A script carries on past a question that meets end of file.
            Wait::Dialogue => {
                is_unfed && (context.source.is_none() || context.stdin != Stdin::Null)
            }
            Wait::Input => is_unfed && context.stdin != Stdin::Null,
            Wait::Terminal => context.stdin == Stdin::Pty,
            Wait::Pager => writes_to_terminal,
            Wait::DefaultPager => writes_to_terminal && self.pager_waits(traits),
            Wait::DefaultEditor => self.usual_editor().is_none_or(waits_for_person),
            Wait::GitEditor => self.git_editor_waits(traits),
        }
    }

    fn pager_waits(self, traits: &ShellTraits) -> bool {
        let pager = self
            .step
            .git_setting("core.pager")
            .or_else(|| self.variable("GIT_PAGER"))
            .or_else(|| self.variable("PAGER"));
        pager.map_or(!traits.pager_disabled, waits_for_person)
    }

    fn git_editor_waits(self, traits: &ShellTraits) -> bool {
        let mut editor = None;
        if self.rule == Rule::GitInteractive {
            editor = self
                .variable("GIT_SEQUENCE_EDITOR")
                .or_else(|| self.step.git_setting("sequence.editor"));
        }
        editor = editor.or_else(|| self.variable("GIT_EDITOR"));
        // A host disables the editor through `GIT_EDITOR`, which outranks the remaining choices.
        if editor.is_none() && traits.git_editor_disabled && self.step.context.place == Place::Here
        {
            return false;
        }
        editor
            .or_else(|| self.step.git_setting("core.editor"))
            .or_else(|| self.usual_editor())
            .is_none_or(waits_for_person)
    }

    /// What could be typed to end the wait, if anything.
    fn prompt(self) -> Option<Effect> {
        match self.rule {
            Rule::TtyPrompt if self.step.name == "sudo" => Some(Effect::PromptsForPassword),
            Rule::Prompt | Rule::TtyPrompt | Rule::Login | Rule::Stdin | Rule::Repl => {
                Some(Effect::Prompts)
            }
            _ => None,
        }
    }

    fn variable(self, name: &str) -> Option<&'a str> {
        Some(&self.step.context.scope.exported(name)?.text)
    }

    fn usual_editor(self) -> Option<&'a str> {
        self.variable("VISUAL").or_else(|| self.variable("EDITOR"))
    }
}

/// Whether a filter is fed a device that never reaches end of file.
fn drains_endless_device(step: &Step) -> bool {
    let is_endless =
        |file: &Word| handrail_programs::matches("/dev/{zero,random,urandom}", &file.text);
    matches!(&step.context.input, Feed::File(file) if is_endless(file))
        && step.is(Trait::ReadOnly)
        && !step.is(Trait::QuitsEarly)
        && !step.has_any("-N -n -l")
}

/// Whether the value of `EDITOR` or `PAGER` is a real editor or pager, and not `true` or `cat`.
fn waits_for_person(command: &str) -> bool {
    let name = handrail_programs::plain_name(command.split_whitespace().next().unwrap_or_default());
    handrail_programs::find(&name, Dialect::Bash).is_some_and(|entry| {
        entry.cases().any(|case| matches!(case.rule, Some(Rule::Editor | Rule::Pager)))
    })
}
