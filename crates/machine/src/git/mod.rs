//! Asks git about a repository, without its hooks, filters or file monitor, and without writing to it.

mod content;
mod history;
mod local;
mod questions;
mod status;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::rc::Rc;

use handrail_commands::{Files, Git, Machine, Unknown};

pub(crate) use self::local::LocalGit;

/// With more paths, one look at everything is quicker.
const MAX_PATHS: usize = 64;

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

pub(crate) type Output = Rc<[u8]>;

/// A machine that git runs on. The defaults are those of an SSH host.
pub(crate) trait System: Machine {
    /// The output of `command`, if it succeeds.
    fn run_git(&self, command: &mut Command, input: Vec<u8>) -> Result<Output, Unknown>;

    /// The size of a regular file that is no link.
    fn file_size(&self, path: &Path) -> Option<u64>;

    fn is_file(&self, path: &Path) -> bool {
        self.file_size(path).is_some()
    }

    /// Whether each question that depends on an answer costs a round trip.
    fn is_distant(&self) -> bool {
        true
    }

    /// Counts a question about a few paths, and says whether to put it so. A host is asked about all
    /// files instead, since that question can be put before the paths are known.
    fn allow_narrow_look(&self) -> bool {
        false
    }
}

/// See [`Machine::git`].
pub(crate) fn open<'a>(system: &'a dyn System, root: &Path) -> Result<Box<dyn Git + 'a>, Unknown> {
    let mut repository = Repository::without_settings(system, root);
    repository.settings = repository.ask(&["config", "--list", "-z"])?;
    let keys = records(&repository.settings).filter_map(|setting| lines(setting).next());
    for key in keys.filter(|key| key.starts_with(b"filter.")) {
        // A filter whose name cannot be spelled could not be switched off.
        let key = str::from_utf8(key).map_err(|_| Unknown::GitFailed)?;
        repository.filter_keys.push(key.to_owned());
    }
    Ok(Box::new(repository))
}

struct Repository<'a> {
    system: &'a dyn System,
    root: PathBuf,
    /// A `KEY<newline>VALUE` record for each setting, with the weakest first.
    settings: Output,
    /// The keys of those that define filters.
    filter_keys: Vec<String>,
}

impl<'a> Repository<'a> {
    /// Its filters stay on, so it must not be asked about the files in its work tree.
    fn without_settings(system: &'a dyn System, root: &Path) -> Self {
        Self { system, root: root.to_owned(), settings: Output::default(), filter_keys: Vec::new() }
    }

    fn command(&self, arguments: &[&str]) -> Command {
        self.command_in(&self.root, arguments)
    }

    fn command_in(&self, folder: &Path, arguments: &[&str]) -> Command {
        // Git distrusts another user's repository because its settings can name programs. Every
        // repository is distrusted here: each such setting that a question could meet is off.
        let mut trusted = OsString::from("safe.directory=");
        if cfg!(windows) {
            trusted.push(self.root.to_string_lossy().replace('\\', "/"));
        } else {
            trusted.push(&self.root);
        }
        let mut git = git_for_questions();
        git.arg("-c").arg(trusted);
        git.args(["-c", "core.quotePath=false", "-C"]).arg(folder).args(arguments);
        git.env("LC_ALL", "C");
        for variable in UNSET {
            git.env_remove(variable);
        }
        // Comparing a touched file would run its clean filter, which is the project's code.
        for (number, key) in self.filter_keys.iter().enumerate() {
            git.env(format!("GIT_CONFIG_KEY_{number}"), key);
            git.env(format!("GIT_CONFIG_VALUE_{number}"), "");
        }
        git.env("GIT_CONFIG_COUNT", self.filter_keys.len().to_string());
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
        self.system.run_git(command, Vec::new())
    }

    fn ask_with_input(&self, arguments: &[&str], input: Vec<u8>) -> Result<Output, Unknown> {
        self.system.run_git(&mut self.command(arguments), input)
    }

    /// Whether git's name for something leads to a regular file.
    fn is_file(&self, name: &[u8]) -> bool {
        self.system.is_file(&self.path(name))
    }

    /// Git's name for the file at `path`.
    fn name(&self, path: &Path) -> Option<String> {
        Some(path.strip_prefix(&self.root).ok()?.to_str()?.replace(std::path::MAIN_SEPARATOR, "/"))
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
