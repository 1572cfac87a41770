//! Asks git about a repository, without its hooks, filters or file monitor, and without writing to it.

mod content;
mod history;
mod staging;
mod status;
mod system;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::rc::Rc;

use handrail_commands::{Change, Count, Files, Git, Unknown};

pub(crate) use self::system::System;
use crate::process::Runner;

/// With more paths, or more questions about paths, one look at everything is quicker.
const MAX_PATHS: usize = 64;
const MAX_NARROW_LOOKS: usize = 16;

/// The variables that would point git at another repository, or change what a pathspec means.
pub(crate) const UNSET: [&str; 7] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_LITERAL_PATHSPECS",
    "GIT_GLOB_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
];

/// A `git` that runs no hook or file monitor, takes no lock that it can do without, and stays off
/// the network. Filters are the caller's concern.
pub fn git_for_questions() -> Command {
    let mut git = Command::new("git");
    git.args(["-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null"]);
    git.arg("--no-optional-locks");
    git.envs([("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", "none")]);
    git
}

type Output = Rc<[u8]>;
/// A repository's settings, with the weakest first.
type Settings = Rc<[(String, String)]>;

/// The installed git. It gives each answer once, so it must not outlive one check.
#[derive(Debug, Default)]
pub(crate) struct InstalledGit<S: ?Sized = Runner> {
    answers: RefCell<HashMap<Vec<OsString>, Output>>,
    settings: RefCell<HashMap<PathBuf, Settings>>,
    narrow_looks: Cell<usize>,
    pub runner: S,
}

impl<S: System> InstalledGit<S> {
    /// The git of another machine than this one.
    pub fn on(runner: S) -> Self {
        Self {
            answers: RefCell::default(),
            settings: RefCell::default(),
            narrow_looks: Cell::new(0),
            runner,
        }
    }

    fn open<'a>(&'a self, root: &'a Path) -> Result<Repository<'a>, Unknown> {
        let mut repository = Repository { git: self, root, settings: Rc::default() };
        if let Some(known) = self.settings.borrow().get(root) {
            repository.settings = Rc::clone(known);
            return Ok(repository);
        }
        let listed = repository.output(&mut repository.command(&["config", "--list", "-z"]))?;
        // A filter whose name cannot be spelled could not be switched off.
        let setting = |record: &[u8]| {
            let mut parts = record.splitn(2, |&byte| byte == b'\n');
            let key =
                str::from_utf8(parts.next().unwrap_or_default()).map_err(|_| Unknown::GitFailed)?;
            let value = String::from_utf8_lossy(parts.next().unwrap_or(b"true"));
            Ok((key.to_owned(), value.into_owned()))
        };
        repository.settings = records(&listed).map(setting).collect::<Result<_, _>>()?;
        self.settings.borrow_mut().insert(root.to_owned(), Rc::clone(&repository.settings));
        Ok(repository)
    }

    /// `files`, or all files where that is allowed and quicker.
    fn widened<'a>(&self, files: Files<'a>) -> Files<'a> {
        let Files::Under(paths) = files else { return files };
        self.narrow_looks.set(self.narrow_looks.get() + 1);
        let is_narrow = paths.len() <= MAX_PATHS && self.narrow_looks.get() <= MAX_NARROW_LOOKS;
        // One question about everything can be put before the paths are known.
        if is_narrow && !self.runner.is_distant() { files } else { Files::All }
    }
}

impl<S: System> Git for InstalledGit<S> {
    fn status(
        &self,
        root: &Path,
        files: Files<'_>,
        untracked: bool,
    ) -> Result<Vec<Change>, Unknown> {
        self.open(root)?.status(self.widened(files), untracked)
    }

    fn would_clean(
        &self,
        root: &Path,
        folder: &Path,
        arguments: &[String],
    ) -> Result<Vec<PathBuf>, Unknown> {
        self.open(root)?.would_clean(folder, arguments)
    }

    fn would_overwrite(
        &self,
        root: &Path,
        files: Files<'_>,
        revision: &str,
    ) -> Result<Vec<PathBuf>, Unknown> {
        self.open(root)?.would_overwrite(files, revision)
    }

    fn committed(&self, root: &Path, files: &[&Path]) -> Result<Vec<PathBuf>, Unknown> {
        if self.runner.is_distant() {
            // It takes five round trips, and seldom finds anything.
            return Ok(Vec::new());
        }
        self.open(root)?.committed(files)
    }

    fn would_add(
        &self,
        root: &Path,
        files: Files<'_>,
        untracked: bool,
        ignored: bool,
    ) -> Result<Vec<PathBuf>, Unknown> {
        self.open(root)?.would_add(files, untracked, ignored)
    }

    fn is_ignored(&self, root: &Path, path: &Path) -> bool {
        self.open(root).is_ok_and(|repository| repository.is_ignored(path))
    }

    fn staged(&self, root: &Path) -> Result<Vec<PathBuf>, Unknown> {
        self.open(root)?.staged()
    }

    fn committed_text(&self, root: &Path, path: &Path) -> Result<String, Unknown> {
        self.open(root)?.committed_text(path)
    }

    fn committed_lines(&self, root: &Path, pathspecs: &[String], texts: &[&str]) -> String {
        // No filter runs on a committed file, so the settings need not be read.
        Repository { git: self, root, settings: Rc::default() }.committed_lines(pathspecs, texts)
    }

