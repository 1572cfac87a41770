//! Counts the commits that a command would leave on no branch.

use std::collections::HashSet;
use std::path::PathBuf;

use handrail_commands::{Count, Files, Unknown};

use super::{MAX_PATHS, Repository, lines, records};

/// How many commits are searched for the changes of a branch.
const MAX_SEARCHED: usize = 300;
/// Of so many commits, each is asked whether git could make it again.
const MAX_REMADE: usize = 4;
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
    /// The ids of the commits that `query` is about.
    pub fn counted(&self, query: Count<'_>) -> Result<Vec<String>, Unknown> {
        match query {
            Count::Stashes => self.commits(&["--walk-reflogs", "refs/stash"]),
            Count::StashEntry(entry) => self.commits(&["--max-count=1", "--end-of-options", entry]),
            Count::Unpushed => self.commits(&["--branches", "refs/stash", "--not", "--remotes"]),
            Count::Detached => self.only_on("HEAD", &[], &[]),
            Count::Unnamed(id) => self.only_on(id, &[], &[]),
            Count::OnlyOn(branches) => {
                let each =
                    branches.iter().map(|branch| self.only_on(&tip_of(branch), branches, &[]));
                Ok(each.collect::<Result<Vec<_>, _>>()?.concat())
            }
            Count::LeftBehind { branch, kept } => self.left_behind(branch, kept),
            Count::Written { branch, target } => {
                let mut commits = self.left_behind(branch, &[target])?;
                if commits.len() <= MAX_REMADE && !self.system.is_distant() {
                    commits.retain(|commit| self.can_be_remade(commit) != Ok(true));
                }
                Ok(commits)
            }
            Count::OnlyOnRemote { branch, lasting, leaving, kept } => {
                let tip = format!("refs/remotes/{branch}");
                self.ask(&["show-ref", "--verify", &tip])?;
                let mut others = local_keepers(leaving, kept);
                for name in lasting {
                    // A `*` also fits a `/`, and `origin/topic/main` is no main branch.
                    others.extend(["--exclude=*/*/*".to_owned(), format!("--remotes=*/{name}")]);
                }
                self.missing_from(&tip, &others)
            }
        }
    }

    /// See [`handrail_commands::Git::new_objects`].
    pub fn objects_only_in(&self, query: Count<'_>) -> Option<Vec<PathBuf>> {
        let counted = self.counted(query).ok()?;
        let commits: Vec<&str> = counted.iter().map(String::as_str).collect();
        if commits.is_empty() || commits.len() > MAX_SEARCHED {
            return None;
        }
        let text = |arguments: &[&str]| self.ask_text(arguments).ok();
        let facts =
            text(&[&["rev-list", "--no-walk", "--format=%at %ct %P"], &commits[..]].concat())?;
        // A stash entry's further parents are parts of it.
        let is_stash = matches!(query, Count::Stashes | Count::StashEntry(_));
        let mut staying = Vec::new();
        for line in facts.lines().filter(|line| !line.starts_with("commit ")) {
            let mut fields = line.split_whitespace();
            let (written, committed) = (fields.next()?, fields.next()?);
            if written != committed {
                return None;
            }
            let parents = fields.take(if is_stash { 1 } else { usize::MAX });
            staying.extend(parents.filter(|parent| !commits.contains(parent)));
        }
        let objects =
            text(&[&["rev-list", "--objects"], &commits[..], &["--not"], &staying[..]].concat())?;
        let folder = self.root.join(text(&["rev-parse", "--git-path", "objects"])?.trim_end());
        let path = |line: &str| {
            let (start, rest) = line.split(' ').next()?.split_at_checked(2)?;
            Some(folder.join(start).join(rest))
        };
        objects.lines().map(path).collect()
    }

    /// The commits that would be lost if `branch`, or the current one, moved.
    fn left_behind(&self, branch: Option<&str>, kept: &[&str]) -> Result<Vec<String>, Unknown> {
        if let Some(branch) = branch {
            return self.only_on(&tip_of(branch), &[branch], kept);
        }
        let current = self.ask_text(&["branch", "--show-current"])?;
        self.only_on("HEAD", &[current.trim()], kept)
    }

    /// The commits of `tip` that would be lost, given the branches that are `leaving` and the
    /// revisions that are `kept` beside all other branches, tags and remotes.
    fn only_on(&self, tip: &str, leaving: &[&str], kept: &[&str]) -> Result<Vec<String>, Unknown> {
        let mut others = local_keepers(leaving, kept);
        others.push("--remotes".to_owned());
        self.missing_from(tip, &others)
    }

    /// The commits of `tip` that the `others` lack, unless those have their changes.
    fn missing_from(&self, tip: &str, others: &[String]) -> Result<Vec<String>, Unknown> {
        let others: Vec<&str> = others.iter().map(String::as_str).collect();
        let own = self.commits(&[&[tip, "--not"], &others[..]].concat())?;
        if own.is_empty() || self.is_merged_by_content(&own, &others) == Ok(true) {
            return Ok(Vec::new());
        }
        Ok(own)
    }

    /// Whether a commit is a merge with no line of its own, or the exact reverse of the commit
    /// that it says it reverts.
    fn can_be_remade(&self, commit: &str) -> Result<bool, Unknown> {
        let object = self.ask_text(&["cat-file", "commit", commit])?;
        let (header, message) = object.split_once("\n\n").unwrap_or_default();
        if header.lines().filter(|line| line.starts_with("parent ")).count() > 1 {
            let own_lines = self.ask(&[&DIFF[..], &["--cc", "--no-commit-id", commit]].concat())?;
            return Ok(own_lines.is_empty());
        }
        let Some((_, rest)) = message.split_once("This reverts commit ") else { return Ok(false) };
        let id: String = rest.chars().take_while(char::is_ascii_hexdigit).collect();
        let reverse = self.ask_text(&["rev-parse", &format!("{id}^"), &id])?.replacen('\n', " ", 1);
        let patches = self.patches(format!("{commit}\n{reverse}").into_bytes())?;
        Ok(matches!(patches.as_slice(), [own, reversed] if own == reversed))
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
        let versions =
            lines(&output).filter_map(|line| line.splitn(4, |&byte| byte == b' ').nth(3));
        Ok(versions.map(<[u8]>::to_vec).collect())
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
        let ids =
            self.ask_text(&[&["rev-list", "--ignore-missing"], revisions, &["--"]].concat())?;
        Ok(ids.lines().map(str::to_owned).collect())
    }
}

/// The arguments that name the `kept` revisions, the tags, and the branches that are not `leaving`.
fn local_keepers(leaving: &[&str], kept: &[&str]) -> Vec<String> {
    let kept = kept.iter().filter(|revision| !revision.starts_with('-'));
    let mut keepers: Vec<String> = kept.map(|&revision| revision.to_owned()).collect();
    keepers.extend(leaving.iter().map(|branch| format!("--exclude={branch}")));
    keepers.extend(["--branches", "--tags"].map(str::to_owned));
    keepers
}

fn tip_of(branch: &str) -> String {
    if branch.contains('*') {
        format!("--branches={branch}")
    } else {
        format!("refs/heads/{branch}")
    }
}
