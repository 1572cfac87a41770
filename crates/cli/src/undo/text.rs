//! What `handrail undo` says.

use std::path::Path;
use std::time::Duration;

use handrail_guard::text::{escaped, one_line};
use handrail_undo::{Action, Kind, Origin, Record, Restored, Step};

use crate::control::{elapsed, table};

/// An agent reads this, and pays for each line.
const MAX_LINES: usize = 40;
const MAX_NAMED: usize = 3;
const MAX_CALL: usize = 50;

pub(super) struct Wording<'a> {
    /// Paths are named from here.
    pub cwd: &'a Path,
}

impl Wording<'_> {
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
            rows.push([record.id.to_string(), ago(record), origin(record), took]);
        }
        match records.len().saturating_sub(MAX_LINES) {
            0 => table(rows),
            older => format!("{}\nAnd {older} older; name a PATH to search them.", table(rows)),
        }
    }

    pub fn planned(&self, record: &Record, steps: &[Step]) -> String {
        let lines = self.lines(steps, "restore");
        if lines.is_empty() {
            return nothing_to_do(record);
        }
        format!("Undoing {} would:\n{}", title(record), lines.join("\n"))
    }

    pub fn restored(&self, record: &Record, restored: &Restored) -> String {
        let mut lines = self.lines(&restored.steps, "restored");
        if lines.is_empty() {
            return nothing_to_do(record);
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
        format!("{verb} {}:\n{}", title(record), lines.join("\n"))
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

    pub fn name(&self, path: &Path) -> String {
        let relative = path.strip_prefix(self.cwd).ok().filter(|it| !it.as_os_str().is_empty());
        escaped(&relative.unwrap_or(path).to_string_lossy()).into_owned()
    }
}

fn nothing_to_do(record: &Record) -> String {
    let title = title(record);
    format!(
        "There is nothing left to put back of {title}. `handrail undo --list` shows the other calls."
    )
}

fn title(record: &Record) -> String {
    format!("call {} ({}, {})", record.id, origin(record), ago(record))
}

fn ago(record: &Record) -> String {
    elapsed(Duration::from_secs(handrail_runtime::now().saturating_sub(record.time)))
}

fn origin(record: &Record) -> String {
    match &record.origin {
        Origin::Call(summary) => escaped(&one_line(summary, MAX_CALL)).into_owned(),
        Origin::Undo(id) => format!("handrail undo {id}"),
        Origin::BetweenCalls => "you or a background job".to_owned(),
    }
}
