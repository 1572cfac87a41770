//! Why a transfer, or one entry of a tree, failed.

use std::io;
use std::time::Duration;

use crate::sftp::{SftpError, code};

/// A failure. Whatever it is, each target is still its old file or the whole new one.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The local path breaks the path rules.
    #[error("{0}")]
    LocalPathNotAllowed(String),
    /// The remote path breaks the path rules.
    #[error("{0}")]
    RemotePathNotAllowed(String),
    /// An exclude pattern, or the text of an edit, cannot be used.
    #[error("{0}")]
    Invalid(String),
    /// The remote file changed since it was last seen, and writing it would lose that change.
    #[error("{0}")]
    Conflict(String),
    /// The supervisor refused the entry, or every entry of a tree.
    #[error("{0}")]
    Refused(String),
    /// A local file or folder could not be read.
    #[error("cannot read {path}: {source}")]
    LocalRead {
        /// Which one.
        path: String,
        /// The system's reason.
        source: io::Error,
    },
    /// A local file or folder could not be written.
    #[error("cannot write {path}: {source}")]
    LocalWrite {
        /// Which one.
        path: String,
        /// The system's reason.
        source: io::Error,
    },
    /// The server turned a request down.
    #[error("cannot {action} remote {path}: {reason}")]
    Remote {
        /// What was asked, as a verb.
        action: &'static str,
        /// Of which path.
        path: String,
        /// The server's reason.
        reason: String,
        /// SFTP's status code.
        code: u32,
    },
    /// An edited file would have got another owner, group or mode.
    #[error("{0} was not changed, because this account cannot keep its owner and mode")]
    OwnerNotKept(String),
    /// The source cannot be copied to this target, as with a file aimed at a folder.
    #[error("{0}")]
    Unsuitable(String),
    /// The source changed during every attempt to copy it.
    #[error("{0} kept changing while it was copied; retry later, or transfer a copy of it")]
    SourceChanged(String),
    /// The two ends' digests differ.
    #[error("SHA-256 mismatch for {0}; the target was left as it was")]
    ChecksumMismatch(String),
    /// The server does not speak SFTP version 3.
    #[error("the server's SFTP is not usable: {0}")]
    Protocol(String),
    /// The link ended in the middle of the transfer.
    #[error("the connection was lost; repeat the transfer to resume it")]
    ConnectionLost,
    /// Nothing moved for this long.
    #[error("the transfer made no progress for {0:?}; repeat it to resume")]
    Stalled(Duration),
    /// The caller cancelled the transfer.
    #[error("the transfer was cancelled; repeat it to resume")]
    Cancelled,
    /// The host, or its SFTP service, could not be reached.
    #[error(transparent)]
    Ssh(handrail_ssh::Error),
}

impl Error {
    /// Nothing is at the remote `path`.
    pub(crate) fn missing(path: &[u8]) -> Self {
        SftpError::Status(code::NO_SUCH_FILE, String::new()).into_error("find", path)
    }

    /// Whether the account lacks a right on the host.
    pub fn is_denied(&self) -> bool {
        matches!(self, Self::OwnerNotKept(_) | Self::Remote { code: code::PERMISSION_DENIED, .. })
    }

    /// Whether the same transfer may succeed if it is made again.
    pub fn retriable(&self) -> bool {
        match self {
            Self::SourceChanged(_)
            | Self::ChecksumMismatch(_)
            | Self::Remote { code: code::FAILURE, .. }
            | Self::ConnectionLost
            | Self::Stalled(_)
            | Self::Cancelled => true,
            Self::Ssh(error) => error.retriable(),
            _ => false,
        }
    }

    /// Whether the connection is gone, so that a tree's other entries cannot arrive either.
    pub(crate) fn ends_transfer(&self) -> bool {
        matches!(self, Self::ConnectionLost | Self::Protocol(_) | Self::Stalled(_))
    }
}

/// For a step that may fail: gives `None` if it did, and an error only if the connection is gone.
pub(crate) fn optional<T>(result: Result<T, Error>) -> Result<Option<T>, Error> {
    match result {
        Err(error) if error.ends_transfer() => Err(error),
        result => Ok(result.ok()),
    }
}

impl From<handrail_ssh::Error> for Error {
    fn from(error: handrail_ssh::Error) -> Self {
        match error {
            handrail_ssh::Error::Cancelled => Self::Cancelled,
            handrail_ssh::Error::Lost => Self::ConnectionLost,
            handrail_ssh::Error::Refused(why) => Self::Protocol(why),
            other => Self::Ssh(other),
        }
    }
}
