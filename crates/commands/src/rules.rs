//! What the findings of the built-in rules have in common.

use std::collections::HashSet;

use handrail_core::{Finding, Kind};
use handrail_programs::Rule;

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
pub(crate) fn tidy(mut findings: Vec<Finding>) -> Vec<Finding> {
    let mut seen = HashSet::new();
    findings.retain(|finding| {
        let place = finding.invocation().map(|command| (command.span, command.nested.clone()));
        seen.insert((finding.rule.clone(), place))
    });
    findings
}
