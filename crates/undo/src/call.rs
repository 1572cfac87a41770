//! Saving before a call, and comparing after it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use handrail_core::undo::{CallId, Loss, Saving, Writes, WritingCall};

use crate::key::Key;
use crate::node::Gap;
use crate::objects::digest;
use crate::place::{key_of, keys_of, outermost, root_of};
use crate::project::{LOCK_PATIENCE, Occasion, Project};
use crate::record::{Harm, Origin, Record};
use crate::scan::Scanned;
use crate::scope::Scopes;
use crate::stat::{now, since_1970};
use crate::state::{OpenCall, State};
use crate::{Error, Store, files};

impl Store {
    /// Saves what has changed of the unsaved work that `call` can reach.
    pub fn begin(&self, call: &WritingCall<'_>) -> Result<Saving, Error> {
        let mut project = Project::open(self, root_of(call.cwd), LOCK_PATIENCE)?;
        let named = outermost(call.paths.iter().flat_map(|path| keys_of(path)).collect());
        let Scopes { scanned: scopes, too_large } = project.scopes(call, &named);
        let mut open = OpenCall {
            ticket: ticket_name(call.id),
            origin: Origin::Call(call.summary.to_owned()),
            turn: call.turn,
            scopes,
            named,
            only_edits: call.writes == Writes::Edits,
            is_held: call.is_held,
            is_background: call.is_background,
            ..OpenCall::default()
        };
        // The folders in which the call deletes files that its text does not give.
        let cleaned = call.folders.iter().filter(|folder| call.mentioned.contains(folder));
        let cleaned: Vec<Key> = cleaned.map(|folder| key_of(folder)).collect();
        project.index.nodes.judge_products_again(&cleaned);
        let mut scanned = project.refresh(&open.scopes, Occasion::Before(Some(&open)))?;
        // Only now are all the links known.
        if call.writes == Writes::Anywhere
            && let targets = project.link_targets(&open.scopes)
            && !targets.is_empty()
        {
            let behind_links = project.refresh(&targets, Occasion::Before(Some(&open)))?;
            scanned.files_copied += behind_links.files_copied;
            scanned.new_gaps.extend(behind_links.new_gaps);
            scanned.unlisted.extend(behind_links.unlisted);
            open.scopes = outermost([open.scopes, targets].concat());
        }

        let mut saving = project.saving(&scanned);
        saving.named_unsaved =
            project.unsaved_among(&[&open.named[..], &cleaned].concat(), &scanned);
        saving.named_unsaved.extend(too_large.iter().map(Key::path));
        if call.is_held && !too_large.is_empty() {
            saving.gaps.entry(Gap::NoRoom).or_default().extend(too_large.iter().map(Key::path));
        }

        // A host that tries a call again has given up its first try.
        project.abandon(|running| running.ticket == open.ticket);
        files::write(&self.tickets().join(&open.ticket), &project.root)?;
        project.state.used = now().as_secs();
        open.id = project.state.next_id();
        open.time = project.state.used;
        // What the scan did not reach would seem to be new afterwards.
        if !scanned.unlisted.is_empty() {
            open.turn = None;
        }
        project.state.running.push(open);
        project.commit()?;
        project.sweep_if_due()?;
        Ok(saving)
    }

    /// Records what a call took. For one that never began, this is one failed `open`.
    pub fn finish(&self, id: CallId<'_>) -> Result<Saving, Error> {
        let ticket = self.tickets().join(ticket_name(id));
        let Some((mut project, call)) = self.open_call(&ticket, |_| true)? else {
            return Ok(Saving::default());
        };
        let scanned = project.refresh(&call.scopes, Occasion::After(&call))?;
        // The ticket's time is by the clock of the file system, as an object's is.
        if let Some(turn) = call.turn
            && (scanned.git_changed
                || scanned.changes.iter().any(|it| it.key.git_folder().is_some()))
            && let Some(start) =
                ticket.metadata().and_then(|it| it.modified()).ok().and_then(since_1970)
        {
            project.state.turns.note_call(turn, start..=now());
        }
        let mut saving = project.saving(&scanned);
        saving.losses.extend(project.loss(call.id)?);
        project.state.running.retain(|running| running.id != call.id);
        if call.is_background {
            // Under a new id, since what is credited to a running call is still in doubt.
            let id = project.state.next_id();
            project.state.running.push(OpenCall { id, ticket: String::new(), ..call.overdue() });
        }
        project.commit()?;
        fs::remove_file(ticket).ok();
        project.sweep_if_due()?;
        Ok(saving)
    }

