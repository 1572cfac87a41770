//! The result of `session read`.

use std::fmt::Write;
use std::ops::Range;

use handrail_guard::config::ssh::ResultFormat;
use handrail_ssh::{End, Interruption};
use serde_json::json;

use super::reply::{Reply, labelled};
use super::session_info::exit_code;
use crate::json::non_default;

/// A part of a session's output, or of a saved one.
#[derive(Default)]
pub struct PageView<'a> {
    pub name: &'a str,
    pub text: String,
    pub next_offset: u64,
    pub total_bytes: u64,
    pub running: bool,
    pub end: Option<End>,
    pub log_path: Option<String>,
    pub dropped_bytes: u64,
    pub log_max_bytes: Option<u64>,
    pub log_failed: bool,
    /// What was passed over to show the end or a matching line.
    pub skipped: Range<u64>,
    /// Whether the pattern has come, if one was waited for.
    pub matched: Option<bool>,
}

impl PageView<'_> {
    pub fn into_reply(self, format: ResultFormat) -> Reply {
        match format {
            ResultFormat::Text => Reply::text(self.to_text()),
            ResultFormat::Json => Reply::json(json!({
                "sessionName": self.name,
                "output": self.text,
                "offset": self.next_offset,
                "totalBytes": self.total_bytes,
                "running": self.running,
                "logPath": self.log_path,
                "droppedBytes": non_default(self.dropped_bytes),
                "logMaxBytes": self.exceeded_limit(),
                "truncated": non_default(self.remaining() > 0),
                "remainingBytes": non_default(self.remaining()),
                "exitCode": exit_code(self.end.as_ref()),
                "matched": self.matched,
                "skippedBytes": non_default(self.skipped.end - self.skipped.start),
                "guidance": self.guidance(),
            })),
        }
    }

    fn remaining(&self) -> u64 {
        self.total_bytes.saturating_sub(self.next_offset)
    }

    fn exceeded_limit(&self) -> Option<u64> {
        if self.dropped_bytes > 0 { self.log_max_bytes } else { None }
    }

    fn guidance(&self) -> Option<String> {
        let mut notes = Vec::from_iter(self.missing_exit_code());
        if self.log_failed {
            notes.push("The host could not store all of the output. Its disk may be full.".into());
        }
        non_default(notes.join(" "))
    }

    /// Why a command that has ended has no exit code.
    fn missing_exit_code(&self) -> Option<String> {
        Some(match self.end.as_ref()? {
            End::Exited(_) | End::Running { .. } => return None,
            End::Signalled(signal) => format!("The command was killed by the signal {signal}."),
            End::Lost => "The command's end was not seen, so its outcome is unknown. Check before repeating it.".into(),
            End::Stopped { why: Interruption::Timeout, .. } => "The command was stopped at its timeout.".into(),
            End::Stopped { .. } => "The command was stopped before it finished.".into(),
        })
    }

    fn to_text(&self) -> String {
        let remaining = self.remaining();
        let limit = self.exceeded_limit();
        let heading = labelled([
            ("session", Some(self.name.to_owned())),
            ("running", Some(self.running.to_string())),
            ("totalBytes", Some(self.total_bytes.to_string())),
            ("offset", Some(self.next_offset.to_string())),
            ("droppedBytes", limit.is_some().then(|| self.dropped_bytes.to_string())),
            ("logMaxBytes", limit.map(|limit| limit.to_string())),
            ("truncated", (remaining > 0).then(|| "true".to_owned())),
            ("remainingBytes", (remaining > 0).then(|| remaining.to_string())),
            ("exitCode", exit_code(self.end.as_ref()).map(|code| code.to_string())),
            ("matched", self.matched.map(|matched| matched.to_string())),
        ]);
        let mut text = heading.join(" ") + "\n\n";
        if !self.skipped.is_empty() {
            let Range { start, end } = self.skipped;
            let count = end - start;
            let _ = writeln!(text, "[{count} earlier bytes skipped; offset={start} reads them]");
        }
        text += &self.text;
        if remaining > 0 {
            let _ =
                write!(text, "\n[output truncated: {remaining} more bytes; read again to go on]");
        }
        if let Some(cause) = self.guidance() {
            let _ = write!(text, "\n[recovery] {cause}");
        }
        text
    }
}
