//! What the guard and the store of saved work say to each other.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

/// The most characters of a call's summary.
pub const MAX_SUMMARY: usize = 120;

/// The time from one message of the person's to their next.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Turn {
    /// A number that stands for the session, with its sub-agents.
    pub session: u64,
    /// How many messages the person has sent in it.
    pub message: u64,
}

/// Names a call, so that its end can be matched with its beginning.
#[derive(Debug, Clone, Copy)]
pub struct CallId<'a> {
    /// The session and the agent within it.
    pub caller: &'a str,
    /// The call among those of its caller.
    pub call: &'a str,
}

/// A call that is about to run, and may write.
#[derive(Debug, Clone, Copy)]
pub struct WritingCall<'a> {
    /// Its name.
    pub id: CallId<'a>,
    /// When it is made. With none, what it writes does not become the agent's.
    pub turn: Option<Turn>,
    /// The agent's working folder.
    pub cwd: &'a Path,
    /// Its command or its paths, redacted, for `handrail undo --list`.
    pub summary: &'a str,
    /// What it can do.
    pub writes: Writes,
    /// The absolute paths that it visibly writes, moves or deletes.
    pub paths: &'a [PathBuf],
    /// Other absolute paths among its programs' arguments.
    pub mentioned: &'a [PathBuf],
    /// The folders in which it starts programs that may write.
    pub folders: &'a [PathBuf],
    /// It needs a person's yes, so what it names is surely worth saving.
    pub is_held: bool,
    /// It goes on after its result.
    pub is_background: bool,
}

/// What a call can do to files.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Writes {
    /// Change parts of the files that it names.
    Edits,
    /// Replace or delete the paths that it names.
    Named,
    /// Anything at all, as any program can.
    Anywhere,
}

/// What came of saving before a call, or of comparing after it.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Saving {
    /// How many files were copied to the store.
    pub saved: usize,
    /// What is not covered, and has not been told before.
    pub gaps: BTreeMap<Gap, Vec<PathBuf>>,
    /// What the call names and is not saved, whether or not that has been told.
    pub named_unsaved: Vec<PathBuf>,
    /// What calls that have ended took unasked.
    pub losses: Vec<Loss>,
}

/// Why something is not saved.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Gap {
    /// There was no time left. The next call goes on with it.
    NoTime,
    /// It is over the limit for one file.
    TooLarge,
    /// The store or its disk is too full.
    NoRoom,
    /// It cannot be read.
    Unreadable,
    /// The store cannot be written.
    Unwritable,
    /// It changed while it was being copied.
    Busy,
    /// It is a `.git` folder over the limit for those.
    LargeHistory,
}

/// Uncommitted work that a call deleted or emptied without naming it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Loss {
    /// The id by which it is undone.
    pub id: u64,
    /// The files that can be put back.
    pub saved: Vec<PathBuf>,
    /// The files that cannot.
    pub unsaved: Vec<PathBuf>,
}
