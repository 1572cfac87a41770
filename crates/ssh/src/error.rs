//! What can go wrong before a command starts. What happens afterwards is an [`End`](crate::End).

use std::path::PathBuf;

/// The result of an operation on a host.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation was not carried out.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The settings cannot work as they stand.
    #[error("{0}")]
    Settings(String),
    /// The request cannot be met: a bad or unknown session name, a limit, a busy session.
    #[error("{0}")]
    Invalid(String),
    /// A key, a certificate or a list of host keys cannot be read.
    #[error("cannot read {}: {cause}", path.display())]
    LocalRead {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// A host key or a job's record cannot be stored.
    #[error("cannot write {}: {cause}", path.display())]
    LocalWrite {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: String,
    },
    /// The dial, the proxy, the handshake or a shell's set-up failed.
    #[error("{0}")]
    Connect(String),
    /// The host, or a free channel on it, could not be had in time.
    #[error("{0}")]
    ConnectTimeout(String),
    /// There is no key, agent or password to log in with.
    #[error("{0}")]
    NoCredentials(String),
    /// The host turned down every credential.
    #[error("{0}")]
    LoginRejected(String),
    /// The host's key differs from the one on record, or is revoked.
    #[error("{0}")]
    HostKeyMismatch(String),
    /// The host's key is not on record, and checking is strict.
    #[error("{0}")]
    HostKeyUnknown(String),
    /// A jump host could not be reached.
    #[error("jump host {name}: {cause}")]
    Jump {
        /// The jump host.
        name: String,
        /// What went wrong there.
        cause: Box<Error>,
    },
    /// The server refused a channel, a terminal, a command or a subsystem.
    #[error("{0}")]
    Refused(String),
    /// A step on the host failed, such as staging a script or starting a job.
    #[error("{0}")]
    Remote(String),
    /// The link broke, so the step may or may not have taken effect.
    #[error("the connection was lost, so the outcome is unknown")]
    Lost,
    /// The shell that earlier commands ran in is gone, and with it what they had set up. Only the
    /// first command after that is refused.
    #[error("{0}")]
    ShellReplaced(String),
    /// A job could not be confirmed as stopped. Its session stays.
    #[error("{0}")]
    NotStopped(String),
    /// The host does not have the job that a session stands for.
    #[error("connection {connection:?} has no job {name:?}: it never started, or was deleted")]
    NoJob {
        /// The host.
        connection: String,
        /// The job.
        name: String,
    },
    /// The caller gave up before anything started.
    #[error("cancelled before the command started")]
    Cancelled,
    /// The operation needs more than the one shell of [`Transport::Shell`](crate::Transport).
    #[error("{0} cannot be used on a connection whose transport is \"shell\"")]
    UnsupportedInShellMode(&'static str),
}

impl Error {
    /// Whether the same call is safe to make again, and may then succeed.
    pub fn retriable(&self) -> bool {
        match self {
            Self::Connect(_)
            | Self::ConnectTimeout(_)
            | Self::Refused(_)
            | Self::NotStopped(_)
            | Self::Cancelled => true,
            Self::Jump { cause, .. } => cause.retriable(),
            _ => false,
        }
    }

    pub(crate) fn reading(path: impl Into<PathBuf>, cause: impl std::fmt::Display) -> Self {
        Self::LocalRead { path: path.into(), cause: cause.to_string() }
    }

    pub(crate) fn writing(path: impl Into<PathBuf>, cause: impl std::fmt::Display) -> Self {
        Self::LocalWrite { path: path.into(), cause: cause.to_string() }
    }
}
