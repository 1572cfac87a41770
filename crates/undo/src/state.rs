//! The small part of a project's store, which every call rewrites.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use handrail_core::undo::Turn;
use serde::{Deserialize, Serialize};

use crate::commits::Turns;
use crate::key::Key;
use crate::node::{Gap, Node};
use crate::record::Origin;
use crate::scan::Change;
use crate::stat::{Stamp, Stat};

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct State {
    pub root: Option<Key>,
    pub last_id: u64,
    /// Oldest first.
    pub running: Vec<OpenCall>,
    /// The calls after which no scan has yet been thorough, with the times at which they ended.
    pub unchecked: Vec<(OpenCall, Duration)>,
    pub turns: Turns,
    /// Of the project's repository, as the index knows it.
    pub git_stamp: Option<Stamp>,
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
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct OpenCall {
    /// The id of its record.
    pub id: u64,
    /// The name of its ticket.
    pub ticket: String,
    pub time: u64,
    pub origin: Origin,
    /// None if its work is not to be credited to the agent.
    pub turn: Option<Turn>,
    /// Where it may write, sorted.
    pub scopes: Vec<Key>,
    /// The paths that it names, sorted.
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

    /// Groups `changes` by the call that most likely made them. `ended` is being reported to have ended.
    pub fn attribute<'a>(
        &self,
        changes: &'a [Change],
        ended: Option<u64>,
    ) -> Vec<(Option<OpenCall>, Vec<&'a Change>)> {
        let mut groups = BTreeMap::new();
        for change in changes {
            let call = self.missed_by(change).or_else(|| {
                let able = self.running.iter().filter(|call| call.may_have_made(change, ended));
                able.max_by_key(|call| (Some(call.id) == ended, !call.is_overdue, call.id))
            });
            let new_group = || (call.cloned(), Vec::new());
            groups.entry(call.map(|call| call.id)).or_insert_with(new_group).1.push(change);
        }
        groups.into_values().collect()
    }

    /// The call that rewrote a committed file unseen. The time of the file's inode tells which.
    fn missed_by(&self, change: &Change) -> Option<&OpenCall> {
        if self.unchecked.is_empty() || !change.before.as_ref().is_some_and(Node::is_committed) {
            return None;
        }
        let written = Stat::of(&change.key).ok()??.changed?;
        let mut later =
            self.unchecked.iter().filter(|(_, end)| written <= *end).map(|(call, _)| call);
        later.find(|call| call.may_write(&change.key))
    }

    pub fn size(&self) -> u64 {
        self.swept_size + self.added
    }
}

impl OpenCall {
    /// The same call once it should be over. What changes from then on is not the agent's work.
    pub fn overdue(self) -> Self {
        Self { turn: None, is_overdue: true, ..self }
    }

    /// `ended` is the call whose end is being reported.
    ///
    /// Of an overdue job, only deletions are suspected: taking the person's edits for its work
    /// would let an undo revert them, while putting back a deleted file harms nothing.
    fn may_have_made(&self, change: &Change, ended: Option<u64>) -> bool {
        let is_deletion = change.after.is_none();
        let is_suspect =
            !self.is_overdue || Some(self.id) == ended || (self.is_background && is_deletion);
        is_suspect && self.may_write(&change.key)
    }

    pub fn may_write(&self, key: &Key) -> bool {
        key.enclosing(&self.scopes).is_some()
    }
}
