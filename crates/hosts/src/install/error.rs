use std::io;
use std::path::{Path, PathBuf};

/// Why a host's settings were left as they are.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file cannot be read.
    #[error("cannot read {}: {cause}", path.display())]
    Read {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// A file cannot be written.
    #[error("cannot write {}: {cause}", path.display())]
    Write {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// A file does not hold what its host expects.
    #[error("cannot use {}: {flaw}", path.display())]
    Invalid {
        /// The file.
        path: PathBuf,
        /// What is wrong with it, and where.
        flaw: String,
    },
    /// Another program wrote a file between the plan and its application.
    #[error("{} changed just now; run the command again", .0.display())]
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
        Error::Invalid { path: path.to_owned(), flaw: self.0 }
    }
}

impl<E: std::error::Error> From<E> for Flaw {
    fn from(error: E) -> Self {
        Self(error.to_string())
    }
}
