//! One project's part of the store, locked.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::PathBuf;
use std::time::Duration;
use std::{mem, thread};

use crate::git::{Look, Repository};
use crate::harm::Assessment;
use crate::index::Index;
use crate::key::Key;
use crate::objects::Objects;
use crate::parallel::join;
use crate::record::{Origin, Record, Records};
use crate::scan::{Scan, Scanned};
use crate::stat::now;
use crate::state::{OpenCall, State};
use crate::{Error, Store, files};

/// Longer than another call may take to save.
pub(crate) const LOCK_PATIENCE: Duration = Duration::from_secs(12);
/// After so many seconds, a call that was not seen to end is taken to have been killed.
const LONGEST_CALL: u64 = 2 * 60 * 60;
/// With no more paths than this, a thorough scan costs too little to be put off.
const FEW_PATHS: usize = 2000;

/// One project's saved work. No call in the project begins or ends while this exists.
#[derive(Debug)]
pub struct Project<'a> {
    pub(crate) store: &'a Store,
    pub(crate) folder: ProjectFolder,
    pub(crate) root: Key,
    pub(crate) state: State,
    pub(crate) index: Index,
    pub(crate) index_changed: bool,
    early_look: Option<Look>,
    _lock: File,
}

impl Drop for Project<'_> {
    /// A hook need not wait while a large index is freed, path by path.
    fn drop(&mut self) {
        if self.index.nodes.0.len() > FEW_PATHS {
            let index = mem::take(&mut self.index);
            thread::Builder::new().spawn(move || drop(index)).ok();
        }
    }
}

/// The files of one project in the store.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct ProjectFolder(pub PathBuf);

impl ProjectFolder {
    pub fn lock(&self, patience: Duration) -> Result<File, Error> {
        let path = self.0.join("lock");
        handrail_files::open_locked(&path, patience).map_err(Error::at(&path))
    }

    pub fn state(&self) -> Result<Option<State>, Error> {
        files::read(&self.0.join("state"))
    }

    pub fn index(&self) -> Result<Index, Error> {
        Ok(files::read(&self.index_path())?.unwrap_or_default())
    }

    pub fn index_path(&self) -> PathBuf {
        self.0.join("index")
    }

    pub fn objects(&self) -> Objects {
        Objects(self.0.join("objects"))
    }

    pub fn records(&self) -> Records {
        Records(self.0.join("records"))
    }
}

