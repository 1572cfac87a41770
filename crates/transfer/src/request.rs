//! What a caller hands in: the transfer, and its host's settings.

use std::path::PathBuf;
use std::time::Duration;

use handrail_core::Direction;

/// One file or tree to copy. The paths name the source and the target themselves.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Transfer {
    /// Which of the two paths is the source.
    pub direction: Direction,
    /// Absolute, or relative to the working folder.
    pub local: PathBuf,
    /// An absolute POSIX path, or one that starts with `~/`.
    pub remote: String,
    /// Send everything: neither skip nor resume, and replace a file that changed since its download.
    pub force: bool,
    /// Gitignore patterns for the parts of a tree that are neither copied nor deleted.
    pub exclude: Vec<String>,
    /// Delete what a target folder has and its source does not.
    pub delete: bool,
    /// Make the plan and have it reviewed, but change nothing.
    pub dry_run: bool,
}

impl Transfer {
    /// A plain copy, which excludes and deletes nothing.
    pub fn new(direction: Direction, local: impl Into<PathBuf>, remote: impl Into<String>) -> Self {
        Self { direction, local: local.into(), remote: remote.into(), ..Self::default() }
    }

    /// Whether the target is spelled as a folder, which it need not be yet.
    pub(crate) fn aims_at_folder(&self) -> bool {
        match self.direction {
            Direction::Upload => self.remote.ends_with('/'),
            Direction::Download => self.local.to_string_lossy().ends_with(std::path::is_separator),
        }
    }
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
    /// The local folders that Handrail itself writes to. A tree that holds one leaves it out.
    pub own_folders: Vec<PathBuf>,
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
            own_folders: Vec::new(),
        }
    }
}
