//! Resolves a `confirm`: by a person's yes, by a question, or by a refusal with an approval code.

use handrail_core::{
    Action, Answer, Approval, Consent, Decision, Event, Explanation, Stage, Tool, ToolCall,
};

use crate::message::{self, Topic};
use crate::ports::{ApprovalRequest, Approvals};
use crate::text::excerpt;
use crate::tools::subject_of;
use crate::weigh::act_on;
use crate::{Fingerprint, Guard, can_be_allowed, explain};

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

impl Guard<'_> {
    pub(crate) fn seek_consent(
        &self,
        event: &Event,
        decision: &mut Decision,
        approvals: Option<&dyn Approvals>,
    ) {
        if decision.action != Some(Action::Confirm) {
            return;
        }
        let (Some(approvals), Some(question)) = (approvals, self.question(event)) else { return };
        let topic = Topic::of(&event.stage);
        let mut findings = decision.findings.clone();
        findings.retain(|finding| self.enforces(topic, finding));

        decision.approval = match event.abilities.consent {
            Consent::Answered(Answer::Yes) => Approval::Accepted,
            Consent::Answered(Answer::No) => Approval::Declined,
            Consent::Answered(Answer::Silence) => Approval::Timeout,
            // A store that cannot be used holds no approval.
            _ if approvals.redeem(question.key) == Ok(true) => Approval::Redeemed,
            Consent::Askable => Approval::Asked,
            Consent::Unreachable => Approval::CannotAsk,
        };
        if matches!(event.abilities.consent, Consent::Answered(_))
            || decision.approval == Approval::Asked
        {
            decision.question = Some(format!("{:08x}", question.key.short()));
        }
        match decision.approval {
            Approval::None | Approval::Allowed => {}
            Approval::Accepted | Approval::Redeemed => {
                findings.retain(|finding| finding.action == Action::Warn);
                act_on(decision, topic, &findings);
            }
            Approval::Asked => {
                let preview = excerpt(self.redactor, &question.preview, MAX_PREVIEW);
                decision.tell_user(&message::question(topic, &preview, &findings));
                if question.can_be_allowed(&findings) {
                    decision.tell_user(message::ALLOW_HINT);
                }
            }
            Approval::Declined | Approval::Timeout | Approval::CannotAsk => {
                self.hold(decision, topic, &question, &findings, approvals);
            }
        }
    }

    /// Refuses, and files a request that `handrail approve` can grant.
    fn hold(
        &self,
        decision: &mut Decision,
        topic: Topic,
        question: &Question,
        findings: &[Explanation],
        approvals: &dyn Approvals,
    ) {
        let request = ApprovalRequest {
            key: question.key,
            place: excerpt(self.redactor, &question.place, MAX_PREVIEW),
            subject: excerpt(self.redactor, &question.whole, MAX_SUBJECT),
            reasons: message::reasons(findings),
        };
        let code = match approvals.request(request) {
            Ok(code) => code,
            Err(failure) => {
                let failure = explain(self.redactor, &failure);
                decision.findings.insert(0, failure.clone());
                act_on(decision, topic, &[&[failure], findings].concat());
                return;
            }
        };
        let mut refusal = message::held(topic, decision.approval, findings, &code);
        if topic == Topic::Call {
            let preview = excerpt(self.redactor, &question.preview, MAX_NOTICE_PREVIEW);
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

    fn question(&self, event: &Event) -> Option<Question> {
        let cwd = event.cwd.as_deref().map(|cwd| cwd.to_string_lossy()).unwrap_or_default();
        let in_session = |print: Fingerprint, preview: String, whole: String| Question {
            key: Fingerprint::of([event.host, &event.session.id, &cwd, &print.to_string()]),
            place: format!("{} session {} in {cwd}", event.host, event.session.id),
            preview,
            whole,
            is_local: matches!(&event.stage, Stage::Call(call) if !matches!(call.tool, Tool::Mcp { .. } | Tool::Agent | Tool::Other)),
        };
        match &event.stage {
            Stage::Input { text, .. } => {
                Some(in_session(Fingerprint::of([text]), text.clone(), text.clone()))
            }
            Stage::Call(call @ ToolCall { tool: Tool::Remote(remote), .. }) => {
                let whole = subject_of(call).into_owned();
                let destination = remote.destination.to_string();
                Some(Question {
                    key: Fingerprint::of([event.host, &destination, &whole]),
                    place: format!("SSH connection {} ({destination})", remote.connection),
                    preview: whole.clone(),
                    whole,
                    is_local: false,
                })
            }
            Stage::Call(call) => {
                let preview = subject_of(call).into_owned();
                Some(in_session(Fingerprint::of_call(call), preview, self.with_arguments(call)))
            }
            Stage::Start | Stage::Result(..) | Stage::TurnEnd { .. } => None,
        }
    }

    fn with_arguments(&self, call: &ToolCall) -> String {
        if let Tool::Shell(shell) = &call.tool {
            return shell.command.clone();
        }
        let mut arguments = call.arguments.clone();
        self.redactor.json(&mut arguments);
        format!("{} {arguments}", call.name)
    }
}