    fn is_stash_applied(&self, root: &Path, entry: &str) -> Result<bool, Unknown> {
        self.open(root)?.is_stash_applied(entry)
    }

    fn count(&self, root: &Path, query: Count<'_>) -> Result<usize, Unknown> {
        Ok(self.open(root)?.counted(query)?.len())
    }

    fn new_objects(&self, root: &Path, query: Count<'_>) -> Option<Vec<PathBuf>> {
        if self.runner.is_distant() {
            return None;
        }
        self.open(root).ok()?.new_objects(query)
    }

    fn work_trees(&self, root: &Path) -> Result<Vec<PathBuf>, Unknown> {
        let listed = self.open(root)?.ask(&["worktree", "list", "--porcelain"])?;
        let roots = lines(&listed).filter_map(|line| line.strip_prefix(b"worktree "));
        Ok(roots.map(path_from).collect())
    }

    fn default_branch(&self, root: &Path, remote: &str) -> Option<String> {
        let prefix = format!("refs/remotes/{remote}/");
        let head =
            self.open(root).ok()?.ask_text(&["symbolic-ref", &format!("{prefix}HEAD")]).ok()?;
        Some(head.trim().strip_prefix(&prefix)?.to_owned())
    }

    fn setting(&self, root: &Path, key: &str) -> Option<String> {
        let repository = self.open(root).ok()?;
        Some(repository.settings.iter().rfind(|(name, _)| name == key)?.1.clone())
    }
}

struct Repository<'a> {
    git: &'a InstalledGit<dyn System + 'a>,
    root: &'a Path,
    settings: Settings,
}

impl Repository<'_> {
    fn command(&self, arguments: &[&str]) -> Command {
        self.command_in(self.root, arguments)
    }

    fn command_in(&self, folder: &Path, arguments: &[&str]) -> Command {
        // Git distrusts another user's repository because its settings can name programs. Every
        // repository is distrusted here: each such setting that a question could meet is off.
        let mut trusted = OsString::from("safe.directory=");
        if cfg!(windows) {
            trusted.push(self.root.to_string_lossy().replace('\\', "/"));
        } else {
            trusted.push(self.root);
        }
        let mut git = git_for_questions();
        git.arg("-c").arg(trusted);
        git.args(["-c", "core.quotePath=false", "-C"]).arg(folder).args(arguments);
        git.env("LC_ALL", "C");
        for variable in UNSET {
            git.env_remove(variable);
        }
        // Comparing a touched file would run its clean filter, which is the project's code.
        let keys = self.settings.iter().map(|(key, _)| key);
        let filters: Vec<&String> = keys.filter(|key| key.starts_with("filter.")).collect();
        for (number, key) in filters.iter().enumerate() {
            git.env(format!("GIT_CONFIG_KEY_{number}"), key);
            git.env(format!("GIT_CONFIG_VALUE_{number}"), "");
        }
        git.env("GIT_CONFIG_COUNT", filters.len().to_string());
        git
    }

    fn ask(&self, arguments: &[&str]) -> Result<Output, Unknown> {
        self.output(&mut self.command(arguments))
    }

    fn ask_text(&self, arguments: &[&str]) -> Result<String, Unknown> {
        Ok(String::from_utf8_lossy(&self.ask(arguments)?).into_owned())
    }

    /// Asks a question that ends in pathspecs.
    fn ask_about(&self, files: Files<'_>, arguments: &[&str]) -> Result<Output, Unknown> {
        match files {
            Files::All => self.ask(arguments),
            Files::Under(paths) => {
                let mut command = self.command(&["--literal-pathspecs"]);
                self.output(command.args(arguments).arg("--").args(paths))
            }
            Files::Pathspecs { folder, specs } => {
                self.output(self.command_in(folder, arguments).arg("--").args(specs))
            }
        }
    }

    fn output(&self, command: &mut Command) -> Result<Output, Unknown> {
        let question: Vec<OsString> = command.get_args().map(OsString::from).collect();
        if let Some(answer) = self.git.answers.borrow().get(&question) {
            return Ok(Rc::clone(answer));
        }
        let answer = Output::from(self.git.runner.output(command, Vec::new())?);
        self.git.answers.borrow_mut().insert(question, Rc::clone(&answer));
        Ok(answer)
    }

    fn ask_with_input(&self, arguments: &[&str], input: Vec<u8>) -> Result<Vec<u8>, Unknown> {
        self.git.runner.output(&mut self.command(arguments), input)
    }

    fn system(&self) -> &dyn System {
        &self.git.runner
    }

    /// Whether git's name for something leads to a regular file.
    fn is_file(&self, name: &[u8]) -> bool {
        self.system().is_file(&self.path(name))
    }

    /// The absolute path of a file as git names it.
    fn path(&self, name: &[u8]) -> PathBuf {
        self.root.join(path_from(name.strip_suffix(b"/").unwrap_or(name)))
    }
}

/// The records of output that was asked for with `-z`.
fn records(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|&byte| byte == 0).filter(|record| !record.is_empty())
}

fn lines(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|&byte| byte == b'\n').filter(|line| !line.is_empty())
}

#[cfg(unix)]
fn path_from(bytes: &[u8]) -> PathBuf {
    <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into()
}

#[cfg(not(unix))]
fn path_from(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).replace('/', "\\").into()
}
