//! The server's records in the guard's audit log, and the window of recent commands that is drawn from them.

use std::collections::{HashMap, VecDeque};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use handrail_runtime::Audit;
use handrail_ssh::End;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::task::block_in_place;

use super::{Approval, Gate, Intent, Pass, Remote, Request};
use crate::failure::{Failure, fields};
use crate::policy::Manner;
use crate::tools::Tool;

const KIND: &str = "ssh";
/// How many of the newest commands, of all hosts together, fill the windows after a restart.
const RELOADED: usize = 1000;

/// What every record of one request says. Output is never recorded.
#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    pub connection: String,
    tool: &'static str,
    command: String,
    script_file: Option<String>,
    directory: Option<String>,
    session: Option<String>,
    /// Input may be a password, so only its size is recorded, unless a shell runs it.
    input_bytes: Option<usize>,
    input: Option<String>,
    pub approval: Approval,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<String>,
}

/// How a request ended.
#[derive(Clone, Copy, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Ending {
    pub exit_code: Option<i32>,
    pub success: bool,
    pub error_code: Option<&'static str>,
}

/// A command that ran lately.
#[derive(Clone, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Recent {
    #[serde(alias = "time")]
    pub timestamp: String,
    pub command: String,
    #[serde(default = "unknown_exit_code")]
    pub exit_code: i32,
    pub success: bool,
}

fn unknown_exit_code() -> i32 {
    -1
}

/// Each connection's recent commands, oldest first. Loaded when first needed.
#[derive(Default)]
pub struct Journal(Mutex<Option<Windows>>);

type Windows = HashMap<String, VecDeque<Recent>>;

impl Entry {
    pub(super) fn new(request: &Request<'_, '_>) -> Self {
        let (command, directory, script) = match &request.intent {
            Intent::Run { proposal, script, .. } => {
                let marker = if proposal.manner == Manner::Job { "[background] " } else { "" };
                (format!("{marker}{}", proposal.text), proposal.directory.clone(), *script)
            }
            Intent::Type(_) => ("write".to_owned(), None, None),
            Intent::Manage(description) => (description.clone(), None, None),
            Intent::Look => ("read".to_owned(), None, None),
        };
        Self {
            connection: request.remote.config.name().to_owned(),
            tool: request.tool.name(),
            command,
            script_file: script.map(|path| path.display().to_string()),
            directory,
            session: request.session.map(str::to_owned),
            input_bytes: input(&request.intent).map(str::len),
            input: None,
            approval: Approval::None,
            rules: Vec::new(),
        }
    }

    /// The same request, with a `command` that has only now become known.
    pub(super) fn about(&self, command: &str) -> Self {
        Self { command: command.to_owned(), ..self.clone() }
    }

    pub(super) fn show_input(&mut self, intent: &Intent<'_>) {
        self.input = input(intent).map(str::to_owned);
    }
}

fn input<'a>(intent: &Intent<'a>) -> Option<&'a str> {
    match intent {
        Intent::Run { proposal, .. } => proposal.input.as_deref(),
        Intent::Type(typing) => Some(&typing.text),
        Intent::Manage(_) | Intent::Look => None,
    }
}

impl Ending {
    pub const SUCCESS: Self = Self { exit_code: None, success: true, error_code: None };

    /// The ending of a command.
    pub fn of(end: &End) -> Self {
        let exit_code = if let End::Exited(code) = end { Some(*code) } else { None };
        Self { exit_code, success: exit_code == Some(0), error_code: None }
    }

    pub fn failed(failure: &Failure) -> Self {
        Self { error_code: Some(failure.code), ..Self::default() }
    }
}

impl Pass<'_> {
    /// Records how the request ended.
    pub fn finish(&self, ending: Ending) {
        self.gate.record_or_warn(&self.entry, "end", ending);
    }

    /// Records the result of a step that has no exit code, and passes it on.
    pub fn conclude<T>(&self, result: Result<T, impl Into<Failure>>) -> Result<T, Failure> {
        let result = result.map_err(Into::into);
        self.finish(result.as_ref().map_or_else(Ending::failed, |_| Ending::SUCCESS));
        result
    }

    /// Records that a read found `command` to have ended.
    pub fn note_exit(&self, command: &str, end: &End) {
        self.gate.record_or_warn(&self.entry.about(command), "exit", Ending::of(end));
    }
}

impl Gate {
    /// The intent is on record before anything runs, or nothing runs.
    pub(super) fn record_start(&self, entry: &Entry) -> Result<(), Failure> {
        Ok(self.record(entry, "start", None)?)
    }

    pub(super) fn record_refusal(&self, entry: &Entry, failure: &Failure) {
        self.record_or_warn(entry, "refused", Ending::failed(failure));
    }

    pub(super) fn record_unapproved(&self, entry: &Entry) {
        self.record_or_warn(entry, "refused", Ending::default());
    }

    /// What has already happened must reach the agent even if it cannot be recorded.
    fn record_or_warn(&self, entry: &Entry, phase: &str, ending: Ending) {
        if let Err(error) = self.record(entry, phase, Some(ending)) {
            crate::log(format_args!("warning: the audit log misses a record: {error}"));
        }
    }

    fn record(
        &self,
        entry: &Entry,
        phase: &str,
        ending: Option<Ending>,
    ) -> Result<(), handrail_runtime::Error> {
        let mut record = fields(json!({"phase": phase}));
        record.extend(fields(entry).into_iter().chain(ending.map(fields).unwrap_or_default()));
        let mut record = Value::Object(record);
        block_in_place(|| {
            self.redactor.json(&mut record);
            // Held over the write, so that a first load sees this record either in the log or here.
            let mut windows = self.windows();
            if let Some(windows) = windows.as_mut().filter(|_| is_command(&record)) {
                let mut timed = record.clone();
                timed["time"] =
                    humantime::format_rfc3339_seconds(SystemTime::now()).to_string().into();
                self.remember(windows, timed);
            }
            self.runtime.record(KIND, record)
        })
    }

    /// The host's recent commands, oldest first.
    pub fn recent(&self, remote: &Remote) -> Vec<Recent> {
        let load = || {
            let is_ours = |record: &Value| record["kind"] == KIND && is_command(record);
            // An unreadable log only means that nothing is remembered.
            let records =
                Audit::new(self.runtime.paths()).recent(RELOADED, is_ours).unwrap_or_default();
            let mut windows = Windows::new();
            for record in records {
                self.remember(&mut windows, record);
            }
            windows
        };
        let window = block_in_place(|| {
            self.windows().get_or_insert_with(load).get(remote.config.name()).cloned()
        });
        window.unwrap_or_default().into()
    }

    fn remember(&self, windows: &mut Windows, record: Value) {
        let Some(remote) =
            self.remotes.iter().find(|remote| record["connection"] == remote.config.name())
        else {
            return;
        };
        let is_wanted = |recent: &Recent| recent.success || !remote.config.recent_only_success;
        let window = windows.entry(remote.config.name().to_owned()).or_default();
        window.extend(serde_json::from_value(record).ok().filter(is_wanted));
        window.drain(..window.len().saturating_sub(remote.config.recent_size));
    }

    fn windows(&self) -> MutexGuard<'_, Option<Windows>> {
        self.journal.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn is_command(record: &Value) -> bool {
    record["phase"] == "end" && record["tool"] == Tool::ExecuteCommand.name()
}
