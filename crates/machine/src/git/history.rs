//! Counts the commits that a command would leave on no branch.

use std::collections::HashSet;
use std::path::PathBuf;

use handrail_commands::{Count, Files, Unknown};

use super::{MAX_PATHS, Repository, lines, records};

/// How many commits are searched for the changes of a branch.
const MAX_SEARCHED: usize = 300;
/// A diff that does not depend on where in a file the change is, and that runs no other program.
const DIFF: [&str; 8] = [
    "diff-tree",
    "-r",
    "-U0",
    "--binary",
    "--no-renames",
    "--no-ext-diff",
    "--no-textconv",
    "--root",
];

impl Repository<'_> {
    pub fn count(&self, query: Count<'_>) -> Result<usize, Unknown> {
        match query {
            Count::Stashes => Ok(self.commits(&["--walk-reflogs", "refs/stash"])?.len()),
            Count::Unpushed => {
                Ok(self.commits(&["--branches", "refs/stash", "--not", "--remotes"])?.len())
            }
            Count::Detached => self.only_on("HEAD", &[], &[]),
            Count::OnlyOn(branches) => {
                branches.iter().map(|branch| self.only_on(&tip_of(branch), branches, &[])).sum()
            }
            Count::LeftBehind { branch: Some(branch), kept } => {
                self.only_on(&tip_of(branch), &[branch], kept)
            }
            Count::LeftBehind { branch: None, kept } => {
                let current = self.ask(&["branch", "--show-current"])?;
                self.only_on("HEAD", &[String::from_utf8_lossy(&current).trim()], kept)
            }
        }
    }

    /// How many commits of `tip` would be lost, given the branches that are `leaving` and the
    /// revisions that are `kept` beside all other branches, tags and remotes.
    fn only_on(&self, tip: &str, leaving: &[&str], kept: &[&str]) -> Result<usize, Unknown> {
        let mut others: Vec<String> = kept
            .iter()
            .filter(|revision| !revision.starts_with('-'))
            .map(|&revision| revision.to_owned())
            .collect();
        others.extend(leaving.iter().map(|branch| format!("--exclude={branch}")));
        others.extend(["--branches", "--tags", "--remotes"].map(str::to_owned));
        let others: Vec<&str> = others.iter().map(String::as_str).collect();

        let own = self.commits(&[&[tip, "--not"], &others[..]].concat())?;
        if own.is_empty() || self.is_merged_by_content(&own, &others) == Ok(true) {
            return Ok(0);
        }
        Ok(own.len())
    }

    /// Whether the `others` have the changes of the `own` commits, as one commit or one by one.
    fn is_merged_by_content(&self, own: &[String], others: &[&str]) -> Result<bool, Unknown> {
        let tip = own[0].as_str();
        if own.len() > MAX_SEARCHED {
            return Ok(false);
        }
        // The newest commit that the branch shares with any other.
        let history =
            self.commits(&["--topo-order", &format!("--max-count={}", 10 * MAX_SEARCHED), tip])?;
        let Some(base) = history.iter().find(|commit| !own.contains(commit)) else {
            return Ok(false);
        };
        if !own.iter().all(|commit| history.contains(commit)) {
            return Ok(false);
        }

        let names =
            self.ask(&["diff-tree", "-r", "-z", "--name-only", "--no-renames", base, tip])?;
        let paths: Vec<PathBuf> =
            records(&names).take(MAX_PATHS).map(|name| self.path(name)).collect();
        let limit = format!("--max-count={MAX_SEARCHED}");
        let search =
            [&["rev-list", "--ignore-missing", "--no-merges", &limit], others, &["--not", tip]]
                .concat();
        let candidates = self.ask_about(Files::Under(&paths), &search)?;
        if paths.is_empty() || candidates.is_empty() {
            return Ok(false);
        }
        let whole = format!("{tip} {base}\n").into_bytes();
        // A merge that met conflicts has another patch, though it may leave the very same files.
        if self.results(whole.clone())?.is_subset(&self.results(candidates.to_vec())?) {
            return Ok(true);
        }
        let theirs: HashSet<Vec<u8>> = self.patches(candidates.to_vec())?.into_iter().collect();

        let squashed = self.patches(whole)?;
        let one_by_one = self.patches((own.join("\n") + "\n").into_bytes())?;
        let are_theirs = |patches: &[Vec<u8>]| {
            !patches.is_empty() && patches.iter().all(|patch| theirs.contains(patch))
        };
        Ok(are_theirs(&squashed) || (one_by_one.len() == own.len() && are_theirs(&one_by_one)))
    }

    /// Each version of a file that the `commits` make, as its id, how it came about and its name.
    fn results(&self, commits: Vec<u8>) -> Result<HashSet<Vec<u8>>, Unknown> {
        let output =
            self.ask_with_input(&["diff-tree", "-r", "--raw", "--no-renames", "--stdin"], commits)?;
        Ok(lines(&output)
            .filter_map(|line| line.splitn(4, |&byte| byte == b' ').nth(3))
            .map(<[u8]>::to_vec)
            .collect())
    }

    /// What each commit changes. A line of `commits` may give a parent to compare it with.
    fn patches(&self, commits: Vec<u8>) -> Result<Vec<Vec<u8>>, Unknown> {
        let output = self.ask_with_input(&[&DIFF[..], &["--stdin"]].concat(), commits)?;
        let mut patches: Vec<Vec<u8>> = Vec::new();
        for line in lines(&output) {
            let is_commit_id =
                matches!(line.len(), 40 | 64) && line.iter().all(u8::is_ascii_hexdigit);
            let is_position = line.starts_with(b"@@") || line.starts_with(b"index ");
            if is_commit_id {
                patches.push(Vec::new());
            } else if !is_position && let Some(patch) = patches.last_mut() {
                patch.extend_from_slice(line);
                patch.push(b'\n');
            }
        }
        Ok(patches)
    }

    /// The ids of the commits in a range, newest first.
    fn commits(&self, revisions: &[&str]) -> Result<Vec<String>, Unknown> {
        let output = self.ask(&[&["rev-list", "--ignore-missing"], revisions, &["--"]].concat())?;
        Ok(String::from_utf8_lossy(&output).lines().map(str::to_owned).collect())
    }
}

fn tip_of(branch: &str) -> String {
    if branch.contains('*') {
        format!("--branches={branch}")
    } else {
        format!("refs/heads/{branch}")
    }
}
