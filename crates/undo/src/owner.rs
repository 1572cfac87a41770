//! Whose work a file is.
//!
//! It is the agent's if it was absent or committed at the person's last message, and has since
//! changed only during the agent's calls. All else is the person's, and so is the last copy of
//! their content under any name.

use std::collections::HashSet;

use handrail_core::undo::Turn;
use serde::{Deserialize, Serialize};

use crate::index::Index;
use crate::key::Key;
use crate::node::Node;
use crate::objects::ObjectId;
use crate::scan::Change;
use crate::stat::Stat;
use crate::state::OpenCall;

/// So many of the files that calls took from the person are remembered.
const MAX_DEPARTED: usize = 2048;

/// Whose work something is, in the order of how freely the agent may treat it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Owner {
    /// The person's, or not known to be the agent's.
    Person,
    /// The agent created it before the person's last message, and nobody else has changed it.
    AgentEarlier,
    /// The agent's.
    Agent,
}

/// How something came to be an agent's work.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Authorship {
    pub turn: Turn,
    /// The call that first changed it. Until that is seen to end, the change may be the person's.
    pub call: u64,
    /// It did not exist before.
    created: bool,
    /// It has the same content as a file of the person's.
    is_copy: bool,
}

/// A file of the person's that a call deleted or replaced, and that another may bring back.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Departed {
    key: Key,
    id: Option<ObjectId>,
    turn: Turn,
}

impl Index {
    pub fn owner(&self, node: &Node, turn: Turn) -> Owner {
        let Some(author) = node.author.as_deref() else { return Owner::Person };
        if author.turn.session != turn.session || (author.is_copy && !self.has_original(node)) {
            Owner::Person
        } else if author.turn == turn {
            Owner::Agent
        } else if author.created {
            Owner::AgentEarlier
        } else {
            Owner::Person
        }
    }

    fn has_original(&self, copy: &Node) -> bool {
        self.nodes.0.iter().any(|(key, node)| {
            node.id() == copy.id()
                && node.author.as_ref().is_none_or(|author| !author.is_copy)
                && matches!(Stat::of(key), Ok(Some(stat)) if stat.stamp() == node.stamp)
        })
    }

    /// Marks what is the agent's among the `changes` of one of its calls.
    pub fn credit(&mut self, changes: &[&Change], turn: Turn, call: &OpenCall) {
        if changes.is_empty() {
            return;
        }
        let deleted_theirs = self.note_departures(changes, turn);
        let their_contents = self.their_contents(changes, turn);
        let departed = self.departed.iter().filter(|departed| departed.turn == turn);
        let their_paths: HashSet<Key> = departed.map(|departed| departed.key.clone()).collect();
        let new = Authorship { turn, call: call.id, created: true, is_copy: false };

        for Change { key, before, after } in changes {
            let Some(after) = after else { continue };
            let author = match before {
                _ if their_paths.contains(key) => None,
                _ if self.is_in_their_history(key) => None,
                // It may hold what was deleted, as after `gzip`, or a move and an edit.
                None if deleted_theirs && after.is_uncommitted_work() => None,
                // It was there all along, and was taken for a product.
                None if !is_written_since(key, call.time) => None,
                None => Some(new),
                Some(before) => {
                    let is_agents = self.owner(before, turn) != Owner::Person;
                    let author = before.author.as_deref().filter(|_| is_agents).copied();
                    if before.is_committed() {
                        let created = author.is_some_and(|author| author.created);
                        Some(Authorship { created, ..new })
                    } else {
                        author
                    }
                }
            };
            let author = author.filter(|author| author.created || !after.is_committed());
            let is_copy = after.is_uncommitted_work()
                && after.id().is_some_and(|id| their_contents.contains(&id));
            if let Some(node) = self.nodes.0.get_mut(key) {
                node.author = author.map(|author| Box::new(Authorship { is_copy, ..author }));
            }
        }
    }

    /// Takes back what was credited to a call that was never seen to end.
    pub fn disown(&mut self, call: u64) -> bool {
        let mut changed = false;
        for node in self.nodes.0.values_mut() {
            changed |= node.author.take_if(|author| author.call == call).is_some();
        }
        changed
    }

    fn is_their_work(&self, key: &Key, node: &Node, turn: Turn) -> bool {
        node.is_uncommitted_work()
            && key.git_folder().is_none()
            && self.owner(node, turn) == Owner::Person
    }

    /// Whether `key` lies in a `.git` folder that the agent did not make.
    fn is_in_their_history(&self, key: &Key) -> bool {
        let folder = key.git_folder().filter(|folder| folder != key);
        folder
            .is_some_and(|folder| self.nodes.get(&folder).is_none_or(|node| node.author.is_none()))
    }

    /// Remembers the person's work that `changes` took, and returns whether any was deleted.
    fn note_departures(&mut self, changes: &[&Change], turn: Turn) -> bool {
        let mut deleted = false;
        for Change { key, before, after } in changes {
            if let Some(before) = before
                && self.is_their_work(key, before, turn)
            {
                deleted |= after.is_none();
                self.departed.push_back(Departed { key: key.clone(), id: before.id(), turn });
            }
        }
        self.departed.drain(..self.departed.len().saturating_sub(MAX_DEPARTED));
        deleted
    }

    /// The contents that are the person's, or were until a call took them.
    fn their_contents(&self, changes: &[&Change], turn: Turn) -> HashSet<ObjectId> {
        let is_changed = |key| changes.binary_search_by(|change| change.key.cmp(key)).is_ok();
        let present = self.nodes.0.iter().filter(|&(key, node)| {
            let is_copy = node.author.as_ref().is_some_and(|author| author.is_copy);
            !is_copy && self.is_their_work(key, node, turn) && !is_changed(key)
        });
        let departed = self.departed.iter().filter_map(|departed| departed.id);
        present.filter_map(|(_, node)| node.id()).chain(departed).collect()
    }
}

/// Windows keeps a file's time when it is copied, and so cannot say.
fn is_written_since(key: &Key, time: u64) -> bool {
    let stat = Stat::of(key).ok().flatten();
    stat.is_some_and(|stat| stat.changed.is_none_or(|changed| changed.as_secs() + 2 >= time))
}
