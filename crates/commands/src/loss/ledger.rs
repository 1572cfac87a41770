//! What the earlier commands of a line have changed by the time that a later one runs.

use std::collections::{HashMap, HashSet};

use handrail_shell::Word;

use crate::State;
use crate::location::Location;

#[derive(Debug, Default)]
pub(crate) struct Ledger {
    /// What the line made from nothing.
    created: HashSet<Location>,
    /// Each move or copy, as its source and where it landed.
    pub moved: Vec<(Location, Location)>,
    /// The files of which the line has made a copy.
    pub copied: HashSet<Location>,
    /// The existing files that the line has changed.
    pub edited: Vec<Location>,
    /// The files for which the line has tested, and whether it asked if they are missing.
    pub tested: HashMap<Location, bool>,
    /// A folder that `cd` will fail to enter, after which the line carries on where it was.
    pub missed_folder: Option<Location>,
    /// A command has run that may create folders, or make a failure end the line.
    pub may_have_made_folders: bool,
    pub git: GitLedger,
}

/// What the line has done to a repository.
#[derive(Debug, Default)]
pub(crate) struct GitLedger {
    /// The work tree that these facts are about.
    pub tree: Option<Location>,
    /// What has been added to the index.
    pub staged: Selection,
    /// Something has been taken out of the index, so that what a look finds staged may not be.
    pub unstaged: bool,
    /// What has been stashed or committed.
    pub saved: Selection,
    /// Edits have come back from a stash, so that a look would not find them.
    pub restored: bool,
    /// There are stash entries that a look would not find.
    pub stashed: bool,
    /// The stash entry that has been applied, so that dropping it loses nothing.
    pub applied_stash: Option<String>,
    /// There are commits that a look would not find.
    pub committed: bool,
    /// The branch that has been switched to.
    pub branch: Option<String>,
    /// The revisions that a new branch, a tag, a merge or a push holds.
    pub kept: Vec<String>,
    /// The revision to which a reset has gone back, turning the later commits into edits.
    pub unwound_to: Option<Word>,
}

impl GitLedger {
    /// The current commit, by a name that held before the line began.
    pub fn head(&self) -> &str {
        self.branch.as_deref().unwrap_or("HEAD")
    }

    /// The same for a revision that may be counted from the current commit.
    pub fn revision(&self, spelled: &str) -> String {
        spelled
            .strip_prefix("HEAD")
            .map_or_else(|| spelled.to_owned(), |back| [self.head(), back].concat())
    }

    pub fn keep(&mut self, spelled: &str) {
        if self.kept.len() < Ledger::MAX_ENTRIES {
            self.kept.push(self.revision(spelled));
        }
    }

    pub fn is_kept(&self, revision: &str) -> bool {
        self.kept.iter().any(|kept| kept == revision)
    }
}

/// Uncommitted files: places, each with the furthest state that is taken from it.
#[derive(Debug, Default)]
pub(crate) struct Selection(Vec<(Location, State)>);

impl Selection {
    pub fn add(&mut self, places: &[Location], furthest: State) {
        self.0.extend(places.iter().map(|place| (place.clone(), furthest)));
        self.0.truncate(Ledger::MAX_ENTRIES);
    }

    /// Moves everything over from `other`.
    pub fn take(&mut self, other: &mut Self) {
        self.0.append(&mut other.0);
        self.0.truncate(Ledger::MAX_ENTRIES);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether it has all the files in `place` that are in this `state`.
    pub fn covers(&self, place: &Location, state: State) -> bool {
        self.0.iter().any(|(own, furthest)| state <= *furthest && own.contains(place))
    }

    /// Whether it may have some of them.
    pub fn touches(&self, place: &Location, state: State) -> bool {
        self.covers(place, state)
            || self.0.iter().any(|(own, furthest)| state <= *furthest && place.contains(own))
    }
}

impl Ledger {
    /// Longer lists are cut, which keeps a line of thousands of commands linear.
    pub const MAX_ENTRIES: usize = 256;

    pub fn create(&mut self, location: &Location) {
        self.created.insert(location.clone());
    }

    /// Whether `location` is, or lies in, something that the line made.
    pub fn is_created(&self, location: &Location) -> bool {
        let ancestor =
            |length| Location { anchor: location.anchor, parts: location.parts[..length].to_vec() };
        !self.created.is_empty()
            && (1..=location.parts.len()).any(|length| self.created.contains(&ancestor(length)))
    }
}
