//! The line that starts a command under the account's login shell.
//!
//! Commands are POSIX text. fish and csh would misread that, and fish even reports success for
//! text that it cannot parse, so they hand it to `sh`. Asking first which shell an account has
//! would cost a round trip. Instead the first line suits every shell, and reports which one ran it.

use super::markers::Markers;
use crate::quote;
use crate::remote::text::eval_words;

/// A `sh` command that succeeds if the account's shell is [`LoginShell::Foreign`].
pub(crate) const IS_FOREIGN: &str = "case $SHELL in *fish|*csh) exit 0;; esac; exit 1";

/// What is known of an account's login shell.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum LoginShell {
    #[default]
    Unknown,
    Posix,
    /// fish, csh or tcsh.
    Foreign,
}

impl LoginShell {
    pub fn named(path: &str) -> Self {
        if path.ends_with("fish") || path.ends_with("csh") { Self::Foreign } else { Self::Posix }
    }

    /// The start of the line. It marks the end of what the start-up files print on each stream,
    /// reports the shell and its process id, and leaves no file.
    pub fn prefix(self, markers: &Markers) -> String {
        let begin = markers.print("begin $SHELL");
        let pid = markers.print("pid $PPID $SSH_CONNECTION");
        let report = format!("{begin}; {pid} >&2");
        match self {
            Self::Unknown => format!("sh -c {} && ", quote(&format!("{report}; {IS_FOREIGN}"))),
            Self::Posix | Self::Foreign => format!("sh -c {}; ", quote(&report)),
        }
    }

    /// The rest of the line, which runs `text`.
    pub fn running(self, text: &str) -> String {
        const BY_SH: &str = r#"exec sh -c 'eval "set --;" "$@"' sh"#;
        match self {
            Self::Posix => text.to_owned(),
            Self::Foreign => format!("{BY_SH} {}", eval_words(text)),
            Self::Unknown => format!("{BY_SH} {words}; :; eval {words}", words = eval_words(text)),
        }
    }
}
