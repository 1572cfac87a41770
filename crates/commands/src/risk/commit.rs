//! Whether `git add` or `git commit` would put a secret into the repository.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use handrail_core::Effect;
use handrail_programs::Rule;
use handrail_redact::{Known, Redactor, is_sensitive_line};
use handrail_shell::Word;

use super::pending::{Content, Pending};
use super::{exposure, harmless};
use crate::disk::{Disk, located};
use crate::line::{CommandLine, Step};
use crate::objection::Objection;
use crate::{Files, Git, State, is_fixture_path};

/// Only this many files are searched for known values. All are judged by their names.
const MAX_SEARCHED_FILES: usize = 500;

/// The objection to the step at `index`, if it is a git command that stages or commits a secret.
pub(super) fn staging(
    line: &CommandLine<'_>,
    index: usize,
    disk: Option<Disk<'_>>,
) -> Option<Objection> {
    let step = &line.steps[index];
    if step.name != "git" || step.is_dry_run() {
        return None;
    }
    let is_commit = match step.usage.as_ref()?.subcommand().first()?.text.as_str() {
        "add" | "stage" if !step.has_any("-n") => false,
        "commit" => true,
        _ => return None,
    };
    let looked = disk.and_then(|disk| Repository::around(step, disk));
    let Some(repository) = looked else { return by_name(step, disk) };
    let Some(mut files) = repository.files_taken(step, is_commit) else {
        return by_name(step, disk);
    };
    if is_commit {
        return repository.in_present_files(&files);
    }
    let pending = Pending::before(line, index);
    let is_forced = step.has_any("-f --force");
    let is_left_out =
        |path: &Path| !is_forced && pending.ignores(path) && !repository.is_committed(path);
    files.retain(|path| !pending.removes(path) && !is_left_out(path));
    repository.in_present_files(&files).or_else(|| {
        let mut written = pending.written.iter().take(MAX_SEARCHED_FILES);
        written.find_map(|(path, content)| {
            if !repository.is_named(step, path) || is_left_out(path) {
                return None;
            }
            let objection = repository.in_file(path, content, true)?;
            let is_ignored = !is_forced && repository.git.is_ignored(&repository.root, path);
            (!is_ignored).then_some(objection)
        })
    })
}

fn objection(does: String) -> Objection {
    let instead = "Name the other files only, and take this one out if it is staged: `git restore --staged FILE`. \
        List a credential file in `.gitignore`; in code, read the value from the environment.";
    Objection::new(Rule::CredentialCommit, does, instead)
}

/// Where git cannot be asked, only a credential file that the command names is seen.
fn by_name(step: &Step, disk: Option<Disk<'_>>) -> Option<Objection> {
    let mut named = step.operands().iter().map(|word| step.context.locate(word));
    let location = named.find(|location| exposure::is_secret(disk, location, false))?;
    let objection = objection(format!("puts the credentials in {location} into git"));
    Some(objection.with([Effect::Exposes(location.at_stake(disk))]))
}

struct Repository<'a> {
    disk: Disk<'a>,
    git: &'a dyn Git,
    root: PathBuf,
    /// Where the command runs.
    folder: PathBuf,
    redactor: OnceCell<Redactor>,
}

impl<'a> Repository<'a> {
    fn around(step: &Step, disk: Disk<'a>) -> Option<Self> {
        let folder = disk.path_of(&step.context.folder())?;
        let git = disk.machine.git()?;
        let root = disk.work_tree(&folder)?;
        Some(Self { disk, git, root, folder, redactor: OnceCell::new() })
    }

    fn redactor(&self) -> &Redactor {
        self.redactor.get_or_init(|| self.disk.machine.redactor(&self.folder))
    }

    fn in_present_files(&self, files: &[PathBuf]) -> Option<Objection> {
        files.iter().enumerate().find_map(|(number, path)| {
            self.in_file(path, &Content::File(path.clone()), number < MAX_SEARCHED_FILES)
        })
    }

