//! The result of `session read`.

use std::fmt::Write;

use handrail_ssh::{End, Interruption};
use serde_json::json;

use super::session_info::exit_code;
use super::{Body, non_default};
use handrail_guard::config::ssh::ResultFormat;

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
}

impl PageView<'_> {
    pub fn into_body(self, format: ResultFormat) -> Body {
        match format {
            ResultFormat::Text => Body::text(self.to_text()),
            ResultFormat::Json => Body::json(json!({
                "sessionName": self.name,
                "output": self.text,
                "offset": self.next_offset,
                "totalBytes": self.total_bytes,
                "running": self.running,
                "logPath": self.log_path,
                "droppedBytes": non_default(self.dropped_bytes),
                "logMaxBytes": self.log_max_bytes.filter(|_| self.dropped_bytes > 0),
                "truncated": non_default(self.remaining() > 0),
                "remainingBytes": non_default(self.remaining()),
                "exitCode": exit_code(self.end.as_ref()),
                "guidance": self.missing_exit_code(),
            })),
        }
    }

    fn remaining(&self) -> u64 {
        self.total_bytes.saturating_sub(self.next_offset)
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
        let Self { name, running, total_bytes, next_offset, dropped_bytes, .. } = self;
        let remaining = self.remaining();
        let mut text = format!(
            "session={name} running={running} totalBytes={total_bytes} offset={next_offset}"
        );
        if let Some(limit) = self.log_max_bytes.filter(|_| *dropped_bytes > 0) {
            let _ = write!(text, " droppedBytes={dropped_bytes} logMaxBytes={limit}");
        }
        if remaining > 0 {
            let _ = write!(text, " truncated=true remainingBytes={remaining}");
        }
        if let Some(code) = exit_code(self.end.as_ref()) {
            let _ = write!(text, " exitCode={code}");
        }
        let _ = write!(text, "\n\n{}", self.text);
        if remaining > 0 {
            let _ =
                write!(text, "\n[output truncated: {remaining} more bytes; read again to go on]");
        }
        if let Some(cause) = self.missing_exit_code() {
            let _ = write!(text, "\n[recovery] {cause}");
        }
        text
    }
}
