//! Answers whose work a path is, without writing to the store.

use std::cell::{OnceCell, RefCell};
use std::path::{Path, PathBuf};
use std::slice;

use handrail_core::undo::Turn;

use crate::Store;
use crate::index::Index;
use crate::key::Key;
use crate::owner::Owner;
use crate::place::{key_of, root_of};
use crate::scan::{Scan, Scanned};

/// Whose work the files of one project are. Costs nothing until it is asked.
#[derive(Debug)]
pub struct Ownership {
    store: Store,
    cwd: PathBuf,
    turn: Turn,
    project: OnceCell<(Key, RefCell<Index>)>,
}

impl Store {
    /// Whose work the files are, for a call in `cwd`.
    pub fn ownership(&self, cwd: &Path, turn: Turn) -> Ownership {
        Ownership { store: self.clone(), cwd: cwd.to_owned(), turn, project: OnceCell::new() }
    }
}

impl Ownership {
    /// Whose is what is now at `path`. A folder is the agent's only with all that is in it.
    pub fn of(&self, path: &Path) -> Owner {
        let (root, index) = self.project.get_or_init(|| self.load());
        let mut index = index.borrow_mut();
        let key = key_of(path);
        if self.as_indexed(&index, &key) == Owner::Person {
            return Owner::Person;
        }
        // What has changed since the last call has no author once it is scanned.
        if self.scan(&mut index, root, &key).unlisted.is_empty() {
            self.as_indexed(&index, &key)
        } else {
            Owner::Person
        }
    }

    /// Whether the agent has made all of these loose git objects out of its own work.
    pub fn has_made(&self, objects: &[PathBuf]) -> bool {
        let state = self.store.folder_of(&root_of(&self.cwd)).state().ok().flatten();
        state.is_some_and(|state| objects.iter().all(|path| state.turns.has_made(self.turn, path)))
    }

    fn scan(&self, index: &mut Index, root: &Key, scope: &Key) -> Scanned {
        let scan = Scan {
            scopes: slice::from_ref(scope),
            named: &[],
            is_held: false,
            root,
            excluded: &self.store.excluded(),
            objects: None,
            catches_up: false,
            is_quick: false,
            limits: self.store.limits,
        };
        scan.run(index, None)
    }

    fn as_indexed(&self, index: &Index, key: &Key) -> Owner {
        if index.nodes.get(key).is_none() {
            return Owner::Person;
        }
        let mut owner = Owner::Agent;
        for (_, node) in index.nodes.within(key) {
            owner = owner.min(index.owner(node, self.turn));
            if owner == Owner::Person {
                break;
            }
        }
        owner
    }

    /// With no index to be had, everything is the person's.
    fn load(&self) -> (Key, RefCell<Index>) {
        let root = root_of(&self.cwd);
        let folder = self.store.folder_of(&root);
        let mut index = folder.index().unwrap_or_default();
        let state = folder.state().ok().flatten().unwrap_or_default();
        if !state.unchecked.is_empty() {
            let scanned = self.scan(&mut index, &root, &root);
            for (call, changes) in state.attribute(&scanned.changes, None) {
                index.credit(&changes, call.as_ref(), &state.running);
            }
        }
        for call in &state.running {
            index.disown(call.id);
        }
        (root, RefCell::new(index))
    }
}