    /// The objection to putting `content` into git as the file at `path`.
    fn in_file(&self, path: &Path, content: &Content, searches: bool) -> Option<Objection> {
        if self.disk.machine.holds_made_up_secrets(path, &self.folder) {
            return None;
        }
        let name = path.strip_prefix(&self.root).unwrap_or(path);
        let is_fixture = is_fixture_path(name);
        let has_credentials = match content {
            Content::File(source) => self.is_credential_file(source),
            Content::Text(text) => located(path).is_credential() && has_sensitive_setting(text),
        };
        let does = if has_credentials && !is_fixture {
            format!("puts the credentials in {} into git", name.display())
        } else if searches {
            let known = match content {
                Content::File(source) => {
                    self.new_secret(source, &self.disk.machine.read(source)?, is_fixture)
                }
                Content::Text(text) => self.new_secret(path, text, is_fixture),
            };
            format!("puts {} into git, in {}", known?, name.display())
        } else {
            return None;
        };
        Some(objection(does).with([Effect::Exposes(path.to_owned())]))
    }

    /// Whether the arguments of `git add` take in a file that is yet to be written.
    fn is_named(&self, step: &Step, path: &Path) -> bool {
        if !path.starts_with(&self.root)
            || (step.has_any("-u --update") && !self.is_committed(path))
        {
            return false;
        }
        let covers = |word: &Word| {
            let target = self.disk.target(&step.context.locate(word));
            target.is_none_or(|target| target.covers(path))
        };
        step.operands().is_empty() || step.operands().iter().any(covers)
    }

    fn is_committed(&self, path: &Path) -> bool {
        self.git.committed_text(&self.root, path).is_ok()
    }

    /// The files whose present content the command would stage or commit.
    fn files_taken(&self, step: &Step, is_commit: bool) -> Option<Vec<PathBuf>> {
        // What a word stands for is unknown, so it may be any file.
        let is_spelled_out = step.operands().iter().all(|word| word.holes.is_empty());
        let specs: Vec<String> = step.operands().iter().map(|word| word.text.clone()).collect();
        let files = if specs.is_empty() || !is_spelled_out {
            Files::All
        } else {
            Files::Pathspecs { folder: &self.folder, specs: &specs }
        };
        if !is_commit {
            let with_untracked = !step.has_any("-u --update");
            let with_ignored = step.has_any("-f --force");
            return self.git.would_add(&self.root, files, with_untracked, with_ignored).ok();
        }
        if step.has_any("-a --all") || !specs.is_empty() {
            let changes = self.git.status(&self.root, files, false).ok()?;
            let taken = changes.into_iter().filter(|change| change.state <= State::Edited);
            return Some(taken.map(|change| change.path).collect());
        }
        self.git.staged(&self.root).ok()
    }

    fn is_credential_file(&self, path: &Path) -> bool {
        let location = located(path);
        if !exposure::is_secret(Some(self.disk), &location, false) {
            return false;
        }
        if !harmless::is_dotenv(location.name()) {
            return true;
        }
        let content = self.disk.machine.read(path).unwrap_or_default();
        let lines: Vec<&str> = content.lines().filter(|line| is_sensitive_line(line)).collect();
        self.first_uncommitted(path, &lines).is_some()
    }

    /// A known secret in `content` that the committed file at `path` does not have.
    fn new_secret(&self, path: &Path, content: &str, is_fixture: bool) -> Option<Known> {
        let redactor = self.redactor();
        let masked = redactor.text(content);
        masked.known.as_ref()?;
        // A key's line is known to be one only by the lines around it.
        let in_key = content.contains("PRIVATE KEY").then_some(Known::PrivateKey);
        let mut lines = Vec::new();
        let mut secrets = Vec::new();
        for (line, _) in
            content.lines().zip(masked.value.lines()).filter(|(line, shown)| line != shown)
        {
            let secret = redactor.text(line).known.or_else(|| in_key.clone());
            // A test may have tokens and keys of its own.
            if let Some(secret) = secret
                && (!is_fixture || matches!(secret, Known::Value(_)))
            {
                lines.push(line);
                secrets.push(secret);
            }
        }
        Some(secrets.swap_remove(self.first_uncommitted(path, &lines)?))
    }

    /// The number of the first of `lines` that the committed file lacks.
    fn first_uncommitted(&self, path: &Path, lines: &[&str]) -> Option<usize> {
        if lines.is_empty() {
            return None;
        }
        let committed = self.git.committed_text(&self.root, path).unwrap_or_default();
        let committed: HashSet<&str> = committed.lines().map(str::trim).collect();
        lines.iter().position(|line| !committed.contains(line.trim()))
    }
}

/// Whether a command's words, or its input, give a secret's name a value.
fn has_sensitive_setting(text: &str) -> bool {
    text.split_whitespace().any(|word| word.contains('=') && is_sensitive_line(word))
}
