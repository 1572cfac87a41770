//! Calls that are never given back: those in the background, or under a time limit of their own.
//!
//! A host shows that to its hook and not to its shell, so the hook leaves a marker for `handrail run`.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use handrail_files::create_private_folder;

use super::Jobs;

const FOLDER: &str = "left-alone";
/// Long enough for a person to approve the call. The marker of one that never ran is dropped after it.
const LIFETIME: Duration = Duration::from_mins(15);

impl Jobs {
    /// Asks that the next run of `command` not be given back.
    pub fn leave_alone(&self, command: &str) -> io::Result<()> {
        let folder = self.folder.join(FOLDER);
        create_private_folder(&folder)?;
        for entry in fs::read_dir(&folder)?.flatten() {
            if !is_fresh(&entry.path()) {
                fs::remove_file(entry.path()).ok();
            }
        }
        File::create(self.marker(command)).map(drop)
    }

    /// Whether that was asked for `command`. It holds for one run.
    pub fn take_left_alone(&self, command: &str) -> bool {
        let marker = self.marker(command);
        is_fresh(&marker) && fs::remove_file(marker).is_ok()
    }

    /// An empty file named by a hash, so that the command itself is not stored.
    fn marker(&self, command: &str) -> PathBuf {
        let mut hasher = DefaultHasher::new();
        command.trim().hash(&mut hasher);
        self.folder.join(FOLDER).join(format!("{:016x}", hasher.finish()))
    }
}

fn is_fresh(marker: &Path) -> bool {
    let modified = fs::metadata(marker).and_then(|metadata| metadata.modified());
    modified.is_ok_and(|time| time.elapsed().unwrap_or_default() < LIFETIME)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_marker_holds_for_one_run_of_that_command() {
        let state = tempfile::tempdir().unwrap();
        let jobs = Jobs::in_state(state.path());
        jobs.leave_alone("npm start\n").unwrap();
        assert!(!jobs.take_left_alone("npm test"));
        assert!(jobs.take_left_alone("npm start"));
        assert!(!jobs.take_left_alone("npm start"));
    }
}
