//! Decides on an event, given the configuration and the session.
//!
//! The guard knows no host and does no I/O: state, approvals, files and the judge reach it through
//! the traits in [`ports`]. Checks only ever add findings, and the strictest one decides.

pub mod config;
mod consent;
mod custom;
mod explain;
mod fingerprint;
mod inquiry;
mod inspect;
mod message;
pub mod ports;
mod session;
mod stages;
pub mod text;
mod tools;

use std::path::Path;

use handrail_commands::{FileAccess, Machine};
use handrail_core::{Action, Decision, Event, Finding, Stage, ToolCall};
use handrail_redact::Redactor;

use config::{Config, Mode};
pub use consent::Held;
pub use explain::explain;
pub use fingerprint::Fingerprint;
use message::Topic;
use ports::Ports;
pub use session::{SessionState, Totals};
use stages::Hearing;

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
        let mut hearing = Hearing { guard: *self, event, ports, notices: Vec::new() };
        let outcome = match &event.stage {
            Stage::Start => hearing.start(),
            Stage::Input { text, from_person } => hearing.input(text, *from_person),
            Stage::Call(call) => hearing.call(call),
            Stage::Result(call, result) => Ok(hearing.result(call, result)),
            Stage::TurnEnd { reply } => hearing.turn_end(reply),
        };
        let mut decision = outcome.unwrap_or_else(|failure| failed(&event.stage, *failure));
        hearing.notices.iter().for_each(|notice| tell_user(&mut decision, notice));
        decision
    }

    /// Judges a call by itself: no session, no judge, and a `confirm` stays one.
    pub fn check(&self, call: &ToolCall, cwd: Option<&Path>, machine: &dyn Machine) -> Decision {
        self.weigh(Topic::Call, self.inspect(call, cwd, machine).findings)
    }

    /// As [`Self::check`], for one file of a transfer.
    pub fn check_file(
        &self,
        access: FileAccess<'_>,
        cwd: Option<&Path>,
        machine: &dyn Machine,
    ) -> Decision {
        self.weigh(Topic::Call, self.file_findings(&[access], cwd, machine))
    }

    /// What a log may hold of a call: its command or its paths, redacted and cut to `limit` characters.
    pub fn summary(&self, call: &ToolCall, limit: usize) -> Option<String> {
        let text = tools::shell_of(call)
            .map_or_else(|| tools::paths_of(call).join(", "), |shell| shell.command.clone());
        (!text.is_empty()).then(|| text::excerpt(self.redactor, &text, limit))
    }
}

/// The refusal of a call that could not be checked at all.
pub fn refusal(finding: Finding) -> Decision {
    stopped(Topic::Call, finding)
}

/// The answer when the guard cannot do its job: what can be stopped is, and the person is told.
pub fn failed(stage: &Stage, finding: Finding) -> Decision {
    match stage {
        Stage::Input { .. } | Stage::Call(_) | Stage::Result(..) => {
            stopped(Topic::of(stage), finding)
        }
        Stage::Start | Stage::TurnEnd { .. } => report(Decision::default(), finding),
    }
}

/// Adds a failure that stops nothing to a decision, and tells the person.
pub fn report(mut decision: Decision, finding: Finding) -> Decision {
    let explanation = explain(&Redactor::new(), &finding);
    tell_user(&mut decision, &message::notice("", std::slice::from_ref(&explanation)));
    decision.findings.push(explanation);
    decision
}

fn stopped(topic: Topic, finding: Finding) -> Decision {
    let mut decision = report(Decision::default(), finding);
    decision.action = Some(Action::Block);
    decision.to_agent = Some(message::refusal(topic, &decision.findings));
    decision
}

fn tell_user(decision: &mut Decision, text: &str) {
    let told = decision.to_user.take();
    decision.to_user = Some(told.map_or_else(|| text.to_owned(), |told| format!("{told}\n{text}")));
}
