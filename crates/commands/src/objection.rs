//! What a check has against a command or a file tool.

use std::collections::HashSet;

use handrail_core::{Action, Effect, Finding, Kind, Reason, Subject};
use handrail_programs::Rule;

use crate::disk::NamedPath;

/// The advice where only a person may act.
pub(crate) const ASK_FOR_CHANGE: &str =
    "Tell the user what should change, and let them make the change.";

/// A finding before it is tied to its subject.
#[derive(Debug)]
pub(crate) struct Objection {
    pub rule: Rule,
    /// A phrase to follow the word "it".
    pub does: String,
    pub instead: String,
    pub effects: Vec<Effect>,
}

impl Objection {
    pub fn new(rule: Rule, does: impl Into<String>, instead: impl Into<String>) -> Self {
        Self { rule, does: does.into(), instead: instead.into(), effects: Vec::new() }
    }

    pub fn with(mut self, effects: impl IntoIterator<Item = Effect>) -> Self {
        self.effects.extend(effects);
        self
    }

    /// Notes that the credentials in `file` are at stake.
    pub fn exposing(self, file: NamedPath<'_>) -> Self {
        self.with([Effect::Exposes(file.at_stake())])
    }

    /// Notes that the content of `file` is at stake.
    pub fn replacing(self, file: NamedPath<'_>) -> Self {
        self.with([Effect::Replaces(file.at_stake())])
    }

    pub fn about(self, subject: Subject) -> Finding {
        // Nobody would agree to a hang, or to a write that is certain to be a mistake.
        let is_refused = self.rule.usual_wait().is_some() || self.rule == Rule::MaskWrite;
        Finding {
            rule: self.rule.id().into(),
            kind: kind_of(self.rule),
            action: if is_refused { Action::Block } else { Action::Confirm },
            subject,
            effects: self.effects,
            why: Reason::Does(self.does),
            instead: self.instead,
        }
    }
}

/// What a built-in rule finds.
pub fn kind_of(rule: Rule) -> Kind {
    match rule {
        _ if rule.usual_wait().is_some() => Kind::Hang,
        Rule::CredentialRead
        | Rule::CredentialSend
        | Rule::CredentialCommit
        | Rule::SecretPrint => Kind::Secret,
        _ => Kind::Destructive,
    }
}

/// Keeps the first finding of each rule about each command.
pub(crate) fn without_repeats(mut findings: Vec<Finding>) -> Vec<Finding> {
    let mut seen = HashSet::new();
    findings.retain(|finding| {
        let place = finding.invocation().map(|command| (command.span, command.nested.clone()));
        seen.insert((finding.rule.clone(), place))
    });
    findings
}
