//! The loss and secret policy: weighs what a command does against what is there.

mod deletion;
mod effects;
mod exposure;
mod file_tools;
mod git;
mod inventory;
mod ledger;
mod names;
mod notes;
mod overwrite;
mod site;
mod tamper;

use handrail_core::{Action, Finding};
use handrail_programs::{Case, Check, Language, Rule, Trait};
use handrail_shell::Limit;

pub use file_tools::{FileAccess, file_risks};

use crate::location::Anchor;
use crate::reading::{Feed, Place, Step, join, refusal};
use crate::{Reading, code};
pub(crate) use effects::Effect;
use effects::Verb;
use exposure::Fate;
use ledger::Ledger;
use site::Site;

/// A finding before it is tied to a command.
#[derive(Debug)]
struct Objection {
    rule: Rule,
    /// A phrase to follow the word "it".
    does: String,
    instead: &'static str,
}

impl Objection {
    fn new(rule: Rule, does: impl Into<String>, instead: &'static str) -> Self {
        Self { rule, does: does.into(), instead }
    }

    /// A person can agree to anything but a write that is certain to be a mistake.
    fn action(&self) -> Action {
        if self.rule == Rule::MaskWrite { Action::Block } else { Action::Confirm }
    }
}

impl Reading<'_> {
    /// What would be lost or exposed, and what would defeat Handrail itself.
    pub fn risks(&self) -> Vec<Finding> {
        self.try_risks().unwrap_or_else(|limit| vec![refusal(limit)])
    }

    fn try_risks(&self) -> Result<Vec<Finding>, Limit> {
        let (mut ledger, mut findings) = (Ledger::default(), Vec::new());
        for (index, step) in self.steps.iter().enumerate() {
            self.clock.tick(1)?;
            let effects = self.effects().get(index).ok_or(Limit::Work)?;
            let site = self.cwd(&step.context).map(|cwd| Site { machine: self.machine, cwd });
            let mut objections = self.stated_objections(index, site, &mut ledger);
            if step.context.place != Place::Throwaway {
                let writes = effects.iter().any(|effect| effect.verb.changes_target());
                let content = if writes { self.written_text(step) } else { String::new() };
                for batch in effects.chunks(Ledger::MAX_ENTRIES) {
                    self.clock.tick(batch.len())?;
                    objections.extend(self.file_objections(index, batch, &content, site, &ledger));
                }
                self.note(step, effects, site, &mut ledger);
            }
            let finding = |objection: Objection| {
                self.finding(
                    step,
                    objection.rule,
                    objection.action(),
                    &objection.does,
                    objection.instead.to_owned(),
                )
            };
            findings.extend(objections.into_iter().map(finding));
        }
        Ok(crate::rules::tidy(findings))
    }

    /// The objections that follow from a step's cases, and from the code that it is handed.
    fn stated_objections(
        &self,
        index: usize,
        site: Option<Site<'_>>,
        ledger: &mut Ledger,
    ) -> Vec<Objection> {
        let step = &self.steps[index];
        let mut objections = Vec::new();
        if step.presumed == Some(Rule::FrameworkReset) {
            let does = format!("{}, to judge by its name", Rule::FrameworkReset.summary());
            objections.push(Objection::new(
                Rule::FrameworkReset,
                does,
                "Take a dump first, or apply only the new migrations.",
            ));
        }
        for &case in step.cases.iter().filter(|_| !step.is_dry_run()) {
            objections.extend(match case.check {
                Some(Check::Git) if step.context.place != Place::Throwaway => {
                    git::assess(step, site, ledger)
                }
                Some(Check::Crontab) => self.replacing_crontab(index),
                _ if case.rule == Some(Rule::SecretPrint)
                    && self.fate_of_output(index) != Some(Fate::Shown) =>
                {
                    None
                }
                _ => stated(case),
            });
            let Some(text) = self.code(step, case) else { continue };
            objections.extend(
                code::data_loss(case.language, &text)
                    .map(|(rule, does, instead)| Objection::new(rule, does, instead)),
            );
            if case.language == Language::General {
                objections.extend(tamper::mentioning(site, &text));
            }
        }
        objections
    }

    fn replacing_crontab(&self, index: usize) -> Option<Objection> {
        let lists_jobs = |step: &Step| step.name == "crontab" && step.holds("-l");
        let instead = "Keep the existing jobs: `(crontab -l; echo 'JOB') | crontab -`.";
        (!self.steps[..index].iter().rev().take(Ledger::MAX_ENTRIES).any(lists_jobs))
            .then(|| Objection::new(Rule::CrontabReplace, "replaces all scheduled jobs", instead))
    }

    fn file_objections(
        &self,
        index: usize,
        effects: &[Effect],
        content: &str,
        site: Option<Site<'_>>,
        ledger: &Ledger,
    ) -> Vec<Objection> {
        let step = &self.steps[index];
        let mut objections = Vec::new();
        for effect in effects {
            let (site, location) = (site.filter(|_| !effect.elsewhere), &effect.target);
            objections.extend(self.exposure(index, effect, site));
            if effect.verb.changes_target() {
                let by_variable = || {
                    tamper::mentioning(None, self.typed(&step.context))
                        .filter(|_| location.anchor == Anchor::Unknown)
                };
                objections.extend(tamper::changing(site, location, content).or_else(by_variable));
            }
            match effect.verb {
                Verb::Overwrite | Verb::Edit => {
                    objections.extend(tamper::masking(site, location, content));
                    objections.extend(overwrite::writing(site, step, effect, ledger));
                }
                Verb::ChangePermissions if effect.recursive => {
                    objections.extend(overwrite::changing_permissions(
                        site,
                        location,
                        &join(&step.select("operands[0]")),
                    ));
                }
                _ => {}
            }
        }
        let deletions: Vec<&Effect> =
            effects.iter().filter(|effect| effect.verb == Verb::Delete).collect();
        let loss = (!deletions.is_empty())
            .then(|| deletion::loss(site, &deletions, ledger, step.context.source.is_some()))
            .flatten();
        objections.extend(loss.map(|what| {
            Objection::new(Rule::DeleteFiles, format!("deletes {what}"), deletion::ADVICE)
        }));
        objections
    }

    /// What the line spells out of the text that a step writes.
    fn written_text(&self, step: &Step) -> String {
        let is_search =
            step.is(Trait::ReadOnly) && !step.is(Trait::Echoes) && step.name.contains("grep")
                || step.name == "rg";
        let arguments = if is_search { String::new() } else { join(&step.words) };
        match step.context.input {
            Feed::Text(_) | Feed::Step(_) => {
                arguments + &self.input_text(&step.context).unwrap_or_default()
            }
            _ => arguments,
        }
    }
}

/// The objection that a case states outright.
fn stated(case: &'static Case) -> Option<Objection> {
    let rule = case.rule.filter(|rule| rule.usual_wait().is_none())?;
    Some(Objection::new(
        rule,
        if case.why.is_empty() { rule.summary() } else { &case.why },
        &case.instead,
    ))
}
