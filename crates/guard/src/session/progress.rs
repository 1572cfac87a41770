//! Failures that recur, and source changes that nothing has checked.

use std::collections::VecDeque;
use std::path::Path;

use handrail_core::{Action, FileChange, Finding, Kind, Tool, ToolCall, ToolResult};
use serde::{Deserialize, Serialize};

use super::push_bounded;
use crate::Fingerprint;
use crate::text::head;

const MAX_FAILURES: usize = 64;
const MAX_VERIFYING: usize = 8;
const FAILURES_BEFORE_NUDGE: u32 = 3;
const COMPARED_CHARACTERS: usize = 4000;

const SOURCE_EXTENSIONS: &str = "c cc cjs cpp cs css cts cxx dart ex exs go gradle h hpp hs java js json jsx kt kts lua \
    mjs mts php ps1 py rb rs scala scss sh sql svelte swift tf toml ts tsx vue yaml yml zig";
const SOURCE_NAMES: [&str; 6] =
    ["CMakeLists.txt", "Cargo.lock", "Dockerfile", "Gemfile", "Makefile", "go.mod"];
const TEMPORARY: [&str; 5] =
    ["/tmp", "/var/tmp", "/private/tmp", "/var/folders", "/private/var/folders"];

/// How the work on one request is going.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Progress {
    failures: VecDeque<FailureCount>,
    pub(super) unverified: bool,
    /// Checks that started after the last source change.
    verifying: VecDeque<Fingerprint>,
    reminded: bool,
}

#[derive(Debug, Serialize, Deserialize)]
struct FailureCount {
    call: Fingerprint,
    error: Fingerprint,
    times: u32,
}

impl Progress {
    pub(crate) fn source_changes(&mut self) {
        self.unverified = true;
        self.verifying.clear();
    }

    pub(crate) fn verification_starts(&mut self, call: Fingerprint) {
        push_bounded(&mut self.verifying, call, MAX_VERIFYING);
    }

    /// Notes how a call ended, and speaks up at its third equal failure.
    pub(crate) fn call_ends(&mut self, call: Fingerprint, result: &ToolResult) -> Option<Finding> {
        if !result.failed {
            if self.verifying.contains(&call) && !reports_failures(&result.text) {
                self.unverified = false;
            }
            self.failures.retain(|failure| failure.call != call);
            return None;
        }
        let error = Fingerprint::of_result(head(&result.text, COMPARED_CHARACTERS), true);
        let known = self.failures.iter().position(|it| it.call == call && it.error == error);
        let earlier = known.and_then(|at| self.failures.remove(at));
        let times = earlier.map_or(1, |failure| failure.times.saturating_add(1));
        push_bounded(&mut self.failures, FailureCount { call, error, times }, MAX_FAILURES);
        (times == FAILURES_BEFORE_NUDGE).then(|| {
            let why = format!("This call has now failed {times} times with the same error.");
            let instead = "Find the cause before you try again, take another approach, or say what is in the way.";
            Finding::new("repeated-failure", Kind::Loop, Action::Warn, why, instead)
        })
    }

    /// The one reminder to check the changes.
    pub(crate) fn reminder(&mut self) -> Option<Finding> {
        if !self.unverified || self.reminded {
            return None;
        }
        self.reminded = true;
        let why = "You changed source files, and no test, build or lint has passed since.";
        let instead = "Run the checks that apply, or say why you did not. Claim nothing that you have not run.";
        Some(Finding::new("completion-check", Kind::Loop, Action::Warn, why, instead))
    }
}

/// A pipe into `tail` hides a check's exit code, but not its summary.
fn reports_failures(output: &str) -> bool {
    let words =
        || output.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let counts_failures = |(count, noun): (&str, &str)| {
        matches!(noun, "failed" | "failing" | "failure" | "failures" | "error" | "errors")
            && count.parse::<u32>().is_ok_and(|count| count > 0)
    };
    words().any(|word| word == "FAILED" || word == "FAIL")
        || words().zip(words().skip(1)).any(counts_failures)
}

/// Whether a call is an edit that changes nothing but comments and blank lines.
pub(crate) fn changes_only_comments(call: &ToolCall) -> bool {
    fn code(text: &str) -> impl Iterator<Item = &str> {
        let is_comment = |line: &str| {
            ["//", "# ", "/*", "* ", "*/", "-- "].iter().any(|mark| line.starts_with(mark))
        };
        text.lines().filter(move |line| !line.trim().is_empty() && !is_comment(line.trim_start()))
    }
    let Tool::Edit(changes) = &call.tool else { return false };
    // A host that names no text says nothing of the change.
    let is_comment = |change: &FileChange| {
        change.added != change.removed && code(&change.added).eq(code(&change.removed))
    };
    changes.iter().all(|change| !change.deletes && is_comment(change))
}

/// Whether a change to `path` calls for a check. A throwaway script outside the project does not.
pub(crate) fn is_source(path: &Path, cwd: Option<&Path>) -> bool {
    let is_temp = |folder: &Path| folder.ends_with("Temp") || folder.ends_with("tmp");
    let is_temporary = TEMPORARY.iter().any(|folder| path.starts_with(folder))
        || (cfg!(windows) && path.ancestors().any(is_temp));
    let is_throwaway = is_temporary && !cwd.is_some_and(|cwd| path.starts_with(cwd));
    let extension = path.extension().unwrap_or_default();
    let is_code = SOURCE_EXTENSIONS.split(' ').any(|known| extension.eq_ignore_ascii_case(known))
        || SOURCE_NAMES.iter().any(|name| path.ends_with(name));
    is_code && !is_throwaway
}
