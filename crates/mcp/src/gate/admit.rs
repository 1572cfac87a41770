//! The adapter between a tool and the guard: an operation becomes an event, and a decision a permit or a refusal.

use std::sync::Arc;
use std::time::Duration;

use handrail_core::{
    Abilities, Action, Answer, Consent, Decision, Destination, Event, Operation, RemoteCall,
    Session, Stage, Tool, ToolCall,
};
use handrail_guard::{LINT, nudge};
use handrail_runtime::{Audit, AuditRecord, Ending, Phase};
use handrail_ssh::{End, Host, Sessions};
use handrail_transfer::Transfers;
use rmcp::model::JsonObject;
use serde_json::json;
use tokio::task::block_in_place;

use super::{Gate, Remote, login, look};
use crate::caller::{self, Caller};
use crate::error_code::Code;
use crate::failure::{Failure, Stop, fields};

/// How long a person has to answer.
const PATIENCE: Duration = Duration::from_mins(5);

/// One call of a tool, on its way to one host.
#[derive(Clone, Copy)]
pub struct HostCall<'a> {
    pub tool: &'static str,
    pub arguments: &'a JsonObject,
    pub caller: &'a Caller,
    pub remote: &'a Remote,
    pub session: Option<&'a str>,
}

/// Access to a host, for an operation that the guard has let through.
pub struct Permit<'a> {
    pub host: Host,
    pub destination: Destination,
    pub sessions: &'a Sessions,
    pub ssh_caller: handrail_ssh::Caller,
    pub transfers: &'a Transfers,
    pub advice: Advice,
    pub(super) gate: &'a Gate,
    pub(super) call: HostCall<'a>,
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
    /// Each kind under its heading.
    pub fn blocks(&self) -> impl Iterator<Item = String> {
        let kinds = [("lint", &self.lint), ("warnings", &self.warnings)];
        let given = kinds.into_iter().filter(|(_, lines)| !lines.is_empty());
        given.map(|(heading, lines)| format!("[{heading}]\n{}", lines.join("\n")))
    }
}

impl Gate {
    /// Judges and records an operation, and gets a person's yes if it needs one.
    pub async fn admit<'a>(
        &'a self,
        call: HostCall<'a>,
        operation: Operation,
    ) -> Result<Permit<'a>, Stop> {
        if call.remote.is_outdated() && call.session.and_then(|name| self.session(name)).is_none() {
            let name = call.remote.config.name();
            return Err(Stop::invalid(format!(
                "the settings of {name:?} have changed while it has open sessions; close those, and the new settings apply"
            )));
        }
        let destination = call.remote.destination().await;
        let mut event = call.event(&destination, operation);
        let decision = self.decide(&mut event, call, &destination).await?;
        Ok(self.permit(call, destination, &event, &decision))
    }

    /// Access for reading a log, which runs nothing of the agent's and needs no decision.
    pub async fn admit_reading<'a>(&'a self, call: HostCall<'a>) -> Permit<'a> {
        let destination = call.remote.destination().await;
        let event = call.event(&destination, Operation::Manage("read".to_owned()));
        self.permit(call, destination, &event, &Decision::default())
    }

    /// The guard's decision, unless it is a refusal. If it wants a yes, the event goes back with the answer.
    pub(super) async fn decide(
        &self,
        event: &mut Event,
        call: HostCall<'_>,
        destination: &Destination,
    ) -> Result<Decision, Stop> {
        let decide = |event: &Event| {
            block_in_place(|| self.runtime.decide_looking_at(event, look::shell_for(event, call)))
        };
        let mut decision = decide(event);
        if decision.action == Some(Action::Confirm) {
            let name = call.remote.config.name();
            let question = decision.to_user.unwrap_or_default();
            let question = format!("On the SSH host {name:?} ({destination}):\n{question}");
            event.abilities.consent = ask(question, call.caller).await;
            decision = decide(event);
        }
        if decision.action >= Some(Action::Confirm) {
            return Err(refusal(decision));
        }
        if let Some(notice) = &decision.to_user {
            tracing::warn!("{notice}");
        }
        Ok(decision)
    }

    fn permit<'a>(
        &'a self,
        call: HostCall<'a>,
        destination: Destination,
        event: &Event,
        decision: &Decision,
    ) -> Permit<'a> {
        let ssh_caller = call.ssh_caller();
        let (lint, mut others): (Vec<_>, Vec<_>) =
            decision.findings.iter().cloned().partition(|finding| finding.rule == LINT);
        let lint = lint.into_iter().map(|finding| finding.why).collect();
        others.retain(|finding| finding.action == Action::Warn && !self.runtime.is_observing());
        let mut warnings: Vec<_> = nudge(&others).lines().map(str::to_owned).collect();
        // The result is the server's only way to the person.
        warnings.extend(decision.to_user.clone());
        Permit {
            host: call.remote.host.with_caller(ssh_caller.clone()),
            destination,
            sessions: &self.sessions,
            ssh_caller,
            transfers: &call.remote.transfers,
            advice: Advice { lint, warnings },
            gate: self,
            call,
            record: self.runtime.audit_record(event, decision),
        }
    }
}