    /// Closes the calls of `caller` that were refused or interrupted, now that its turn is over.
    pub fn finish_all(&self, caller: &str) -> Result<Saving, Error> {
        let prefix = digest(caller);
        let mut saving = Saving::default();
        for ticket in files::children(&self.tickets()) {
            if ticket.file_name().is_some_and(|name| name.to_string_lossy().starts_with(&prefix))
                && let Some((mut project, call)) =
                    self.open_call(&ticket, |call| !call.is_overdue)?
            {
                // A held call that did not end was most likely declined, and so took nothing.
                if !call.is_held {
                    let uncredited = OpenCall { turn: None, ..call.clone() };
                    project.refresh(&call.scopes, Occasion::After(&uncredited))?;
                    saving.losses.extend(project.loss(call.id)?);
                }
                project.abandon(|running| running.id == call.id);
                project.state.running.push(call.overdue());
                project.commit()?;
            }
        }
        Ok(saving)
    }

    /// A ticket names the call's project, since the call may change or delete its working folder.
    fn open_call(
        &self,
        ticket: &Path,
        is_wanted: impl Fn(&OpenCall) -> bool,
    ) -> Result<Option<(Project<'_>, OpenCall)>, Error> {
        let Some(root) = files::read::<Key>(ticket)? else { return Ok(None) };
        let is_it =
            |call: &&OpenCall| ticket.file_name() == Some(call.ticket.as_ref()) && is_wanted(call);
        let find = |state: &State| state.running.iter().find(is_it).cloned();
        // The state is small, and the index is not.
        if self.folder_of(&root).state()?.as_ref().and_then(find).is_none() {
            return Ok(None);
        }
        let project = Project::open(self, root, LOCK_PATIENCE)?;
        Ok(find(&project.state).map(|call| (project, call)))
    }
}

impl Project<'_> {
    fn loss(&self, id: u64) -> Result<Option<Loss>, Error> {
        Ok(self.folder.records().read(id)?.as_ref().and_then(loss))
    }

    fn unsaved_among(&self, named: &[Key], scanned: &Scanned) -> Vec<PathBuf> {
        let mut unsaved = Vec::new();
        for key in named {
            let nodes = self.index.nodes.within(key);
            let nodes = nodes.filter(|(_, node)| node.gap().is_some() && !node.is_product);
            unsaved.extend(nodes.map(|(key, _)| key.path()));
            let is_near = |folder: &Key| folder.is_within(key) || key.is_within(folder);
            if scanned.unlisted.iter().any(is_near) {
                unsaved.push(key.path());
            }
        }
        unsaved
    }

    fn saving(&mut self, scanned: &Scanned) -> Saving {
        let mut gaps: BTreeMap<Gap, Vec<PathBuf>> = BTreeMap::new();
        let unlisted = scanned.unlisted.iter().map(|folder| (Gap::NoTime, folder));
        for (gap, key) in scanned.new_gaps.iter().map(|(gap, key)| (*gap, key)).chain(unlisted) {
            // Git's own files come and go while it runs, and are saved by the next call.
            if gap == Gap::LargeHistory || key.git_folder().is_none() {
                gaps.entry(gap).or_default().push(key.path());
            }
        }
        // These affect other files each time, so each is told only once a day.
        for gap in [Gap::NoTime, Gap::NoRoom, Gap::Unwritable, Gap::Busy] {
            if gaps.contains_key(&gap) && !self.state.told.insert(gap) {
                gaps.remove(&gap);
            }
        }
        Saving { saved: scanned.files_copied, gaps, ..Saving::default() }
    }
}

/// What is still missing of the work that a call took unasked.
fn loss(record: &Record) -> Option<Loss> {
    // By path; whether all of it is saved.
    let mut lost: BTreeMap<Key, bool> = BTreeMap::new();
    for (key, taken) in &record.taken {
        let states = taken.before.as_ref().zip(taken.after.as_ref());
        let is_missing = states.is_none_or(|(before, after)| before.is_wiped_in(after));
        let git_folder = key.git_folder();
        if taken.harm == Harm::Unforeseen && (is_missing || git_folder.is_some()) && !record.undone
        {
            let is_saved = taken.before.as_ref().is_some_and(|before| before.gap().is_none());
            let is_ref = git_folder.as_ref().is_some_and(|folder| record.has_only_refs_of(folder));
            let shown = if is_ref { None } else { git_folder };
            *lost.entry(shown.unwrap_or_else(|| key.clone())).or_insert(true) &= is_saved;
        }
    }
    let those =
        |saved| lost.iter().filter(|&(_, &is)| is == saved).map(|(key, _)| key.path()).collect();
    (!lost.is_empty()).then(|| Loss { id: record.id, saved: those(true), unsaved: those(false) })
}

fn ticket_name(id: CallId<'_>) -> String {
    format!("{}-{}", digest(id.caller), digest(id.call))
}
