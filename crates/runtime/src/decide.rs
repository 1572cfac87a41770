//! The one way from an event to a decision and its audit record, for hooks and the SSH server alike.

use std::sync::Arc;

use handrail_core::{
    Action, Decision, Event, Explanation, Operation, RemoteCall, RemoteProgram, RunMode, Session,
    Stage, Tool, ToolCall,
};
use handrail_guard::config::When;
use handrail_guard::ports::{Judge, Ports, Sessions, Undo};
use handrail_guard::text::excerpt;
use handrail_guard::{Guard, failed, report};
use handrail_redact::Redactor;

use crate::judge::CachedJudge;
use crate::sessions::SessionFiles;
use crate::workspace::LocalWorkspace;
use crate::{
    Approvals, Audit, AuditRecord, FiredRule, Phase, RemoteRecord, RemoteShell, Runtime, Source,
    Verdict,
};

const MAX_LOGGED_NAME: usize = 200;
/// How many characters of a local command the log holds.
pub const MAX_LOGGED_TEXT: usize = 1000;
/// What ran on another machine leaves no other trace here, so it is logged whole.
const MAX_LOGGED_REMOTE_TEXT: usize = usize::MAX;
const MAX_LOGGED_FINDINGS: usize = 32;

impl Runtime {
    /// Decides on an event, updates its session and writes the audit record.
    pub fn decide(&self, event: &Event) -> Decision {
        self.decide_looking_at(event, None)
    }

    /// As [`Self::decide`], with the way to look at the SSH host that the event concerns.
    pub fn decide_looking_at(
        &self,
        event: &Event,
        ssh_host: Option<Arc<dyn RemoteShell>>,
    ) -> Decision {
        let is_remote = remote_call(event).is_some();
        let judge = self.judge_is_on().then(|| CachedJudge {
            settings: &self.config.judge,
            key: self.key.as_ref(),
            memory: self.paths.state.join("judge"),
        });
        let sessions: &dyn Sessions = &SessionFiles(&self.paths.state);
        let undo = self.undo();
        let mut workspace = LocalWorkspace { event: Some(event), ssh_host, ..self.workspace() };
        workspace.masks_results &= event.abilities.replace_result && !is_remote;
        let ports = Ports {
            // The agent host's hook has counted the call on its way to the server.
            sessions: if is_remote { None } else { Some(sessions) },
            approvals: Some(&Approvals::new(&self.paths)),
            judge: judge.as_ref().map(|judge| judge as &dyn Judge),
            undo: undo.as_ref().map(|undo| undo as &dyn Undo),
            workspace: &workspace,
        };
        let redactor = self.redactor_at(event);
        let mut decision = Guard::new(&self.config, &redactor).decide(event, ports);
        decision.secret_output = self.secret_output(event, &workspace);
        self.prepare_undo(event);
        self.note_written_values(event);
        self.log_answers(event, &decision);
        if !is_worth_logging(event, &decision) {
            return decision;
        }
        match Audit::new(&self.paths).append(&self.record(event, &decision, &redactor)) {
            Ok(()) => decision,
            Err(error) if is_remote => failed(&event.stage, &error.finding()),
            Err(error) => report(decision, &error.finding()),
        }
    }

    fn log_answers(&self, event: &Event, decision: &Decision) {
        for (question, approval) in &decision.answers {
            let record = AuditRecord {
                host: event.host.into(),
                session: Some(excerpt(&self.redactor, &event.session.id, MAX_LOGGED_NAME)),
                question: Some(question.clone()),
                approval: *approval,
                ..AuditRecord::default()
            };
            // If the log cannot be written, the next call says so.
            Audit::new(&self.paths).append(&record).ok();
        }
    }

    /// What the log holds of a decision. No message or result is logged.
    pub fn audit_record(&self, event: &Event, decision: &Decision) -> AuditRecord {
        self.record(event, decision, &self.redactor)
    }

