//! Reads git's index file, in the versions 2 to 4 of gitformat-index(5).
//!
//! Git prints the times that it has cached only in a debugging format, and takes ten times as long.
//! Whatever is not understood (a split index, SHA-256) counts as uncommitted, and so is saved.

use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::Path;
use std::time::Duration;

use crate::objects::ObjectId;
use crate::stat::{Stat, since_1970};

const HEADER: usize = 12;
const FIXED_PART: usize = 62;
const EXTENDED: u16 = 0x4000;
const CONFLICT_STAGE: u16 = 0x3000;

/// The files that git tracks, sorted by name.
#[derive(Debug, Default)]
pub(super) struct GitIndex {
    /// The index file, and after it the names that it holds only in pieces.
    bytes: Vec<u8>,
    places: Vec<Place>,
    written: Duration,
}

/// Where the facts and the name of a file lie among the bytes.
#[derive(Debug)]
struct Place {
    fixed: usize,
    name: Range<usize>,
}

/// What the index holds of a file, besides its name.
#[derive(Debug, Clone, Copy)]
pub(super) struct TrackedFile<'a>(&'a [u8]);

impl TrackedFile<'_> {
    pub fn id(self) -> ObjectId {
        let mut id = [0; 20];
        id.copy_from_slice(&self.0[40..60]);
        ObjectId(id)
    }

    pub fn is_conflicted(self) -> bool {
        self.flags() & CONFLICT_STAGE != 0
    }

    fn flags(self) -> u16 {
        u16::from_be_bytes([self.0[60], self.0[61]])
    }

    fn time(self, position: usize) -> Duration {
        Duration::new(word(self.0, position).into(), word(self.0, position + 1))
    }
}

impl GitIndex {
    pub fn read(path: &Path) -> Option<Self> {
        let mut file = File::open(path).ok()?;
        let written = file.metadata().ok()?.modified().ok()?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).ok()?;
        Self::parse(bytes, since_1970(written)?)
    }

    fn parse(bytes: Vec<u8>, written: Duration) -> Option<Self> {
        let header = bytes.strip_prefix(b"DIRC")?.get(..8)?;
        let version = word(header, 0);
        if !(2..=4).contains(&version) {
            return None;
        }
        let end = bytes.len();
        let count = (word(header, 1) as usize).min(end / FIXED_PART);
        let mut index = Self { bytes, places: Vec::with_capacity(count), written };
        let mut start = HEADER;
        for _ in 0..count {
            start += index.parse_file(start..end, version == 4)?;
        }
        Some(index)
    }

    /// Adds the file at the start of the `unread` bytes, and returns how many it takes.
    fn parse_file(&mut self, unread: Range<usize>, shares_prefixes: bool) -> Option<usize> {
        let (fixed, mut rest) = self.bytes.get(unread.clone())?.split_at_checked(FIXED_PART)?;
        if TrackedFile(fixed).flags() & EXTENDED != 0 {
            rest = rest.get(2..)?;
        }
        let dropped = if shares_prefixes { varint(&mut rest)? } else { 0 };
        let start = unread.end - rest.len();
        let mut name = start..start + memchr::memchr(0, rest)?;
        let used = name.end + 1 - unread.start;
        if shares_prefixes {
            let previous = self.places.last().map(|place| place.name.clone()).unwrap_or_default();
            let kept = previous.len().checked_sub(dropped)?;
            let whole = self.bytes.len();
            self.bytes.extend_from_within(previous.start..previous.start + kept);
            self.bytes.extend_from_within(name);
            name = whole..self.bytes.len();
        }
        self.places.push(Place { fixed: unread.start, name });
        Some(if shares_prefixes { used } else { used.next_multiple_of(8) })
    }

    pub fn files(&self) -> impl Iterator<Item = (&[u8], TrackedFile<'_>)> {
        self.places.iter().map(|place| self.file_at(place))
    }

    pub fn get(&self, name: &[u8]) -> Option<TrackedFile<'_>> {
        let (found, file) = self.first_from(name)?;
        (found == name).then_some(file)
    }

    /// Whether git tracks the path, or anything below it.
    pub fn tracks(&self, name: &[u8]) -> bool {
        let folder = [name, b"/"].concat();
        self.get(name).is_some()
            || self.first_from(&folder).is_some_and(|(found, _)| found.starts_with(&folder))
    }

    /// Whether the file is untouched since git read it.
    ///
    /// One that was written in the same tick as the index may have been written again since.
    pub fn vouches_for(&self, file: TrackedFile<'_>, stat: &Stat) -> bool {
        let (changed, modified, size) = (file.time(0), file.time(2), word(file.0, 9));
        modified < self.written
            && modified == stat.modified
            && stat.changed.is_none_or(|time| time == changed)
            && u64::from(size) == stat.size & u64::from(u32::MAX)
    }

    fn first_from(&self, name: &[u8]) -> Option<(&[u8], TrackedFile<'_>)> {
        let at = self.places.partition_point(|place| &self.bytes[place.name.clone()] < name);
        self.places.get(at).map(|place| self.file_at(place))
    }

    fn file_at(&self, place: &Place) -> (&[u8], TrackedFile<'_>) {
        (&self.bytes[place.name.clone()], TrackedFile(&self.bytes[place.fixed..]))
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
