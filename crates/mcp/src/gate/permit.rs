//! Access to a host, and the audit records of what came of it.

use std::sync::Mutex;

use handrail_core::{Action, Decision, Event, Operation};
use handrail_guard::{LINT, nudge};
use handrail_runtime::{Audit, AuditRecord, Ending, Phase};
use handrail_ssh::{End, Host, Sessions, lock};
use handrail_transfer::Transfers;
use tokio::task::block_in_place;

use super::HostCall;
use crate::tool_error::{Result, ToolError};

/// Access to a host, for an operation that the guard has let through.
pub struct Permit<'a> {
    pub call: HostCall<'a>,
    pub host: Host,
    pub sessions: &'a Sessions,
    pub ssh_caller: handrail_ssh::Caller,
    pub transfers: &'a Transfers,
    advice: Mutex<Advice>,
    record: AuditRecord,
}

/// What the agent is told about an operation that goes ahead anyway.
#[derive(Clone)]
pub struct Advice {
    /// Quoting mistakes.
    pub lint: Vec<String>,
    pub warnings: Vec<String>,
}

impl Advice {
    fn new(decision: &Decision, is_observing: bool) -> Self {
        let (lint, mut others): (Vec<_>, Vec<_>) =
            decision.findings.iter().cloned().partition(|finding| finding.rule == LINT);
        others.retain(|finding| finding.action == Action::Warn && !is_observing);
        let mut warnings: Vec<_> = nudge(&others).lines().map(str::to_owned).collect();
        // The result is the server's only way to the person.
        warnings.extend(decision.to_user.clone());
        Self { lint: lint.into_iter().map(|finding| finding.why).collect(), warnings }
    }

    /// Each kind under its heading.
    pub fn blocks(&self) -> Vec<String> {
        let kinds = [("lint", &self.lint), ("warnings", &self.warnings)];
        let given = kinds.into_iter().filter(|(_, lines)| !lines.is_empty());
        given.map(|(heading, lines)| format!("[{heading}]\n{}", lines.join("\n"))).collect()
    }
}

impl<'a> Permit<'a> {
    pub(super) fn new(call: HostCall<'a>, event: &Event, decision: &Decision) -> Self {
        let runtime = &call.gate.runtime;
        Self {
            host: call.remote.host.with_caller(call.ssh_caller()),
            sessions: &call.gate.sessions,
            ssh_caller: call.ssh_caller(),
            transfers: &call.remote.transfers,
            advice: Mutex::new(Advice::new(decision, runtime.is_observing())),
            record: runtime.audit_record(event, decision),
            call,
        }
    }

    /// Judges a part of the operation that has only now become known, such as the files of a tree.
    pub(super) async fn admit_part(&self, part: Operation) -> Result<()> {
        let (_, decision) = self.call.decide(part).await?;
        let mut advice = lock(&self.advice);
        for warning in Advice::new(&decision, self.call.gate.runtime.is_observing()).warnings {
            if !advice.warnings.contains(&warning) {
                advice.warnings.push(warning);
            }
        }
        Ok(())
    }

    /// What the guard has had to say so far.
    pub fn advice(&self) -> Advice {
        lock(&self.advice).clone()
    }

    /// `text`, followed by the advice.
    pub fn with_advice(&self, text: String) -> String {
        [vec![text], self.advice().blocks()].concat().join("\n")
    }

    /// Records how the operation ended.
    pub fn finish(&self, ending: Ending) {
        self.record(self.record.clone(), Phase::End, ending);
    }

    /// Records that the operation failed, and passes the error on.
    pub fn fail(&self, error: impl Into<ToolError>) -> ToolError {
        let error = error.into();
        self.finish(error.ending());
        error
    }

    /// Records the result of a step that has no exit code, and passes it on.
    pub fn conclude<T>(&self, result: Result<T, impl Into<ToolError>>) -> Result<T> {
        let value = result.map_err(|error| self.fail(error))?;
        self.finish(Ending { success: true, ..Ending::default() });
        Ok(value)
    }

    /// Records that a read found `command` to have ended.
    pub fn note_exit(&self, command: &str, end: &End) {
        let subject = Some(self.call.gate.label(command));
        self.record(AuditRecord { subject, ..self.record.clone() }, Phase::Exit, ending_of(end));
    }

    /// What has already happened must reach the agent even if it cannot be recorded.
    fn record(&self, mut record: AuditRecord, phase: Phase, ending: Ending) {
        // The decision stands in the record of the start.
        record.decision = None;
        record.question = None;
        record.findings.clear();
        if let Some(remote) = &mut record.remote {
            remote.phase = phase;
            remote.ending = Some(ending);
        }
        let audit = Audit::new(self.call.gate.runtime.paths());
        if let Err(error) = block_in_place(|| self.call.gate.recent.append(&audit, &record)) {
            tracing::warn!("the audit log misses a record: {error}");
        }
    }
}

/// How a command ended, as the audit records it.
pub fn ending_of(end: &End) -> Ending {
    let exit_code = end.exit_code();
    Ending { exit_code, success: exit_code == Some(0), error_code: None }
}
