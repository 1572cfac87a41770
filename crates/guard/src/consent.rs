//! Turns findings into a decision, and a `confirm` into a question or an approval code.

use std::cmp::Reverse;

use handrail_core::{
    Action, Consent, Decision, Event, Explanation, Finding, Kind, Stage, Tool, ToolCall,
};

use crate::config::Mode;
use crate::explain::explain_all;
use crate::inquiry::JUDGE_UNAVAILABLE;
use crate::inspect::MASK_WRITE;
use crate::message::{self, Topic};
use crate::ports::{Approvals, Failure, Request};
use crate::text::excerpt;
use crate::tools::{shell_of, subject_of};
use crate::{Fingerprint, Guard, tell_user};

const MAX_PREVIEW: usize = 1000;
const MAX_NOTICE_PREVIEW: usize = 120;
/// How much of a call `handrail approve` can show.
const MAX_SUBJECT: usize = 16_000;

/// A refusal that a person can lift.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Held {
    /// The code for `handrail approve`.
    pub code: String,
    /// What the model reads.
    pub refusal: String,
}

impl Guard<'_> {
    /// The decision that the findings ask for, before any person is involved.
    pub(crate) fn weigh(&self, topic: Topic, mut findings: Vec<Finding>) -> Decision {
        findings.sort_by_key(|finding| Reverse(finding.action));
        let findings = explain_all(self.redactor, &findings);
        self.decision(topic, findings)
    }

    fn decision(&self, topic: Topic, findings: Vec<Explanation>) -> Decision {
        let observed = self.mode == Mode::Observe
            && !findings.iter().any(|finding| always_holds(topic, finding));
        let mut decision = Decision::default();
        match findings.first().map(|finding| finding.action) {
            None => {}
            Some(_) if observed => {
                decision.to_user = Some(message::notice(" (observing only)", &findings));
            }
            Some(action) => {
                decision.action = Some(action);
                decision.to_agent = Some(match action {
                    Action::Warn => message::nudge(&findings),
                    Action::Confirm => message::declined(&findings),
                    Action::Block => message::refusal(topic, &findings),
                });
                if action == Action::Block && topic == Topic::Message {
                    decision.to_user.clone_from(&decision.to_agent);
                }
            }
        }
        Decision { findings, ..decision }
    }

    /// Resolves a `confirm`: by an approval already given, by a question, or by a refusal with a code.
    pub(crate) fn seek_consent(
        &self,
        event: &Event,
        decision: &mut Decision,
        approvals: Option<&dyn Approvals>,
    ) -> Result<(), Failure> {
        let Some(approvals) = approvals.filter(|_| decision.action == Some(Action::Confirm)) else {
            return Ok(());
        };
        let (print, subject, whole) = match &event.stage {
            Stage::Input { text, .. } => (Fingerprint::of([text]), text.into(), text.clone()),
            Stage::Call(call) => {
                let whole = if let Tool::Shell(shell) = &call.tool {
                    shell.command.clone()
                } else {
                    let mut arguments = call.arguments.clone();
                    self.redactor.json(&mut arguments);
                    format!("{} {arguments}", call.name)
                };
                (Fingerprint::of_call(call), subject_of(call), whole)
            }
            Stage::Start | Stage::Result(..) | Stage::TurnEnd { .. } => return Ok(()),
        };
        let topic = Topic::of(&event.stage);
        let cwd = event.cwd.as_deref().map(|cwd| cwd.to_string_lossy()).unwrap_or_default();
        let key = Fingerprint::of([event.host, &event.session.id, &cwd, &print.to_string()]);
        if approvals.redeem(key)? {
            let warnings = decision
                .findings
                .iter()
                .filter(|finding| finding.action == Action::Warn)
                .cloned()
                .collect();
            let Decision { action, to_agent, .. } = self.decision(topic, warnings);
            (decision.action, decision.to_agent) = (action, to_agent);
        } else if event.abilities.consent == Consent::Askable {
            let preview = excerpt(self.redactor, &subject, MAX_PREVIEW);
            tell_user(decision, &message::question(topic, &preview, &decision.findings));
        } else {
            let place = format!("{} session {} in {cwd}", event.host, event.session.id);
            let code = approvals.request(self.request(key, &place, &whole, &decision.findings))?;
            let refusal = message::held(topic, &decision.findings, &code);
            let preview = excerpt(self.redactor, &subject, MAX_NOTICE_PREVIEW);
            tell_user(
                decision,
                &if topic == Topic::Call {
                    message::approval_notice(&preview, &code)
                } else {
                    refusal.clone()
                },
            );
            (decision.action, decision.to_agent) = (Some(Action::Block), Some(refusal));
        }
        Ok(())
    }

    /// Uses up an approval of `subject` on an SSH connection.
    pub fn redeem_remote(
        connection: &str,
        subject: &str,
        approvals: &dyn Approvals,
    ) -> Result<bool, Failure> {
        approvals.redeem(remote_key(connection, subject))
    }

    /// Uses up the yes that a person gave at a hook to `command` on `connection`, both as the agent wrote them.
    pub fn redeem_vouched(
        connection: &str,
        command: &str,
        approvals: &dyn Approvals,
    ) -> Result<bool, Failure> {
        approvals.redeem(vouched_key(connection, command))
    }

    /// Files a request to approve `subject` on an SSH connection.
    pub fn hold_remote(
        &self,
        connection: &str,
        subject: &str,
        findings: &[Explanation],
        approvals: &dyn Approvals,
    ) -> Result<Held, Failure> {
        let place = format!("SSH connection {connection}");
        let code = approvals.request(self.request(
            remote_key(connection, subject),
            &place,
            subject,
            findings,
        ))?;
        Ok(Held { refusal: message::held(Topic::Call, findings, &code), code })
    }

    /// The question to put to a person about a call.
    pub fn question(&self, subject: &str, findings: &[Explanation]) -> String {
        message::question(Topic::Call, &excerpt(self.redactor, subject, MAX_PREVIEW), findings)
    }

    fn request(
        &self,
        key: Fingerprint,
        place: &str,
        subject: &str,
        findings: &[Explanation],
    ) -> Request {
        let (place, subject) = (
            excerpt(self.redactor, place, MAX_PREVIEW),
            excerpt(self.redactor, subject, MAX_SUBJECT),
        );
        Request { key, place, subject, reasons: message::reasons(findings) }
    }
}

