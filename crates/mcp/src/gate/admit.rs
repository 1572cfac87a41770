//! The adapter between a tool and the guard: an operation becomes an event, and a decision a permit or a refusal.

use std::sync::Arc;
use std::time::Duration;

use handrail_core::{
    Abilities, Action, Answer, Consent, Decision, Destination, Event, Operation, RemoteCall,
    Session, Stage, Tool, ToolCall,
};
use handrail_guard::LINT;
use handrail_runtime::{RemoteShell, STATE_UNAVAILABLE};
use rmcp::model::JsonObject;
use serde_json::json;
use tokio::task::block_in_place;

use super::pool::keeps_settings;
use super::{Gate, Permit, Remote, look};
use crate::caller::Caller;
use crate::error_code::Code;
use crate::json::fields;
use crate::schema;
use crate::tool_error::{Result, ToolError};

/// How long a person has to answer.
const PATIENCE: Duration = Duration::from_mins(5);

/// One call of a tool, on its way to one host.
pub struct HostCall<'a> {
    pub gate: &'a Gate,
    pub tool: schema::Tool,
    pub arguments: &'a JsonObject,
    pub caller: &'a Caller,
    pub remote: &'a Remote,
    pub destination: Destination,
    pub session: Option<&'a str>,
}

impl<'a> HostCall<'a> {
    /// Judges and records an operation, and gets a person's yes if it needs one.
    pub async fn admit(self, operation: Operation) -> Result<Permit<'a>> {
        let in_open_session = self.session.and_then(|name| self.gate.session(name)).is_some();
        if self.remote.is_outdated() && !in_open_session {
            let name = self.remote.config.name();
            let sessions = self.gate.sessions().into_iter().filter(|it| keeps_settings(it, name));
            let open = sessions.map(|it| it.name).collect::<Vec<_>>().join(", ");
            return Err(ToolError::invalid(format!(
                "the settings of {name:?} have changed while it has open sessions ({open}); close those, or read the jobs among them to their end, and the new settings apply"
            )));
        }
        let (event, decision) = self.decide(operation.clone()).await?;
        if let Operation::Run(command) = &operation
            && let Some(shell) = look::shell_for(&self, &operation)
        {
            self.gate.secrets.learn(&shell, command);
        }
        Ok(Permit::new(self, &event, &decision))
    }

    /// Access for reading a log, which runs nothing of the agent's and needs no decision.
    pub fn admit_reading(self) -> Permit<'a> {
        let event = self.event(Operation::Manage("read".to_owned()));
        Permit::new(self, &event, &Decision::default())
    }

    /// The guard's decision, unless it is a refusal. If it wants a yes, the event goes back with the answer.
    pub(super) async fn decide(&self, operation: Operation) -> Result<(Event, Decision)> {
        let shell =
            look::shell_for(self, &operation).filter(|_| self.remote.config.settings.asks());
        let decide = |event: &Event| {
            let shell = shell.clone().map(|shell| Arc::new(shell) as Arc<dyn RemoteShell>);
            block_in_place(|| self.gate.runtime.decide_looking_at(event, shell))
        };
        let mut event = self.event(operation);
        let mut decision = decide(&event);
        if decision.action == Some(Action::Confirm) {
            let answer = self.ask(&decision.to_user.unwrap_or_default()).await;
            event.abilities.consent = Consent::Answered(answer);
            decision = decide(&event);
        }
        if decision.action >= Some(Action::Confirm) {
            return Err(refusal(decision));
        }
        if let Some(notice) = &decision.to_user {
            tracing::warn!("{notice}");
        }
        Ok((event, decision))
    }

    /// Only a ticked box is a yes.
    async fn ask(&self, question: &str) -> Answer {
        let name = self.remote.config.name();
        let question = format!("On the SSH host {name:?} ({}):\n{question}", self.destination);
        let form =
            json!({"confirm": {"type": "boolean", "title": "Allow this once", "default": false}});
        match self.caller.show_form(question, fields(form), PATIENCE).await {
            Some(form) if form["confirm"] == true => Answer::Yes,
            Some(_) => Answer::No,
            None => Answer::Silence,
        }
    }

    pub(super) fn ssh_caller(&self) -> handrail_ssh::Caller {
        handrail_ssh::Caller {
            prompter: Some(Arc::new(self.caller.clone())),
            cancel: self.caller.cancel.clone(),
            gave_up: self.caller.gave_up.clone(),
        }
    }

    fn event(&self, operation: Operation) -> Event {
        let consent = if self.caller.shows_forms { Consent::Askable } else { Consent::Unreachable };
        Event {
            host: "ssh",
            session: Session::default(),
            cwd: std::env::current_dir().ok(),
            abilities: Abilities { consent, ..Abilities::default() },
            stage: Stage::Call(self.tool_call(operation)),
        }
    }

    pub(super) fn tool_call(&self, operation: Operation) -> ToolCall {
        let tool = Tool::Remote(Box::new(RemoteCall {
            connection: self.remote.config.name().to_owned(),
            destination: self.destination.clone(),
            session: self.session.map(str::to_owned),
            operation,
        }));
        let arguments = self.arguments.clone().into();
        ToolCall { id: None, name: self.tool.to_string(), arguments, tool }
    }
}

fn refusal(decision: Decision) -> ToolError {
    let code = match decision.findings.first().map(|finding| &*finding.rule) {
        Some(LINT) => Code::CommandLintFailed,
        Some(STATE_UNAVAILABLE) => Code::LocalFileWriteFailed,
        _ => Code::CommandValidationFailed,
    };
    let message = decision.to_agent.unwrap_or_default();
    ToolError { approval_code: decision.code, ..ToolError::new(code, message) }
}
