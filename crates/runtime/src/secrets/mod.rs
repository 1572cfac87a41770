//! Builds the redactor for a project: what it knows, and what it leaves alone.
//!
//! Known values are read from their files for each use, and are never stored.

mod files;
mod fixtures;

use std::collections::HashSet;
use std::env;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use handrail_commands::CommandLine;
use handrail_core::{Event, SecretOutput, Stage, Tool, ToolCall};
use handrail_guard::config::Glob;
use handrail_guard::ports::Custody;
use handrail_hosts::{Host, Replacing};
use handrail_redact::{Redactor, may_show_part_of_key};

pub use self::files::credential_files_named_in;
use self::fixtures::{ProjectFixtures, WrittenValues};
use crate::Runtime;
use crate::workspace::LocalWorkspace;

/// What is known of secrets before a project is.
#[derive(Debug, Clone)]
pub(crate) struct Secrets {
    base: Redactor,
    allowed_paths: Vec<Glob>,
    state: PathBuf,
}

impl Runtime {
    /// The redactor for the output of `command` in `cwd`. It knows the project's and the user's credential
    /// files, and leaves alone the values that the agent wrote or that committed tests hold.
    pub fn redactor_for(&self, cwd: &Path, command: &str) -> Redactor {
        let project = Project::around(cwd);
        let allowed = &self.config.secrets.allow_paths;
        let fixtures = ProjectFixtures::new(&project.root, &self.paths, command, allowed);
        self.secrets().in_project(&project, command).with_fixtures(Arc::new(fixtures))
    }

    /// The same runtime, whose own redactor also knows the credential files around `cwd`.
    #[must_use]
    pub fn knowing_secrets_in(mut self, cwd: &Path) -> Self {
        self.redactor = self.secrets().in_project(&Project::around(cwd), "");
        self
    }

    pub(crate) fn secrets(&self) -> Secrets {
        Secrets {
            base: self.redactor.clone(),
            allowed_paths: self.config.secrets.allow_paths.clone(),
            state: self.paths.state.clone(),
        }
    }

    /// The redactor for an event. It reads files only if the event could hold one of their values.
    pub(crate) fn redactor_at(&self, event: &Event) -> Redactor {
        let cwd = event.cwd.as_deref();
        let text = match &event.stage {
            Stage::Result(call, result) => {
                let cwd =
                    folder_of(call).or(cwd).map(Path::to_owned).or_else(|| env::current_dir().ok());
                let cwd = cwd.unwrap_or_default();
                let redactor = self.redactor_for(&cwd, subject_of(call));
                if !may_show_part_of_key(&result.text) {
                    return redactor;
                }
                return Project::around(&cwd).with_keys_named_in(subject_of(call), redactor);
            }
            Stage::Call(ToolCall { tool: Tool::Shell(shell), .. }) => &shell.command,
            // The judge gets messages, and the session keeps them for it.
            Stage::Input { text, .. } | Stage::TurnEnd { reply: text } if self.judge_is_on() => {
                text
            }
            Stage::Call(call) if self.judge_is_on() => {
                call.tool.changes().first().map_or("", |change| &change.added)
            }
            Stage::Start | Stage::Input { .. } | Stage::Call(_) | Stage::TurnEnd { .. } => "",
        };
        match cwd {
            Some(cwd) if could_hold_value(text) => {
                self.secrets().in_project(&Project::around(cwd), text)
            }
            _ => self.redactor.clone(),
        }
    }

    /// Whether a call will print a secret, if its host lets no hook mask the result of one that fails.
    pub(crate) fn secret_output(
        &self,
        event: &Event,
        workspace: &LocalWorkspace<'_>,
    ) -> SecretOutput {
        let Stage::Call(ToolCall { tool: Tool::Shell(shell), .. }) = &event.stage else {
            return SecretOutput::default();
        };
        let shows_failures = |host: Host| host.profile().replaces == Replacing::Successes;
        if !self.config.builtins.redact_output || !event.host.parse().is_ok_and(shows_failures) {
            return SecretOutput::default();
        }
        let machine = workspace.local_machine(Custody::NO_SESSION);
        CommandLine::new(shell, &machine)
            .map_or(SecretOutput::Possible, |line| line.secret_output())
    }

    /// Remembers the made-up secrets that a call writes, so that the agent can read them back.
    pub(crate) fn note_written_values(&self, event: &Event) {
        let (Stage::Call(call), Some(cwd)) = (&event.stage, &event.cwd) else { return };
        let writes: Vec<(&str, &str)> = match &call.tool {
            Tool::Shell(shell) if shell.remote.is_none() => vec![(&shell.command, &shell.command)],
            tool => tool.changes().iter().map(|it| (it.path.as_str(), it.added.as_str())).collect(),
        };
        for (subject, text) in writes {
            if self.redactor.guesses(text).is_empty() {
                continue;
            }
            // What goes into a credential file is real, and even its digest stays out of the state.
            let project = Project::around(cwd);
            if project.credential_files_in(subject).is_empty() {
                let guesses = self.secrets().in_project(&project, "").guesses(text);
                WrittenValues::of(&project.root, &self.paths).add(&guesses);
            }
        }
    }
}

