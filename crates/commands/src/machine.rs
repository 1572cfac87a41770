//! What the checks may ask about the world.

use std::path::{Path, PathBuf};

use handrail_core::Dialect;

/// The files and repositories that checks may look at. Every default says "unknown".
pub trait Machine {
    /// The user's home folder.
    fn home(&self) -> Option<PathBuf> {
        None
    }

    /// The folder that `$TMPDIR` names.
    fn temp(&self) -> Option<PathBuf> {
        None
    }

    /// Handrail's own files and folders.
    fn own_paths(&self) -> &[PathBuf] {
        &[]
    }

    /// Whether what is now at `path` is the agent's own work, which it may delete or discard.
    ///
    /// A file is the agent's if it was absent or clean at the person's last message, has since
    /// changed only during the agent's calls, and is not the last copy of the person's content.
    /// With [`Reach::Named`], so is one that the agent created earlier in the session and that
    /// nobody else has changed.
    ///
    /// A folder is the agent's if the agent made it and all that is in it. A no about a folder is
    /// always safe: the policy then asks about each file. `path` is absolute, with the links of its
    /// folder resolved.
    fn is_agents_own(&self, _path: &Path, _reach: Reach) -> bool {
        false
    }

    /// Whether the content of the file at `path` would be saved before the call runs, so that
    /// replacing it can be undone. It is asked before git is, about any file in the project, so
    /// it must be cheap. Yes is also right for a product or a committed file, which need no copy.
    fn would_be_saved(&self, _path: &Path) -> bool {
        false
    }

    /// What is at `path`, without following a final link.
    fn kind(&self, _path: &Path) -> Option<FileKind> {
        None
    }

    /// `path` with the links resolved in as much of it as exists.
    fn resolve(&self, path: &Path) -> PathBuf {
        path.to_owned()
    }

    /// The content of a text file, cut one byte past the size limit for scripts.
    fn read(&self, _path: &Path) -> Option<String> {
        None
    }

    /// The first few hundred bytes of a regular file; none if it cannot be read.
    fn head(&self, _path: &Path) -> Vec<u8> {
        Vec::new()
    }

    /// The paths in a folder, sorted.
    fn list(&self, _folder: &Path) -> Result<Vec<PathBuf>, Unknown> {
        Err(Unknown)
    }

    /// The uncommitted files of the work tree at `root` that `query` asks for.
    fn changes(&self, _root: &Path, _query: Changes<'_>) -> Result<Vec<Change>, Unknown> {
        Err(Unknown)
    }

    /// The answer to a question about the repository at `root`.
    fn count(&self, _root: &Path, _query: Count<'_>) -> Result<usize, Unknown> {
        Err(Unknown)
    }

    /// Whether text that may be slow to parse can be parsed within a limit on processor time.
    fn parses_in_time(&self, _text: &str, _dialect: Dialect) -> bool {
        true
    }
}

/// A machine of which nothing is known, so that commands are judged by their text alone.
///
/// It cannot try a parse first, so it is for trusted text only. For any other, use a real machine
/// and give the call no working folder.
#[derive(Debug, Clone, Copy)]
pub struct Unseen;

impl Machine for Unseen {}

/// A look failed or ran out of time.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Unknown;

/// How a command reaches a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// It deletes the file by name, or a folder by name in which git tracks nothing.
    Named,
    /// It takes the file along with others, or discards its edits.
    Swept,
}

/// What a path names.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileKind {
    /// A file with something in it.
    File,
    /// A folder.
    Folder,
    /// An empty file, a socket or a pipe.
    Empty,
    /// A symbolic link.
    Link,
}

/// Which uncommitted files are wanted.
#[derive(Debug, Clone, Copy)]
pub struct Changes<'a> {
    /// Only those at or under these absolute paths; all if there are none.
    pub within: &'a [PathBuf],
    /// Untracked and ignored files too.
    pub untracked: bool,
}

/// An uncommitted file, or a folder in which everything is untracked or ignored.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Change {
    /// Its absolute path.
    pub path: PathBuf,
    /// How it differs from the last commit.
    pub state: State,
}

/// How a file differs from the last commit. Deleted files hold nothing and are left out.
///
/// The states are ordered by their distance from a commit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    /// Edited, and the edits are all in the index.
    Staged,
    /// Edited since it was last staged.
    Edited,
    /// Not tracked.
    Untracked,
    /// Ignored.
    Ignored,
}

/// Something to count in a repository.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Count<'a> {
    /// The stash entries.
    Stashes,
    /// The commits that no branch, tag or remote would hold if these branches were deleted.
    OnlyOn(&'a [&'a str]),
    /// The commits that no branch, tag or remote would hold if `branch` moved.
    LeftBehind {
        /// The branch that moves, or the current one.
        branch: Option<&'a str>,
        /// The revision that it moves to, and any others whose commits stay.
        kept: &'a [&'a str],
    },
}
