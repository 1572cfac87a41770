//! Compares the files that are wholly Handrail's with those that this version writes.

use std::path::PathBuf;

use super::receipt::Receipts;
use super::{Error, Setup, file};

/// The state of a group of files that work together.
#[derive(Debug, PartialEq, Eq)]
pub enum FileState {
    /// They are as this version writes them.
    Current,
    /// They are as another version wrote them.
    Outdated,
    /// None of them was ever written.
    NeverWritten,
    /// This one has been removed or changed since it was written.
    Damaged(PathBuf),
}

impl FileState {
    /// The state of `files`, each given by its path and the text that this version writes.
    pub fn of(setup: &Setup, files: &[(PathBuf, impl AsRef<str>)]) -> Result<Self, Error> {
        let receipts = Receipts::new(&setup.state);
        let mut is_outdated = false;
        let mut never_written = Vec::new();
        for (path, wanted) in files {
            match (file::read(path)?, receipts.find(path)) {
                (Some(text), _) if text == wanted.as_ref() => {}
                (Some(text), Some(receipt)) if receipt.covers(Some(&text)) => is_outdated = true,
                (None, None) => never_written.push(path),
                _ => return Ok(Self::Damaged(path.clone())),
            }
        }
        Ok(match never_written[..] {
            // Another version may have had fewer files.
            _ if is_outdated => Self::Outdated,
            [] => Self::Current,
            _ if never_written.len() == files.len() => Self::NeverWritten,
            [path, ..] => Self::Damaged(path.clone()),
        })
    }
}
