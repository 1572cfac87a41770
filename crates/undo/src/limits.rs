use std::time::Duration;

use crate::files::on_disk;
use crate::node::Gap;

/// Files up to this size are mostly written by hand, and are saved in preference to others.
const SMALL_FILE: u64 = 1 << 20;
/// Large files leave this much of the disk to everything else.
const DISK_RESERVE: u64 = 1 << 30;

/// How much the store may hold. Sizes are in bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Limits {
    /// For one file, and for one folder outside the project.
    pub file_size: u64,
    /// For what is copied of a `.git` folder. The objects of a larger one are linked.
    pub history_size: u64,
    /// For all projects together.
    pub total_size: u64,
    /// How long something that a call took is kept.
    pub age: Duration,
    /// How long one scan may go on listing and copying.
    pub time: Duration,
}

impl Limits {
    /// The most that one folder or history may take.
    pub(crate) fn largest(&self) -> u64 {
        self.total_size / 2
    }
}

/// The room for copies of a project's present files.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Room {
    pub limits: Limits,
    pub used: u64,
    pub free_on_disk: Option<u64>,
}

impl Room {
    /// Makes room for a file. A part of the store always stays free for what calls have taken.
    pub fn take(&mut self, size: u64) -> Result<(), Gap> {
        if size > self.limits.file_size {
            return Err(Gap::TooLarge);
        }
        let quarter = self.limits.total_size / 4;
        let (share, reserve) =
            if size <= SMALL_FILE { (3 * quarter, 0) } else { (2 * quarter, DISK_RESERVE) };
        let size = on_disk(size);
        if self.used + size > share || self.free_on_disk.is_some_and(|free| free < size + reserve) {
            return Err(Gap::NoRoom);
        }
        self.used += size;
        self.free_on_disk = self.free_on_disk.map(|free| free - size);
        Ok(())
    }
}
