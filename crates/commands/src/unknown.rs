//! Why a look at the machine can give no answer.

use std::fmt;

/// Why a look gave no answer. It is shown as a clause.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unknown {
    /// A folder could not be listed.
    Unreadable,
    /// Git is not installed, or could not be started.
    NoGit,
    /// Git ended with an error.
    GitFailed,
    /// The look went past a limit.
    TooMuch,
}

impl fmt::Display for Unknown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Unreadable => "a folder cannot be read",
            Self::NoGit => "git could not be started",
            Self::GitFailed => "git reported an error",
            Self::TooMuch => "there are too many, or git took too long",
        })
    }
}
