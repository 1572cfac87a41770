//! The judge behind a short cache, and a pause after repeated failures.

use std::collections::{BTreeMap, VecDeque};
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use handrail_guard::Fingerprint;
use handrail_guard::config::JudgeSettings;
use handrail_guard::ports::{Answers, Judge};
use handrail_judge::{ApiKey, Client, DEFAULT_BASE_URL, Questions, relay};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::files::now;
use crate::record::Record;
use crate::server_executable;

const CACHE_SECONDS: u64 = 120;
const CACHE_ENTRIES: usize = 64;
const FAILURES_BEFORE_PAUSE: u32 = 3;
const PAUSE_SECONDS: u64 = 60;
/// A hook must answer before its host gives up on it and lets the call run.
const MAX_TIMEOUT: Duration = Duration::from_secs(20);

/// The argument that makes the second executable relay one request to the judge.
pub const JUDGE_RELAY: &str = "relay-to-judge";

/// Proves that `key` works, with a fixed question that holds nothing of the user's.
pub(crate) fn try_key(settings: &JudgeSettings, key: &ApiKey) -> Result<(), String> {
    let questions = Questions::from([("key_check".into(), "Is this sum correct?".into())]);
    request(settings, Some(key), &"2 + 2 = 4".into(), &questions).map(drop)
}

fn request(
    settings: &JudgeSettings,
    key: Option<&ApiKey>,
    state: &Value,
    questions: &Questions,
) -> Answers {
    let client = Client {
        base_url: settings.url.as_ref().map_or(DEFAULT_BASE_URL, |url| url.as_str()).to_owned(),
        model: settings.model.as_str().to_owned(),
        key: key.cloned(),
        timeout: Duration::from_millis(settings.timeout_ms.get().into()).min(MAX_TIMEOUT),
    };
    let program = server_executable().map_err(|error| error.to_string())?;
    relay::ask(Command::new(program).arg(JUDGE_RELAY), &client, state, questions)
}

pub(crate) struct CachedJudge<'a> {
    pub(crate) settings: &'a JudgeSettings,
    pub(crate) key: Option<&'a ApiKey>,
    pub(crate) memory: PathBuf,
}

#[derive(Default, Serialize, Deserialize)]
struct Memory {
    /// The server, model and key that the rest is about.
    service: Option<Fingerprint>,
    cache: VecDeque<Cached>,
    failures: u32,
    last_failure: Option<(u64, String)>,
}

#[derive(Serialize, Deserialize)]
struct Cached {
    request: Fingerprint,
    time: u64,
    answers: BTreeMap<String, f64>,
}

impl Memory {
    fn recall(&mut self, request: Fingerprint, now: u64) -> Option<Answers> {
        self.cache.retain(|cached| now.abs_diff(cached.time) < CACHE_SECONDS);
        if let Some(cached) = self.cache.iter().find(|cached| cached.request == request) {
            return Some(Ok(cached.answers.clone()));
        }
        let (time, cause) = self.last_failure.as_ref()?;
        let paused = self.failures >= FAILURES_BEFORE_PAUSE && now.abs_diff(*time) < PAUSE_SECONDS;
        paused.then(|| Err(format!("it is paused for a minute after repeated failures ({cause})")))
    }

    fn note(&mut self, request: Fingerprint, time: u64, answers: &Answers) {
        match answers {
            Ok(answers) => {
                (self.failures, self.last_failure) = (0, None);
                self.cache.push_front(Cached { request, time, answers: answers.clone() });
                self.cache.truncate(CACHE_ENTRIES);
            }
            Err(cause) => {
                self.failures = self.failures.saturating_add(1);
                self.last_failure = Some((time, cause.clone()));
            }
        }
    }
}

impl CachedJudge<'_> {
    /// The memory only saves requests, so the judge works without it.
    fn with_memory<R>(&self, change: impl FnOnce(&mut Memory) -> R) -> Option<R> {
        let url = self.settings.url.as_ref().map_or("", |url| url.as_str());
        let key = self.key.map_or("", ApiKey::expose);
        let service = Some(Fingerprint::of([url, self.settings.model.as_str(), key]));
        let change = |memory: &mut Memory| {
            if memory.service != service {
                *memory = Memory { service, ..Memory::default() };
            }
            change(memory)
        };
        Record::update(&self.memory, change).ok()
    }
}

impl Judge for CachedJudge<'_> {
    fn ask(&self, state: &Value, questions: &Questions) -> Answers {
        if self.key.is_none() && self.settings.url.is_none() {
            return Err("there is no key; `handrail login` saves one".into());
        }
        let asked = Fingerprint::of([json!([state, questions]).to_string()]);
        if let Some(answers) = self.with_memory(|memory| memory.recall(asked, now())).flatten() {
            return answers;
        }
        let answers = request(self.settings, self.key, state, questions);
        self.with_memory(|memory| memory.note(asked, now(), &answers));
        answers
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cache_and_the_pause_both_end() {
        let (known, new) = (Fingerprint::of(["known"]), Fingerprint::of(["new"]));
        let (mut memory, answers) = (Memory::default(), Ok(BTreeMap::from([("q".into(), 0.5)])));
        memory.note(known, 0, &answers);
        for _ in 0..FAILURES_BEFORE_PAUSE {
            assert_eq!(memory.recall(new, 0), None);
            memory.note(new, 0, &Err("down".into()));
        }
        assert!(matches!(memory.recall(new, PAUSE_SECONDS - 1), Some(Err(_))));
        assert_eq!(memory.recall(new, PAUSE_SECONDS), None);
        assert_eq!(memory.recall(known, CACHE_SECONDS - 1), Some(answers));
        assert_eq!(memory.recall(known, CACHE_SECONDS), None);
    }
}
