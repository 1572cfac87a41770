//! Questions for a host, and the script that answers them.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsStr;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Stands in a question for a value that only the host knows. Each is a variable of `look.sh`.
pub(super) const HOME: &str = "/\u{1}home";
/// The nearest folder at the place that the look is about.
pub(super) const FOLDER: &str = "/\u{1}root/\u{1}folder";
/// The work tree around that.
pub(super) const ROOT: &str = "/\u{1}root";
pub(super) const BRANCH: &str = "\u{1}branch";
/// A longer stand-in comes before one that it starts with.
const STAND_INS: [(&str, &str); 4] =
    [(HOME, "home"), (FOLDER, "folder"), (ROOT, "root"), (BRANCH, "branch")];

/// Each lists a whole folder, so the rest are mostly answered too.
const MAX_SURVEYS: usize = 32;

/// What a check wants to know.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Questions {
    /// What is at, above and under these.
    pub paths: BTreeSet<PathBuf>,
    /// What these files say.
    pub texts: BTreeSet<PathBuf>,
    pub git: BTreeSet<GitQuestion>,
}

/// One run of git.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct GitQuestion {
    pub arguments: Vec<String>,
    input: String,
}

impl GitQuestion {
    pub fn new(command: &Command, input: &[u8]) -> Self {
        Self {
            arguments: command.get_args().map(with_slashes).collect(),
            input: String::from_utf8_lossy(input).into_owned(),
        }
    }

    /// The question as a check that knows the host's `variables` would put it.
    pub fn filled_in(&self, variables: &HashMap<String, String>) -> Self {
        let fill = |argument: &String| {
            let mut filled = argument.clone();
            for (stand_in, name) in STAND_INS {
                filled = filled.replace(stand_in, variables.get(name).map_or("", String::as_str));
            }
            filled
        };
        Self { arguments: self.arguments.iter().map(fill).collect(), input: self.input.clone() }
    }
}

impl Questions {
    /// The script that answers them about `place`, and starts each answer with `mark`. `None` if
    /// one cannot be put, as for a name that is not UTF-8.
    pub fn script(&self, place: &Path, mark: &str) -> Option<String> {
        let mut script = format!("mark={mark} home=${{HOME%/}}\n{}", include_str!("look.sh"));
        script += "export GIT_NO_LAZY_FETCH=1 GIT_ALLOW_PROTOCOL=none\n";
        let _ = writeln!(script, "unset {}", crate::git::UNSET.join(" "));
        let path_word = |path: &Path| word(&with_slashes(path.as_os_str()));
        let _ = writeln!(script, "start {}", path_word(place));
        // The deepest come first, so that they get their share of the names.
        for path in self.paths.iter().rev().take(MAX_SURVEYS) {
            let _ = writeln!(script, "survey {}", path_word(path));
        }
        for path in &self.texts {
            let _ = writeln!(script, "tell_text {}", path_word(path));
        }
        for (number, GitQuestion { arguments, input }) in self.git.iter().enumerate() {
            let folder = arguments.iter().skip_while(|argument| *argument != "-C").nth(1)?;
            let words: Vec<String> =
                [folder, input].into_iter().chain(arguments).map(|it| word(it)).collect();
            let _ = writeln!(script, "ask_git {number} {}", words.join(" "));
        }
        script += "printf %s \"$mark\"\n";
        (!script.contains([char::REPLACEMENT_CHARACTER, '\0'])).then_some(script)
    }
}

/// `text` as one word of the script, with each stand-in as its variable.
fn word(text: &str) -> String {
    for (stand_in, name) in STAND_INS {
        if let Some((before, after)) = text.split_once(stand_in) {
            return format!("{}\"${name}\"{}", word(before), word(after));
        }
    }
    // Not `handrail_shell::quote`, which may use forms that only bash has.
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// A remote path may have been joined by this machine's separator.
fn with_slashes(text: &OsStr) -> String {
    text.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}
