//! The codes under which clients know the errors of connections and transfers.

/// The code for an error of a connection, a command or a session.
pub fn of_ssh(error: &handrail_ssh::Error) -> &'static str {
    use handrail_ssh::Error;
    match error {
        Error::Settings(_) | Error::Invalid(_) | Error::NoJob { .. } => "COMMAND_VALIDATION_FAILED",
        Error::LocalRead { .. } => "LOCAL_FILE_READ_FAILED",
        Error::LocalWrite { .. } => "LOCAL_FILE_WRITE_FAILED",
        Error::Connect(_) | Error::LoginRejected(_) | Error::NotStopped(_) => {
            "SSH_CONNECTION_FAILED"
        }
        Error::ConnectTimeout(_) => "SSH_CONNECTION_TIMEOUT",
        Error::NoCredentials(_) => "SSH_AUTHENTICATION_MISSING",
        Error::HostKeyMismatch(_) => "SSH_HOST_KEY_MISMATCH",
        Error::HostKeyUnknown(_) => "SSH_HOST_KEY_UNKNOWN",
        Error::Jump { cause, .. } => of_ssh(cause),
        Error::Refused(_) | Error::Remote(_) => "COMMAND_EXECUTION_ERROR",
        Error::Lost => "SSH_CONNECTION_LOST",
        Error::ShellReplaced(_) => "SESSION_STATE_LOST",
        Error::Cancelled => "OPERATION_CANCELLED",
        Error::UnsupportedInShellMode(_) => "UNSUPPORTED_IN_SHELL_MODE",
    }
}

/// The code for an error of a transfer.
pub fn of_transfer(error: &handrail_transfer::Error) -> &'static str {
    use handrail_transfer::Error;
    match error {
        Error::LocalPathNotAllowed(_) => "LOCAL_PATH_NOT_ALLOWED",
        Error::RemotePathNotAllowed(_) => "REMOTE_PATH_NOT_ALLOWED",
        Error::Invalid(_) | Error::Refused(_) => "COMMAND_VALIDATION_FAILED",
        Error::Conflict(_) => "FILE_CHANGED",
        Error::LocalRead { .. } => "LOCAL_FILE_READ_FAILED",
        Error::LocalWrite { .. } => "LOCAL_FILE_WRITE_FAILED",
        Error::Remote { .. }
        | Error::OwnerNotKept(_)
        | Error::Unsuitable(_)
        | Error::SourceChanged(_)
        | Error::ChecksumMismatch(_)
        | Error::Protocol(_)
        | Error::ConnectionLost => "SFTP_ERROR",
        Error::Stalled(_) => "OPERATION_TIMEOUT",
        Error::Cancelled => "OPERATION_CANCELLED",
        Error::Ssh(error) => of_ssh(error),
    }
}
