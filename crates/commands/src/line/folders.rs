//! Finds out where a command runs when the `cd` before it fails.

use handrail_programs::matches;
use handrail_shell::{HoleKind, Word};

use super::walker::Walker;
use super::{Context, Step};
use crate::location::Location;

/// How many earlier commands are searched for one that makes the folder.
const REACH: usize = 256;
/// Commands that make the folders that they name, or that test for them.
const PREPARES: &str = "{mkdir,md,new-item,ni,mv,move-item,cp,copy-item,ln,[,test,test-path}";

impl Walker<'_> {
    /// Moves `context` back to where the line was, if it follows an unchecked `cd` to a folder that
    /// is not there. Should a program make that folder first, there is nothing old in it to lose.
    pub fn allow_for_failed_cd(&self, text: &str, context: &mut Context) {
        let (Some(before), Some(wanted)) =
            (context.scope.folder_on_failure(), context.scope.folder())
        else {
            return;
        };
        let is_known = context
            .with_defaults(wanted)
            .holes
            .iter()
            .all(|hole| matches!(hole.kind, HoleKind::Home | HoleKind::WorkingFolder));
        // Bash's own test is no command, so the steps do not show it.
        if !is_known || (context.conditional && text.contains("[[ -d")) {
            return;
        }
        let location = context.folder();
        let mut earlier = self.line.steps.iter().rev().take(REACH);
        if !self.is_in_missing_folder(context) || earlier.any(|step| prepares(step, &location)) {
            return;
        }
        let before = before.clone();
        context.missed_folder = Some(location.to_string().into());
        context.scope.enter(&before);
        // The `cd` before this one has failed as well.
        if self.is_in_missing_folder(context)
            && let Some(disk) = self.line.disk(context)
        {
            context.scope.enter(&Word::literal(disk.cwd.to_string_lossy()));
        }
    }

    fn is_in_missing_folder(&self, context: &Context) -> bool {
        self.folder(context).is_some_and(|path| self.line.machine.kind(&path).is_none())
    }
}

fn prepares(step: &Step, folder: &Location) -> bool {
    let is_related = |word: &Word| {
        let named = step.context.locate(word);
        !named.parts.is_empty() && (named.contains(folder) || folder.contains(&named))
    };
    matches(PREPARES, &step.name) && step.words[1..].iter().any(is_related)
}
