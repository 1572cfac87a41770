//! Saving before a call, and comparing after it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use crate::key::Key;
use crate::node::Gap;
use crate::objects::ObjectId;
use crate::owner::Turn;
use crate::place::{is_too_wide, keys_of, outermost, root_of};
use crate::project::{LOCK_PATIENCE, Occasion, Project};
use crate::record::{Harm, Origin, Record};
use crate::scan::Scanned;
use crate::stat::now;
use crate::state::OpenCall;
use crate::{Error, Store, files, sqlite};

/// Names a call, so that its end can be matched with its beginning.
#[derive(Debug, Clone, Copy)]
pub struct CallId<'a> {
    /// The session and the agent within it.
    pub caller: &'a str,
    /// The call among those of its caller.
    pub call: &'a str,
}

/// A call that may write.
#[derive(Debug, Clone, Copy)]
pub struct Call<'a> {
    /// Its name.
    pub id: CallId<'a>,
    /// When it is made.
    pub turn: Turn,
    /// Where it runs.
    pub cwd: &'a Path,
    /// Its command or its paths, redacted, for `handrail undo --list`.
    pub summary: &'a str,
    /// The absolute paths that it visibly writes, moves or deletes.
    pub paths: &'a [PathBuf],
    /// What it can do.
    pub writes: Writes,
    /// A person is asked first, so that what it names is surely worth saving.
    pub is_held: bool,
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

/// What came of saving, or of comparing.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    /// How many files were copied to the store.
    pub saved: usize,
    /// What is not covered, and has not been told before.
    pub gaps: BTreeMap<Gap, Vec<PathBuf>>,
    /// What the call names and is not saved, whether or not that has been told.
    pub named_unsaved: Vec<PathBuf>,
    /// What calls that have ended took unasked.
    pub losses: Vec<Loss>,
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

impl Store {
    /// Saves what has changed of the unsaved work that `call` can reach.
    pub fn begin(&self, call: &Call<'_>) -> Result<Outcome, Error> {
        let mut project = Project::open(self, root_of(call.cwd), LOCK_PATIENCE)?;
        let named = outermost(call.paths.iter().flat_map(|path| keys_of(path)).collect());
        let (scopes, too_large) = project.scopes(call, &named);
        let scanned = project.refresh(&scopes, Occasion::Before(&named))?;

        let mut outcome = project.outcome(&scanned);
        outcome.named_unsaved = project.unsaved_among(&named, &scanned);
        outcome.named_unsaved.extend(too_large.iter().map(Key::path));
        if call.is_held && !too_large.is_empty() {
            outcome.gaps.entry(Gap::NoRoom).or_default().extend(too_large.iter().map(Key::path));
        }

        // A host that tries a call again has given up its first try.
        let ticket = call.id.ticket();
        project.abandon(|running| running.ticket == ticket);
        let id = project.state.next_id();
        files::write(&self.tickets().join(&ticket), &project.root)?;
        project.state.used = now().as_secs();
        project.state.running.push(OpenCall {
            id,
            ticket,
            time: project.state.used,
            origin: Origin::Call(call.summary.to_owned()),
            // What the scan did not reach would seem to be new afterwards.
            turn: scanned.unlisted.is_empty().then_some(call.turn),
            scopes,
            named,
            only_edits: call.writes == Writes::Edits,
        });
        project.commit()?;
        project.sweep_if_due()?;
        Ok(outcome)
    }

    /// Records what a call took. For one that never began, this is one failed `open`.
    pub fn finish(&self, id: CallId<'_>) -> Result<Outcome, Error> {
        self.end(&self.tickets().join(id.ticket()), true)
    }

    /// Ends the calls of `caller` that were refused or interrupted, now that none can be running.
    pub fn finish_all(&self, caller: &str) -> Result<Vec<Loss>, Error> {
        let prefix = digest(caller);
        let mut losses = Vec::new();
        for ticket in files::children(&self.tickets()) {
            if ticket.file_name().is_some_and(|name| name.to_string_lossy().starts_with(&prefix)) {
                losses.extend(self.end(&ticket, false)?.losses);
            }
        }
        Ok(losses)
    }

