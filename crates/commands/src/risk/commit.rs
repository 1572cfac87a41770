//! Whether `git add` or `git commit` would put a secret into the repository.

use std::path::{Path, PathBuf};

use handrail_core::Effect;
use handrail_programs::Rule;
use handrail_redact::{Known, Redactor, is_sensitive_line};
use handrail_shell::Word;

use super::{exposure, harmless};
use crate::disk::{Disk, located};
use crate::line::Step;
use crate::objection::Objection;
use crate::{Files, Git, State, is_fixture_path};

/// Only this many files are searched for known values. All are judged by their names.
const MAX_SEARCHED_FILES: usize = 500;

/// The objection to the step, if it is a git command that stages or commits a secret.
pub(super) fn staging(step: &Step, disk: Option<Disk<'_>>) -> Option<Objection> {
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
    let Some(files) = repository.files_taken(step, is_commit) else { return by_name(step, disk) };
    if files.is_empty() {
        return None;
    }
    let redactor = repository.disk.machine.redactor(&repository.folder);
    files.iter().enumerate().find_map(|(number, path)| {
        let name = path.strip_prefix(&repository.root).unwrap_or(path);
        let is_fixture = is_fixture_path(name);
        if repository.disk.machine.holds_made_up_secrets(path, &repository.folder) {
            return None;
        }
        let does = if !is_fixture && repository.is_credential_file(path) {
            format!("puts the credentials in {} into git", name.display())
        } else if number < MAX_SEARCHED_FILES {
            let known = repository.new_secret(&redactor, path, is_fixture)?;
            format!("puts {known} into git, in {}", name.display())
        } else {
            return None;
        };
        Some(objection(does).with([Effect::Exposes(path.clone())]))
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
}

impl<'a> Repository<'a> {
    fn around(step: &Step, disk: Disk<'a>) -> Option<Self> {
        let folder = disk.path_of(&step.context.locate(&Word::literal(".")))?;
        Some(Self { disk, git: disk.machine.git()?, root: disk.work_tree(&folder)?, folder })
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

    /// A known secret in the file that its committed version does not have.
    fn new_secret(&self, redactor: &Redactor, path: &Path, is_fixture: bool) -> Option<Known> {
        let content = self.disk.machine.read(path)?;
        let masked = redactor.text(&content);
        masked.known.as_ref()?;
        let mut lines = Vec::new();
        let mut secrets = Vec::new();
        for (line, _) in
            content.lines().zip(masked.value.lines()).filter(|(line, shown)| line != shown)
        {
            // A key's line is known to be one only by the lines around it.
            let in_key = content.contains("PRIVATE KEY").then_some(Known::PrivateKey);
            let secret = redactor.text(line).known.or(in_key);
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
        let committed: std::collections::HashSet<&str> = committed.lines().map(str::trim).collect();
        lines.iter().position(|line| !committed.contains(line.trim()))
    }
}
