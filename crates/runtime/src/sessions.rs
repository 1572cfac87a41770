//! Session state: a file for each session, or a map in memory.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use handrail_core::Event;
use handrail_guard::ports::{Failure, Sessions};
use handrail_guard::{Fingerprint, SessionState};

use crate::Error;
use crate::record::{Found, Record};

const DAY: u64 = 24 * 60 * 60;
const KEPT_FOR: Duration = Duration::from_secs(30 * DAY);
/// The folders of the state folder whose files each belong to one session.
const SWEPT: [&str; 2] = ["sessions", "notes"];

/// The sessions in a state folder.
#[derive(Debug, Clone, Copy)]
pub(crate) struct SessionFiles<'a>(pub(crate) &'a Path);

impl SessionFiles<'_> {
    pub(crate) fn read(self, id: &str) -> Result<Option<SessionState>, Error> {
        Record::read(&self.path(id))
    }

    fn path(self, id: &str) -> PathBuf {
        self.0.join("sessions").join(Fingerprint::of([id]).to_string())
    }

    /// A host names only the nearest parent, so each sub-agent leaves a note of where its line began.
    fn root(self, event: &Event) -> Result<String, Error> {
        let Some(parent) = &event.session.parent else { return Ok(event.session.id.clone()) };
        let note = |id: &str| self.path(id).with_extension("root");
        let inherited: Option<String> = Record::read(&note(parent))?.flatten();
        let root = inherited.unwrap_or_else(|| parent.clone());
        Record::update(&note(&event.session.id), |own| *own = Some(root.clone()))?;
        Ok(root)
    }

    /// Removes what has not been touched for a month, looking at most once a day.
    fn sweep(self) -> Result<(), Error> {
        let today = crate::files::now() / DAY;
        let swept = self.0.join("swept");
        if Record::update(&swept, |day: &mut u64| std::mem::replace(day, today))? == today {
            return Ok(());
        }
        let folders = SWEPT.iter().filter_map(|folder| fs::read_dir(self.0.join(folder)).ok());
        for entry in folders.flatten().flatten() {
            // One that cannot be removed does no harm, and is tried again tomorrow.
            remove_if_old(&entry).ok();
        }
        Ok(())
    }
}

fn remove_if_old(entry: &fs::DirEntry) -> io::Result<()> {
    let is_old = entry.metadata()?.modified()?.elapsed().is_ok_and(|age| age > KEPT_FOR);
    if is_old { fs::remove_file(entry.path()) } else { Ok(()) }
}

impl Sessions for SessionFiles<'_> {
    fn update(
        &self,
        event: &Event,
        change: &mut dyn FnMut(&mut SessionState),
    ) -> Result<(), Failure> {
        let mut record = Record::<SessionState>::lock(&self.path(&self.root(event)?))?;
        let found = record.found;
        record.value.was_damaged = found == Found::Damage;
        change(&mut record.value);
        record.save()?;
        if found == Found::Nothing {
            self.sweep()?;
        }
        Ok(())
    }
}

/// Sessions that last as long as this value.
#[derive(Debug, Default)]
pub(crate) struct SessionMap(RefCell<HashMap<String, SessionState>>);

impl Sessions for SessionMap {
    fn update(
        &self,
        event: &Event,
        change: &mut dyn FnMut(&mut SessionState),
    ) -> Result<(), Failure> {
        let root = event.session.parent.as_ref().unwrap_or(&event.session.id);
        change(self.0.borrow_mut().entry(root.clone()).or_default());
        Ok(())
    }
}
