//! The pushes that delete a remote's branch and lose no commit.

use handrail_programs::matches;
use handrail_shell::Word;

use super::neighbours::{around, leaving_branches};
use super::repository_of;
use crate::Count;
use crate::line::{CommandLine, Step};

/// The branches that others build on or deploy from, which matter even when they are merged.
const MAIN_BRANCHES: [&str; 12] = [
    "HEAD",
    "main",
    "master",
    "trunk",
    "production",
    "prod",
    "staging",
    "stable",
    "develop",
    "dev",
    "release*",
    "gh-pages",
];
const DOES_MORE: &str = "-f --force --force-with-lease --mirror --prune --repo";

/// Whether all that a push destroys is side branches whose commits, as last fetched, stay elsewhere.
pub(in crate::loss) fn deletes_only_spare_branches(line: &CommandLine<'_>, step: &Step) -> bool {
    let Some((remote, branches)) = deleted_branches(step) else { return false };
    let Some((before, after)) = around(line, step) else { return false };
    let Some(Ok(git)) = repository_of(line, step).map(|it| it.git()) else { return false };
    // What was fetched says nothing about another address.
    if git.setting(&format!("remote.{remote}.pushurl")).is_some() {
        return false;
    }
    let default = git.default_branch(remote);
    let leaving = leaving_branches(before.iter().chain(after));
    let kept = if leaving.contains(&"*") { Vec::new() } else { merged_revisions(before) };
    branches.into_iter().all(|branch| {
        let is_main = default.as_deref() == Some(branch)
            || MAIN_BRANCHES.iter().any(|pattern| matches(pattern, branch));
        let query = Count::OnlyOnRemote {
            branch: &format!("{remote}/{branch}"),
            lasting: &MAIN_BRANCHES,
            leaving: &leaving,
            kept: &kept,
        };
        !is_main && git.count(query) == Ok(0)
    })
}

/// The remote and the branches that a push deletes there, if it forces nothing.
fn deleted_branches(step: &Step) -> Option<(&str, Vec<&str>)> {
    let is_plain = |word: &Word| word.is_literal() && !word.text.starts_with('+');
    if !step.is_git("push") || step.has_any(DOES_MORE) || !step.operands().iter().all(is_plain) {
        return None;
    }
    let (remote, refspecs) = step.operands().split_first()?;
    let prefix = if step.has_any("-d --delete") { "" } else { ":" };
    let branches: Vec<&str> = refspecs
        .iter()
        .filter_map(|refspec| refspec.text.strip_prefix(prefix))
        .map(|name| name.strip_prefix("refs/heads/").unwrap_or(name))
        .collect();
    (!branches.is_empty()).then_some((remote.text.as_str(), branches))
}

fn merged_revisions(steps: &[Step]) -> Vec<&str> {
    let merges = |step: &&Step| {
        step.is_git("merge") && !step.context.conditional && !step.has_any("--squash --no-commit")
    };
    steps.iter().filter(merges).flat_map(Step::operands).map(|word| word.text.as_str()).collect()
}
