//! The other git commands of a line, for checks whose answer those could make untrue.

use handrail_programs::matches;
use handrail_shell::Word;

use crate::line::{CommandLine, Step, join};
use crate::loss::earlier::MAX_NOTES;

/// The steps before and after `step`. A very long line has none to give, which keeps checks linear.
pub(super) fn around<'a>(
    line: &'a CommandLine<'_>,
    step: &Step,
) -> Option<(&'a [Step], &'a [Step])> {
    if line.steps.len() > MAX_NOTES {
        return None;
    }
    let at = line.steps.element_offset(step)?;
    Some((&line.steps[..at], &line.steps[at + 1..]))
}

/// Whether `step` is a git command whose subcommand fits `pattern`.
pub(super) fn is_git(step: &Step, pattern: &str) -> bool {
    step.name == "git"
        && step.usage.as_ref().is_some_and(|usage| matches(pattern, &join(usage.subcommand())))
}

/// The local branches that `steps` may delete or move back. A `*` stands for any.
pub(super) fn leaving_branches<'a>(steps: impl Iterator<Item = &'a Step>) -> Vec<&'a str> {
    let name = |word: &'a Word| if word.is_literal() { word.text.as_str() } else { "*" };
    let mut branches = Vec::new();
    for step in steps {
        if is_git(step, "branch") && step.has_any("-d -D --delete -f --force -M -C") {
            branches.extend(step.operands().iter().map(name));
        } else if (is_git(step, "{reset,update-ref}") && !step.operands().is_empty())
            || (is_git(step, "{checkout,switch}") && step.value("-B -C --force-create").is_some())
        {
            branches.push("*");
        }
    }
    branches
}
