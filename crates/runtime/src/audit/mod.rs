//! The audit log: hash-chained JSON lines in numbered files, and a head that knows where they end.
//!
//! A writer locks the head, appends its line and then moves the head. If it is killed in between,
//! the next writer adopts its line, or drops it if it is unfinished.

mod chain;
mod record;
#[cfg(test)]
mod tests;
mod verify;

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use handrail_files::if_present;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::files::open_private;
use crate::record::{Record, write_at};
use crate::{Error, Paths};
use chain::Link;
pub use record::{AuditRecord, Ending, FiredRule, Phase, RemoteRecord, Source, Verdict};

const FILE_BYTES: u64 = 8 << 20;
const FILES_KEPT: u64 = 16;

/// The one log of guard decisions and SSH commands. It works without a valid config.
#[derive(Debug)]
pub struct Audit {
    folder: PathBuf,
    file_bytes: u64,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct Head {
    /// The number of the file being written, from 0, and its length.
    file: u64,
    length: u64,
    last: Link,
}

impl Head {
    fn oldest_file(&self) -> u64 {
        (self.file + 1).saturating_sub(FILES_KEPT)
    }
}

impl Audit {
    /// The log in the state folder.
    pub fn new(paths: &Paths) -> Self {
        Self { folder: paths.state.join("audit"), file_bytes: FILE_BYTES }
    }

    /// Appends a record.
    pub fn append(&self, fields: &AuditRecord) -> Result<(), Error> {
        let mut record = self.lock_head()?;
        let head = &mut record.value;
        let path = self.file(head.file);
        let mut write = |file: File| {
            catch_up(head, &file)?;
            let time = humantime::format_rfc3339_millis(SystemTime::now()).to_string();
            let line = head.last.extend(&time, fields)?;
            write_at(&file, head.length, line.as_bytes())?;
            head.length += line.len() as u64;
            Ok(())
        };
        write(open_private(&path)?).map_err(Error::at(&path))?;
        if head.length < self.file_bytes {
            return record.save();
        }
        (head.file, head.length) = (head.file + 1, 0);
        let expired = head.oldest_file().checked_sub(1).map(|number| self.file(number));
        record.save()?;
        if let Some(path) = expired {
            if_present(fs::remove_file(&path)).map_err(Error::at(&path))?;
        }
        Ok(())
    }

    /// The newest `limit` records that `keep` accepts, oldest first. Only the last two files are searched.
    pub fn recent<T: DeserializeOwned>(
        &self,
        limit: usize,
        keep: impl Fn(&T) -> bool,
    ) -> Result<Vec<T>, Error> {
        let newest = self.head()?.file;
        let mut records = Vec::new();
        for path in (newest.saturating_sub(1)..=newest).rev().map(|number| self.file(number)) {
            if records.len() < limit {
                let bytes = content_of(&path)?;
                records.extend(records_in(&bytes).rev().filter(&keep).take(limit - records.len()));
            }
        }
        records.reverse();
        Ok(records)
    }

    /// Visits every record from `start` on, oldest first.
    pub fn each_since(
        &self,
        start: SystemTime,
        mut visit: impl FnMut(AuditRecord),
    ) -> Result<(), Error> {
        let head = self.head()?;
        let start_time = humantime::format_rfc3339_millis(start).to_string();
        for path in (head.oldest_file()..=head.file).map(|number| self.file(number)) {
            let changed = fs::metadata(&path).and_then(|file| file.modified());
            if changed.is_ok_and(|time| time >= start) {
                let is_wanted = |record: &AuditRecord| record.time >= start_time;
                records_in(&content_of(&path)?).filter(is_wanted).for_each(&mut visit);
            }
        }
        Ok(())
    }

    fn head(&self) -> Result<Head, Error> {
        Ok(if self.folder.exists() { self.lock_head()?.value } else { Head::default() })
    }

    fn lock_head(&self) -> Result<Record<Head>, Error> {
        Record::lock(&self.folder.join("head"))
    }

    fn file(&self, number: u64) -> PathBuf {
        self.folder.join(format!("audit-{:06}.jsonl", number + 1))
    }
}

/// A file that has not been begun is empty.
fn content_of(path: &Path) -> Result<Vec<u8>, Error> {
    Ok(if_present(fs::read(path)).map_err(Error::at(path))?.unwrap_or_default())
}

fn records_in<T: DeserializeOwned>(bytes: &[u8]) -> impl DoubleEndedIterator<Item = T> {
    bytes.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok())
}

/// Brings the head to the end of the file. What a killed writer left is mended; any other
/// difference is left in place, for `verify` to find.
fn catch_up(head: &mut Head, mut file: &File) -> io::Result<()> {
    let length = file.metadata()?.len();
    if length > head.length {
        file.seek(SeekFrom::Start(head.length))?;
        let (mut reader, mut line) = (BufReader::new(file), Vec::new());
        while reader.read_until(b'\n', &mut line)? > 0 && head.last.follow(&line).is_ok() {
            head.length += line.len() as u64;
            line.clear();
        }
        if !line.is_empty() && !line.ends_with(b"\n") {
            return file.set_len(head.length);
        }
    }
    head.length = length;
    Ok(())
}
