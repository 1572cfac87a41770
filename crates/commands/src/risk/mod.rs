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

pub use file_tools::{FileAccess, file_risks};
pub use mask::mask_in_arguments;
pub use mcp_tools::tool_risks;

use crate::code;
use crate::disk::Disk;
use crate::line::{CommandLine, Feed, FileEffect, Place, Step, Verb, join, refusal};
use crate::location::Anchor;
use crate::loss::LossCheck;
use crate::objection::Objection;
use exposure::Fate;

/// What the line would lose or expose, and what would defeat Handrail itself.
pub fn risks(line: &CommandLine<'_>) -> Vec<Finding> {
    let mut losses = LossCheck::default();
    let mut findings = Vec::new();
    let has_mask = |text: &String| text.contains(handrail_redact::MASK);
    let line_has_mask = has_mask(&line.call.command) || line.call.input.iter().any(has_mask);
    for (index, step) in line.steps.iter().enumerate() {
        let check = StepCheck { line, index, step, disk: line.disk(&step.context), line_has_mask };
        let mut objections = check.stated_objections();
        objections.retain(|objection| !losses.clears(line, step, objection.rule));
        if step.context.place != Place::Throwaway {
            objections.extend(kill::signalling(line, index));
            objections.extend(check.leaks_and_tampering());
            objections.extend(losses.step(line, step));
        }
        if let Err(limit) = line.budget.check() {
            return vec![refusal(limit)];
        }
        for objection in objections {
            findings.push(objection.about(Subject::Command(line.invocation(step))));
        }
    }
    let mut findings = crate::rules::tidy(findings);
    if line.call.remote.is_some() {
        remote::reconsider(line, &mut findings);
    }
    findings
}

/// One step under check.
struct StepCheck<'a> {
    line: &'a CommandLine<'a>,
    index: usize,
    step: &'a Step,
    disk: Option<Disk<'a>>,
    line_has_mask: bool,
}

impl StepCheck<'_> {
    /// The objections that follow from the step's cases, and from the code that it is handed.
    fn stated_objections(&self) -> Vec<Objection> {
        let mut objections = Vec::new();
        if self.step.presumed == Some(Rule::FrameworkReset) {
            let does = format!("{}, to judge by its name", Rule::FrameworkReset.summary());
            let instead = "Apply only the new migrations, or ask the user to reset it.";
            objections.push(Objection::new(Rule::FrameworkReset, does, instead));
        }
        if self.step.is_dry_run() {
            return objections;
        }
        for &case in &self.step.cases {
            objections.extend(self.objection_of_case(case));
            let Some(text) = self.line.code(self.step, case) else { continue };
            objections.extend(code::data_loss(case.language, &text));
            if case.language == Language::General {
                objections.extend(tamper::mentioning(self.line.machine, &text));
            }
        }
        objections
    }

    fn objection_of_case(&self, case: &'static Case) -> Option<Objection> {
        if case.check == Some(Check::Crontab) {
            return self.replacing_crontab();
        }
        let rule = case.rule?;
        let is_hang = rule.usual_wait().is_some();
        let is_unseen_secret = rule == Rule::SecretPrint
            && exposure::fate_of_output(self.line, self.index) != Some(Fate::Shown);
        if is_hang || is_unseen_secret {
            return None;
        }
        let does = case.why.as_deref().unwrap_or(rule.summary());
        Some(Objection::new(rule, does, case.instead.as_deref().unwrap_or_default()))
    }

    fn replacing_crontab(&self) -> Option<Objection> {
        const REACH: usize = 256;
        let mut earlier = self.line.steps[..self.index].iter().rev().take(REACH);
        if earlier.any(|step| step.name == "crontab" && step.has_any("-l")) {
            return None;
        }
        let instead = "Keep the existing jobs: `(crontab -l; echo 'JOB') | crontab -`.";
        Some(Objection::new(Rule::CrontabReplace, "replaces all scheduled jobs", instead))
    }

    fn leaks_and_tampering(&self) -> Vec<Objection> {
        let mut objections = Vec::new();
        let content = if self.step.changes_files() {
            written_text(self.line, self.step)
        } else {
            String::new()
        };
        objections.extend(commit::staging(self.line, self.index, self.disk));
        if self.line_has_mask {
            objections.extend(mask::passing(self.line, self.step));
        }
        for effect in &self.step.effects {
            let disk = effect.seen_on(self.disk);
            objections.extend(exposure::exposing(self.line, self.index, effect, disk));
            if effect.verb.changes_target() {
                objections.extend(self.tampering(effect, &content));
            }
            if matches!(effect.verb, Verb::Overwrite | Verb::Edit) {
                objections.extend(mask::writing(disk, &effect.target, &content));
            }
        }
        objections
    }

    fn tampering(&self, effect: &FileEffect, content: &str) -> Option<Objection> {
        let by_path =
            tamper::changing(self.line.machine, effect.seen_on(self.disk), &effect.target, content);
        if by_path.is_none() && effect.target.anchor == Anchor::Unknown {
            return tamper::mentioning(self.line.machine, self.line.typed(&self.step.context));
        }
        by_path
    }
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
