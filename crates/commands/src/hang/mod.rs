//! The hang policy: weighs how a program waits against how it would be run.

mod advice;

use handrail_core::{Action, Dialect, Effect, Finding, Stdin};
use handrail_programs::{Rule, Trait, Wait};
use handrail_shell::Word;

use crate::Reading;
use crate::reading::{Feed, Job, Place, Sink, Step};

impl Reading<'_> {
    /// What would keep the call from returning: one finding for each rule and offending command.
    pub fn hangs(&self) -> Vec<Finding> {
        let last_kill = self.steps.iter().rposition(|step| step.is(Trait::Kills));
        let mut findings = Vec::new();
        for (index, step) in self.steps.iter().enumerate() {
            let cases = step.cases.iter().filter_map(|case| Some((case.rule?, Some(*case))));
            let presumed =
                step.presumed.or_else(|| drains_endless_device(step).then_some(Rule::Endless));
            for (rule, case) in cases.chain(presumed.map(|rule| (rule, None))) {
                let Some(wait) =
                    rule.usual_wait().map(|usual| case.and_then(|case| case.wait).unwrap_or(usual))
                else {
                    continue;
                };
                let is_killed_later = last_kill.is_some_and(|kill| kill > index);
                if self.is_awaited(step, wait, is_killed_later)
                    && self.is_kept_waiting(step, rule, wait)
                {
                    let (does, instead) = advice::explain(self, step, rule, case, wait);
                    let finding = self.finding(step, rule, Action::Block, &does, instead);
                    findings.push(Finding {
                        effects: prompt(step, rule).into_iter().collect(),
                        ..finding
                    });
                }
            }
        }
        crate::rules::tidy(findings)
    }

    /// Whether the call would wait for `step`.
    fn is_awaited(&self, step: &Step, wait: Wait, is_killed_later: bool) -> bool {
        let context = &step.context;
        // A script's author had reasons for its branches, and we cannot tell which is taken.
        if context.conditional && context.source.is_some() {
            return false;
        }
        match context.job {
            Job::Foreground => true,
            Job::Detached => false,
            Job::Background => {
                // A PowerShell job has streams of its own.
                let output_holds_call = context.dialect == Dialect::Bash
                    && (self.call.traits.job_holds_output || context.place == Place::Remote);
                let last = self.downstream(step).last().unwrap_or(step);
                let shares_output =
                    context.errors_reach_call || matches!(last.context.output, Sink::Call);
                wait == Wait::Forever && output_holds_call && shares_output && !is_killed_later
            }
        }
    }

    /// Whether what `step` waits for would never come.
    fn is_kept_waiting(&self, step: &Step, rule: Rule, wait: Wait) -> bool {
        let (context, traits) = (&step.context, &self.call.traits);
        let is_unfed = matches!(context.input, Feed::Nothing);
        let writes_to_terminal =
            context.stdin == Stdin::Pty && matches!(context.output, Sink::Call);
        let variable = |name| context.scope.exported(name).cloned();
        let usual_editor = || variable("VISUAL").or_else(|| variable("EDITOR"));
        match wait {
            Wait::Forever => {
                // A stream ends when its reader leaves; a quiet server never notices.
                let is_cut_short = matches!(rule, Rule::Follow | Rule::Endless)
                    && self.downstream(step).any(|reader| reader.is(Trait::QuitsEarly));
                !(self.call.timeout || traits.returns_while_running || is_cut_short)
            }
            Wait::Person => true,
            // A script carries on past a question that meets end of file.
            Wait::Dialogue => {
                is_unfed && (context.source.is_none() || context.stdin != Stdin::Null)
            }
            Wait::Input => is_unfed && context.stdin != Stdin::Null,
            Wait::Terminal => context.stdin == Stdin::Pty,
            Wait::Pager => writes_to_terminal,
            Wait::DefaultPager => {
                let pager = git_setting(step, "core.pager=")
                    .or_else(|| variable("GIT_PAGER"))
                    .or_else(|| variable("PAGER"));
                writes_to_terminal
                    && pager.map_or(!traits.pager_disabled, |pager| waits_for_person(&pager))
            }
            Wait::DefaultEditor => usual_editor().is_none_or(|editor| waits_for_person(&editor)),
            Wait::GitEditor => {
                let for_sequence = || {
                    variable("GIT_SEQUENCE_EDITOR")
                        .or_else(|| git_setting(step, "sequence.editor="))
                };
                let chosen = (rule == Rule::GitInteractive)
                    .then(for_sequence)
                    .flatten()
                    .or_else(|| variable("GIT_EDITOR"));
                if chosen.is_none() && traits.git_editor_disabled && context.place == Place::Here {
                    return false;
                }
                let editor =
                    chosen.or_else(|| git_setting(step, "core.editor=")).or_else(usual_editor);
                editor.is_none_or(|editor| waits_for_person(&editor))
            }
        }
    }
}

/// What could be typed to end the wait, if anything.
fn prompt(step: &Step, rule: Rule) -> Option<Effect> {
    match rule {
        Rule::TtyPrompt if step.name == "sudo" => Some(Effect::PromptsForPassword),
        Rule::Prompt | Rule::TtyPrompt | Rule::Login | Rule::Stdin | Rule::Repl => {
            Some(Effect::Prompts)
        }
        _ => None,
    }
}

/// Whether a filter is fed a device that never reaches end of file.
fn drains_endless_device(step: &Step) -> bool {
    let is_endless =
        |file: &Word| handrail_programs::matches("/dev/{zero,random,urandom}", &file.text);
    matches!(&step.context.input, Feed::File(file) if is_endless(file))
        && step.is(Trait::ReadOnly)
        && !step.is(Trait::QuitsEarly)
        && !step.holds("-N | -n | -l")
}

/// The value that `git -c NAME=value` gives.
fn git_setting(step: &Step, name: &str) -> Option<Word> {
    step.words
        .iter()
        .find(|word| word.text.starts_with(name))
        .map(|word| word.slice(name.len()..word.text.len()))
}

/// Whether the value of `EDITOR` or `PAGER` is a real editor or pager, and not `true` or `cat`.
fn waits_for_person(command: &Word) -> bool {
    let name =
        handrail_programs::plain_name(command.text.split_whitespace().next().unwrap_or_default());
    handrail_programs::find(&name, Dialect::Bash).is_some_and(|entry| {
        entry.cases().any(|case| matches!(case.rule, Some(Rule::Editor | Rule::Pager)))
    })
}