    fn record(&self, event: &Event, decision: &Decision, redactor: &Redactor) -> AuditRecord {
        let (when, call) = match &event.stage {
            Stage::Start => (None, None),
            Stage::Input { .. } => (Some(When::Input), None),
            Stage::Call(call) => (Some(When::ToolCall), Some(call)),
            Stage::Result(call, _) => (Some(When::ToolResult), Some(call)),
            Stage::TurnEnd { .. } => (Some(When::TurnEnd), None),
        };
        let remote = remote_call(event);
        let name = |text: &str| excerpt(&self.redactor, text, MAX_LOGGED_NAME);
        let cwd = event.cwd.as_ref().map(|cwd| cwd.to_string_lossy());
        let session = remote.map_or(Some(&event.session.id), |remote| remote.session.as_ref());
        let limit = if remote.is_some() { MAX_LOGGED_REMOTE_TEXT } else { MAX_LOGGED_TEXT };
        let mut findings: Vec<_> =
            decision.findings.iter().take(MAX_LOGGED_FINDINGS).map(fired).collect();
        if decision.replacement.is_some() && event.abilities.replace_result {
            findings.push(FiredRule::new("redact-output", Verdict::Mask));
        }
        AuditRecord {
            time: String::new(),
            kind: if remote.is_some() { Source::Ssh } else { Source::Guard },
            host: event.host.into(),
            session: session.map(|id| name(id)),
            parent: event.session.parent.as_deref().map(name),
            agent: event.session.agent.as_deref().map(name),
            cwd: cwd.map(|cwd| excerpt(&self.redactor, &cwd, MAX_LOGGED_TEXT)),
            when,
            tool: call.map(|call| name(&call.name)),
            subject: call.and_then(|call| {
                let workspace = LocalWorkspace { event: Some(event), ..self.workspace() };
                Guard::new(&self.config, redactor).summary(call, &workspace, limit)
            }),
            decision: Some(decision.action.map_or(Verdict::Pass, Verdict::from)),
            findings,
            observed: self.is_observing(),
            approval: decision.approval,
            question: decision.question.clone(),
            code: decision.code.clone(),
            saved: decision.saved,
            restored: 0,
            remote: remote.map(|remote| self.remote_record(remote, decision)),
        }
    }

    fn remote_record(&self, remote: &RemoteCall, decision: &Decision) -> RemoteRecord {
        let masked = |text: &str| excerpt(&self.redactor, text, MAX_LOGGED_REMOTE_TEXT);
        let (command, input) = match &remote.operation {
            Operation::Run(command) => (Some(command), command.input.as_deref()),
            Operation::Type(typing) => (None, Some(typing.text.as_str())),
            Operation::Transfer(_) | Operation::Forward(_) | Operation::Manage(_) => (None, None),
        };
        RemoteRecord {
            phase: match decision.action {
                None | Some(Action::Warn) => Phase::Start,
                Some(Action::Confirm) => Phase::Asked,
                Some(Action::Block) => Phase::Refused,
            },
            connection: remote.connection.clone(),
            destination: Some(remote.destination.to_string()),
            directory: command.and_then(|command| command.directory.as_deref()).map(masked),
            background: command.is_some_and(|command| command.mode == RunMode::Job),
            script_file: match command.map(|command| &command.program) {
                Some(RemoteProgram::Script { path, .. }) => Some(masked(&path.to_string_lossy())),
                _ => None,
            },
            input_bytes: input.map(str::len),
            input: if decision.input_runs { input.map(masked) } else { None },
            ending: None,
        }
    }
}

fn remote_call(event: &Event) -> Option<&RemoteCall> {
    match &event.stage {
        Stage::Call(ToolCall { tool: Tool::Remote(remote), .. }) => Some(remote),
        _ => None,
    }
}

/// Every call is, and any other event at which something was found or saved.
fn is_worth_logging(event: &Event, decision: &Decision) -> bool {
    if event.session.id.starts_with(Session::PROBE) {
        return false;
    }
    matches!(event.stage, Stage::Call(_))
        || !decision.findings.is_empty()
        || decision.replacement.is_some()
        || decision.saved > 0
}

fn fired(finding: &Explanation) -> FiredRule {
    let mut fired = FiredRule::new(&finding.rule, finding.action.into());
    if finding.action > Action::Warn {
        fired.kind = Some(finding.kind);
        fired.command = (!finding.command.is_empty()).then(|| finding.command.clone());
        fired.why = Some(finding.why.clone());
    }
    fired
}
