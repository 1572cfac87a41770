//! The two ends of a transfer behind one interface, so that both directions share their logic.

mod disk;
mod local;
mod platform;
mod remote;
mod remote_file;

use std::ops::Range;

use bytes::Bytes;

pub(crate) use local::{Local, open_at};
pub(crate) use remote::Remote;
pub(crate) use remote_file::RemoteReader;

use crate::delta::Reuse;
use crate::digest::{Digest, Unhashed};
use crate::metadata::{Attributes, Metadata};
use crate::window::Permit;
use crate::{Error, name};

/// The most entries in one transfer.
pub(crate) const MOST_ENTRIES: usize = 1_000_000;

/// A file of up to this size is read back as it is closed.
const READ_BACK_UP_TO: u32 = 32 << 10;

/// The names in a folder, each with what it names.
pub(crate) type Listing = Vec<(Vec<u8>, Metadata)>;

/// A future that can move between threads and gives `T` or an error.
pub(crate) trait Step<T, E = Error>: Future<Output = Result<T, E>> + Send {}

impl<T, E, F: Future<Output = Result<T, E>> + Send> Step<T, E> for F {}

/// What the request's path for one end led to, once symlinks were followed.
#[derive(Debug)]
pub(crate) struct Root {
    pub path: Vec<u8>,
    /// `None` if nothing is there.
    pub metadata: Option<Metadata>,
    /// The folders above it that do not exist, outermost first.
    pub missing_parents: Vec<Vec<u8>>,
}

impl Root {
    /// The place that the `missing` names lead to from `path`, which exists and is like `found`.
    fn new<'a>(
        mut path: Vec<u8>,
        found: Option<Metadata>,
        missing: impl Iterator<Item = &'a [u8]>,
    ) -> Self {
        let mut missing_parents = Vec::new();
        for name in missing {
            path = name::join(&path, name);
            missing_parents.push(path.clone());
        }
        let metadata = if missing_parents.pop().is_some() { None } else { found };
        Self { path, metadata, missing_parents }
    }
}

/// One machine's files. Paths are absolute, and no operation follows a symlink at the end of one.
pub(crate) trait Side: Sync {
    type Reader: Reader;
    type Writer: Writer;

    /// Whether changes to folders happen in the order in which they were started.
    const KEEPS_ORDER: bool;

    /// `None` if nothing is there.
    fn metadata(&self, path: &[u8]) -> impl Step<Option<Metadata>>;
    /// The entries of a folder whose own size is about `size`. Their names are not to be trusted.
    /// Listing stops once there are more than `limit`.
    fn list(&self, path: &[u8], size: u64, limit: usize) -> impl Step<Listing>;
    /// Relative paths that are probably folders below `root`, to be listed ahead of their turn.
    fn guess_folders(
        &self,
        _root: &[u8],
        _skipped: &[String],
    ) -> impl Future<Output = Vec<Vec<u8>>> + Send {
        async { Vec::new() }
    }

    fn read_link(&self, path: &[u8]) -> impl Step<Vec<u8>>;
    fn make_folder(&self, path: &[u8], mode: u32) -> impl Step<()>;
    fn make_link(&self, path: &[u8], destination: &[u8]) -> impl Step<()>;
    /// Sets the mode and the time.
    fn set_attributes(&self, path: &[u8], attributes: Attributes) -> impl Step<()>;
    /// Moves a file or symlink in one step, replacing any at `to`. Starts at once.
    fn rename(&self, from: &[u8], to: &[u8]) -> impl Step<()>;
    /// Removes a file or symlink.
    fn remove(&self, path: &[u8]) -> impl Step<()>;
    /// Removes an empty folder.
    fn remove_folder(&self, path: &[u8]) -> impl Step<()>;

    /// Opens a file that is about `size` bytes long.
    fn open(&self, path: &[u8], size: u64) -> impl Step<Self::Reader>;
    /// Opens a file to which `size` bytes are to be written.
    fn create(&self, path: &[u8], size: u64, start: Start) -> impl Step<Self::Writer>;
    /// Starts a new file like [`Side::create`], with `ranges` of the file `old` copied into it on
    /// this machine. Also returns whether that could be done.
    fn create_from(
        &self,
        path: &[u8],
        size: u64,
        old: &[u8],
        ranges: &[Reuse],
    ) -> impl Step<(Self::Writer, bool)>;

    /// The digest of the whole file, which is about `size` bytes long.
    fn digest(&self, path: &[u8], size: u64) -> impl Step<Digest, Unhashed>;

    /// The digest of each range. They start at multiples of [`UNIT`](crate::delta::UNIT).
    fn range_digests(&self, path: &[u8], ranges: &[Range<u64>])
    -> impl Step<Vec<Digest>, Unhashed>;
}

/// What a writer starts from.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Start {
    /// A new, private file. Fails if the name is taken.
    New,
    /// The file that is there.
    Existing,
}

/// A file that is being read.
pub(crate) trait Reader: Send + Sync {
    /// Starts reading at once. Fewer bytes come only at the end of the file.
    fn read(&self, offset: u64, length: u32) -> impl Step<Bytes>;
}

/// A file that is being written.
pub(crate) trait Writer: Send {
    /// Writes a piece, or sends it on its way; a failure may show only in a later call.
    fn write(&mut self, offset: u64, data: Bytes, permit: Permit) -> impl Step<()>;
    /// Completes every write and closes the file. With `hash`, its digest is taken if that is cheap now.
    fn finish(self, attributes: Attributes, hash: bool) -> impl Step<Finished>;
}

/// What became of a file that was written.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Finished {
    pub has_mode_and_time: bool,
    pub has_owner: bool,
    /// The digest of what was read back from it.
    pub digest: Option<Digest>,
}

/// Cuts `range` into consecutive parts of at most `size` bytes.
pub(crate) fn cut(range: Range<u64>, size: u64) -> impl Iterator<Item = Range<u64>> + Send {
    let part = move |start: u64| start..start.saturating_add(size).min(range.end);
    std::iter::successors(Some(part(range.start)), move |last| Some(part(last.end)))
        .take_while(|part| !part.is_empty())
}

/// The offset and the length of each request for `range`.
pub(crate) fn pieces(range: Range<u64>, longest: u32) -> impl Iterator<Item = (u64, u32)> + Send {
    let length =
        move |piece: &Range<u64>| u32::try_from(piece.end - piece.start).unwrap_or(longest);
    cut(range, longest.into()).map(move |piece| (piece.start, length(&piece)))
}

pub(crate) fn too_many_entries() -> Error {
    Error::Unsuitable(format!("more than {MOST_ENTRIES} entries; transfer parts, or an archive"))
}
