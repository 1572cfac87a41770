//! Resolves a `confirm`: by a person's yes, by a question, or by a refusal with an approval code.

use std::path::Path;

use handrail_core::{Action, Answer, Approval, Consent, Decision, Event, Explanation, Stage, Tool};

use crate::message::{self, Topic};
use crate::ports::{ApprovalRequest, Approvals};
use crate::stages::Evaluation;
use crate::text::excerpt;
use crate::tools::subject_of;
use crate::weigh::act_on;
use crate::{Fingerprint, can_be_allowed, explain};

const MAX_PREVIEW: usize = 1000;
const MAX_NOTICE_PREVIEW: usize = 120;
/// How much of a call `handrail approve` can show.
const MAX_SUBJECT: usize = 16_000;

/// What a person is asked to agree to.
struct Question {
    /// Exactly what a yes covers.
    key: Fingerprint,
    /// Where it would happen.
    place: String,
    /// What would happen, as a prompt shows it.
    preview: String,
    /// The same with all its arguments.
    whole: String,
    /// An allowance could cover it.
    is_local: bool,
}

impl Question {
    fn can_be_allowed(&self, findings: &[Explanation]) -> bool {
        let mut holds = findings.iter().filter(|finding| finding.action == Action::Confirm);
        self.is_local
            && holds.all(|finding| can_be_allowed(finding.kind, finding.action, &finding.rule))
    }
}

impl Evaluation<'_> {
    pub(crate) fn seek_consent(&self, decision: &mut Decision) {
        if decision.action != Some(Action::Confirm) {
            return;
        }
        let (Some(approvals), Some(question)) = (self.ports.approvals, self.question()) else {
            return;
        };
        let topic = Topic::of(&self.event.stage);
        let mut findings = decision.findings.clone();
        findings.retain(|finding| self.guard.enforces(topic, finding));

        let consent = self.event.abilities.consent;
        decision.approval = match consent {
            Consent::Answered(Answer::Yes) => Approval::Accepted,
            Consent::Answered(Answer::No) => Approval::Declined,
            Consent::Answered(Answer::Silence) => Approval::Timeout,
            _ if approvals.redeem(question.key) => Approval::Redeemed,
            Consent::Askable => Approval::Asked,
            Consent::Unreachable => Approval::CannotAsk,
        };
        if matches!(consent, Consent::Answered(_)) || decision.approval == Approval::Asked {
            decision.question = Some(format!("{:08x}", question.key.short()));
        }
        match decision.approval {
            Approval::None | Approval::Allowed => {}
            Approval::Accepted | Approval::Redeemed => {
                findings.retain(|finding| finding.action == Action::Warn);
                act_on(decision, topic, &findings);
            }
            Approval::Asked => {
                let preview = excerpt(self.guard.redactor, &question.preview, MAX_PREVIEW);
                decision.tell_user(&message::question(topic, &preview, &findings));
                if question.can_be_allowed(&findings) {
                    decision.tell_user(message::ALLOW_HINT);
                }
            }
            Approval::Declined | Approval::Timeout | Approval::CannotAsk => {
                self.hold(decision, &question, &findings, approvals);
            }
        }
    }

    /// Refuses, and files a request that `handrail approve` can grant.
    fn hold(
        &self,
        decision: &mut Decision,
        question: &Question,
        findings: &[Explanation],
        approvals: &dyn Approvals,
    ) {
        let topic = Topic::of(&self.event.stage);
        let request = ApprovalRequest {
            key: question.key,
            place: excerpt(self.guard.redactor, &question.place, MAX_PREVIEW),
            subject: excerpt(self.guard.redactor, &question.whole, MAX_SUBJECT),
            reasons: message::reasons(findings),
        };
        let code = match approvals.request(request) {
            Ok(code) => code,
            Err(failure) => {
                let failure = explain(self.guard.redactor, &failure);
                decision.findings.insert(0, failure.clone());
                act_on(decision, topic, &[&[failure], findings].concat());
                return;
            }
        };
        let mut refusal = message::held(topic, decision.approval, findings, &code);
        if topic == Topic::Call {
            let preview = excerpt(self.guard.redactor, &question.preview, MAX_NOTICE_PREVIEW);
            decision.tell_user(&message::approval_notice(&preview, &code));
            if question.can_be_allowed(findings) {
                decision.tell_user(message::ALLOW_HINT);
                refusal +=
                    " With `handrail allow`, the user can allow it for good in this project.";
            }
        } else {
            decision.tell_user(&refusal);
        }
        decision.action = Some(Action::Block);
        decision.to_agent = Some(refusal);
        decision.code = Some(code);
    }

    fn question(&self) -> Option<Question> {
        let Event { host, session, cwd, stage, .. } = self.event;
        let cwd = cwd.as_deref().map(Path::to_string_lossy).unwrap_or_default();
        let in_session = |print: Fingerprint, preview: &str| Question {
            key: Fingerprint::of([*host, &session.id, &cwd, &print.to_string()]),
            place: format!("{host} session {} in {cwd}", session.id),
            preview: preview.to_owned(),
            whole: preview.to_owned(),
            is_local: false,
        };
        let call = match stage {
            Stage::Input { text, .. } => return Some(in_session(Fingerprint::of([text]), text)),
            Stage::Call(call) => call,
            Stage::Start | Stage::Result(..) | Stage::TurnEnd { .. } => return None,
        };
        let mut question = in_session(Fingerprint::of_call(call), &subject_of(call));
        match &call.tool {
            Tool::Shell(_) => question.is_local = true,
            // The server has no session, so its question is bound to the destination.
            Tool::Remote(remote) => {
                let destination = remote.destination.to_string();
                question.key = Fingerprint::of([*host, &destination, &question.whole]);
                question.place = format!("SSH connection {} ({destination})", remote.connection);
            }
            tool => {
                let mut arguments = call.arguments.clone();
                self.guard.redactor.json(&mut arguments);
                question.whole = format!("{} {arguments}", call.name);
                question.is_local = !matches!(tool, Tool::Mcp { .. } | Tool::Agent | Tool::Other);
            }
        }
        Some(question)
    }
}
