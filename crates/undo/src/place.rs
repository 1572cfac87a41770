//! Which folder a call's project is.

use std::env;
use std::path::{Path, PathBuf};

use crate::key::Key;

/// The git work tree around `cwd`, else `cwd` itself.
pub(crate) fn root_of(cwd: &Path) -> Key {
    let cwd = resolve(cwd);
    let work_tree = cwd.ancestors().find(|folder| folder.join(".git").exists());
    Key::new(work_tree.filter(|folder| !is_too_wide(folder)).unwrap_or(&cwd))
}

/// Whether a folder holds far more than one piece of work. Of those, only what a call names is saved.
pub(crate) fn is_too_wide(folder: &Path) -> bool {
    let shared = [env::home_dir(), Some(env::temp_dir()), Some("/tmp".into())];
    folder.parent().is_none()
        || shared.into_iter().flatten().any(|shared| resolve(&shared).starts_with(folder))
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
    handrail_commands::Machine::resolve(&handrail_machine::LocalMachine::default(), path)
}
