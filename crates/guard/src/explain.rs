//! Puts findings into words. Text is masked first and cut afterwards, so that no part of a secret is left.

use handrail_core::{Explanation, Finding, Invocation, Reason, Subject};
use handrail_redact::Redactor;

use crate::text::{excerpt, first_line};

const MAX_COMMAND: usize = 200;
const MAX_PATH: usize = 1000;
const MAX_SENTENCE: usize = 2500;
/// Nobody reads more, and each one costs a pass of the redactor.
const MAX_EXPLAINED: usize = 100;

/// The findings as they may be shown and stored, each once.
///
/// The first of each rule is kept however many come before it, since in observe mode it may be the one that decides.
pub(crate) fn explain_all(redactor: &Redactor, findings: &[Finding]) -> Vec<Explanation> {
    let mut explanations: Vec<Explanation> = Vec::new();
    for (index, finding) in findings.iter().enumerate() {
        if index >= MAX_EXPLAINED && explanations.iter().any(|old| old.rule == finding.rule) {
            continue;
        }
        let new = explain(redactor, finding);
        let reads_the_same = |old: &Explanation| {
            old.rule == new.rule && old.command == new.command && old.why == new.why
        };
        if !explanations.iter().any(reads_the_same) {
            explanations.push(new);
        }
    }
    explanations
}

/// A finding as it may be shown and stored.
pub fn explain(redactor: &Redactor, finding: &Finding) -> Explanation {
    let command = match &finding.subject {
        Subject::Event => String::new(),
        Subject::Command(invocation) => first_line(redactor, invocation.typed(), MAX_COMMAND),
        Subject::File(path) => excerpt(redactor, path, MAX_PATH),
    };
    let why = match (&finding.why, finding.invocation()) {
        (Reason::Sentence(sentence), _) => sentence.clone(),
        (Reason::Does(does), Some(Invocation { nested: Some(nested), source, .. })) => {
            let nested = first_line(redactor, nested, MAX_COMMAND);
            match source {
                Some(source) => format!("It runs `{nested}` ({source}), which {does}."),
                None => format!("It runs `{nested}`, which {does}."),
            }
        }
        (Reason::Does(does), _) => format!("It {does}."),
    };
    Explanation {
        rule: finding.rule.clone(),
        kind: finding.kind,
        action: finding.action,
        command,
        span: finding.invocation().and_then(|invocation| invocation.span),
        why: excerpt(redactor, &why, MAX_SENTENCE),
        instead: excerpt(redactor, &finding.instead, MAX_SENTENCE),
    }
}
