use std::path::{Path, PathBuf};

use crate::key::Key;
use crate::objects::digest;
use crate::place::{is_too_wide, outermost, resolve, root_of};
use crate::project::{LOCK_PATIENCE, Occasion, Project, ProjectFolder};
use crate::state::State;
use crate::{Error, Limits, files, latest};

/// The saved work of all projects. Making one touches nothing.
#[derive(Debug, Clone)]
pub struct Store {
    state_folder: PathBuf,
    pub(crate) limits: Limits,
}

impl Store {
    /// The store within Handrail's state folder. Nothing in that folder is ever saved.
    pub fn new(state_folder: &Path, limits: Limits) -> Self {
        Self { state_folder: state_folder.to_owned(), limits }
    }

    /// Where the store is.
    pub fn folder(&self) -> PathBuf {
        self.state_folder.join("undo")
    }

    /// The room that it takes on disk, in bytes.
    pub fn size(&self) -> u64 {
        files::own_size(&self.folder())
    }

    /// Whether a file is within the limits. Saving it may still fail, which [`Self::begin`] tells.
    pub fn accepts(&self, file: &Path) -> bool {
        file.metadata().map_or(true, |metadata| metadata.len() <= self.limits.file_size)
    }

    /// Opens the project that `place` lies in, if anything was ever saved there.
    pub fn project(&self, place: &Path) -> Result<Option<Project<'_>>, Error> {
        let Some(root) = self.find_root(place) else { return Ok(None) };
        let mut project = Project::open(self, root, LOCK_PATIENCE)?;
        // What a running or killed call took, or a job after its call, is in no record yet.
        let running = project.state.running.iter().flat_map(|call| call.scopes.clone());
        let root = project.is_whole().then(|| project.root.clone());
        let scopes = outermost(running.chain(root).collect());
        if !scopes.is_empty() {
            project.refresh(&scopes, Occasion::Before(None))?;
            project.commit()?;
        }
        Ok(Some(project))
    }

    /// The root of the project with the latest record of one of the absolute `paths`.
    ///
    /// That need not be the project around them: a call may write outside its own.
    pub fn recorded_in(&self, paths: &[PathBuf]) -> Option<PathBuf> {
        let found = self.projects().into_iter().filter_map(|(folder, state)| {
            let time = latest(&folder.records().all().ok()?, paths)?.time;
            Some((time, state.root?))
        });
        found.max().map(|(_, root)| root.path())
    }

    /// A call may have deleted the `.git` that marked its project, or the whole project.
    fn find_root(&self, place: &Path) -> Option<Key> {
        let own = root_of(place);
        let around = own.ancestors().take_while(|folder| !is_too_wide(&folder.path()));
        let has_calls = |root: &Key| {
            let folder = self.folder_of(root);
            let state = folder.state().ok().flatten().unwrap_or_default();
            !state.running.is_empty() || !folder.records().ids().is_empty()
        };
        let only_saved = || self.folder_of(&own).index_path().exists().then(|| own.clone());
        let deleted_below = || {
            let mut projects = self.projects();
            projects.sort_by_key(|(_, state)| state.used);
            let mut roots = projects.into_iter().rev().filter_map(|(_, state)| state.root);
            roots.find(|root| root.parent().as_ref() == Some(&own) && !root.path().exists())
        };
        std::iter::once(own.clone())
            .chain(around)
            .find(has_calls)
            .or_else(deleted_below)
            .or_else(only_saved)
    }

    pub(crate) fn projects(&self) -> Vec<(ProjectFolder, State)> {
        let folders = files::children(&self.folder().join("projects")).map(ProjectFolder);
        folders
            .filter_map(|folder| Some((folder.clone(), folder.state().ok()?.unwrap_or_default())))
            .collect()
    }

    pub(crate) fn folder_of(&self, root: &Key) -> ProjectFolder {
        ProjectFolder(self.folder().join("projects").join(digest(root.bytes())))
    }

    /// The folder with a file for each running call.
    pub(crate) fn tickets(&self) -> PathBuf {
        self.folder().join("calls")
    }

    pub(crate) fn excluded(&self) -> Key {
        Key::new(&resolve(&self.state_folder))
    }
}
