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
use crate::disk::located;
use crate::line::{CommandLine, Step};
use crate::objection::Objection;
use crate::repository::Repository;
use crate::{Git, State, is_fixture_path};

/// Only this many files are searched for known values. All are judged by their names.
const MAX_SEARCHED_FILES: usize = 500;

/// The objection to a step, if it is a git command that stages or commits a secret.
pub(super) fn staging(line: &CommandLine<'_>, step: &Step) -> Option<Objection> {
    if step.name != "git" || step.is_dry_run() {
        return None;
    }
    let is_commit = match step.subcommand().first()?.text.as_str() {
        "add" | "stage" if !step.has_any("-n") => false,
        "commit" => true,
        _ => return None,
    };
    let Some(staging) = Staging::new(line, step) else { return by_name(line, step) };
    let Some(mut files) = staging.files_taken(is_commit) else { return by_name(line, step) };
    if is_commit {
        return staging.in_present_files(&files);
    }
    let pending = Pending::before(line, step);
    let is_forced = step.has_any("-f --force");
    let is_left_out =
        |path: &Path| !is_forced && pending.ignores(path) && !staging.is_committed(path);
    files.retain(|path| !pending.removes(path) && !is_left_out(path));
    staging.in_present_files(&files).or_else(|| {
        let mut written = pending.written.iter().take(MAX_SEARCHED_FILES);
        written.find_map(|(path, content)| {
            if !staging.is_named(path) || is_left_out(path) {
                return None;
            }
            let objection = staging.in_file(path, content, true)?;
            let is_ignored = !is_forced && staging.git.is_ignored(path);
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
fn by_name(line: &CommandLine<'_>, step: &Step) -> Option<Objection> {
    let disk = line.disk(&step.context);
    let mut named = step.operands().iter().map(|word| step.context.locate(word));
    let location = named.find(|location| exposure::is_secret(location.on(disk), false))?;
    Some(
        objection(format!("puts the credentials in {location} into git"))
            .exposing(location.on(disk)),
    )
}

/// A `git add` or `git commit` in a repository that can be looked at.
struct Staging<'a> {
    step: &'a Step,
    repository: Repository<'a>,
    git: Box<dyn Git + 'a>,
    redactor: OnceCell<Redactor>,
}

impl<'a> Staging<'a> {
    fn new(line: &CommandLine<'a>, step: &'a Step) -> Option<Self> {
        let repository = line.repository(&step.context)?;
        Some(Self { step, git: repository.git().ok()?, repository, redactor: OnceCell::new() })
    }

    fn in_present_files(&self, files: &[PathBuf]) -> Option<Objection> {
        files.iter().enumerate().find_map(|(number, path)| {
            self.in_file(path, &Content::File(path.clone()), number < MAX_SEARCHED_FILES)
        })
    }

    /// The objection to putting `content` into git as the file at `path`.
    fn in_file(&self, path: &Path, content: &Content, searches: bool) -> Option<Objection> {
        let Repository { disk, root, folder } = &self.repository;
        if disk.machine.holds_made_up_secrets(path, folder) {
            return None;
        }
        let name = path.strip_prefix(root).unwrap_or(path);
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
                    self.new_secret(source, &disk.machine.read(source)?, is_fixture)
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
    fn is_named(&self, path: &Path) -> bool {
        let step = self.step;
        if !path.starts_with(&self.repository.root)
            || (step.has_any("-u --update") && !self.is_committed(path))
        {
            return false;
        }
        let covers = |word: &Word| {
            let target = self.repository.disk.target(&step.context.locate(word));
            target.is_none_or(|target| target.covers(path))
        };
        step.operands().is_empty() || step.operands().iter().any(covers)
    }

    fn is_committed(&self, path: &Path) -> bool {
        self.git.committed_text(path).is_ok()
    }

    /// The files whose present content the command would stage or commit.
    fn files_taken(&self, is_commit: bool) -> Option<Vec<PathBuf>> {
        let step = self.step;
        let mut specs: Vec<String> = step.operands().iter().map(|word| word.text.clone()).collect();
        // What a word stands for is unknown, so it may be any file.
        if !step.operands().iter().all(Word::is_literal) {
            specs.clear();
        }
        if !is_commit {
            let with_untracked = !step.has_any("-u --update");
            let with_ignored = step.has_any("-f --force");
            self.git.would_add(self.repository.files(&specs), with_untracked, with_ignored).ok()
        } else if step.has_any("-a --all") || !step.operands().is_empty() {
            self.repository.tracked(&specs, |state| state <= State::Edited).ok()
        } else {
            self.git.staged().ok()
        }
    }

    fn is_credential_file(&self, path: &Path) -> bool {
        let disk = self.repository.disk;
        let location = located(path);
        if !exposure::is_secret(location.on(Some(disk)), false) {
            return false;
        }
        if !harmless::is_dotenv(location.name()) {
            return true;
        }
        let content = disk.machine.read(path).unwrap_or_default();
        let lines: Vec<&str> = content.lines().filter(|line| is_sensitive_line(line)).collect();
        self.first_uncommitted(path, &lines).is_some()
    }

    /// A known secret in `content` that the committed file at `path` does not have.
    fn new_secret(&self, path: &Path, content: &str, is_fixture: bool) -> Option<Known> {
        let Repository { disk, folder, .. } = &self.repository;
        let redactor = self.redactor.get_or_init(|| disk.machine.redactor(folder));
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
        let committed = self.git.committed_text(path).unwrap_or_default();
        let committed: HashSet<&str> = committed.lines().map(str::trim).collect();
        lines.iter().position(|line| !committed.contains(line.trim()))
    }
}

/// Whether a command's words, or its input, give a secret's name a value.
fn has_sensitive_setting(text: &str) -> bool {
    text.split_whitespace().any(|word| word.contains('=') && is_sensitive_line(word))
}
