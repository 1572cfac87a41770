//! After a tool has run.

use handrail_commands::CommandLine;
use handrail_core::{Approval, Decision, Finding, ToolCall, ToolResult};

use super::{Evaluation, account};
use crate::Fingerprint;
use crate::config::When;
use crate::custom::{self, Candidate};
use crate::inquiry::Inquiry;
use crate::inspect::Inspection;
use crate::message::Topic;
use crate::ports::Custody;
use crate::session::SessionCall;
use crate::tools::shell_of;

impl Evaluation<'_> {
    pub(crate) fn result(&mut self, call: &ToolCall, result: &ToolResult) -> Decision {
        let (guard, event) = (self.guard, self.event);
        let builtins = &guard.config.builtins;
        let masked = guard.mask(result);
        let session_call = SessionCall::new(call, &event.session);
        let outcome = Fingerprint::of_result(&result.text, result.failed);
        let mut accepted = None;
        let (recurring, messages) = self.update(|state| {
            accepted = state.accept(session_call);
            state.finish(session_call, Some(outcome));
            if event.abilities.replace_result {
                state.totals.masks += masked.tally.masks as u64;
            }
            (state.request.progress.call_ends(session_call.print, result), state.messages())
        });
        let (saved, mut findings) = self.finish_saving(call);
        findings.extend(self.check_result(call, &masked.text, &messages));
        if builtins.repeated_failure {
            findings.extend(recurring);
        }
        findings.extend(self.unmaskable(&masked));
        let mut decision = guard.weigh(Topic::Result, findings);
        decision.saved = saved;
        decision.answers.extend(accepted.map(|id| (id, Approval::Accepted)));
        if decision.action.is_some() {
            self.update(|state| account(state, &mut decision));
        }
        self.apply_masks(masked, &mut decision);
        decision
    }

    fn check_result(&mut self, call: &ToolCall, text: &str, messages: &[String]) -> Vec<Finding> {
        let config = self.guard.config;
        let when = When::ToolResult;
        let mut inspection = Inspection::default();
        if custom::selects_commands(config, when)
            && let Some(shell) = shell_of(call)
        {
            let machine = self.ports.workspace.machine(Custody::NO_SESSION);
            let line = CommandLine::new(&shell, machine.as_ref());
            inspection.commands = line.map(|line| line.commands()).unwrap_or_default();
        }
        let cwd = self.event.cwd.as_deref();
        let candidate =
            Candidate { when, cwd, local: &config.local, text: Some(text), call: Some(call) };
        candidate.apply(custom::active(config, when), &mut inspection);
        let builtin =
            config.builtins.semantic_output && config.judge.scan_output && !text.trim().is_empty();
        if let Err(cause) = self.consult(&Inquiry { candidate, messages, builtin }, &mut inspection)
            && self.is_first_time(|state| &mut state.request.told_of_judge_failure)
        {
            self.notify(&format!("results are checked locally only: {cause}."));
        }
        inspection.findings
    }
}
