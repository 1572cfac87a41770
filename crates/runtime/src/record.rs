//! A small value in a file, shared by processes that may be killed at any moment.
//!
//! The file starts with a header that says where the value's JSON lies. A new value is written
//! beside the old one, and only then is the header pointed at it. The header is too short for the
//! system to write in parts, so a reader finds the old value or the new. This needs no rename,
//! which some file systems answer with a flush to disk.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Error;
use crate::files::open_locked;

const FORMAT: &str = "handrail 1 ";
const HEADER_LENGTH: usize = FORMAT.len() + "0000000000 0000000000\n".len();
const MAX_FILE_BYTES: u64 = 64 << 20;

/// What a record's file held.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Found {
    Nothing,
    Value,
    /// Something unreadable, as after a power cut.
    Damage,
}

/// A locked record. Its value is the default unless one was found.
#[derive(Debug)]
pub(crate) struct Record<T> {
    pub(crate) value: T,
    pub(crate) found: Found,
    path: PathBuf,
    file: File,
    stored: Vec<u8>,
    place: Range<usize>,
}

impl<T: Default + Serialize + DeserializeOwned> Record<T> {
    pub(crate) fn lock(path: &Path) -> Result<Self, Error> {
        let file = open_locked(path)?;
        let mut stored = Vec::with_capacity(8 << 10);
        (&file).take(MAX_FILE_BYTES).read_to_end(&mut stored).map_err(Error::at(path))?;
        let place = place_in(&stored);
        let value = place.clone().and_then(|place| serde_json::from_slice(&stored[place]).ok());
        let found = match value {
            Some(_) => Found::Value,
            // A first writer that was killed before the header leaves a hole in its place.
            None if stored.iter().take(HEADER_LENGTH).all(|byte| *byte == 0) => Found::Nothing,
            None => Found::Damage,
        };
        let place = place.unwrap_or(HEADER_LENGTH..HEADER_LENGTH);
        Ok(Self {
            value: value.unwrap_or_default(),
            found,
            path: path.to_owned(),
            file,
            stored,
            place,
        })
    }

    /// The value at `path`, if there is one. Nothing is created.
    pub(crate) fn read(path: &Path) -> Result<Option<T>, Error> {
        Ok(if path.exists() { Some(Self::lock(path)?.value) } else { None })
    }

    /// Changes the record at `path` in one step.
    pub(crate) fn update<R>(path: &Path, change: impl FnOnce(&mut T) -> R) -> Result<R, Error> {
        let mut record = Self::lock(path)?;
        let outcome = change(&mut record.value);
        record.save().map(|()| outcome)
    }

    /// Stores the value if it has changed, and unlocks.
    pub(crate) fn save(self) -> Result<(), Error> {
        self.write().map_err(Error::at(&self.path))
    }

    fn write(&self) -> io::Result<()> {
        let json = serde_json::to_vec(&self.value)?;
        if self.stored.get(self.place.clone()) == Some(&json) {
            return Ok(());
        }
        let start = if HEADER_LENGTH + json.len() <= self.place.start {
            HEADER_LENGTH
        } else {
            self.place.end
        };
        write_at(&self.file, start as u64, &json)?;
        let header = format!("{FORMAT}{start:010} {:010}\n", start + json.len());
        write_at(&self.file, 0, header.as_bytes())
    }
}

pub(crate) fn write_at(mut file: &File, offset: u64, bytes: &[u8]) -> io::Result<()> {
    file.seek(SeekFrom::Start(offset))?;
    file.write_all(bytes)
}

fn place_in(stored: &[u8]) -> Option<Range<usize>> {
    let header = str::from_utf8(stored.get(..HEADER_LENGTH)?).ok()?;
    let (start, end) = header.strip_prefix(FORMAT)?.trim_end().split_once(' ')?;
    let place = start.parse().ok()?..end.parse().ok()?;
    (place.start >= HEADER_LENGTH && stored.get(place.clone()).is_some()).then_some(place)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_write_cut_short_anywhere_leaves_the_old_value_and_the_file_stays_small() {
        let folder = tempfile::tempdir().unwrap();
        let (path, copy) = (folder.path().join("record"), folder.path().join("copy"));
        let mut random = fastrand::Rng::with_seed(7);
        let mut old = String::new();
        for _ in 0..300 {
            let new = random.alphabetic().to_string().repeat(random.usize(1..1000));
            let mut torn = fs::read(&path).unwrap_or_default();
            Record::update(&path, |value: &mut String| value.clone_from(&new)).unwrap();
            let after = fs::read(&path).unwrap();
            let place = place_in(&after).unwrap();
            let written = place.start..random.usize(place.start..=place.end);
            torn.resize(torn.len().max(written.end), 0);
            torn[written.clone()].copy_from_slice(&after[written]);
            fs::write(&copy, torn).unwrap();

            let recovered = Record::<String>::lock(&copy).unwrap();
            assert_eq!((&recovered.value, recovered.found == Found::Damage), (&old, false));
            assert_eq!(Record::<String>::lock(&path).unwrap().value, new);
            assert!(after.len() < 3100);
            old = new;
        }
    }
}
