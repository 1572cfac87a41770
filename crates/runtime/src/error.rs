use std::io;
use std::path::{Path, PathBuf};

use handrail_core::Finding;
use handrail_guard::ports::Failure;

/// The rule of a finding that says that the state folder cannot be used.
pub const STATE_UNAVAILABLE: &str = "state-unavailable";

/// What can go wrong with the guard's files and settings.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// There is no folder to keep files in.
    #[error("the home folder is unknown")]
    NoHome,
    /// The config file is unreadable or invalid.
    #[error("{}{}: {fault}", path.display(), position.map(|(line, column)| format!(":{line}:{column}")).unwrap_or_default())]
    Config {
        /// The file.
        path: PathBuf,
        /// The line and the column, from 1.
        position: Option<(usize, usize)>,
        /// What is wrong there.
        fault: String,
    },
    /// The settings that a host lays over the config file are invalid.
    #[error("the host's settings for Handrail are invalid: {0}")]
    Overrides(String),
    /// An environment variable is invalid.
    #[error("the variable {name} is invalid: {fault}")]
    Variable {
        /// Its name.
        name: &'static str,
        /// What is wrong with it.
        fault: String,
    },
    /// A file could not be used.
    #[error("cannot use {}: {cause}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// The system's reason.
        cause: io::Error,
    },
    /// The audit log has been changed.
    #[error("the audit log is broken at {}:{line}: {fault}", path.display())]
    BrokenAudit {
        /// The file.
        path: PathBuf,
        /// The first broken line, from 1.
        line: u64,
        /// What is wrong with it.
        fault: String,
    },
    /// A text cannot be a key for the judge.
    #[error(transparent)]
    Judge(#[from] handrail_judge::Error),
    /// A key could not be shown to work.
    #[error("{0}")]
    KeyRefused(String),
}

impl Error {
    /// For `map_err`: names the file that an I/O error is about.
    pub(crate) fn at(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::File { path: path.to_owned(), cause }
    }

    /// What a person can do about it.
    pub fn mend(&self) -> &str {
        match self {
            Self::NoHome => "The user must set HOME or HANDRAIL_HOME.",
            Self::Config { .. } => {
                "The user must correct the file, with `handrail config edit` in their own terminal."
            }
            Self::Overrides(_) => "The user must correct them in the host.",
            Self::Variable { .. } => "The user must correct or unset it, and restart the agent.",
            Self::File { .. } | Self::BrokenAudit { .. } => {
                "The user must make it writable, free some space, or set HANDRAIL_HOME to a folder that can be written."
            }
            Self::Judge(_) | Self::KeyRefused(_) => "The user can run `handrail login` again.",
        }
    }

    /// The finding with which an event is refused because of this.
    pub fn finding(&self) -> Finding {
        let (rule, lead) = match self {
            Self::Config { .. }
            | Self::Overrides(_)
            | Self::Variable { .. }
            | Self::Judge(_)
            | Self::KeyRefused(_) => ("invalid-config", "The configuration is invalid"),
            Self::NoHome | Self::File { .. } | Self::BrokenAudit { .. } => {
                (STATE_UNAVAILABLE, "State cannot be kept")
            }
        };
        let cause = self.to_string();
        let stop = if cause.ends_with('?') { "" } else { "." };
        Finding::error(rule, format!("{lead}: {cause}{stop}"), self.mend())
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Box::new(error.finding())
    }
}
