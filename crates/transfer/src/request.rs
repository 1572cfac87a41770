//! What a caller hands in: the request, its settings and its supervisor.

use std::future::Future;
use std::path::PathBuf;
use std::time::Duration;

/// Which way the bytes go.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    /// From this machine to the remote one.
    Upload,
    /// From the remote machine to this one.
    Download,
}

impl Direction {
    /// `upload` or `download`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Upload => "upload",
            Self::Download => "download",
        }
    }
}

/// One file or tree to copy. The paths name the source and the target themselves.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Request {
    /// Which of the two paths is the source.
    pub direction: Direction,
    /// Absolute, or relative to the working folder.
    pub local: PathBuf,
    /// An absolute POSIX path.
    pub remote: String,
    /// Send everything: neither skip nor resume.
    pub force: bool,
}

/// How one host's transfers run.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Settings {
    /// `sftpTimeoutMs`: how long a transfer may make no progress.
    pub stall_timeout: Duration,
    /// `sftpConcurrency`: requests in flight per file. `None` follows the link.
    pub requests_per_file: Option<usize>,
    /// `sftpChunkSize`: bytes per request. `None` takes what the server allows.
    pub chunk_size: Option<usize>,
    /// `sftpFileConcurrency`: files in flight. `None` pipelines the whole tree.
    pub files_at_once: Option<usize>,
    /// `sftpVerifyChecksum`: compare SHA-256 digests before skipping or replacing a file.
    pub verify: bool,
    /// `sftpDedicatedConn`: use a connection that commands do not share.
    pub dedicated_connection: bool,
    /// How long channels stay open after a transfer, ready for the next.
    pub keep_warm: Duration,
    /// The local folders that transfers may touch. `None` allows all, and an empty list none.
    pub local_roots: Option<Vec<PathBuf>>,
    /// The remote folders that transfers may touch. `None` allows all, and an empty list none.
    pub remote_roots: Option<Vec<String>>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            stall_timeout: Duration::from_mins(5),
            requests_per_file: None,
            chunk_size: None,
            files_at_once: None,
            verify: true,
            dedicated_connection: false,
            keep_warm: Duration::from_mins(1),
            local_roots: Some(vec![PathBuf::from(".")]),
            remote_roots: None,
        }
    }
}

/// A file or symlink that is about to be copied, with both ends resolved.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry {
    /// Its absolute local path.
    pub local: PathBuf,
    /// Its absolute remote path. Bytes that are not UTF-8 are shown as `\xNN`.
    pub remote: String,
    /// Whether something at the target would be replaced.
    pub target_exists: bool,
}

/// A supervisor's objection to one [`Entry`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Refusal {
    /// The entry's position in the reviewed list.
    pub index: usize,
    /// Why, in words for the caller.
    pub reason: String,
}

/// How far a transfer has come. Skipped and resumed bytes count as done.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Progress {
    /// Bytes dealt with.
    pub done: u64,
    /// Bytes in the source.
    pub total: u64,
}

/// The caller's say in a running transfer.
pub trait Supervisor: Sync {
    /// Sees every file and symlink that would be written, once, before anything is.
    ///
    /// Refused entries are left out and reported as failures; if all are refused, nothing is
    /// written and the transfer fails. The time taken here does not count as a stall.
    fn review(
        &self,
        direction: Direction,
        entries: Vec<Entry>,
    ) -> impl Future<Output = Vec<Refusal>> + Send;

    /// Called at most every 100 ms, and once more at the end. Must not block.
    fn progress(&self, progress: Progress);
}