impl handrail_machine::Secrets for Secrets {
    fn redactor(&self, cwd: &Path) -> Redactor {
        self.in_project(&Project::around(cwd), "")
    }

    fn allows(&self, path: &Path, cwd: &Path) -> bool {
        self.is_allowed(path, &Project::around(cwd))
    }
}

impl Secrets {
    /// The base, with the project's and the user's credential files, and those that `command` names.
    fn in_project(&self, project: &Project, command: &str) -> Redactor {
        let home = project.home.as_deref();
        let mut redactor = self.base.clone();
        let mut paths = project.credential_files_in(command);
        paths.extend(files::candidates(home, &project.root, &project.cwd));
        paths.extend(crate::server::server_files(&self.state));
        let mut learnt = HashSet::new();
        for path in paths {
            // A key is found by its form, and has too many lines to be learnt for every result.
            if let Some(content) = files::read(&path)
                && !content.starts_with(b"-----BEGIN")
                && !self.is_allowed(&path, project)
                && learnt.insert(path.clone())
            {
                redactor = redactor.with_file(&project.name_of(&path), &content);
            }
        }
        if !self.allowed_paths.is_empty() {
            let named =
                files::named_in(command, home, &project.cwd, |path| self.is_allowed(path, project));
            for content in named.iter().filter_map(|path| files::read(path)) {
                redactor = redactor.allowing_all_in(&String::from_utf8_lossy(&content));
            }
        }
        redactor
    }

    fn is_allowed(&self, path: &Path, project: &Project) -> bool {
        let path: PathBuf = path.components().collect();
        let relative = path.strip_prefix(&project.root).unwrap_or(&path);
        self.allowed_paths.iter().any(|glob| glob.matches(relative) || glob.matches(&path))
    }
}

/// Where the agent works.
struct Project {
    cwd: PathBuf,
    /// The git work tree around `cwd`, or else `cwd`.
    root: PathBuf,
    home: Option<PathBuf>,
}

impl Project {
    fn around(cwd: &Path) -> Self {
        let home = env::home_dir();
        let mut below_home = cwd.ancestors().take_while(|folder| Some(*folder) != home.as_deref());
        let root = below_home.find(|folder| folder.join(".git").exists()).unwrap_or(cwd).to_owned();
        Self { cwd: cwd.to_owned(), root, home }
    }

    fn credential_files_in(&self, command: &str) -> Vec<PathBuf> {
        let is_wanted = |path: &Path| {
            path.file_name().and_then(|name| name.to_str()).is_some_and(files::may_hold_values)
        };
        files::named_in(command, self.home.as_deref(), &self.cwd, is_wanted)
    }

    /// `redactor`, with the private keys in the files that `command` names, whatever they are called.
    fn with_keys_named_in(&self, command: &str, mut redactor: Redactor) -> Redactor {
        for path in files::named_in(command, self.home.as_deref(), &self.cwd, Path::is_file) {
            if let Some(content) = files::read(&path) {
                redactor = redactor.with_keys_in(&self.name_of(&path), &content);
            }
        }
        redactor
    }

    /// `path` as a person would name it.
    fn name_of(&self, path: &Path) -> String {
        let below_home = self.home.as_ref().and_then(|home| path.strip_prefix(home).ok());
        match (path.strip_prefix(&self.root), below_home) {
            (Ok(relative), _) => relative.display().to_string(),
            (Err(_), Some(relative)) => format!("~/{}", relative.display()),
            (Err(_), None) => path.display().to_string(),
        }
    }
}

fn folder_of(call: &ToolCall) -> Option<&Path> {
    match &call.tool {
        Tool::Shell(shell) if shell.remote.is_none() => shell.cwd.as_deref(),
        _ => None,
    }
}

/// The command of a call, or the file that it shows or changes.
fn subject_of(call: &ToolCall) -> &str {
    match &call.tool {
        Tool::Shell(shell) => &shell.command,
        Tool::Read { path } | Tool::Grep { path: Some(path) } => path,
        tool => tool.changes().first().map_or("", |change| &change.path),
    }
}

/// Whether `text` has a word that is more like a secret than most commands' words are.
fn could_hold_value(text: &str) -> bool {
    text.split(|character: char| character.is_whitespace() || "/.\"'=".contains(character)).any(
        |word| {
            let has_capital = word.contains(|character: char| character.is_ascii_uppercase());
            let has_small = word.contains(|character: char| character.is_ascii_lowercase());
            let has_digit = word.contains(|character: char| character.is_ascii_digit());
            word.len() >= 8 && has_small && (has_digit || (has_capital && word.len() >= 16))
        },
    )
}
