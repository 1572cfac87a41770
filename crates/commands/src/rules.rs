//! The built-in rules as users see them.

use std::collections::HashSet;

use handrail_core::{Finding, Kind};
use handrail_programs as programs;

/// A built-in rule.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Rule {
    /// Its stable id.
    pub id: &'static str,
    /// What it finds.
    pub kind: Kind,
    /// What an offending command does, to follow the word "it".
    pub summary: &'static str,
}

/// Every rule of this crate.
pub fn rules() -> impl Iterator<Item = Rule> {
    programs::Rule::ALL.iter().map(|&rule| Rule {
        id: rule.id(),
        kind: kind(rule),
        summary: rule.summary(),
    })
}

pub(crate) fn kind(rule: programs::Rule) -> Kind {
    match rule.usual_wait() {
        Some(_) => Kind::Hang,
        None if rule.guards_secret() => Kind::Secret,
        None => Kind::Destructive,
    }
}

/// Keeps the first finding of each rule about each command.
pub(crate) fn tidy(mut findings: Vec<Finding>) -> Vec<Finding> {
    let mut seen = HashSet::new();
    findings.retain(|finding| {
        let place = finding.invocation().map(|command| (command.span, command.nested.clone()));
        seen.insert((finding.rule.clone(), place))
    });
    findings
}
