//! What became of a command, in words and in JSON. Only a command that exited by itself reads as finished.

use handrail_guard::config::ssh::ResultFormat;
use handrail_runtime::Ending;
use handrail_ssh::{End, Interruption, Outcome};
use serde_json::{Map, Value, json};

use super::Reply;
use super::command::ScriptInfo;
use crate::error_code::Code;
use crate::gate::{Advice, ending_of};
use crate::json::{fields, non_default, non_empty};
use crate::output::Shaped;
use crate::tool_error::ToolError;

/// A command that was sent to its host.
pub struct CommandResult {
    pub output: Shaped,
    pub outcome: Outcome,
    pub script: Option<ScriptInfo>,
    pub advice: Advice,
    pub history_supplemented: bool,
}

impl CommandResult {
    pub fn ending(&self) -> Ending {
        self.error().map_or_else(|| ending_of(&self.outcome.end), |error| error.ending())
    }

    pub fn into_reply(self, format: ResultFormat) -> Reply {
        match (self.error(), format) {
            (Some(error), _) => {
                let mut fields = error.fields();
                fields.extend(self.fields());
                Reply { is_error: true, ..Reply::json(fields) }
            }
            (None, ResultFormat::Json) => Reply::json(self.fields()),
            (None, ResultFormat::Text) => Reply::text(self.text()),
        }
    }

    /// No such error is retriable: the command has started, so making the call again would run it twice.
    fn error(&self) -> Option<ToolError> {
        use Interruption::{Cancelled, OutputLimit, Prompt, Timeout};
        let (code, message) = match &self.outcome.end {
            End::Exited(_) | End::Running { why: Timeout | Prompt, .. } => return None,
            End::Signalled(signal) => {
                let message = format!("the command was killed by the signal {signal}");
                return Some(ToolError::new(Code::CommandExecutionError, message));
            }
            End::Lost => (
                Code::SshConnectionLost,
                "the connection was lost before the command's exit code arrived",
            ),
            End::Stopped { why, .. } | End::Running { why, .. } => match why {
                Timeout | Prompt => (Code::CommandTimeout, "the command ran out of time"),
                OutputLimit => {
                    (Code::OutputLimitExceeded, "the command printed more than maxOutputBytes")
                }
                Cancelled => (Code::OperationCancelled, "the call was cancelled"),
            },
        };
        Some(ToolError::new(code, message))
    }

