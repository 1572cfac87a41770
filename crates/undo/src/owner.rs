//! Whose work a file is.
//!
//! It is the agent's if it was absent or committed at the person's last message, and has since
//! changed only during the agent's calls. All else is the person's, and so is the last copy of
//! their content under any name.

use std::collections::{HashMap, HashSet};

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
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Authorship {
    pub turn: Turn,
    /// The call that changed it. Until that is seen to end, the change may be the person's.
    pub call: u64,
    /// It did not exist before.
    created: bool,
    /// The person's file that has the same content.
    original: Option<Key>,
}

/// A file of the person's that was deleted or replaced, and that a call may bring back.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Departed {
    key: Key,
    id: Option<ObjectId>,
    /// None if the person took it themselves, as into a stash.
    turn: Option<Turn>,
}

impl Index {
    pub fn owner(&self, node: &Node, turn: Turn) -> Owner {
        let Some(author) = node.author.as_deref() else { return Owner::Person };
        let is_last_copy = author.original.as_ref().is_some_and(|key| !self.holds(key, node.id()));
        if author.turn.session != turn.session || is_last_copy {
            Owner::Person
        } else if author.turn == turn {
            Owner::Agent
        } else if author.created {
            Owner::AgentEarlier
        } else {
            Owner::Person
        }
    }

    /// Whether the file at `key` has this content at this moment.
    fn holds(&self, key: &Key, id: Option<ObjectId>) -> bool {
        self.nodes.get(key).is_some_and(|it| it.id() == id && it.stat_if_unchanged(key).is_some())
    }

    /// Marks what is the agent's among the `changes` of one of its calls, or of none.
    pub fn credit(&mut self, changes: &[&Change], call: Option<&OpenCall>, running: &[OpenCall]) {
        let turn = call.and_then(|call| call.turn);
        let deleted_theirs = self.note_departures(changes, turn);
        let (Some(call), Some(turn)) = (call, turn) else { return };
        let is_work = |change: &&Change| {
            change.key.git_folder().is_none()
                && change.after.as_ref().is_some_and(Node::is_uncommitted_work)
        };
        let has_written = changes.iter().any(is_work);
        let their_contents =
            if has_written { self.their_contents(changes, turn) } else { HashMap::new() };
        let departed = self.departed.iter().filter(|departed| departed.turn == Some(turn));
        let their_paths: HashSet<Key> = departed.map(|departed| departed.key.clone()).collect();
        let new = |created| Authorship { turn, call: call.id, created, original: None };

        for Change { key, before, after } in changes {
            let Some(after) = after else { continue };
            if their_paths.contains(key) || self.is_in_their_history(key) {
                continue;
            }
            let mut author = match before {
                // It may hold what was deleted, as after `gzip`, or a move and an edit.
                None if deleted_theirs && after.is_uncommitted_work() => continue,
                // It was there all along, and was taken for a product.
                None if !is_written_since(key, call.time) => continue,
                None => new(true),
                Some(before) => match (self.author(before, turn), before.is_committed()) {
                    (earlier, true) => new(earlier.is_some_and(|earlier| earlier.created)),
                    (Some(earlier), false) => {
                        let is_in_doubt = running.iter().any(|call| call.id == earlier.call);
                        let call = if is_in_doubt { earlier.call } else { call.id };
                        Authorship { turn: earlier.turn, call, ..new(earlier.created) }
                    }
                    (None, false) => continue,
                },
            };
            if after.is_uncommitted_work()
                && let Some(original) = after.id().and_then(|id| their_contents.get(&id))
            {
                let Some(original) = original else { continue };
                author.original = Some(original.clone());
            }
            // A checkout may change thousands of files, and leaves nothing to anyone.
            if (author.created || !after.is_committed())
                && let Some(node) = self.nodes.0.get_mut(key)
            {
                node.author = Some(Box::new(author));
            }
        }
    }

    fn author<'a>(&self, node: &'a Node, turn: Turn) -> Option<&'a Authorship> {
        if self.owner(node, turn) == Owner::Person { None } else { node.author.as_deref() }
    }

    /// Takes back what was credited to a call that was never seen to end.
    pub fn disown(&mut self, call: u64) -> bool {
        let mut changed = false;
        for node in self.nodes.0.values_mut() {
            changed |= node.author.take_if(|author| author.call == call).is_some();
        }
        changed
    }

    pub fn is_their_work(&self, key: &Key, node: &Node, turn: Option<Turn>) -> bool {
        let is_agents = || match turn {
            Some(turn) => self.author(node, turn).is_some(),
            None => node.author.is_some(),
        };
        node.is_uncommitted_work() && key.git_folder().is_none() && !is_agents()
    }

    /// Whether `key` lies in a `.git` folder that the agent did not make.
    fn is_in_their_history(&self, key: &Key) -> bool {
        let folder = key.git_folder().filter(|folder| folder != key);
        folder
            .is_some_and(|folder| self.nodes.get(&folder).is_none_or(|node| node.author.is_none()))
    }

    /// Remembers the person's work that `changes` took, and returns whether any was deleted,
    /// rather than moved.
    fn note_departures(&mut self, changes: &[&Change], turn: Option<Turn>) -> bool {
        let arrived: HashSet<ObjectId> =
            changes.iter().filter_map(|it| it.after.as_ref()?.id()).collect();
        let mut deleted = false;
        for Change { key, before, after } in changes {
            if let Some(before) = before
                && self.is_their_work(key, before, turn)
            {
                deleted |= after.is_none() && before.id().is_none_or(|id| !arrived.contains(&id));
                self.departed.push_back(Departed { key: key.clone(), id: before.id(), turn });
            }
        }
        self.departed.drain(..self.departed.len().saturating_sub(MAX_DEPARTED));
        deleted
    }

    /// The contents that are or were the person's, each with a file of theirs that still has it.
    fn their_contents(&self, changes: &[&Change], turn: Turn) -> HashMap<ObjectId, Option<Key>> {
        let is_changed = |key| changes.binary_search_by(|change| change.key.cmp(key)).is_ok();
        let is_theirs = |&(key, node): &(&Key, &Node)| self.is_their_work(key, node, Some(turn));
        let present = self.nodes.0.iter().filter(is_theirs).filter(|(key, _)| !is_changed(key));
        let present = present.filter_map(|(key, node)| Some((node.id()?, Some(key.clone()))));
        let departed = self.departed.iter().filter_map(|departed| Some((departed.id?, None)));
        departed.chain(present).collect()
    }
}

/// Windows keeps a file's time when it is copied, and so cannot say.
fn is_written_since(key: &Key, time: u64) -> bool {
    let stat = Stat::of(key).ok().flatten();
    stat.is_some_and(|stat| stat.changed.is_none_or(|changed| changed.as_secs() + 2 >= time))
}
