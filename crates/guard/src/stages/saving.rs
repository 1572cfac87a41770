//! Has work saved before a call that may write, and tells what the call took.

use std::path::{Path, PathBuf};

use handrail_core::undo::{CallId, Gap, Loss, MAX_SUMMARY, Saving, Turn, WritingCall};
use handrail_core::{Action, Effect, Event, Finding, Kind, ToolCall};

use super::Evaluation;
use crate::config::Mode;
use crate::inspect::Effects;
use crate::ports::Failure;
use crate::text::{escaped, excerpt, first_line};
use crate::tools::{may_write, paths_of, shell_of};
use crate::{Fingerprint, explain, message};

/// The rule of the notice after a loss.
pub(crate) const WORK_LOST: &str = "work-lost";
const MAX_NAMED: usize = 5;
const MAX_NOTICE: usize = 2000;

impl Evaluation<'_> {
    /// Saves what a call may destroy. If that fails, nothing that it names counts as saved.
    pub(super) fn save(
        &mut self,
        call: &ToolCall,
        effects: &Effects,
        turn: Option<Turn>,
        is_held: bool,
    ) -> Option<Saving> {
        let shell = shell_of(call);
        let cwd = self.event.cwd.as_deref().or(shell.as_ref().and_then(|it| it.cwd.as_deref()));
        let (Some(undo), Some(writes), Some(cwd)) = (self.ports.undo, effects.writes, cwd) else {
            return Some(Saving::default());
        };
        let summary = match &shell {
            Some(shell) => shell.command.clone(),
            None => format!("{} {}", call.name, paths_of(call).join(", ")),
        };
        let saving = undo.begin(&WritingCall {
            id: CallId { caller: &caller(self.event), call: &name_of(call) },
            turn,
            cwd,
            summary: &first_line(self.guard.redactor, summary.trim(), MAX_SUMMARY),
            writes,
            paths: &effects.touched,
            mentioned: &effects.mentioned,
            folders: &effects.folders,
            is_held,
            is_background: shell.as_ref().is_some_and(|shell| shell.background),
        });
        self.tell_of(saving)
    }

    /// Notes that a call is over, and returns what it saved, with a finding for each loss.
    pub(super) fn finish_saving(&mut self, call: &ToolCall) -> (usize, Vec<Finding>) {
        let undo = match self.ports.undo {
            Some(undo) if may_write(call) => undo,
            _ => return (0, Vec::new()),
        };
        let saving = undo.finish(CallId { caller: &caller(self.event), call: &name_of(call) });
        let Saving { saved, losses, .. } = self.tell_of(saving).unwrap_or_default();
        let mut findings = Vec::new();
        for loss in &losses {
            let (why, mend) = self.describe("This call deleted or emptied", loss);
            // In observe mode the person is shown the finding itself.
            if self.guard.mode == Mode::Guard {
                self.notify_masked(&format!("{why} {mend}"));
            }
            let instead = format!("{mend} Tell the user what happened, unless they asked for it.");
            findings.push(Finding::new(WORK_LOST, Kind::Destructive, Action::Warn, why, instead));
        }
        (saved, findings)
    }

    /// Between turns no call should be running. One that seems to be was refused or interrupted,
    /// so what is gone may be the person's own doing, and only they are told.
    pub(super) fn close_calls(&mut self) {
        let Some(undo) = self.ports.undo else { return };
        let saving = undo.finish_all(&caller(self.event));
        for loss in &self.tell_of(saving).unwrap_or_default().losses {
            let (why, mend) =
                self.describe("A call that did not finish may have deleted or emptied", loss);
            self.notify_masked(&format!("{why} {mend}"));
        }
    }

    /// What was lost, and how to get it back.
    fn describe(&self, lead: &str, loss: &Loss) -> (String, String) {
        let all = [loss.saved.as_slice(), &loss.unsaved].concat();
        let why = format!("{lead} work that no commit holds: {}.", self.list(&all));
        let mut mend = Vec::new();
        if !loss.saved.is_empty() {
            mend.push(format!("If that was not meant, `handrail undo {}` puts it back.", loss.id));
        }
        if !loss.unsaved.is_empty() {
            mend.push(format!("Handrail has no copy of {}.", self.list(&loss.unsaved)));
        }
        (why, mend.join(" "))
    }

    /// Tells the person, once, what cannot be undone, and passes on what was saved.
    fn tell_of(&mut self, saving: Result<Saving, Failure>) -> Option<Saving> {
        if let Err(failure) = &saving
            && self.is_first_time(|state| &mut state.told_of_undo_failure)
        {
            let failure = explain(self.guard.redactor, failure);
            self.notices.push(message::notice(" cannot save work for `undo`", &[failure]));
        }
        let saving = saving.ok()?;
        for (gap, paths) in &saving.gaps {
            let reason = self.reason(*gap);
            self.notify_masked(&format!("`undo` does not cover {}: {reason}.", self.list(paths)));
        }
        Some(saving)
    }

    fn reason(&self, gap: Gap) -> String {
        let limits = &self.guard.config.undo;
        let [file, history, total] =
            [limits.max_file_mb.get(), limits.max_history_mb.get(), limits.max_total_mb.get()];
        match gap {
            Gap::TooLarge => format!("the limit for a file is {file} MiB (`undo.maxFileMb`)"),
            Gap::LargeHistory => format!(
                "a history is saved only up to {history} MiB (`undo.maxHistoryMb`), so push what matters"
            ),
            Gap::NoRoom => {
                format!("there is no room, on the disk or within {total} MiB (`undo.maxTotalMb`)")
            }
            Gap::NoTime => {
                "there was too much to save at once, and the next calls go on with it".into()
            }
            Gap::Unreadable => "Handrail may not read there".into(),
            Gap::Unwritable => "the copy could not be written, so the disk may be full".into(),
            Gap::Busy => "something is writing there, and the next calls try again".into(),
        }
    }

    fn list(&self, paths: &[PathBuf]) -> String {
        let cwd = self.event.cwd.as_deref().unwrap_or(Path::new(""));
        let name = |path: &PathBuf| match path.strip_prefix(cwd) {
            Ok(relative) if relative != Path::new("") => relative.display().to_string(),
            _ => path.display().to_string(),
        };
        let names: Vec<String> = paths.iter().take(MAX_NAMED).map(name).collect();
        let names = escaped(&names.join(", ")).into_owned();
        match paths.len().saturating_sub(MAX_NAMED) {
            0 => names,
            more => format!("{names} and {more} more"),
        }
    }

    fn notify_masked(&mut self, text: &str) {
        self.notify(&excerpt(self.guard.redactor, text, MAX_NOTICE));
    }
}

/// What the checks found would be destroyed, which may be more than a command spells out.
pub(super) fn at_stake(findings: &[Finding]) -> Vec<PathBuf> {
    let destroyed = |effect: &Effect| match effect {
        Effect::Deletes(path) | Effect::Replaces(path) if path.is_absolute() => Some(path.clone()),
        _ => None,
    };
    findings.iter().flat_map(|finding| &finding.effects).filter_map(destroyed).collect()
}

fn caller(event: &Event) -> String {
    let session = &event.session;
    [event.host, &session.id, session.agent.as_deref().unwrap_or_default()].join("\n")
}

fn name_of(call: &ToolCall) -> String {
    call.id.clone().unwrap_or_else(|| Fingerprint::of_call(call).to_string())
}
