//! The other git commands of a line, for checks whose answer those could make untrue.

use handrail_shell::Word;

use crate::line::{CommandLine, Step};
use crate::loss::earlier::MAX_NOTES;

/// The steps before and after `step`. A very long line has none to give, which keeps checks linear.
pub(super) fn around<'a>(
    line: &'a CommandLine<'_>,
    step: &Step,
) -> Option<(&'a [Step], &'a [Step])> {
    (line.steps.len() <= MAX_NOTES).then(|| line.split_at(step))
}

/// The local branches that `steps` may delete or move back. A `*` stands for any.
pub(super) fn leaving_branches<'a>(steps: impl Iterator<Item = &'a Step>) -> Vec<&'a str> {
    let name = |word: &'a Word| if word.is_literal() { word.text.as_str() } else { "*" };
    let mut branches = Vec::new();
    for step in steps {
        if step.is_git("branch") && step.has_any("-d -D --delete -f --force -M -C") {
            branches.extend(step.operands().iter().map(name));
        } else if (step.is_git("{reset,update-ref}") && !step.operands().is_empty())
            || (step.is_git("{checkout,switch}") && step.value("-B -C --force-create").is_some())
        {
            branches.push("*");
        }
    }
    branches
}
