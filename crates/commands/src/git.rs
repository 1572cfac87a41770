//! What the checks may ask git. No question changes a repository or runs its code.

use std::path::{Path, PathBuf};

use crate::Unknown;

/// Answers questions about one work tree. All paths are absolute.
pub trait Git {
    /// The uncommitted files and the checked-out submodules; with `untracked`, also what is
    /// untracked or ignored.
    ///
    /// What an unfinished merge or rebase wrote by itself is left out, since git can write it again.
    fn status(&self, files: Files<'_>, untracked: bool) -> Result<Vec<Change>, Unknown>;

    /// What `git clean` would remove, if run in `folder` with these arguments.
    fn would_clean(&self, folder: &Path, arguments: &[String]) -> Result<Vec<PathBuf>, Unknown>;

    /// The untracked and ignored files that would get another content from `revision`.
    fn would_overwrite(&self, files: Files<'_>, revision: &str) -> Result<Vec<PathBuf>, Unknown>;

    /// Those of the files whose content a commit has too: the current one under a like name, or
    /// some branch under theirs.
    fn committed(&self, files: &[&Path]) -> Result<Vec<PathBuf>, Unknown>;

    /// The edited files that `git add` would stage; also the `untracked` ones, and the `ignored` ones among those.
    fn would_add(
        &self,
        files: Files<'_>,
        untracked: bool,
        ignored: bool,
    ) -> Result<Vec<PathBuf>, Unknown>;

    /// Whether git is known to ignore a file at `path`, which need not exist.
    fn is_ignored(&self, path: &Path) -> bool;

    /// The files that are new or changed in the index.
    fn staged(&self) -> Result<Vec<PathBuf>, Unknown>;

    /// A file's content in the last commit.
    fn committed_text(&self, path: &Path) -> Result<String, Unknown>;

    /// Whether the work tree has every file of a stash entry just as the entry has it.
    fn is_stash_applied(&self, entry: &str) -> Result<bool, Unknown>;

    /// Counts commits or stash entries.
    fn count(&self, query: Count<'_>) -> Result<usize, Unknown>;

    /// Where the objects that only the counted commits hold would lie, if they are loose. `None` if
    /// there are many, or if a commit was made from another one, as by a rebase.
    fn new_objects(&self, query: Count<'_>) -> Option<Vec<PathBuf>>;

    /// The roots of all the repository's work trees, the main one first.
    fn work_trees(&self) -> Result<Vec<PathBuf>, Unknown>;

    /// The branch that a remote is known to check out by default.
    fn default_branch(&self, remote: &str) -> Option<String>;

    /// The value of a setting, whose key is given in lower case.
    fn setting(&self, key: &str) -> Option<String>;
}

/// The files that a question is about.
#[derive(Debug, Clone, Copy)]
pub enum Files<'a> {
    /// All in the work tree.
    All,
    /// At least those at or under these paths.
    Under(&'a [PathBuf]),
    /// Exactly those that git's own pathspecs name, with their wildcards and magic.
    Pathspecs {
        /// The folder that they are relative to.
        folder: &'a Path,
        /// The pathspecs.
        specs: &'a [String],
    },
}

/// An uncommitted file, a submodule, or a folder in which everything is untracked or ignored.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Change {
    /// Its absolute path.
    pub path: PathBuf,
    /// How it differs from the last commit.
    pub state: State,
}

/// How a file differs from the last commit. Deleted files hold nothing and are left out.
///
/// A stash or a commit that takes one state takes the earlier ones too.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    /// New, and all in the index.
    Added,
    /// Edited, and the edits are all in the index.
    Staged,
    /// In conflict, and edited since git marked the conflict.
    Conflicted,
    /// Edited since it was last staged.
    Edited,
    /// Not tracked.
    Untracked,
    /// Ignored.
    Ignored,
    /// Edited, but marked assume-unchanged: git does not notice, and writes over it.
    AssumedUnchanged,
    /// Edited, but marked skip-worktree: git does not notice, and leaves it alone.
    Skipped,
    /// A submodule, which has a status of its own.
    Submodule,
}

/// Something to count in a repository.
///
/// Commits whose changes another branch has as well, as after a squash merge, do not count.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Count<'a> {
    /// The stash entries.
    Stashes,
    /// One stash entry.
    StashEntry(&'a str),
    /// The commits on branches, and the stash entries, that no remote is known to have.
    Unpushed,
    /// The commits that no branch, tag or remote would hold if these branches were deleted.
    /// A name may have a `*`.
    OnlyOn(&'a [&'a str]),
    /// The commits of a remote's branch that no local branch, tag or lasting branch of a remote
    /// holds. It is an error if that branch was never fetched.
    OnlyOnRemote {
        /// The branch, such as `origin/topic`.
        branch: &'a str,
        /// The names of the remotes' branches that stay. A name may have a `*`.
        lasting: &'a [&'a str],
        /// The local branches that do not stay.
        leaving: &'a [&'a str],
        /// Other revisions whose commits stay.
        kept: &'a [&'a str],
    },
    /// The commits that a move would leave behind, less the merges and reverts that git made by itself.
    Written {
        /// The branch that moves, or the current one.
        branch: Option<&'a str>,
        /// The revision that it moves to.
        target: &'a str,
    },
    /// The commits up to the one with this id that no branch, tag or remote holds.
    Unnamed(&'a str),
    /// The commits that only a detached `HEAD` holds.
    Detached,
    /// The commits that no branch, tag or remote would hold if `branch` moved.
    LeftBehind {
        /// The branch that moves, or the current one.
        branch: Option<&'a str>,
        /// The revision that it moves to, and any others whose commits stay.
        kept: &'a [&'a str],
    },
}
