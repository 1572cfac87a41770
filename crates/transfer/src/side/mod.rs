//! The two ends of a transfer behind one interface, so that both directions share their logic.

mod disk;
mod local;
mod platform;
mod remote;
mod remote_file;

use std::future::Future;
use std::ops::Range;

use bytes::Bytes;

pub(crate) use disk::Disk;
pub(crate) use local::Local;
pub(crate) use remote::Remote;

use crate::Error;
use crate::digest::{Digest, Unhashed};
use crate::metadata::{Attributes, Metadata};
use crate::window::Ticket;

/// The most entries in one transfer.
pub(crate) const MOST_ENTRIES: usize = 1_000_000;

/// A future that can move between threads and gives `T` or an [`Error`].
pub(crate) trait Step<T>: Future<Output = Result<T, Error>> + Send {}
impl<T, F: Future<Output = Result<T, Error>> + Send> Step<T> for F {}

/// What the request's path for one end led to, once symlinks were followed.
#[derive(Debug)]
pub(crate) struct Root<P> {
    pub path: P,
    /// `None` if nothing is there.
    pub metadata: Option<Metadata>,
    /// The folders above it that do not exist, outermost first.
    pub missing_parents: Vec<P>,
}

/// One machine's files. No operation follows a symlink at the end of its path.
pub(crate) trait Side: Sync {
    /// An absolute path.
    type Path: Send + Sync;
    type Reader: Reader;
    type Writer: Writer;

    /// The path of `relative`, whose names are plain, below `root`.
    fn locate(root: &Self::Path, relative: &[u8]) -> Self::Path;
    /// Where the file for `path` is written until it is whole.
    fn partial(path: &Self::Path) -> Self::Path;
    fn show(path: &Self::Path) -> String;

    /// `None` if nothing is there.
    fn metadata(&self, path: &Self::Path) -> impl Step<Option<Metadata>>;
    /// The entries of a folder whose own size is `size`. Their names are not to be trusted.
    fn list(&self, path: &Self::Path, size: u64) -> impl Step<Vec<(Vec<u8>, Metadata)>>;
    fn read_link(&self, path: &Self::Path) -> impl Step<Vec<u8>>;
    fn make_folder(&self, path: &Self::Path, mode: u32) -> impl Step<()>;
    fn make_link(&self, path: &Self::Path, destination: &[u8]) -> impl Step<()>;
    /// Sets the mode and the time.
    fn set_attributes(&self, path: &Self::Path, attributes: Attributes) -> impl Step<()>;
    /// Moves a file or symlink in one step, replacing any at `to`.
    fn rename(&self, from: &Self::Path, to: &Self::Path) -> impl Step<()>;
    fn remove(&self, path: &Self::Path) -> impl Step<()>;

    /// Opens a file that is about `size` bytes long.
    fn open(&self, path: &Self::Path, size: u64) -> impl Step<Self::Reader>;
    /// Starts a file that is to be `size` bytes long.
    fn create(&self, path: &Self::Path, size: u64, start: Start) -> impl Step<Self::Writer>;

    /// The digest of the whole file, which is about `size` bytes long.
    fn digest(
        &self,
        path: &Self::Path,
        size: u64,
    ) -> impl Future<Output = Result<Digest, Unhashed>> + Send;
    fn block_digests(
        &self,
        path: &Self::Path,
        blocks: Blocks,
    ) -> impl Future<Output = Result<Vec<Digest>, Unhashed>> + Send;
}

/// What a writer starts from.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Start {
    /// A new, private file. Fails if the name is taken.
    New,
    /// The file that is there, cut to this length.
    Keeping(u64),
}

/// A file that is being read.
pub(crate) trait Reader: Send + Sync {
    /// Starts reading at once. Fewer bytes come only at the end of the file.
    fn read(&self, offset: u64, length: u32) -> impl Step<Bytes>;
}

/// A file that is being written.
pub(crate) trait Writer: Send {
    /// Writes a piece, or sends it on its way; a failure may show only in a later call.
    fn write(&mut self, offset: u64, data: Bytes, ticket: Ticket) -> impl Step<()>;
    /// Completes every write and closes the file. Returns whether its mode and time could be set.
    fn finish(self, attributes: Attributes) -> impl Step<bool>;
}

/// The start of a file, cut into a few dozen blocks to be compared one by one.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Blocks {
    /// The length of all of them together.
    pub length: u64,
    /// The length of each but the last.
    pub size: u64,
}

impl Blocks {
    /// Blocks are whole multiples of this, so that `dd` can cut them out.
    pub const UNIT: u64 = 32 << 10;
    /// Each costs two remote processes.
    const MOST: u64 = 64;

    /// Blocks that cover as much of `length` bytes as whole units can.
    pub fn within(length: u64) -> Self {
        let units = length / Self::UNIT;
        Self { length: units * Self::UNIT, size: units.div_ceil(Self::MOST).max(4) * Self::UNIT }
    }

    pub fn ranges(self) -> impl Iterator<Item = Range<u64>> + Send {
        cut(0..self.length, self.size)
    }
}

/// Cuts `range` into consecutive parts of at most `size` bytes.
pub(crate) fn cut(range: Range<u64>, size: u64) -> impl Iterator<Item = Range<u64>> + Send {
    let part = move |start: u64| start..start.saturating_add(size).min(range.end);
    std::iter::successors(Some(part(range.start)), move |last| Some(part(last.end)))
        .take_while(|part| !part.is_empty())
}

pub(crate) fn too_many_entries() -> Error {
    Error::Unsuitable(format!("more than {MOST_ENTRIES} entries; transfer parts, or an archive"))
}
