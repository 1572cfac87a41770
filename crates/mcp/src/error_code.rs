//! The codes under which clients know errors.

use std::fmt;

use serde::Serialize;

/// The kind of a call's error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Code {
    CommandExecutionError,
    CommandLintFailed,
    CommandTimeout,
    CommandValidationFailed,
    FileChanged,
    LocalFileReadFailed,
    LocalFileWriteFailed,
    LocalPathNotAllowed,
    OperationCancelled,
    OperationTimeout,
    OutputLimitExceeded,
    RemotePathNotAllowed,
    SessionStateLost,
    SftpError,
    SshAuthenticationMissing,
    SshConnectionFailed,
    SshConnectionLost,
    SshConnectionTimeout,
    SshHostKeyMismatch,
    SshHostKeyUnknown,
    UnknownError,
    UnsupportedInShellMode,
}

impl fmt::Display for Code {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

impl Code {
    /// The code for an error of a connection, a command or a session.
    pub fn of_ssh(error: &handrail_ssh::Error) -> Self {
        use handrail_ssh::Error;
        match error {
            Error::Settings(_) | Error::Invalid(_) | Error::NoJob { .. } => {
                Self::CommandValidationFailed
            }
            Error::LocalRead { .. } => Self::LocalFileReadFailed,
            Error::LocalWrite { .. } => Self::LocalFileWriteFailed,
            Error::Connect(_) | Error::LoginRejected(_) | Error::NotStopped(_) => {
                Self::SshConnectionFailed
            }
            Error::ConnectTimeout(_) => Self::SshConnectionTimeout,
            Error::NoCredentials(_) => Self::SshAuthenticationMissing,
            Error::HostKeyMismatch(_) => Self::SshHostKeyMismatch,
            Error::HostKeyUnknown(_) => Self::SshHostKeyUnknown,
            Error::Jump { cause, .. } => Self::of_ssh(cause),
            Error::Refused(_) | Error::Remote(_) => Self::CommandExecutionError,
            Error::Lost => Self::SshConnectionLost,
            Error::ShellReplaced(_) => Self::SessionStateLost,
            Error::Cancelled => Self::OperationCancelled,
            Error::UnsupportedInShellMode(_) => Self::UnsupportedInShellMode,
        }
    }

    /// The code for an error of a transfer.
    pub fn of_transfer(error: &handrail_transfer::Error) -> Self {
        use handrail_transfer::Error;
        match error {
            Error::LocalPathNotAllowed(_) => Self::LocalPathNotAllowed,
            Error::RemotePathNotAllowed(_) => Self::RemotePathNotAllowed,
            Error::Invalid(_) | Error::Refused(_) => Self::CommandValidationFailed,
            Error::Conflict(_) => Self::FileChanged,
            Error::LocalRead { .. } => Self::LocalFileReadFailed,
            Error::LocalWrite { .. } => Self::LocalFileWriteFailed,
            Error::Remote { .. }
            | Error::OwnerNotKept(_)
            | Error::Unsuitable(_)
            | Error::SourceChanged(_)
            | Error::ChecksumMismatch(_)
            | Error::Protocol(_)
            | Error::ConnectionLost => Self::SftpError,
            Error::Stalled(_) => Self::OperationTimeout,
            Error::Cancelled => Self::OperationCancelled,
            Error::Ssh(error) => Self::of_ssh(error),
        }
    }
}