/// Why the index is brought up to date.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Occasion<'a> {
    /// This call, or an undo, is about to run.
    Before(Option<&'a OpenCall>),
    /// This call has ended.
    After(&'a OpenCall),
}

impl<'a> Project<'a> {
    pub(crate) fn open(store: &'a Store, root: Key, patience: Duration) -> Result<Self, Error> {
        let folder = store.folder_of(&root);
        let lock = folder.lock(patience)?;
        let state = folder.state()?.unwrap_or_else(|| State {
            root: Some(root.clone()),
            last_id: folder.records().ids().pop().unwrap_or_default(),
            ..State::default()
        });
        // After a commit, git is asked while the index is read.
        let (early_look, index) = match state.git_stamp {
            Some(stamp) if stamp != Repository::stamp_of(&root) => {
                join(|| Some(Look::at(&root)), || folder.index())
            }
            _ => (None, folder.index()),
        };
        let index = index?;
        Ok(Self {
            store,
            folder,
            root,
            state,
            index,
            early_look,
            index_changed: false,
            _lock: lock,
        })
    }

    /// The project's folder.
    pub fn root(&self) -> PathBuf {
        self.root.path()
    }

    /// What calls have taken, oldest first.
    pub fn records(&self) -> Result<Vec<Record>, Error> {
        self.folder.records().all()
    }

    /// Scans `scopes`, and records each change under the running call that may have made it.
    pub(crate) fn refresh(
        &mut self,
        scopes: &[Key],
        occasion: Occasion<'_>,
    ) -> Result<Scanned, Error> {
        let (call, ended) = match occasion {
            Occasion::Before(call) => (call, None),
            Occasion::After(call) => (Some(call), Some(call.id)),
        };
        let start = now();
        let is_of_root = self.is_whole() && scopes.iter().any(|scope| self.root.is_within(scope));
        // Windows has no time by which to tell later whose change it was.
        let is_quick =
            cfg!(unix) && is_of_root && ended.is_some() && self.index.nodes.0.len() > FEW_PATHS;
        self.abandon(|call| Some(call.id) != ended && call.time + LONGEST_CALL < start.as_secs());
        let objects = self.folder.objects();
        let scan = Scan {
            scopes,
            named: call.map_or(&[], |call| &call.named),
            is_held: call.is_some_and(|call| call.is_held),
            root: &self.root,
            excluded: &self.store.excluded(),
            objects: Some(&objects),
            catches_up: ended.is_none(),
            is_quick,
            limits: self.store.limits,
        };
        let scanned = scan.run(&mut self.index, self.early_look.take());
        self.state.git_stamp = self.index.repositories.get(&self.root).map(|it| it.stamp);
        self.index_changed |= scanned.index_changed;
        self.state.added += scanned.bytes_copied;

        let running = self.state.running.clone();
        self.note_takings(&scanned);
        for (call, changes) in self.state.attribute(&scanned.changes, ended) {
            let call = call.as_ref();
            let taken =
                Assessment::new(&self.index, &scanned, call, &running).taken(&changes, &objects);
            if !taken.is_empty() {
                let mut record = self.record_of(call)?;
                for (key, taken) in taken {
                    record.add(key, taken);
                }
                self.state.added += self.folder.records().write(&record)?;
            }
            self.index.credit(&changes, call, &running);
        }
        match occasion {
            Occasion::After(call) if is_quick => self.state.unchecked.push((call.clone(), start)),
            _ if is_of_root => self.state.unchecked.clear(),
            _ => {}
        }
        Ok(scanned)
    }

    /// Notes for each running call's turn whether the person's work has been changed or committed.
    fn note_takings(&mut self, scanned: &Scanned) {
        let changed = scanned.changes.iter().filter_map(|it| Some((&it.key, it.before.as_ref()?)));
        let taken = changed.chain(scanned.committed.iter().map(|(key, node)| (key, node)));
        for turn in self.state.running.iter().filter_map(|call| call.turn) {
            if taken.clone().any(|(key, node)| self.index.is_their_work(key, node, Some(turn))) {
                self.state.turns.note_taking(turn);
            }
        }
    }

    fn record_of(&mut self, call: Option<&OpenCall>) -> Result<Record, Error> {
        let (id, time, origin) = match call {
            Some(call) => (call.id, call.time, call.origin.clone()),
            None => (self.state.next_id(), now().as_secs(), Origin::BetweenCalls),
        };
        let new = Record { id, time, origin, undone: false, taken: BTreeMap::new() };
        Ok(self.folder.records().read(id)?.unwrap_or(new))
    }

    /// Forgets running calls that will never be seen to end.
    pub(crate) fn abandon(&mut self, is_over: impl Fn(&OpenCall) -> bool) {
        for call in self.state.running.extract_if(.., |call| is_over(call)) {
            self.index_changed |= self.index.disown(call.id);
        }
    }

    /// Stores the state and the index.
    ///
    /// Objects and records are already stored. So if this is cut short, the next scan finds the
    /// same changes again, and nothing refers to what is not there.
    pub(crate) fn commit(&mut self) -> Result<(), Error> {
        if self.index_changed {
            files::write(&self.folder.index_path(), &self.index)?;
            self.index_changed = false;
        }
        files::write(&self.folder.0.join("state"), &self.state).map(drop)
    }

    /// Whether the whole of the root is scanned, rather than only what calls name.
    pub(crate) fn is_whole(&self) -> bool {
        !crate::place::is_too_wide(&self.root.path())
    }
}
