//! The result of `session read`.

use std::fmt::Write;
use std::ops::Range;

use handrail_guard::config::ssh::ResultFormat;
use handrail_ssh::{End, Interruption, Page};
use serde_json::json;

use super::reply::{Reply, labelled};
use super::session_info::exit_code;
use crate::json::non_default;

/// A part of a session's output, or of a saved one.
pub struct PageView {
    pub page: Page,
    /// The page's output, cleaned and masked.
    pub text: String,
}

impl PageView {
    pub fn into_reply(self, format: ResultFormat) -> Reply {
        let page = &self.page;
        match format {
            ResultFormat::Text => Reply::text(self.to_text()),
            ResultFormat::Json => Reply::json(json!({
                "sessionName": page.info.name,
                "output": self.text,
                "offset": page.next_offset,
                "totalBytes": page.total_bytes,
                "running": page.info.running,
                "logPath": page.info.log_path,
                "droppedBytes": non_default(page.dropped_bytes),
                "logMaxBytes": self.exceeded_limit(),
                "truncated": non_default(self.remaining() > 0),
                "remainingBytes": non_default(self.remaining()),
                "exitCode": exit_code(page.info.end.as_ref()),
                "matched": page.matched,
                "skippedBytes": non_default(page.skipped.end - page.skipped.start),
                "guidance": self.guidance(),
            })),
        }
    }

    fn remaining(&self) -> u64 {
        self.page.total_bytes.saturating_sub(self.page.next_offset)
    }

    fn exceeded_limit(&self) -> Option<u64> {
        if self.page.dropped_bytes > 0 { self.page.log_max_bytes } else { None }
    }

    fn guidance(&self) -> Option<String> {
        let mut notes = Vec::from_iter(self.missing_exit_code());
        if self.page.log_failed {
            notes.push("The host could not store all of the output. Its disk may be full.".into());
        }
        non_default(notes.join(" "))
    }

    /// Why a command that has ended has no exit code.
    fn missing_exit_code(&self) -> Option<String> {
        Some(match self.page.info.end.as_ref()? {
            End::Exited(_) | End::Running { .. } => return None,
            End::Signalled(signal) => format!("The command was killed by the signal {signal}."),
            End::Lost => "The command's end was not seen, so its outcome is unknown. Check before repeating it.".into(),
            End::Stopped { why: Interruption::Timeout, .. } => "The command was stopped at its timeout.".into(),
            End::Stopped { .. } => "The command was stopped before it finished.".into(),
        })
    }

    fn to_text(&self) -> String {
        let page = &self.page;
        let remaining = self.remaining();
        let limit = self.exceeded_limit();
        let heading = labelled([
            ("session", Some(page.info.name.clone())),
            ("running", Some(page.info.running.to_string())),
            ("totalBytes", Some(page.total_bytes.to_string())),
            ("offset", Some(page.next_offset.to_string())),
            ("droppedBytes", limit.is_some().then(|| page.dropped_bytes.to_string())),
            ("logMaxBytes", limit.map(|limit| limit.to_string())),
            ("truncated", (remaining > 0).then(|| "true".to_owned())),
            ("remainingBytes", (remaining > 0).then(|| remaining.to_string())),
            ("exitCode", exit_code(page.info.end.as_ref()).map(|code| code.to_string())),
            ("matched", page.matched.map(|matched| matched.to_string())),
        ]);
        let mut text = heading.join(" ") + "\n\n";
        if !page.skipped.is_empty() {
            let Range { start, end } = page.skipped;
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