impl HostCall<'_> {
    pub(super) fn ssh_caller(&self) -> handrail_ssh::Caller {
        handrail_ssh::Caller {
            prompter: Some(Arc::new(login::Form(self.caller.clone()))),
            cancel: self.caller.cancel.clone(),
            gave_up: self.caller.gave_up.clone(),
        }
    }

    pub(super) fn event(&self, destination: &Destination, operation: Operation) -> Event {
        let consent = if self.caller.shows_forms { Consent::Askable } else { Consent::Unreachable };
        Event {
            host: "ssh",
            session: Session::default(),
            cwd: std::env::current_dir().ok(),
            abilities: Abilities { consent, ..Abilities::default() },
            stage: Stage::Call(self.tool_call(destination, operation)),
        }
    }

    pub(super) fn tool_call(&self, destination: &Destination, operation: Operation) -> ToolCall {
        let remote = RemoteCall {
            connection: self.remote.config.name().to_owned(),
            destination: destination.clone(),
            session: self.session.map(str::to_owned),
            operation,
        };
        ToolCall {
            id: None,
            name: self.tool.to_owned(),
            arguments: self.arguments.clone().into(),
            tool: Tool::Remote(Box::new(remote)),
        }
    }
}

impl Permit<'_> {
    /// Records how the operation ended.
    pub fn finish(&self, ending: Ending) {
        self.record(self.record.clone(), Phase::End, ending);
    }

    /// Records that the operation failed, and passes the failure on.
    pub fn fail(&self, error: impl Into<Failure>) -> Failure {
        let failure = error.into();
        self.finish(failure.ending());
        failure
    }

    /// Records the result of a step that has no exit code, and passes it on.
    pub fn conclude<T>(&self, result: Result<T, impl Into<Failure>>) -> Result<T, Failure> {
        let value = result.map_err(|error| self.fail(error))?;
        self.finish(Ending { success: true, ..Ending::default() });
        Ok(value)
    }

    /// Records that a read found `command` to have ended.
    pub fn note_exit(&self, command: &str, end: &End) {
        let record =
            AuditRecord { subject: Some(self.gate.redact(command)), ..self.record.clone() };
        self.record(record, Phase::Exit, ending_of(end));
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
        let audit = Audit::new(self.gate.runtime.paths());
        if let Err(error) = block_in_place(|| self.gate.recent.append(&audit, &record)) {
            tracing::warn!("the audit log misses a record: {error}");
        }
    }
}

/// How a command ended, as the audit records it.
pub fn ending_of(end: &End) -> Ending {
    let exit_code = end.exit_code();
    Ending { exit_code, success: exit_code == Some(0), error_code: None }
}

/// Only a ticked box is a yes.
async fn ask(question: String, caller: &Caller) -> Consent {
    let form =
        json!({"confirm": {"type": "boolean", "title": "Allow this once", "default": false}});
    match caller.ask(question, fields(form), PATIENCE).await {
        caller::Answer::Filled(form) if form["confirm"] == true => Consent::Answered(Answer::Yes),
        caller::Answer::Filled(_) | caller::Answer::Declined => Consent::Answered(Answer::No),
        caller::Answer::Unanswered => Consent::Answered(Answer::Silence),
        caller::Answer::CannotAsk => Consent::Unreachable,
    }
}

fn refusal(decision: Decision) -> Stop {
    let reason = decision.to_agent.unwrap_or_default();
    if let Some(code) = decision.code {
        return Stop::Unapproved { reason, code };
    }
    let code = match decision.findings.first() {
        Some(finding) if finding.rule == LINT => Code::CommandLintFailed,
        Some(finding) if finding.rule == handrail_runtime::STATE_UNAVAILABLE => {
            Code::LocalFileWriteFailed
        }
        _ => Code::CommandValidationFailed,
    };
    Failure::new(code, reason).into()
}
