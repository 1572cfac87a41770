//! Getting a person's yes. Anything else is a no, and every no carries a code for `handrail approve`.

use std::time::Duration;

use handrail_core::{Explanation, Kind};
use serde::Serialize;
use serde_json::json;
use tokio::task::block_in_place;

use super::{Entry, Gate, Intent};
use crate::failure::{Stop, Unapproved, fields};
use crate::policy::PATTERN_RULE;
use crate::protocol::{Answer, Caller};

const PATIENCE: Duration = Duration::from_mins(5);

/// How a request stands with the person, as the audit records it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Approval {
    /// None was needed.
    None,
    /// A yes in the client's form.
    Accepted,
    /// A yes given earlier, by `handrail approve` or at a host hook's prompt.
    Redeemed,
    Declined,
    Timeout,
    CannotAsk,
}

/// A call as a host's hook sees it: without its directory or input, and with no alias resolved.
#[derive(Clone, Copy)]
pub struct HookView<'a> {
    pub connection: &'a str,
    pub command: &'a str,
}

impl Gate {
    /// Whether a person said yes at a hook to all that is `held`. Hooks ask only about the user's own rules.
    pub(super) fn hook_has_asked(
        &self,
        intent: &Intent<'_>,
        held: &[Explanation],
    ) -> Result<bool, Stop> {
        let Intent::Run { hook_view: Some(view), .. } = intent else { return Ok(false) };
        let is_users_rule =
            |finding: &Explanation| finding.kind == Kind::Custom && finding.rule != PATTERN_RULE;
        if held.is_empty() || !held.iter().all(is_users_rule) {
            return Ok(false);
        }
        Ok(block_in_place(|| self.runtime.redeem_vouched(view.connection, view.command))?)
    }

    /// Returns only if a person has agreed to `subject` on the entry's connection.
    pub(super) async fn approve(
        &self,
        entry: &mut Entry,
        subject: &str,
        findings: &[Explanation],
        caller: &Caller,
    ) -> Result<(), Stop> {
        // What leaves this function is shown or stored, and the guard does not know the hosts' passwords.
        let mask = |finding: &Explanation| Explanation {
            command: self.redact(&finding.command),
            ..finding.clone()
        };
        let findings: Vec<Explanation> = findings.iter().map(mask).collect();
        entry.rules = findings.iter().map(|finding| finding.rule.to_string()).collect();
        entry.approval = if block_in_place(|| self.runtime.redeem(&entry.connection, subject))? {
            Approval::Redeemed
        } else {
            let question = self.runtime.question(&self.redact(subject), &findings);
            ask(format!("On the SSH host {:?}:\n{question}", entry.connection), caller).await
        };
        let cause = match entry.approval {
            Approval::None | Approval::Accepted | Approval::Redeemed => return Ok(()),
            Approval::Declined => "The user or the client declined.",
            Approval::Timeout => "Nobody answered the request for approval.",
            Approval::CannotAsk => "This client cannot ask for approval.",
        };
        self.record_unapproved(entry);
        let held = block_in_place(|| self.runtime.hold(&entry.connection, subject, &findings))?;
        Err(Stop::Unapproved(Unapproved {
            reason: format!("{cause} {}", held.refusal),
            code: held.code,
        }))
    }
}

async fn ask(question: String, caller: &Caller) -> Approval {
    let form = fields(
        json!({"confirm": {"type": "boolean", "title": "Allow this once", "default": false}}),
    );
    match caller.ask(question, form, PATIENCE).await {
        Answer::Filled(form) if form["confirm"] == true => Approval::Accepted,
        Answer::Filled(_) | Answer::Declined => Approval::Declined,
        Answer::Unanswered => Approval::Timeout,
        Answer::CannotAsk => Approval::CannotAsk,
    }
}
