//! What a finished transfer did.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use crate::{Direction, Error};

/// Whether the bytes at the target were compared with the source's.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Verification {
    /// Verification is turned off.
    Off,
    /// Every file that arrived or was skipped has the same SHA-256 digest at both ends.
    Verified,
    /// The remote could not hash at least one file, for the reason given.
    Unverified(String),
}

/// One entry of a tree that did not arrive.
#[derive(Debug)]
pub struct Failure {
    /// Its path below the root of the tree.
    pub path: String,
    /// What went wrong.
    pub error: Error,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.path, self.error)
    }
}

/// The outcome of a transfer that ran to its end. It is a success only if `failed` is empty.
///
/// `Display` gives the summary for a person or an agent.
#[derive(Debug)]
pub struct Report {
    /// Which way the bytes went.
    pub direction: Direction,
    /// The resolved local path.
    pub local: PathBuf,
    /// The resolved remote path.
    pub remote: String,
    /// Whether the source was a folder.
    pub is_tree: bool,
    /// Bytes of file content sent over the link.
    pub bytes: u64,
    /// Bytes that were taken from partial files instead.
    pub resumed_from: u64,
    /// Files and symlinks now in place, skipped ones included.
    pub files: u64,
    /// How many of those were already up to date.
    pub skipped_files: u64,
    /// How many of those were resumed.
    pub resumed_files: u64,
    /// The SHA-256 digest of a single file in hex, when verification is on.
    pub checksum: Option<String>,
    /// Whether the two ends were compared.
    pub verification: Verification,
    /// The entries that did not arrive, sorted by path.
    pub failed: Vec<Failure>,
    /// Things that the caller would not expect, such as a mode that could not be set.
    pub notes: Vec<String>,
    /// How long it took.
    pub elapsed: Duration,
}

impl Report {
    /// Whether everything was already up to date.
    pub fn skipped(&self) -> bool {
        self.failed.is_empty() && self.files > 0 && self.skipped_files == self.files
    }

    /// Bytes sent per second.
    pub fn speed(&self) -> u64 {
        let speed = u128::from(self.bytes) * 1_000_000 / self.elapsed.as_micros().max(1);
        u64::try_from(speed).unwrap_or(u64::MAX)
    }

    /// The share of entries that are in place, rounded down.
    pub fn percent(&self) -> u64 {
        (self.files * 100).checked_div(self.files + self.failed.len() as u64).unwrap_or(100)
    }

    fn headline(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ", self.direction.name())?;
        if !self.failed.is_empty() {
            write!(f, "incomplete, {} failed", self.failed.len())?;
        } else if self.skipped() {
            write!(f, "skipped")?;
        } else if self.resumed_from > 0 {
            write!(f, "resumed from {} bytes", self.resumed_from)?;
        } else {
            write!(f, "completed")?;
        }
        let (local, remote) = (crate::name::show_path(&self.local), &self.remote);
        match self.direction {
            Direction::Upload => write!(f, ": {local} -> {remote} (")?,
            Direction::Download => write!(f, ": {remote} -> {local} (")?,
        }
        if self.is_tree {
            write!(f, "{} files, {} up to date, ", self.files, self.skipped_files)?;
        }
        write!(f, "{} bytes in {:.2} s)", self.bytes, self.elapsed.as_secs_f64())
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const FAILURES_SHOWN: usize = 20;
        self.headline(f)?;
        match (&self.verification, &self.checksum) {
            (Verification::Off, _) => {}
            (Verification::Verified, Some(digest)) => write!(f, "\nsha256 verified: {digest}")?,
            (Verification::Verified, None) => write!(f, "\nsha256 verified: {} files", self.files)?,
            (Verification::Unverified(why), _) => write!(f, "\nsha256 unverified: {why}")?,
        }
        for failure in self.failed.iter().take(FAILURES_SHOWN) {
            write!(f, "\nfailed: {failure}")?;
        }
        if self.failed.len() > FAILURES_SHOWN {
            write!(f, "\nfailed: {} more", self.failed.len() - FAILURES_SHOWN)?;
        }
        self.notes.iter().try_for_each(|note| write!(f, "\nnote: {note}"))
    }
}
