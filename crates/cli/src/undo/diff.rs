//! `handrail undo --diff`. An agent may run it, so it shows no more than reading the files would.

use std::fs;
use std::io::{self, Write};
use std::time::Duration;

use handrail_core::{Tool, ToolCall};
use handrail_guard::text::escaped;
use handrail_runtime::Runtime;
use handrail_undo::{Action, Kind, Project, Step};
use serde_json::Value;
use similar::TextDiff;

use super::text::Wording;

/// After this, a diff is still right but no longer the shortest.
const PATIENCE: Duration = Duration::from_secs(2);

/// Writes the difference from each file as it is to the file as it was.
pub(super) fn write(
    out: &mut impl Write,
    runtime: &Runtime,
    project: &Project<'_>,
    steps: &[Step],
    wording: &Wording<'_>,
) -> io::Result<()> {
    for step in steps {
        if step.action == Action::Keep || step.kind() == Kind::Folder || step.repository().is_some()
        {
            continue;
        }
        let name = wording.name(&step.path());
        match hunks(runtime, project, step) {
            Ok(hunks) => {
                writeln!(out, "--- {name} (now)\n+++ {name} (restored)")?;
                for line in hunks.lines() {
                    let cells: Vec<_> = line.split('\t').map(escaped).collect();
                    writeln!(out, "{}", cells.join("\t"))?;
                }
            }
            Err(reason) => writeln!(out, "{name} differs, and is not shown: {reason}")?,
        }
    }
    Ok(())
}

fn hunks(runtime: &Runtime, project: &Project<'_>, step: &Step) -> Result<String, String> {
    let path = step.path();
    let tool = Tool::Read { path: path.to_string_lossy().into_owned() };
    let read = ToolCall { id: None, name: "read".to_owned(), arguments: Value::Null, tool };
    // With no folder, the name alone decides: what the file now holds says nothing of what it held.
    if runtime.check(&read, None).action.is_some() {
        return Err("it may hold credentials, or a rule guards it".to_owned());
    }
    let old = project.content(step).map_err(|error| error.to_string())?;
    let now = match fs::read_link(&path) {
        Ok(target) => target.into_os_string().into_encoded_bytes(),
        Err(_) if path.is_file() => fs::read(&path).map_err(|error| error.to_string())?,
        Err(_) => Vec::new(),
    };
    let (Ok(old), Ok(now)) = (str::from_utf8(&old), str::from_utf8(&now)) else {
        return Err("it is no text".to_owned());
    };
    // Masked before the diff, which would break up a secret of several lines.
    let [old, now] = [old, now].map(|text| runtime.redactor().text(text).value);
    Ok(TextDiff::configure().timeout(PATIENCE).diff_lines(&*now, &*old).unified_diff().to_string())
}
