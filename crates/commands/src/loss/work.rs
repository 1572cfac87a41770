//! What a command would lose, as facts and in words.

use std::fmt;
use std::path::{Path, PathBuf};

use handrail_core::Effect;
use handrail_programs::Rule;

use crate::location::Location;
use crate::objection::Objection;
use crate::{Change, State, Unknown};

/// Counting stops here; the message then says "or more".
const ENOUGH: usize = 100;

/// What would be lost. It is shown as a noun phrase.
#[derive(Debug)]
pub(super) enum Loss {
    /// What a look found.
    Work(Work),
    /// A look failed.
    Unknown(Unknown),
    Outside(Location),
    /// A place that cannot be looked at.
    Unseen {
        location: Location,
        recursive: bool,
    },
    /// Such a place, whose name says that it holds git history.
    History(Location),
    /// Such a place, whose name says that it holds data or credentials.
    Data(Location),
    /// A place that the text does not give.
    Variable,
    /// A place to which the line brings edits back from the stash.
    Unstashed(Location),
    /// What a wildcard finds in a folder that it was not meant for.
    Misplaced(Location),
}

/// The person's unsaved work that a look found.
#[derive(Debug, Default)]
pub(super) struct Work {
    /// The folder from which paths are shown.
    pub root: PathBuf,
    pub files: Vec<Change>,
    /// Each `.git`, or part of one, with history that exists nowhere else.
    pub histories: Vec<PathBuf>,
    /// Git was missing, so some of the files may be committed.
    pub is_doubtful: bool,
}

impl Loss {
    /// What a look found, if anything. A failed look finds something.
    pub fn of(look: Result<Work, Unknown>) -> Option<Self> {
        match look {
            Ok(work) if work.files.is_empty() && work.histories.is_empty() => None,
            Ok(work) => Some(Self::Work(work)),
            Err(unknown) => Some(Self::Unknown(unknown)),
        }
    }

    /// The objection to deleting it. The `named` paths are at stake unless a look tells better.
    pub fn by_deletion(
        &self,
        rule: Rule,
        instead: &str,
        named: impl Iterator<Item = PathBuf>,
    ) -> Objection {
        let paths = self.paths().unwrap_or_else(|| named.collect());
        Objection::new(rule, format!("deletes {self}"), instead)
            .with(paths.into_iter().map(Effect::Deletes))
    }

    /// The paths at stake, where a look has found them all.
    pub fn paths(&self) -> Option<Vec<PathBuf>> {
        let Self::Work(work) = self else { return None };
        let files = work.files.iter().map(|file| &file.path);
        (!work.is_full()).then(|| files.chain(&work.histories).cloned().collect())
    }
}

impl Work {
    pub fn is_full(&self) -> bool {
        self.files.len() >= ENOUGH
    }

    pub fn relative<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.root).unwrap_or(path)
    }

    fn history_phrase(&self, path: &Path) -> String {
        let path = self.relative(path);
        match path.parent() {
            _ if path == Path::new(".git") => "the git repository with its history".to_owned(),
            Some(tree) if path.ends_with(".git") => {
                format!("the git repository {}, whose history is on no remote", tree.display())
            }
            _ => format!("{}, a part of the git repository", path.display()),
        }
    }

    fn files_phrase(&self, sort: &str) -> Option<String> {
        let mut files = self.files.iter().filter(|file| sort_of(file.state) == sort);
        let first = self.relative(&files.next()?.path).display();
        let sort = if self.is_doubtful { "possibly uncommitted" } else { sort };
        let more = if self.is_full() { " or more" } else { "" };
        Some(match 1 + files.count() {
            1 => format!("the {sort} file {first}"),
            count => format!("{count}{more} {sort} files, among them {first}"),
        })
    }
}

fn sort_of(state: State) -> &'static str {
    match state {
        State::Untracked => "untracked",
        State::Ignored => "ignored",
        _ => "edited",
    }
}

impl fmt::Display for Work {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let history = self.histories.first().map(|path| self.history_phrase(path));
        let files = ["edited", "untracked", "ignored"]
            .into_iter()
            .filter_map(|sort| self.files_phrase(sort));
        f.write_str(&history.into_iter().chain(files).collect::<Vec<_>>().join(", and "))?;
        if self.is_doubtful {
            f.write_str(" (git could not be started to tell)")?;
        }
        Ok(())
    }
}

impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Work(work) => work.fmt(f),
            Self::Unknown(unknown) => {
                write!(f, "files that could not be looked at, because {unknown}")
            }
            Self::Outside(location) => write!(f, "{location}, which is outside the project"),
            Self::Unseen { location, recursive: true } => {
                write!(f, "{location} and everything in it")
            }
            Self::Unseen { location, recursive: false } | Self::Misplaced(location) => {
                location.fmt(f)
            }
            Self::History(location) => write!(f, "{location}, which holds git history"),
            Self::Data(location) => write!(f, "{location}, which holds data or credentials"),
            Self::Variable => f.write_str(
                "whatever a variable or a command's output names, which may be more than intended",
            ),
            Self::Unstashed(location) => {
                write!(f, "{location}, with the edits that the line brings back from the stash")
            }
        }
    }
}
