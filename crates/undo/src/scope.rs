//! Decides what is scanned for a call: its project, and what its text points to beyond that.

use std::env;
use std::path::{Path, PathBuf};

use handrail_core::undo::{Writes, WritingCall};

use crate::key::Key;
use crate::place::{is_too_wide, key_of, outermost, resolve, root_of};
use crate::project::Project;
use crate::{files, sqlite};

const SMALL_NEIGHBOUR: u64 = 2 << 20;

pub(crate) struct Scopes {
    /// None lies within another.
    pub scanned: Vec<Key>,
    /// The folders outside the project that the call names, and that are too large to save.
    pub too_large: Vec<Key>,
}

impl Project<'_> {
    pub(crate) fn scopes(&self, call: &WritingCall<'_>, named: &[Key]) -> Scopes {
        let limits = self.store.limits;
        let limit = if call.is_held { limits.largest() } else { limits.file_size };
        let fits = |path: &Path| !is_too_wide(path) && files::fits(path, limit);
        let is_whole = self.is_whole();
        let is_outside = |key: &Key| !(is_whole && key.is_within(&self.root));
        let excluded = self.store.excluded();

        let mut scanned = Vec::new();
        if is_whole && call.writes == Writes::Anywhere {
            scanned.push(self.root.clone());
        }
        // After `cd ../other`, or from the home folder, a program writes in another project.
        for root in call.folders.iter().map(|folder| root_of(folder)).filter(is_outside) {
            let path = root.path();
            if (path.join(".git").exists() && !is_too_wide(&path)) || fits(&path) {
                scanned.push(root);
            }
        }
        for key in call.mentioned.iter().map(|path| key_of(path)).filter(is_outside) {
            let path = key.path();
            // What a program makes there is the agent's, as after `git clone URL ../copy`.
            let may_be_made = !path.exists() && !path.starts_with(resolve(&env::temp_dir()));
            // The checks name only the work in a folder that goes as a whole.
            let holds_work = call.is_held && named.iter().any(|named| named.is_within(&key));
            if may_be_made || (holds_work && fits(&path)) || self.is_small_neighbour(&path) {
                scanned.push(key);
            }
        }
        let mut too_large = Vec::new();
        for key in named {
            let path = key.path();
            if is_outside(key) && path.is_dir() && !path.is_symlink() && !fits(&path) {
                too_large.push(key.clone());
            } else {
                scanned.extend(sqlite::family(key));
            }
        }
        scanned.retain(|key| !key.is_within(&excluded));
        Scopes { scanned: outermost(scanned), too_large }
    }

    /// Whether a path that a program is given may well be the person's work, and costs little to save.
    fn is_small_neighbour(&self, path: &Path) -> bool {
        let places = [self.root.parent().map(|folder| folder.path()), env::home_dir()];
        let is_in_sight = |place: &PathBuf| {
            let inside = path.strip_prefix(resolve(place));
            inside.is_ok_and(|inside| {
                !inside.iter().any(|name| name.as_encoded_bytes().starts_with(b"."))
            })
        };
        places.iter().flatten().any(is_in_sight)
            && !self.root.path().starts_with(path)
            && !is_too_wide(path)
            && files::fits(path, SMALL_NEIGHBOUR)
    }
}
