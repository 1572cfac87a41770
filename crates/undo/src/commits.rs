//! Which of git's objects are the agent's own.
//!
//! One is if its file was created during one of the agent's calls since the person's last message,
//! and none of those calls has committed, changed or removed any of the person's work.

use std::ops::RangeInclusive;
use std::path::Path;
use std::time::Duration;

use handrail_core::undo::Turn;
use serde::{Deserialize, Serialize};

use crate::stat::since_1970;

/// So many turns are remembered, since several sessions may share a project.
const MAX_TURNS: usize = 16;
const MAX_CALLS: usize = 32;

/// What the agents' calls have done in the latest turns, oldest first.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Turns(Vec<TurnSoFar>);

#[derive(Debug, Serialize, Deserialize)]
struct TurnSoFar {
    turn: Turn,
    /// When the calls ran that changed a repository, from 1970.
    calls: Vec<RangeInclusive<Duration>>,
    has_taken_theirs: bool,
}

impl Turns {
    pub fn note_call(&mut self, turn: Turn, time: RangeInclusive<Duration>) {
        let calls = &mut self.entry(turn).calls;
        calls.push(time);
        calls.drain(..calls.len().saturating_sub(MAX_CALLS));
    }

    /// Notes that the person's work may have gone into a commit or a stash.
    pub fn note_taking(&mut self, turn: Turn) {
        self.entry(turn).has_taken_theirs = true;
    }

    /// Whether the loose object at `path` is the agent's.
    pub fn has_made(&self, turn: Turn, path: &Path) -> bool {
        // Git touches an object that it would write again, so only its creation tells.
        let created = path.metadata().and_then(|metadata| metadata.created());
        let Some(created) = created.ok().and_then(since_1970) else { return false };
        self.0.iter().any(|it| {
            it.turn == turn
                && !it.has_taken_theirs
                && it.calls.iter().any(|call| call.contains(&created))
        })
    }

    /// Moves the turn to the end, in the place of its session's last one.
    fn entry(&mut self, turn: Turn) -> &mut TurnSoFar {
        let known = self.0.extract_if(.., |it| it.turn.session == turn.session).last();
        let new = TurnSoFar { turn, calls: Vec::new(), has_taken_theirs: false };
        self.0.drain(..self.0.len().saturating_sub(MAX_TURNS - 1));
        self.0.push_mut(known.filter(|known| known.turn == turn).unwrap_or(new))
    }
}
