//! Reads git's index file, in the versions 2 to 4 of gitformat-index(5).
//!
//! Git prints the times that it has cached only in a debugging format, and takes ten times as long.
//! Whatever is not understood (a split index, SHA-256) counts as uncommitted, and so is saved.

use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::Path;
use std::time::{Duration, SystemTime};

use crate::objects::ObjectId;
use crate::stat::Stat;

const FIXED_PART: usize = 62;
const EXTENDED: u16 = 0x4000;
const CONFLICT_STAGE: u16 = 0x3000;

/// The files that git tracks, sorted by name.
#[derive(Debug, Default)]
pub(super) struct GitIndex {
    names: Vec<u8>,
    files: Vec<TrackedFile>,
    written: Duration,
}

#[derive(Debug)]
pub(super) struct TrackedFile {
    name: Range<usize>,
    pub id: ObjectId,
    pub is_conflicted: bool,
    changed: Duration,
    modified: Duration,
    size: u32,
}

impl GitIndex {
    pub fn read(path: &Path) -> Option<Self> {
        let mut file = File::open(path).ok()?;
        let written = file.metadata().ok()?.modified().ok()?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).ok()?;
        Self::parse(&bytes, written.duration_since(SystemTime::UNIX_EPOCH).ok()?)
    }

    fn parse(bytes: &[u8], written: Duration) -> Option<Self> {
        let (header, mut rest) = bytes.strip_prefix(b"DIRC")?.split_at_checked(8)?;
        let version = word(header, 0);
        if !(2..=4).contains(&version) {
            return None;
        }
        let count = (word(header, 1) as usize).min(rest.len() / FIXED_PART);
        let mut index = Self { names: Vec::new(), files: Vec::with_capacity(count), written };
        for _ in 0..count {
            rest = index.parse_file(rest, version == 4)?;
        }
        Some(index)
    }

    /// Adds the file at the start of `bytes`, and returns what follows it.
    fn parse_file<'a>(&mut self, bytes: &'a [u8], shares_prefixes: bool) -> Option<&'a [u8]> {
        let (fixed, mut rest) = bytes.split_at_checked(FIXED_PART)?;
        let flags = u16::from_be_bytes([fixed[60], fixed[61]]);
        if flags & EXTENDED != 0 {
            rest = rest.get(2..)?;
        }
        let start = self.names.len();
        if shares_prefixes {
            let previous = self.files.last().map(|file| file.name.clone()).unwrap_or_default();
            let kept = previous.len().checked_sub(varint(&mut rest)?)?;
            self.names.extend_from_within(previous.start..previous.start + kept);
        }
        let length = memchr::memchr(0, rest)?;
        self.names.extend_from_slice(&rest[..length]);
        let time = |at| Duration::new(word(fixed, at).into(), word(fixed, at + 1));
        self.files.push(TrackedFile {
            name: start..self.names.len(),
            id: ObjectId(fixed[40..60].try_into().ok()?),
            is_conflicted: flags & CONFLICT_STAGE != 0,
            changed: time(0),
            modified: time(2),
            size: word(fixed, 9),
        });
        let used = bytes.len() - rest.len() + length + 1;
        bytes.get(if shares_prefixes { used } else { used.next_multiple_of(8) }..)
    }

    pub fn files(&self) -> impl Iterator<Item = (&[u8], &TrackedFile)> {
        self.files.iter().map(|file| (self.name(file), file))
    }

    pub fn get(&self, name: &[u8]) -> Option<&TrackedFile> {
        self.first_from(name).filter(|file| self.name(file) == name)
    }

    /// Whether git tracks the path, or anything below it.
    pub fn tracks(&self, name: &[u8]) -> bool {
        let folder = [name, b"/"].concat();
        self.get(name).is_some()
            || self.first_from(&folder).is_some_and(|file| self.name(file).starts_with(&folder))
    }

    /// Whether the file is untouched since git read it.
    ///
    /// One that was written in the same tick as the index may have been written again since.
    pub fn vouches_for(&self, file: &TrackedFile, stat: &Stat) -> bool {
        file.modified < self.written
            && file.modified == stat.modified
            && stat.changed.is_none_or(|changed| changed == file.changed)
            && u64::from(file.size) == stat.size & u64::from(u32::MAX)
    }

    fn first_from(&self, name: &[u8]) -> Option<&TrackedFile> {
        self.files.get(self.files.partition_point(|file| self.name(file) < name))
    }

    fn name(&self, file: &TrackedFile) -> &[u8] {
        &self.names[file.name.clone()]
    }
}

/// The 32-bit number at a position counted in such numbers.
fn word(bytes: &[u8], position: usize) -> u32 {
    u32::from_be_bytes(bytes.as_chunks().0[position])
}

/// Takes a number in git's offset encoding from the start of `bytes`.
fn varint(bytes: &mut &[u8]) -> Option<usize> {
    let mut value = 0_usize;
    loop {
        let byte = *bytes.split_off_first()?;
        value = value.checked_mul(0x80)?.checked_add(usize::from(byte & 0x7f))?;
        if byte & 0x80 == 0 {
            return Some(value);
        }
        value = value.checked_add(1)?;
    }
}
