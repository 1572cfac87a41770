//! The small part of a project's store, which every call rewrites.

use std::collections::BTreeSet;

use handrail_core::undo::Turn;
use serde::{Deserialize, Serialize};

use crate::key::Key;
use crate::node::Gap;
use crate::record::Origin;
use crate::scan::Change;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct State {
    pub root: Option<Key>,
    pub last_id: u64,
    /// Oldest first.
    pub running: Vec<OpenCall>,
    /// When the project was last used, in seconds from 1970.
    pub used: u64,
    /// When it was last swept.
    pub swept: u64,
    /// The room that it took then.
    pub swept_size: u64,
    /// The room that has been taken since.
    pub added: u64,
    /// The troubles of the store itself that have been told since then.
    pub told: BTreeSet<Gap>,
}

/// A call that has begun and has not been seen to end.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct OpenCall {
    /// The id of its record.
    pub id: u64,
    /// The name of its ticket.
    pub ticket: String,
    pub time: u64,
    pub origin: Origin,
    /// None if its work is not to be credited to the agent.
    pub turn: Option<Turn>,
    /// Where it may write.
    pub scopes: Vec<Key>,
    /// The paths that it names.
    pub named: Vec<Key>,
    /// It changes parts of files.
    pub only_edits: bool,
    /// It needs a person's yes.
    pub is_held: bool,
    /// It goes on after its end is reported.
    pub is_background: bool,
    /// It should be over: its turn has ended, or it has gone to the background.
    pub is_overdue: bool,
}

impl State {
    pub fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    pub fn size(&self) -> u64 {
        self.swept_size + self.added
    }
}

impl OpenCall {
    /// `ended` is the call whose end is being reported.
    ///
    /// Of an overdue job, only deletions are suspected: taking the person's edits for its work
    /// would let an undo revert them, while putting back a deleted file harms nothing.
    pub fn may_have_made(&self, change: &Change, ended: Option<u64>) -> bool {
        let is_deletion = change.after.is_none();
        let is_suspect =
            !self.is_overdue || Some(self.id) == ended || (self.is_background && is_deletion);
        is_suspect && self.may_write(&change.key)
    }

    pub fn may_write(&self, key: &Key) -> bool {
        self.scopes.iter().any(|scope| key.is_within(scope))
    }
}
