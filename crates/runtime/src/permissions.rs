//! What a person has granted outside the config: allowances, pauses, and trust in a project's file.

use std::path::{Path, PathBuf};

use handrail_commands::is_linked_to;
use handrail_guard::Allowance;
use handrail_machine::LocalMachine;
use serde::{Deserialize, Serialize};

use crate::files::now;
use crate::record::Record;
use crate::{Error, Paths};

/// Everything that has been granted.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Permissions {
    /// Oldest first.
    pub allowances: Vec<Allowance>,
    /// Those that have not ended.
    pub pauses: Vec<Pause>,
    /// At most one for each project.
    pub trusted: Vec<TrustedFile>,
}

/// A time in which the guard only observes.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Pause {
    /// The one project that it is for, if not for all.
    pub project: Option<PathBuf>,
    /// Its end, in seconds since 1970.
    pub until: u64,
}

/// A project's `.handrail.toml`, as it was when a person accepted it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct TrustedFile {
    /// The project's root.
    pub project: PathBuf,
    /// What the file held.
    pub text: String,
}

impl Permissions {
    /// What is in force. A store that cannot be read grants nothing.
    pub fn read(paths: &Paths) -> Self {
        let mut permissions: Self = Record::read(&file(paths)).ok().flatten().unwrap_or_default();
        permissions.drop_ended();
        permissions
    }

    /// Changes the store in one step.
    pub fn update<R>(paths: &Paths, change: impl FnOnce(&mut Self) -> R) -> Result<R, Error> {
        Record::update(&file(paths), |permissions: &mut Self| {
            permissions.drop_ended();
            change(permissions)
        })
    }

    /// The file that was accepted in `project`, or else in the work tree that it was added to.
    pub fn trusted_in(&self, project: &Path) -> Option<&TrustedFile> {
        let is_inherited = |file: &&TrustedFile| {
            file.project.join(".git").is_dir()
                && is_linked_to(project, &file.project, &LocalMachine::default())
        };
        let own = self.trusted.iter().find(|file| file.project == project);
        own.or_else(|| self.trusted.iter().find(is_inherited))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.allowances.is_empty() && self.pauses.is_empty() && self.trusted.is_empty()
    }

    /// The end of the longest pause that covers `project`.
    pub(crate) fn paused_until(&self, project: Option<&Path>) -> Option<u64> {
        let covers =
            |pause: &&Pause| pause.project.is_none() || pause.project.as_deref() == project;
        self.pauses.iter().filter(covers).map(|pause| pause.until).max()
    }

    fn drop_ended(&mut self) {
        self.pauses.retain(|pause| pause.until > now());
    }
}

fn file(paths: &Paths) -> PathBuf {
    paths.state.join("permissions")
}
