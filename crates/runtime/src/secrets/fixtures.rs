//! Values that only look like secrets: the agent wrote them, or a committed test or template has them.

use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use handrail_commands::fixture_pathspecs;
use handrail_guard::Fingerprint;
use handrail_guard::config::Glob;
use handrail_machine::LocalMachine;
use handrail_redact::Fixtures;

use crate::Paths;
use crate::record::Record;

/// Once git has taken this long for one output, further guesses are masked without asking it.
const PATIENCE: Duration = Duration::from_secs(2);
/// The same, for the number of different guesses.
const MAX_GUESSES: usize = 2000;
/// How many of the values that agents wrote in a project are remembered.
const MAX_WRITTEN: usize = 1000;

/// The fixtures of one project, for the output of one call.
#[derive(Debug)]
pub(super) struct ProjectFixtures {
    root: PathBuf,
    written: WrittenValues,
    /// The agent has typed it, so nothing in it is news to the agent.
    command: String,
    allowed_paths: Vec<Glob>,
    answers: Mutex<Answers>,
}

#[derive(Debug, Default)]
struct Answers {
    by_guess: HashMap<Fingerprint, bool>,
    time_taken: Duration,
}

impl ProjectFixtures {
    pub(super) fn new(root: &Path, paths: &Paths, command: &str, allowed_paths: &[Glob]) -> Self {
        Self {
            root: root.to_owned(),
            written: WrittenValues::of(root, paths),
            command: command.to_owned(),
            allowed_paths: allowed_paths.to_vec(),
            answers: Mutex::default(),
        }
    }

    /// Those of `guesses` that are fixtures.
    fn find<'a>(&self, guesses: &[&'a str]) -> Vec<&'a str> {
        let written = self.written.read();
        let (mut fixtures, others): (Vec<&str>, Vec<&str>) = guesses.iter().partition(|guess| {
            has_word(&self.command, guess) || written.contains(&digest(guess.as_bytes()))
        });
        if !others.is_empty() && self.root.join(".git").exists() {
            let mut pathspecs = fixture_pathspecs();
            let globs = self.allowed_paths.iter().map(Glob::as_str);
            let allowed = globs.filter(|it| Path::new(it).is_relative());
            pathspecs.extend(allowed.map(|glob| format!(":(glob){glob}")));
            let lines = LocalMachine::default().committed_lines(&self.root, &pathspecs, &others);
            fixtures.extend(others.into_iter().filter(|guess| has_word(&lines, guess)));
        }
        fixtures
    }
}

impl Fixtures for ProjectFixtures {
    fn recognise(&self, guesses: &[&[u8]]) -> Vec<bool> {
        let mut answers = self.answers.lock().unwrap_or_else(PoisonError::into_inner);
        let prints: Vec<_> = guesses.iter().map(|guess| Fingerprint::of([guess])).collect();
        let mut new = Vec::new();
        for (guess, print) in guesses.iter().zip(&prints) {
            if answers.by_guess.len() < MAX_GUESSES && !answers.by_guess.contains_key(print) {
                answers.by_guess.insert(*print, false);
                new.extend(str::from_utf8(guess).ok().filter(|guess| !guess.contains('\n')));
            }
        }
        if !new.is_empty() && answers.time_taken < PATIENCE {
            let started = Instant::now();
            for fixture in self.find(&new) {
                answers.by_guess.insert(Fingerprint::of([fixture]), true);
            }
            answers.time_taken += started.elapsed();
        }
        prints.iter().map(|print| answers.by_guess.get(print) == Some(&true)).collect()
    }
}

/// Whether `text` has `value`, and not only as a part of a longer word. A long value is never that by chance.
fn has_word(text: &str, value: &str) -> bool {
    text.match_indices(value).any(|(start, _)| {
        let is_glued = text[..start].ends_with(char::is_alphanumeric)
            || text[start + value.len()..].starts_with(char::is_alphanumeric);
        value.len() >= 16 || !is_glued
    })
}

/// Digests of the guesses that agents have written in one project, oldest first.
#[derive(Debug)]
pub(super) struct WrittenValues(PathBuf);

impl WrittenValues {
    pub(super) fn of(root: &Path, paths: &Paths) -> Self {
        let project = Fingerprint::of([root.as_os_str().as_encoded_bytes()]);
        Self(paths.state.join("written").join(project.to_string()))
    }

    /// If they cannot be kept, the values are merely masked.
    pub(super) fn add(&self, values: &[&[u8]]) {
        let change = |digests: &mut VecDeque<u32>| {
            for digest in values.iter().take(MAX_WRITTEN).map(|value| digest(value)) {
                if !digests.contains(&digest) {
                    digests.push_back(digest);
                }
            }
            digests.drain(..digests.len().saturating_sub(MAX_WRITTEN));
        };
        if !values.is_empty() {
            Record::update(&self.0, change).ok();
        }
    }

    fn read(&self) -> VecDeque<u32> {
        Record::read(&self.0).ok().flatten().unwrap_or_default()
    }
}

/// It is short, so that very many values have it, in case the agent was told a real password.
fn digest(value: &[u8]) -> u32 {
    let [first, second, third, fourth, ..] = Fingerprint::of([value]).bits().to_le_bytes();
    u32::from_le_bytes([first, second, third, fourth])
}
