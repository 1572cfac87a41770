use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use similar::TextDiff;
use tempfile::NamedTempFile;

use super::receipt::{Receipt, Receipts};
use super::{Error, Flaw, Setup, file};

/// The changes to one host's files, none of which has been made yet.
#[derive(Debug)]
pub struct Plan {
    is_removal: bool,
    receipts: Receipts,
    changes: Vec<Change>,
    /// What the user should know.
    pub notes: Vec<String>,
}

/// The change to one file.
#[derive(Debug)]
pub struct Change {
    /// The file.
    pub path: PathBuf,
    before: Option<String>,
    after: Option<String>,
    /// The file before Handrail first changed it, if nobody else has changed it since.
    original: Option<String>,
    folders_made: usize,
    /// The whole file is Handrail's, not an entry in the user's settings.
    is_ours: bool,
    is_program: bool,
}

impl Plan {
    pub(crate) fn installing(setup: &Setup) -> Self {
        let receipts = Receipts::new(&setup.state);
        Self { is_removal: false, receipts, changes: Vec::new(), notes: Vec::new() }
    }

    pub(crate) fn uninstalling(setup: &Setup) -> Self {
        Self { is_removal: true, ..Self::installing(setup) }
    }

    /// Changes a file of the user's. `edit` gets its text with plain line ends, which is empty for
    /// a missing file, and must give the same text back when there is nothing to do.
    ///
    /// On removal, a file that nobody has touched since the installation is first restored.
    pub(crate) fn edit(
        &mut self,
        path: &Path,
        edit: impl FnOnce(&str) -> Result<String, Flaw>,
    ) -> Result<(), Error> {
        let change = self.change(path)?;
        let text = change.after.as_deref().unwrap_or_default();
        let edited = file::edit_plainly(text, edit).map_err(|flaw| flaw.in_file(path))?;
        if edited != text {
            change.after = Some(edited);
        }
        Ok(())
    }

    /// Writes a file that is wholly Handrail's.
    pub(crate) fn put(&mut self, path: &Path, text: &str) -> Result<(), Error> {
        let change = self.change(path)?;
        change.after = Some(text.to_owned());
        change.is_ours = true;
        Ok(())
    }

    /// Writes a script that is wholly Handrail's, and that hosts start.
    pub(crate) fn put_program(&mut self, path: &Path, text: &str) -> Result<(), Error> {
        self.put(path, text)?;
        self.change(path)?.is_program = true;
        Ok(())
    }

    /// Removes a file that is wholly Handrail's, and the folders that were made for it.
    pub(crate) fn remove(&mut self, path: &Path) -> Result<(), Error> {
        let change = self.change(path)?;
        change.after = None;
        change.is_ours = true;
        Ok(())
    }

    /// Adds something that the user should know.
    pub(crate) fn note(&mut self, note: impl Into<String>) {
        self.notes.push(note.into());
    }

    /// The change to `path`, which is begun if this is the first.
    fn change(&mut self, path: &Path) -> Result<&mut Change, Error> {
        if let Some(index) = self.changes.iter().position(|change| change.path == path) {
            return Ok(&mut self.changes[index]);
        }
        let before = file::read(path)?;
        let receipt = self.receipts.find(path);
        let missing_folders = path.ancestors().skip(1).take_while(|it| !it.exists()).count();
        let folders_made = receipt.as_ref().map_or(0, |it| it.folders_made).max(missing_folders);
        let intact = receipt.filter(|receipt| receipt.covers(before.as_deref()));
        let original = intact.map_or_else(|| before.clone(), |receipt| receipt.original);
        let after = if self.is_removal { original.clone() } else { before.clone() };
        Ok(self.changes.push_mut(Change {
            path: path.to_owned(),
            before,
            after,
            original,
            folders_made,
            is_ours: false,
            is_program: false,
        }))
    }

    /// The files that would differ.
    pub fn changes(&self) -> impl Iterator<Item = &Change> {
        self.changes.iter().filter(|change| {
            change.before != change.after
                || (change.is_program && !file::is_executable(&change.path))
        })
    }

    /// Makes the changes. Every file is written out in full before any is replaced.
    pub fn apply(&self) -> Result<(), Error> {
        let staged: Vec<_> = self.changes().map(Change::stage).collect::<Result<_, _>>()?;
        for (change, staged) in self.changes().zip(staged) {
            let receipt_failed = |cause| Error::Write(self.receipts.location(&change.path), cause);
            if !self.is_removal
                && let Some(written) = &change.after
            {
                let receipt = Receipt::new(change.original.clone(), written, change.folders_made);
                self.receipts.save(&change.path, &receipt).map_err(receipt_failed)?;
                change.commit(staged)?;
            } else {
                change.commit(staged)?;
                self.receipts.discard(&change.path).map_err(receipt_failed)?;
            }
        }
        Ok(())
    }
}

impl Change {
    /// What happens to it: `create`, `change` or `remove`.
    pub fn verb(&self) -> &'static str {
        match (&self.before, &self.after) {
            (None, _) => "create",
            (Some(_), Some(_)) => "change",
            (Some(_), None) => "remove",
        }
    }

    /// The lines that differ, as a unified diff. It is empty for a file that is wholly Handrail's.
    pub fn diff(&self) -> String {
        if self.is_ours {
            return String::new();
        }
        let [before, after] =
            [&self.before, &self.after].map(|it| it.as_deref().unwrap_or_default());
        TextDiff::from_lines(before, after).unified_diff().context_radius(1).to_string()
    }

    fn stage(&self) -> Result<Option<NamedTempFile>, Error> {
        if file::read(&self.path)? != self.before {
            return Err(Error::Changed(self.path.clone()));
        }
        let stage = |text| {
            let staged = file::stage(&file::follow_links(&self.path), text)?;
            if self.is_program {
                file::make_executable(staged.as_file())?;
            }
            Ok(staged)
        };
        self.after.as_deref().map(stage).transpose().map_err(|cause| self.failed(cause))
    }

    fn commit(&self, staged: Option<NamedTempFile>) -> Result<(), Error> {
        let target = file::follow_links(&self.path);
        if let Some(staged) = staged {
            return staged.persist(target).map(drop).map_err(|failure| self.failed(failure.error));
        }
        file::remove(&target).map_err(|cause| self.failed(cause))?;
        for folder in self.path.ancestors().skip(1).take(self.folders_made) {
            // One that holds anything else by now stays.
            fs::remove_dir(folder).ok();
        }
        Ok(())
    }

    fn failed(&self, cause: io::Error) -> Error {
        Error::Write(self.path.clone(), cause)
    }
}
