//! What the earlier commands of a line have changed by the time that a later one runs.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use super::git::EarlierGit;
use super::moves::Arrival;
use crate::disk::Disk;
use crate::line::{Step, Verb};
use crate::location::Location;

/// Longer lists are cut, which keeps a line of thousands of commands linear.
pub(super) const MAX_NOTES: usize = 256;

#[derive(Debug, Default)]
pub(super) struct Earlier {
    /// What the line made from nothing.
    created: HashSet<Location>,
    pub moves: Vec<Transfer>,
    pub copies: Vec<Transfer>,
    pub deleted: Vec<Location>,
    /// The files that moves have brought, by their new paths.
    pub arrivals: HashMap<PathBuf, Arrival>,
    /// The files for which the line has tested, and whether it asked if they are missing.
    pub tested: HashMap<Location, bool>,
    pub has_made_repository: bool,
    /// About the work tree of the latest git command.
    pub git: EarlierGit,
    pub other_trees: Vec<EarlierGit>,
}

/// A copy or a move.
#[derive(Debug, Clone)]
pub(super) struct Transfer {
    pub from: Location,
    pub to: Location,
}

impl Earlier {
    /// Whether `location` is, or lies in, something that the line made.
    pub fn is_created(&self, location: &Location) -> bool {
        let ancestor =
            |length| Location { anchor: location.anchor, parts: location.parts[..length].to_vec() };
        !self.created.is_empty()
            && (1..=location.parts.len()).any(|length| self.created.contains(&ancestor(length)))
    }

    pub fn is_copied(&self, location: &Location) -> bool {
        self.copies.iter().any(|copy| copy.from == *location)
    }

    pub fn is_moved_away(&self, location: &Location) -> bool {
        self.moves.iter().any(|moved| moved.from == *location)
    }

    /// Notes what a step tests for, creates, copies, moves and deletes.
    pub fn note(&mut self, step: &Step, disk: Option<Disk<'_>>) {
        if matches!(step.name.as_str(), "[" | "test") {
            self.note_test(step);
        }
        for effect in step.effects.iter().filter(|effect| !effect.elsewhere).take(MAX_NOTES) {
            let target = &effect.target;
            let transfer = |to: &Location| Transfer { from: target.clone(), to: to.clone() };
            match &effect.verb {
                Verb::Move(to) => push(&mut self.moves, transfer(to)),
                Verb::Copy(to) if !step.context.conditional => push(&mut self.copies, transfer(to)),
                Verb::Delete => self.note_deletion(target),
                Verb::Overwrite | Verb::Edit if is_new(step, disk, target) => {
                    self.created.insert(target.clone());
                }
                _ => {}
            }
        }
    }

    fn note_test(&mut self, step: &Step) {
        let words = &step.words[1..];
        let if_missing = words.first().is_some_and(|word| word.text == "!");
        if let [test, file, ..] = &words[usize::from(if_missing)..]
            && matches!(test.text.as_str(), "-e" | "-f" | "-s")
        {
            self.tested.insert(step.context.locate(file), if_missing);
        }
    }

    fn note_deletion(&mut self, target: &Location) {
        // Once the original is gone, its copy is the thing itself under a new name.
        if let Some(copy) = self.copies.iter().find(|copy| copy.from == *target) {
            push(&mut self.moves, copy.clone());
        }
        push(&mut self.deleted, target.clone());
    }
}

fn is_new(step: &Step, disk: Option<Disk<'_>>, target: &Location) -> bool {
    if target.is_pattern() {
        return false;
    }
    match disk.and_then(|disk| Some(disk.machine.kind(&disk.path(target)?))) {
        Some(found) => found.is_none(),
        // Without `-p`, making a folder fails unless it is new.
        None => step.name == "mkdir" && !step.has_any("-p --parents"),
    }
}

pub(super) fn push<T>(list: &mut Vec<T>, item: T) {
    if list.len() < MAX_NOTES {
        list.push(item);
    }
}
