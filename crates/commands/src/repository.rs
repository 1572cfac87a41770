//! The repository that a git command runs in.

use std::path::PathBuf;

use crate::disk::Disk;
use crate::{Change, Files, Git, State, Unknown};

/// A repository that can be looked at.
pub(crate) struct Repository<'a> {
    pub disk: Disk<'a>,
    /// The root of its work tree.
    pub root: PathBuf,
    /// The folder that the command runs in.
    pub folder: PathBuf,
}

impl<'a> Repository<'a> {
    pub fn git(&self) -> Result<Box<dyn Git + 'a>, Unknown> {
        self.disk.machine.git(&self.root)
    }

    /// The folder with this work tree's `HEAD`.
    pub fn git_folder(&self) -> PathBuf {
        self.disk.borrowed_git_folder(&self.root).unwrap_or_else(|| self.root.join(".git"))
    }

    /// The files that a command's pathspecs name. With none, all files.
    pub fn files<'s>(&'s self, specs: &'s [String]) -> Files<'s> {
        if specs.is_empty() { Files::All } else { Files::Pathspecs { folder: &self.folder, specs } }
    }

    /// The uncommitted files that `specs` name; with `untracked`, also those that git does not track.
    pub fn status(&self, specs: &[String], untracked: bool) -> Result<Vec<Change>, Unknown> {
        self.git()?.status(self.files(specs), untracked)
    }

    /// The uncommitted paths among `specs` that git tracks, and whose state is wanted.
    pub fn tracked(
        &self,
        specs: &[String],
        is_wanted: impl Fn(State) -> bool,
    ) -> Result<Vec<PathBuf>, Unknown> {
        let changes = self.status(specs, false)?.into_iter();
        Ok(changes.filter(|change| is_wanted(change.state)).map(|change| change.path).collect())
    }
}
