//! Remote files as they were last seen, so that a change made since is not written over.

use std::collections::HashMap;
use std::sync::Mutex;

use handrail_ssh::lock;

use crate::digest::Digest;
use crate::metadata::Metadata;

/// Past this many files, those that are known already stay and no more are added.
const MOST_FILES: usize = 50_000;

/// One state of a file.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Version {
    pub size: u64,
    pub modified: Option<u32>,
    pub digest: Option<Digest>,
}

impl Version {
    pub fn of(metadata: Metadata, digest: Option<Digest>) -> Self {
        Self { size: metadata.size, modified: metadata.attributes.modified, digest }
    }

    /// Whether the content is the same. Size and time decide only if a digest is missing.
    pub fn matches(self, other: Self) -> bool {
        match (self.digest, other.digest) {
            (Some(ours), Some(theirs)) => ours == theirs,
            _ => self.size == other.size && self.modified == other.modified,
        }
    }
}

/// Versions by resolved remote path.
#[derive(Debug, Default)]
pub(crate) struct Versions(Mutex<HashMap<Vec<u8>, Version>>);

impl Versions {
    pub fn get(&self, path: &[u8]) -> Option<Version> {
        lock(&self.0).get(path).copied()
    }

    pub fn remember(&self, path: &[u8], version: Version) {
        let mut known = lock(&self.0);
        if known.len() < MOST_FILES || known.contains_key(path) {
            known.insert(path.to_vec(), version);
        }
    }

    pub fn forget(&self, path: &[u8]) {
        lock(&self.0).remove(path);
    }
}
