//! Checks the chain.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use handrail_files::if_present;

use super::chain::{Link, ends_of};
use super::{Audit, content_of};
use crate::Error;
use crate::record::Found;

impl Audit {
    /// The number of records, or an error that names the first broken line.
    pub fn verify(&self) -> Result<u64, Error> {
        if !self.folder.exists() {
            return Ok(0);
        }
        // Writers wait only while the newest file is read; the others no longer change.
        let record = self.lock_head()?;
        let (head, found) = (record.value.clone(), record.found);
        let newest = self.file(head.file);
        let tail = content_of(&newest)?;
        drop(record);

        let mut walk = Walk {
            last: (head.oldest_file() == 0).then(Link::default),
            end: head.last.clone(),
            ..Walk::default()
        };
        for path in (head.oldest_file()..head.file).map(|number| self.file(number)) {
            let Some(file) = if_present(File::open(&path)).map_err(Error::at(&path))? else {
                let fault = "the file is missing".into();
                return Err(Error::BrokenAudit { path, line: 1, fault });
            };
            walk.read(&path, file, false)?;
        }
        walk.read(&newest, tail.as_slice(), true)?;
        let seq = walk.last.as_ref().map_or(0, |last| last.seq);
        if seq < walk.end.seq {
            let missing = walk.end.seq - seq;
            let fault = format!("the log ends here, but {missing} more records were written");
            return Err(walk.broken(fault));
        }
        // A first writer that was killed leaves one record and no head.
        if found == Found::Damage || (found == Found::Nothing && seq > 1) {
            let fault =
                "the head file is missing or damaged, so the log may have been cut off here";
            return Err(walk.broken(fault));
        }
        Ok(walk.records)
    }

    /// As [`Self::verify`], for one file by itself; this cannot notice that its last lines are gone.
    pub fn verify_file(path: &Path) -> Result<u64, Error> {
        let mut walk = Walk::default();
        walk.read(path, File::open(path).map_err(Error::at(path))?, false)?;
        Ok(walk.records)
    }
}

#[derive(Default)]
struct Walk {
    /// None until the first line, where the start of the chain has been rotated away.
    last: Option<Link>,
    /// Where the head says that the chain has got to.
    end: Link,
    records: u64,
    path: PathBuf,
    line: u64,
}

impl Walk {
    fn read(&mut self, path: &Path, content: impl Read, is_newest: bool) -> Result<(), Error> {
        (self.path, self.line) = (path.to_owned(), 0);
        let (mut reader, mut line) = (BufReader::new(content), Vec::new());
        loop {
            line.clear();
            self.line += 1;
            let length = reader.read_until(b'\n', &mut line).map_err(Error::at(path))?;
            let past_head =
                is_newest && self.last.as_ref().is_some_and(|last| last.seq >= self.end.seq);
            if length == 0 || (past_head && !line.ends_with(b"\n")) {
                return Ok(());
            }
            self.step(&line).map_err(|fault| self.broken(fault))?;
        }
    }

    fn step(&mut self, line: &[u8]) -> Result<(), &'static str> {
        let last = match &mut self.last {
            Some(last) => last,
            None => self.last.insert(ends_of(line)?.0),
        };
        last.follow(line)?;
        self.records += 1;
        if last.seq == self.end.seq && *last != self.end {
            Err("it is not the record that was written last")
        } else {
            Ok(())
        }
    }

    fn broken(&self, fault: impl Into<String>) -> Error {
        Error::BrokenAudit { path: self.path.clone(), line: self.line, fault: fault.into() }
    }
}