    fn status(&self) -> &'static str {
        match &self.outcome.end {
            End::Exited(0) => "ok",
            End::Exited(_) => "exited",
            End::Signalled(_) => "killed",
            End::Lost => "connection_lost",
            End::Stopped { why: Interruption::OutputLimit, .. }
            | End::Running { why: Interruption::OutputLimit, .. } => "output_limit",
            End::Stopped { why: Interruption::Cancelled, .. } => "cancelled",
            End::Stopped { .. } => "timeout",
            End::Running { .. } => "running",
        }
    }

    /// The next step after a command that did not finish.
    fn guidance(&self) -> Option<String> {
        const CHECK: &str = "Check what it has done before running it again";
        if let Some(session) = &self.outcome.leftover {
            let state = if self.outcome.end == End::Lost {
                format!("It may have finished, or may still be running. {CHECK}.")
            } else {
                "It has ended, but a process that it started runs on and holds its output. Start such a \
                 process with background=true or with its output redirected, or it ends if the connection does."
                    .to_owned()
            };
            return Some(format!(
                "{state} Use the session tool with sessionName={session}: action=read to see whether it still runs, \
                 action=close to stop it."
            ));
        }
        Some(match &self.outcome.end {
            End::Exited(_) => return None,
            End::Signalled(_) => format!("It did not finish. {CHECK}."),
            End::Lost => format!(
                "It may have finished, or may still be running. {CHECK}; the next call reconnects."
            ),
            End::Stopped { confirmed: true, .. } => {
                format!("It was stopped part-way. {CHECK}; for long work pass background=true.")
            }
            End::Stopped { confirmed: false, .. } => {
                format!("It was told to stop, but may still be running. {CHECK}.")
            }
            End::Running { why: Interruption::Prompt, session } => format!(
                "It seems to wait for an answer. Use the session tool with sessionName={session}: action=write to answer, \
                 then action=read."
            ),
            End::Running { session, .. } => format!(
                "It is still running; do not start it again. Use the session tool with sessionName={session}: action=read \
                 waitFor=exit for its last output and its exit code, action=close to stop it. It is stopped at the call's \
                 timeout, if there was one, and when this server exits."
            ),
        })
    }

    fn text(&self) -> String {
        let Shaped { stdout, stderr, saved, clipped_bytes, .. } = &self.output;
        let lines = |text: &str| text.strip_suffix('\n').unwrap_or(text).to_owned();
        let mut parts = vec![lines(stdout)];
        parts.extend((!stderr.is_empty()).then(|| format!("[stderr]\n{}", lines(stderr))));
        parts.extend(self.outcome.end.exit_code().map(|code| format!("[exit code] {code}")));
        parts.extend(saved.iter().flatten().map(|saved| {
            let (path, name) = (saved.path.display(), &saved.name);
            format!("[output] {path} ({} bytes, {} lines); session action=read sessionName={name} pages through it", saved.bytes, saved.lines)
        }));
        parts.extend(self.advice.blocks());
        parts.extend(self.script.as_ref().map(ScriptInfo::line));
        if *clipped_bytes > 0 {
            let loss = self.save_error().map(|cause| format!(", and could not be saved: {cause}"));
            let loss = loss.unwrap_or_default();
            parts.push(format!("[output truncated] {clipped_bytes} bytes are not shown{loss}; a call with maxBytes shows more"));
        }
        parts.extend(self.guidance().map(|guidance| format!("[recovery] {guidance}")));
        parts.retain(|part| !part.is_empty());
        parts.join("\n")
    }

    fn save_error(&self) -> Option<String> {
        self.output.saved.as_ref()?.as_ref().err().map(ToString::to_string)
    }

    fn fields(&self) -> Map<String, Value> {
        let output = &self.output;
        let exit_code = self.outcome.end.exit_code();
        let saved = output.saved.iter().flatten().next();
        let (state, signal, session) = match &self.outcome.end {
            End::Exited(_) => (None, None, None),
            End::Signalled(signal) => (Some("started"), Some(signal), None),
            End::Lost => (Some("unknown"), None, None),
            End::Stopped { .. } => (Some("started"), None, None),
            End::Running { session, .. } => (Some("started"), None, Some(session)),
        };
        fields(json!({
            "stdout": output.stdout,
            "stderr": non_default(output.stderr.as_str()),
            "exitCode": exit_code.unwrap_or(-1),
            "signal": signal,
            "status": self.status(),
            "partial": non_default(exit_code.is_none()),
            "replaySafe": exit_code.is_some(),
            "executionState": state,
            "guidance": self.guidance(),
            "sessionName": session.or(self.outcome.leftover.as_ref()),
            "cwd": self.outcome.cwd,
            "outputFile": saved.map(|saved| saved.path.to_string_lossy()),
            "outputFileBytes": saved.map(|saved| saved.bytes),
            "outputFileLines": saved.map(|saved| saved.lines),
            "outputName": saved.map(|saved| &saved.name),
            "outputFileError": self.save_error(),
            "truncated": non_default(output.clipped_bytes > 0),
            "clippedBytes": non_default(output.clipped_bytes),
            "nonUtf8": non_default(output.non_utf8),
            "historySupplemented": non_default(self.history_supplemented),
            "lint": non_empty(&self.advice.lint),
            "warnings": non_empty(&self.advice.warnings),
            "scriptFile": self.script,
        }))
    }
}
