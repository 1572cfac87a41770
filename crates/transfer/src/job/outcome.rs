//! What a job has done so far.

use crate::digest::{Digest, Unhashed};
use crate::{Failure, Verification};

/// The counts and findings that go into a report.
#[derive(Debug, Default)]
pub(crate) struct Outcome {
    pub files: u64,
    pub skipped_files: u64,
    pub resumed_files: u64,
    pub resumed_bytes: u64,
    pub failed: Vec<Failure>,
    /// The digest of the file that was verified last.
    pub digest: Option<Digest>,
    /// Why the first file that could not be verified could not.
    pub unhashed: Option<Unhashed>,
    pub attributes_lost: u64,
    pub kept_private: u64,
    pub partials_left_out: u64,
}

impl Outcome {
    pub fn verification(&self, wanted: bool) -> Verification {
        match &self.unhashed {
            _ if !wanted => Verification::Off,
            Some(Unhashed(why)) => Verification::Unverified(why.clone()),
            None => Verification::Verified,
        }
    }

    pub fn notes(&self) -> Vec<String> {
        let notes = [
            (self.attributes_lost, "entries whose mode or time could not be set"),
            (self.kept_private, "files kept private, as before, though the source is not"),
            (self.partials_left_out, "partial files of other transfers left out"),
        ];
        let found = notes.into_iter().filter(|(count, _)| *count > 0);
        found.map(|(count, what)| format!("{what}: {count}")).collect()
    }
}
