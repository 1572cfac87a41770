//! What the hook and `handrail run` need of each other.

use std::env;

use handrail_core::{Action, Decision, Stage, Tool, ToolCall};
use handrail_guard::config::Config;
use handrail_hosts::{Host, HostEvent};
use handrail_supervise::{Intervention, Jobs};

use crate::{Audit, AuditRecord, FiredRule, Paths, Runtime, Source, Verdict};

/// Enough to find the hook's record of the same call.
const MAX_RECORDED_CHARS: usize = 200;

impl Runtime {
    /// The user's config, or the defaults if it is broken. The hook reports that, and it must not
    /// break the shell as well. None if there is no home folder.
    pub fn open_or_defaults() -> Option<Self> {
        Self::open()
            .or_else(|_| Paths::from_env().map(|paths| Self::new(paths, Config::default(), None)))
            .ok()
    }

    /// The commands that were given back.
    pub fn jobs(&self) -> Jobs {
        Jobs::in_state(&self.paths.state)
    }

    /// Adds to the audit log what `handrail run` did to `command`, if the log can be written.
    pub fn record_intervention(&self, host: Option<Host>, command: &str, what: Intervention<'_>) {
        let fired = match what {
            Intervention::Masked => FiredRule::new("redact-output", Verdict::Mask),
            Intervention::GaveBack(stuck) => FiredRule {
                why: Some(format!("It {stuck}.")),
                ..FiredRule::new("supervise", Verdict::Warn)
            },
        };
        let cwd = env::current_dir().unwrap_or_default();
        let masked = self.redactor_for(&cwd, "").text(command).value;
        let record = AuditRecord {
            kind: Source::Run,
            host: host.map_or("run", Host::name).to_owned(),
            cwd: Some(cwd.display().to_string()),
            subject: Some(masked.chars().take(MAX_RECORDED_CHARS).collect()),
            findings: vec![fired],
            ..AuditRecord::default()
        };
        Audit::new(&self.paths).append(&record).ok();
    }

    /// Tells `handrail run` of a call that its host will not wait for without end.
    pub(crate) fn note_bounded_call(&self, sent: &HostEvent, decision: &Decision) {
        if let Stage::Call(ToolCall { tool: Tool::Shell(shell), .. }) = &sent.event.stage
            && (shell.background || shell.timeout)
            && shell.remote.is_none()
            && sent.host.route().is_some()
            && decision.action != Some(Action::Block)
        {
            // At worst the call is given back, and its command goes on as a job.
            self.jobs().leave_alone(&shell.command).ok();
        }
    }
}