    /// A ticket names the call's project, since the call may change or delete its working folder.
    fn end(&self, ticket: &Path, is_on_time: bool) -> Result<Outcome, Error> {
        let Some(root) = files::read::<Key>(ticket)? else { return Ok(Outcome::default()) };
        let mut project = Project::open(self, root, LOCK_PATIENCE)?;
        let is_it = |call: &&OpenCall| ticket.ends_with(&call.ticket);
        let mut outcome = Outcome::default();
        if let Some(call) = project.state.running.iter().find(is_it).cloned() {
            let scanned = project.refresh(&call.scopes, Occasion::After(call.id))?;
            if is_on_time {
                outcome = project.outcome(&scanned);
                project.state.running.retain(|running| running.id != call.id);
            } else {
                project.abandon(|running| running.id == call.id);
            }
            outcome.losses.extend(project.folder.records().read(call.id)?.as_ref().and_then(loss));
            project.commit()?;
        }
        fs::remove_file(ticket).ok();
        project.sweep_if_due()?;
        Ok(outcome)
    }
}

impl Project<'_> {
    /// What to scan for a call, and the folders that it names that are too large for that.
    fn scopes(&self, call: &Call<'_>, named: &[Key]) -> (Vec<Key>, Vec<Key>) {
        let limits = self.store.limits;
        let limit = if call.is_held { limits.total_size / 2 } else { limits.file_size };
        let is_whole = self.is_whole();
        let mut scopes = Vec::new();
        let mut too_large = Vec::new();
        if is_whole && call.writes == Writes::Anywhere {
            scopes.push(self.root.clone());
        }
        for key in named {
            let path = key.path();
            let is_outside = !(is_whole && key.is_within(&self.root));
            let is_folder = path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir());
            if key.is_within(&self.store.excluded()) {
                continue;
            }
            if is_outside && is_folder && (is_too_wide(&path) || files::measure(&path, limit) > limit) {
                too_large.push(key.clone());
            } else {
                scopes.extend(sqlite::family(key));
            }
        }
        (outermost(scopes), too_large)
    }

    fn unsaved_among(&self, named: &[Key], scanned: &Scanned) -> Vec<PathBuf> {
        let mut unsaved = Vec::new();
        for key in named {
            let nodes = self.index.nodes.within(key).filter(|(_, node)| node.gap().is_some());
            unsaved.extend(nodes.map(|(key, _)| key.path()));
            let is_near = |folder: &Key| folder.is_within(key) || key.is_within(folder);
            if scanned.unlisted.iter().any(is_near) {
                unsaved.push(key.path());
            }
        }
        unsaved
    }

    fn outcome(&mut self, scanned: &Scanned) -> Outcome {
        let mut gaps: BTreeMap<Gap, Vec<PathBuf>> = BTreeMap::new();
        let unlisted = scanned.unlisted.iter().map(|folder| (Gap::NoTime, folder));
        for (gap, key) in scanned.new_gaps.iter().map(|(gap, key)| (*gap, key)).chain(unlisted) {
            // Git's own files come and go while it runs, and are saved by the next call.
            if gap == Gap::LargeHistory || key.git_folder().is_none() {
                gaps.entry(gap).or_default().push(key.path());
            }
        }
        // These strike other files each time, and are still the same news.
        for gap in [Gap::NoTime, Gap::NoRoom, Gap::Unwritable, Gap::Busy] {
            if gaps.contains_key(&gap) && !self.state.told.insert(gap) {
                gaps.remove(&gap);
            }
        }
        Outcome { saved: scanned.files_copied, gaps, ..Outcome::default() }
    }
}

/// What is still missing of the work that a call took unasked.
fn loss(record: &Record) -> Option<Loss> {
    // By path; whether all of it is saved.
    let mut lost: BTreeMap<Key, bool> = BTreeMap::new();
    for (key, taken) in &record.taken {
        let is_missing = taken.after.as_ref().is_none_or(|after| after.size == 0);
        if taken.harm == Harm::Unforeseen && is_missing && !record.undone {
            let is_saved = taken.before.as_ref().is_some_and(|before| before.gap().is_none());
            *lost.entry(key.git_folder().unwrap_or_else(|| key.clone())).or_insert(true) &= is_saved;
        }
    }
    let those = |saved| lost.iter().filter(|&(_, &is)| is == saved).map(|(key, _)| key.path()).collect();
    (!lost.is_empty()).then(|| Loss { id: record.id, saved: those(true), unsaved: those(false) })
}

impl CallId<'_> {
    fn ticket(self) -> String {
        format!("{}-{}", digest(self.caller), digest(self.call))
    }
}

/// A short file name for any text.
pub(crate) fn digest(text: impl AsRef<[u8]>) -> String {
    let mut name = ObjectId::of(text.as_ref()).to_string();
    name.truncate(20);
    name
}
