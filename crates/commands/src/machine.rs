//! What the checks may ask about the world.

use std::path::{Path, PathBuf};
use std::time::Duration;

use handrail_core::HostFolder;
use handrail_redact::Redactor;

use crate::{Git, Platform, Unknown};

/// The files and repositories that checks may look at. Every default says "unknown".
pub trait Machine {
    /// The sort of system that it is.
    fn platform(&self) -> Platform {
        Platform::Unix
    }

    /// The user's home folder.
    fn home(&self) -> Option<PathBuf> {
        None
    }

    /// The folder that `$TMPDIR` names.
    fn temp(&self) -> Option<PathBuf> {
        None
    }

    /// A test for the variables that a call's environment lacks.
    fn unset_variables(&self) -> Option<fn(&str) -> bool> {
        None
    }

    /// Handrail's own files and folders.
    fn own_paths(&self) -> &[PathBuf] {
        &[]
    }

    /// The folders of agent hosts, whose files hold Handrail's hooks, or can turn them off.
    fn host_folders(&self) -> &[HostFolder] {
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

    /// Whether the agent has made all these loose git objects since the person's last message, and
    /// out of nothing but its own work.
    fn are_agents_objects(&self, _objects: &[PathBuf]) -> bool {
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

    /// The size and age of what is at `path`, without following a final link.
    fn metadata(&self, _path: &Path) -> Option<Metadata> {
        None
    }

    /// `path` with the links resolved, and the names spelled as on disk, in as much of it as exists.
    fn resolve(&self, path: &Path) -> PathBuf {
        path.to_owned()
    }

    /// The content of a text file, cut somewhere past the size limit for scripts.
    fn read(&self, _path: &Path) -> Option<String> {
        None
    }

    /// The first few hundred bytes of a regular file; none if it cannot be read.
    fn head(&self, _path: &Path) -> Vec<u8> {
        Vec::new()
    }

    /// The paths in a folder, sorted.
    fn list(&self, _folder: &Path) -> Result<Vec<PathBuf>, Unknown> {
        Err(Unknown::Unreadable)
    }

    /// Whether two regular files are known to have the same content.
    fn have_same_content(&self, _one: &Path, _other: &Path) -> bool {
        false
    }

    /// What answers questions about the work tree at `root`.
    fn git(&self, _root: &Path) -> Result<Box<dyn Git + '_>, Unknown> {
        Err(Unknown::NoGit)
    }

    /// Whether the secrets in this call's result will be masked.
    fn masks_results(&self) -> bool {
        false
    }

    /// A redactor that knows the secrets of the project around `cwd`.
    fn redactor(&self, _cwd: &Path) -> Redactor {
        Redactor::new()
    }

    /// Whether the user has said that the secrets in the file at `path` are made up.
    fn holds_made_up_secrets(&self, _path: &Path, _cwd: &Path) -> bool {
        false
    }

    /// The processes that are running, oldest first.
    fn processes(&self) -> Vec<crate::RunningProcess> {
        Vec::new()
    }

    /// Runs `check` on the SSH host that the call under check goes to, perhaps several times. If
    /// this succeeds, the last run was given only true answers. The check is mostly about `place`,
    /// which starts at the account's home folder unless it is absolute.
    fn look_at_host(
        &self,
        _place: &Path,
        _check: &mut dyn FnMut(&dyn Machine),
    ) -> Result<(), Unknown> {
        Err(Unknown::Unreadable)
    }
}

/// How a command reaches a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// It deletes the file by name, or a folder by name in which git tracks nothing.
    Named,
    /// It takes the file along with others, or discards its edits.
    Swept,
}

/// The size and age of a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Metadata {
    /// In bytes.
    pub size: u64,
    /// The time since its content last changed.
    pub age: Duration,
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