/// Observing neither shows a hidden result, nor lets a mask overwrite a secret, nor excuses our own failure.
fn always_holds(topic: Topic, finding: &Explanation) -> bool {
    let our_failure = finding.kind == Kind::Error && finding.rule != JUDGE_UNAVAILABLE;
    finding.action == Action::Block
        && (topic == Topic::Result || our_failure || finding.rule == MASK_WRITE)
}

/// A remote command that the hook has put to a person reaches the SSH server only after a yes, so
/// the server need not ask again. The word given for a call that was then declined is taken back here.
pub(crate) fn vouch_to_ssh_server(
    call: &ToolCall,
    asked: bool,
    approvals: &dyn Approvals,
) -> Result<(), Failure> {
    let Some(shell) = shell_of(call) else { return Ok(()) };
    let Some(key) = shell.remote.as_ref().map(|connection| vouched_key(connection, &shell.command))
    else {
        return Ok(());
    };
    if asked { approvals.grant(key) } else { approvals.redeem(key).map(drop) }
}

fn vouched_key(connection: &str, subject: &str) -> Fingerprint {
    Fingerprint::of(["ssh, asked by a hook", connection, subject])
}

fn remote_key(connection: &str, subject: &str) -> Fingerprint {
    Fingerprint::of(["ssh", connection, subject])
}
