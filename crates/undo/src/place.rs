//! Which folder a call's project is.

use std::path::{Path, PathBuf};

use handrail_commands::{Machine, project_of};
use handrail_machine::LocalMachine;

use crate::key::Key;

/// The project around `cwd`, else `cwd` itself.
pub(crate) fn root_of(cwd: &Path) -> Key {
    Key::new(&project_of(cwd, &LocalMachine::default()).unwrap_or_else(|| resolve(cwd)))
}

/// Of a folder that is too wide to be a project, only what a call names is saved.
pub(crate) fn is_too_wide(folder: &Path) -> bool {
    handrail_commands::is_too_wide(folder, &LocalMachine::default())
}

/// The keys that a write to `path` may reach: its own and, if it is a link, its target's.
pub(crate) fn keys_of(path: &Path) -> Vec<Key> {
    let own = key_of(path);
    if path.is_symlink() && path.is_file() {
        vec![own, Key::new(&resolve(path))]
    } else {
        vec![own]
    }
}

/// The key of `path` itself, even if it is a link.
pub(crate) fn key_of(path: &Path) -> Key {
    match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) if path.is_symlink() => Key::new(&resolve(folder).join(name)),
        _ => Key::new(&resolve(path)),
    }
}

/// Sorts `keys`, and drops those that lie within another.
pub(crate) fn outermost(mut keys: Vec<Key>) -> Vec<Key> {
    keys.sort();
    keys.dedup();
    let is_inner = |key: &Key| key.enclosing(&keys) != Some(key);
    keys.iter().filter(|key| !is_inner(key)).cloned().collect()
}

pub(crate) fn resolve(path: &Path) -> PathBuf {
    LocalMachine::default().resolve(path)
}
