use std::io;
use std::path::{Path, PathBuf};

/// Why a host's settings were left as they are.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file cannot be read.
    #[error("cannot read {0}: {1}")]
    Read(PathBuf, io::Error),
    /// A file cannot be written.
    #[error("cannot write {0}: {1}")]
    Write(PathBuf, io::Error),
    /// A file does not hold what its host expects. The text says what is wrong, and where.
    #[error("cannot use {0}: {1}")]
    Invalid(PathBuf, String),
    /// Another program wrote a file between the plan and its application.
    #[error("{0} changed just now; run the command again")]
    Changed(PathBuf),
    /// A fact about this process is missing.
    #[error("cannot find {0}")]
    Unknown(&'static str),
}

/// What is wrong with the text of a settings file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Flaw(pub String);

impl Flaw {
    pub(crate) fn in_file(self, path: &Path) -> Error {
        Error::Invalid(path.to_owned(), self.0)
    }
}

impl<E: std::error::Error> From<E> for Flaw {
    fn from(error: E) -> Self {
        Self(error.to_string())
    }
}
