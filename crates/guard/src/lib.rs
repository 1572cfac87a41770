//! Decides on an event, given the configuration and the session.
//!
//! The guard knows no host and does no I/O: state, approvals, files and the judge reach it through
//! the traits in [`ports`]. Checks only ever add findings, and the strictest one decides.

mod allowances;
pub mod config;
mod consent;
mod custom;
mod explain;
mod fingerprint;
mod inquiry;
mod inspect;
mod message;
mod other_servers;
mod own_server;
pub mod ports;
mod remote;
mod session;
mod stages;
pub mod text;
mod tools;
mod volatile;
mod weigh;

use std::path::Path;

use handrail_commands::Machine;
use handrail_core::{Action, Decision, Event, Finding, Stage, Tool, ToolCall};
use handrail_redact::Redactor;

pub use allowances::{Allowance, GUARD_TAMPER, can_be_allowed};
use config::{Config, Mode, RuleAction};
pub use explain::explain;
pub use fingerprint::Fingerprint;
use inspect::{Inspection, Inspector};
use message::Topic;
pub use message::nudge;
use ports::{Ports, Workspace};
pub use remote::LINT;
pub use session::{SessionState, Totals};
use stages::Evaluation;

/// The policy.
#[derive(Debug, Clone, Copy)]
pub struct Guard<'a> {
    config: &'a Config,
    redactor: &'a Redactor,
    mode: Mode,
}

impl<'a> Guard<'a> {
    /// A guard in the configured mode.
    pub fn new(config: &'a Config, redactor: &'a Redactor) -> Self {
        Self { config, redactor, mode: config.mode }
    }

    /// The same guard out of observe mode, to learn what it would do.
    #[must_use]
    pub fn enforcing(self) -> Self {
        Self { mode: Mode::Guard, ..self }
    }

    /// Decides on an event, and updates its session.
    pub fn decide(&self, event: &Event, ports: Ports<'_>) -> Decision {
        let mut evaluation =
            Evaluation { guard: *self, event, ports, notices: Vec::new(), lost_state: false };
        let mut decision = match &event.stage {
            Stage::Start => evaluation.start(),
            Stage::Input { text, from_person } => evaluation.input(text, *from_person),
            Stage::Call(call) => evaluation.call(call),
            Stage::Result(call, result) => evaluation.result(call, result),
            Stage::TurnEnd { reply } => evaluation.turn_end(reply),
        };
        for notice in &evaluation.notices {
            decision.tell_user(notice);
        }
        decision
    }

    /// Judges a call by itself: no session, no judge, and a `confirm` stays one.
    pub fn check(&self, call: &ToolCall, cwd: Option<&Path>, machine: &dyn Machine) -> Decision {
        let Inspection { mut findings, questions, .. } =
            Inspector { config: self.config, call, cwd, machine }.inspect();
        if matches!(call.tool, Tool::Remote(_)) {
            // The server decides only on those files of a transfer at which this finds something.
            findings
                .extend(questions.iter().map(|rule| custom::finding(rule, RuleAction::Confirm)));
        }
        findings.retain(|finding| !self.allows(finding, call, cwd));
        self.weigh(Topic::Call, findings)
    }

    /// What a log may hold of a call: its command or its paths, masked and cut to `limit` characters.
    pub fn summary(
        &self,
        call: &ToolCall,
        workspace: &dyn Workspace,
        limit: usize,
    ) -> Option<String> {
        let text = match (&call.tool, tools::shell_of(call)) {
            // The server logs it, and knows the passwords that it may hold.
            _ if own_server::will_judge(call, workspace) => return None,
            (Tool::Remote(remote), _) => remote::text::without_input(&remote.operation),
            (_, Some(shell)) => shell.command.clone(),
            (_, None) => tools::paths_of(call).join(", "),
        };
        (!text.is_empty()).then(|| text::excerpt(self.redactor, &text, limit))
    }
}

/// The refusal of a call that could not be checked at all.
pub fn refusal(finding: &Finding) -> Decision {
    stopped(Topic::Call, finding)
}

/// The answer when the guard cannot do its job: what can be stopped is, and the person is told.
pub fn failed(stage: &Stage, finding: &Finding) -> Decision {
    match stage {
        Stage::Input { .. } | Stage::Call(_) | Stage::Result(..) => {
            stopped(Topic::of(stage), finding)
        }
        Stage::Start | Stage::TurnEnd { .. } => report(Decision::default(), finding),
    }
}

/// Adds a failure that stops nothing to a decision, and tells the person.
pub fn report(mut decision: Decision, finding: &Finding) -> Decision {
    let explanation = explain(&Redactor::new(), finding);
    decision.tell_user(&message::notice("", std::slice::from_ref(&explanation)));
    decision.findings.push(explanation);
    decision
}

fn stopped(topic: Topic, finding: &Finding) -> Decision {
    let mut decision = report(Decision::default(), finding);
    decision.action = Some(Action::Block);
    decision.to_agent = Some(message::refusal(topic, &decision.findings));
    decision
}
