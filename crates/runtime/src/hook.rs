//! Deciding on a host's event, with state and audit.

use handrail_core::{Action, Decision, Event, Stage};
use handrail_guard::config::Moment;
use handrail_guard::ports::{Judge, Ports};
use handrail_guard::text::excerpt;
use handrail_guard::{failed, report};
use serde_json::{Map, Value, json};

use crate::judge::CachedJudge;
use crate::sessions::SessionFiles;
use crate::workspace::LocalWorkspace;
use crate::{Approvals, Audit, Error, Runtime};

const MAX_LOGGED_NAME: usize = 200;
const MAX_LOGGED_SUBJECT: usize = 1000;
const MAX_LOGGED_FINDINGS: usize = 32;

impl Runtime {
    /// Decides on an event, updates its session and writes the audit record.
    pub fn decide(&self, event: &Event) -> Decision {
        let judge = self.judge_is_on().then(|| CachedJudge {
            settings: &self.config.judge,
            key: self.key.as_ref(),
            memory: self.paths.state.join("judge"),
        });
        let ports = Ports {
            sessions: &SessionFiles(&self.paths.state),
            approvals: Some(&Approvals::new(&self.paths)),
            judge: judge.as_ref().map(|judge| judge as &dyn Judge),
            workspace: &LocalWorkspace(&self.paths),
        };
        let decision = self.guard().decide(event, ports);
        match self.audit(event, &decision) {
            Err(_) if decision.action == Some(Action::Block) => decision,
            Err(error) if matches!(event.stage, Stage::Call(_)) => {
                failed(&event.stage, error.finding())
            }
            Err(error) => report(decision, error.finding()),
            Ok(()) => decision,
        }
    }

    /// Records every call, and any other event at which something was found. No message or result is logged.
    fn audit(&self, event: &Event, decision: &Decision) -> Result<(), Error> {
        let masked = decision.replacement.is_some();
        let (when, call) = match &event.stage {
            Stage::Call(call) => (Moment::ToolCall, Some(call)),
            Stage::Start => return Ok(()),
            _ if decision.findings.is_empty() && !masked => return Ok(()),
            Stage::Input { .. } => (Moment::Input, None),
            Stage::Result(call, _) => (Moment::ToolResult, Some(call)),
            Stage::TurnEnd { .. } => (Moment::TurnEnd, None),
        };
        let name = |text: &str| Value::from(excerpt(&self.redactor, text, MAX_LOGGED_NAME));
        let found = decision
            .findings
            .iter()
            .map(|finding| json!({ "rule": finding.rule, "action": finding.action }));
        let masking = masked.then(|| json!({ "rule": "redact-output", "action": "mask" }));
        let fields = [
            ("host", Some(event.host.into())),
            ("session", Some(name(&event.session.id))),
            ("parent", event.session.parent.as_deref().map(name)),
            ("agent", event.session.agent.as_deref().map(name)),
            ("when", Some(json!(when))),
            ("tool", call.map(|call| name(&call.name))),
            (
                "subject",
                call.and_then(|call| self.guard().summary(call, MAX_LOGGED_SUBJECT))
                    .map(Value::from),
            ),
            (
                "decision",
                Some(decision.action.map_or_else(|| "pass".into(), |action| json!(action))),
            ),
            ("findings", Some(found.take(MAX_LOGGED_FINDINGS).chain(masking).collect())),
            ("observed", self.is_observing().then_some(true.into())),
        ];
        let fields: Map<_, _> =
            fields.into_iter().filter_map(|(key, value)| Some((key.into(), value?))).collect();
        Audit::new(&self.paths).append("guard", fields)
    }
}
