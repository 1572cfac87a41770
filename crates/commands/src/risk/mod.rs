//! Runs the checks for losses, leaks and tampering over each step of a line.

mod commit;
mod exposure;
mod file_tools;
mod harmless;
mod kill;
mod mask;
mod mcp_tools;
mod output;
mod pending;
mod remote;
mod tamper;

use handrail_core::{Finding, Subject};
use handrail_programs::{Case, Check, Language, Rule, Trait};

use crate::code;
use crate::line::{CommandLine, Feed, Place, Step, Verb, join, refusal};
use crate::location::Anchor;
use crate::loss::LossCheck;
use crate::objection::{Objection, without_repeats};
use exposure::Destination;
pub use file_tools::{FileAccess, file_risks};
pub use mask::mask_in_arguments;
pub use mcp_tools::tool_risks;

/// What the line would lose or expose, and what would defeat Handrail itself.
pub fn risks(line: &CommandLine<'_>) -> Vec<Finding> {
    let mut losses = LossCheck::default();
    let mut findings = Vec::new();
    let has_mask = |text: &String| text.contains(handrail_redact::MASK);
    let line_has_mask = has_mask(&line.call.command) || line.call.input.iter().any(has_mask);
    for step in &line.steps {
        let mut objections = stated_objections(line, step);
        objections.retain(|objection| !losses.clears(line, step, objection.rule));
        if step.context.place != Place::Throwaway {
            objections.extend(kill::signalling(line, step));
            objections.extend(commit::staging(line, step));
            if line_has_mask {
                objections.extend(mask::passing(line, step));
            }
            objections.extend(objections_to_effects(line, step));
            objections.extend(losses.step(line, step));
        }
        if let Err(limit) = line.budget.check() {
            return vec![refusal(limit)];
        }
        for objection in objections {
            findings.push(objection.about(Subject::Command(line.invocation(step))));
        }
    }
    let mut findings = without_repeats(findings);
    if line.call.remote.is_some() {
        remote::reconsider(line, &mut findings);
    }
    findings
}

/// The objections that follow from the step's cases, and from the code that it is handed.
fn stated_objections(line: &CommandLine<'_>, step: &Step) -> Vec<Objection> {
    let mut objections = Vec::new();
    if step.presumed == Some(Rule::FrameworkReset) {
        let does = format!("{}, to judge by its name", Rule::FrameworkReset.summary());
        let instead = "Apply only the new migrations, or ask the user to reset it.";
        objections.push(Objection::new(Rule::FrameworkReset, does, instead));
    }
    if step.is_dry_run() {
        return objections;
    }
    for &case in &step.cases {
        objections.extend(objection_of_case(line, step, case));
        let Some(text) = line.code(step, case) else { continue };
        objections.extend(code::data_loss(case.language, &text));
        if case.language == Language::General {
            objections.extend(tamper::mentioning(line.machine, &text));
        }
    }
    objections
}

fn objection_of_case(line: &CommandLine<'_>, step: &Step, case: &Case) -> Option<Objection> {
    if case.check == Some(Check::Crontab) {
        return replacing_crontab(line, step);
    }
    let rule = case.rule?;
    let is_hang = rule.usual_wait().is_some();
    let is_unseen_secret = rule == Rule::SecretPrint
        && exposure::destination_of_output(line, step) != Some(Destination::Shown);
    if is_hang || is_unseen_secret {
        return None;
    }
    let does = case.why.as_deref().unwrap_or(rule.summary());
    Some(Objection::new(rule, does, case.instead.as_deref().unwrap_or_default()))
}

fn replacing_crontab(line: &CommandLine<'_>, step: &Step) -> Option<Objection> {
    const REACH: usize = 256;
    if line.before(step, REACH).any(|step| step.name == "crontab" && step.has_any("-l")) {
        return None;
    }
    let instead = "Keep the existing jobs: `(crontab -l; echo 'JOB') | crontab -`.";
    Some(Objection::new(Rule::CrontabReplace, "replaces all scheduled jobs", instead))
}

/// The leaks and the tampering in what a step does to files.
fn objections_to_effects(line: &CommandLine<'_>, step: &Step) -> Vec<Objection> {
    let content = if step.changes_files() { written_text(line, step) } else { String::new() };
    let mut objections = Vec::new();
    for effect in &step.effects {
        let file = line.file_of(step, effect);
        objections.extend(exposure::exposing(line, step, effect));
        if effect.verb.changes_target() {
            objections.extend(match tamper::changing(line.machine, file, &content) {
                None if effect.target.anchor == Anchor::Unknown => {
                    tamper::mentioning(line.machine, line.typed(&step.context))
                }
                by_path => by_path,
            });
        }
        if matches!(effect.verb, Verb::Overwrite | Verb::Edit) {
            objections.extend(mask::writing(file, &content));
        }
    }
    objections
}

/// What the line spells out of the text that the step writes.
fn written_text(line: &CommandLine<'_>, step: &Step) -> String {
    let is_search = step.name == "rg" || (step.is(Trait::ReadOnly) && step.name.contains("grep"));
    let mut text = if is_search { String::new() } else { join(&step.words) };
    if matches!(step.context.input, Feed::Text(_) | Feed::Step(_)) {
        text.push('\n');
        text += &line.input_text(&step.context).unwrap_or_default();
    }
    text
}
