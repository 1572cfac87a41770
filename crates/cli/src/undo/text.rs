//! What `handrail undo` says.

use std::path::Path;
use std::time::SystemTime;

use handrail_guard::text::{escaped, one_line};
use handrail_undo::{Action, Kind, Origin, Record, Restored, Step};

use crate::control::table;

/// An agent reads this, and pays for each line.
const MAX_LINES: usize = 40;
const MAX_NAMED: usize = 3;
const MAX_CALL: usize = 50;

pub(super) struct Wording<'a> {
    cwd: &'a Path,
    /// In seconds from 1970.
    now: u64,
}

impl<'a> Wording<'a> {
    pub fn new(cwd: &'a Path) -> Self {
        Self { cwd, now: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() }
    }

    pub fn list(&self, records: &[&Record]) -> String {
        if records.is_empty() {
            return "No call is known to have deleted or replaced anything here.".to_owned();
        }
        let mut rows = vec![["ID", "WHEN", "CALL", "DELETED OR REPLACED"].map(str::to_owned)];
        for record in records.iter().take(MAX_LINES) {
            let files = record.files();
            let names: Vec<_> = files.iter().take(MAX_NAMED).map(|file| self.name(file)).collect();
            let mut took =
                if names.is_empty() { "only folders".to_owned() } else { names.join(", ") };
            if files.len() > MAX_NAMED {
                took = format!("{took} and {} more", files.len() - MAX_NAMED);
            }
            if record.undone {
                took.push_str(" (undone)");
            }
            rows.push([record.id.to_string(), self.ago(record), origin(record), took]);
        }
        match records.len().saturating_sub(MAX_LINES) {
            0 => table(&rows),
            older => format!("{}\nAnd {older} older; name a PATH to search them.", table(&rows)),
        }
    }

    pub fn planned(&self, record: &Record, steps: &[Step]) -> String {
        let lines = self.lines(steps, "restore");
        if lines.is_empty() {
            return self.nothing_to_do(record);
        }
        format!("Undoing {} would:\n{}", self.title(record), lines.join("\n"))
    }

    pub fn restored(&self, record: &Record, restored: &Restored) -> String {
        let mut lines = self.lines(&restored.steps, "restored");
        if lines.is_empty() {
            return self.nothing_to_do(record);
        }
        if lines.len() > MAX_LINES {
            let more = lines.split_off(MAX_LINES).len();
            lines.push(format!("  and {more} more"));
        }
        if restored.steps.iter().any(|step| matches!(step.action, Action::Beside(_))) {
            lines.push(
                "Git may not ignore the old versions, so delete them once they have served.".into(),
            );
        }
        if let Some(id) = restored.replaced {
            lines.push(format!("`handrail undo {id}` brings back what this replaced."));
        }
        let has_failed = restored.steps.iter().any(|step| matches!(step.action, Action::Fail(_)));
        let verb = if has_failed { "Could not undo all of" } else { "Undid" };
        format!("{verb} {}:\n{}", self.title(record), lines.join("\n"))
    }

    fn nothing_to_do(&self, record: &Record) -> String {
        let title = self.title(record);
        format!(
            "There is nothing left to put back of {title}. `handrail undo --list` shows the other calls."
        )
    }

    /// A line for each file, empty folder and repository, with what needs attention first.
    fn lines(&self, steps: &[Step], restore: &str) -> Vec<String> {
        let mut urgent = Vec::new();
        let mut plain = Vec::new();
        for (at, step) in steps.iter().enumerate() {
            let path = step.path();
            let name = self.name(&path);
            match &step.action {
                Action::Keep => {}
                Action::Fail(reason) => urgent.push(format!("  cannot restore {name}: {reason}")),
                Action::Beside(copy) => {
                    let copy = self.name(copy);
                    urgent.push(format!(
                        "  {restore} {name} as {copy}, since what is there is newer"
                    ));
                }
                Action::Remove => plain.push(format!("  {restore} the state without {name}")),
                Action::Create | Action::Replace => {
                    let is_filled =
                        || steps[at + 1..].iter().any(|it| it.path().starts_with(&path));
                    if let Some(repository) = step.repository() {
                        plain.push(format!("  {restore} {}", self.name(&repository)));
                    } else if step.kind() != Kind::Folder || !is_filled() {
                        plain.push(format!("  {restore} {name}"));
                    }
                }
            }
        }
        plain.dedup();
        [urgent, plain].concat()
    }

    fn title(&self, record: &Record) -> String {
        format!("call {} ({}, {})", record.id, origin(record), self.ago(record))
    }

    pub fn name(&self, path: &Path) -> String {
        let relative = path.strip_prefix(self.cwd).ok().filter(|it| !it.as_os_str().is_empty());
        escaped(&relative.unwrap_or(path).to_string_lossy()).into_owned()
    }

    fn ago(&self, record: &Record) -> String {
        match self.now.saturating_sub(record.time) / 60 {
            0 => "just now".to_owned(),
            minutes @ 1..120 => format!("{minutes} min ago"),
            minutes @ 120..2880 => format!("{} hours ago", minutes / 60),
            minutes => format!("{} days ago", minutes / 1440),
        }
    }
}

fn origin(record: &Record) -> String {
    match &record.origin {
        Origin::Call(summary) => escaped(&one_line(summary, MAX_CALL)).into_owned(),
        Origin::Undo(id) => format!("handrail undo {id}"),
        Origin::BetweenCalls => "you or a background job".to_owned(),
    }
}
