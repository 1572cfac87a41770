//! After a tool has run.

use handrail_commands::CommandLine;
use handrail_core::{Approval, Decision, Finding, ToolCall, ToolResult};

use super::{Evaluation, account, is_settled};
use crate::Fingerprint;
use crate::config::Moment;
use crate::custom::{self, Candidate};
use crate::inquiry::Inquiry;
use crate::message::Topic;
use crate::ports::Custody;
use crate::tools::shell_of;

impl Evaluation<'_> {
    pub(crate) fn result(&mut self, call: &ToolCall, result: &ToolResult) -> Decision {
        let (guard, event) = (self.guard, self.event);
        let builtins = &guard.config.builtins;
        let masked = guard.mask(result);
        let print = Fingerprint::of_call(call);
        let outcome = Fingerprint::of_result(&result.text, result.failed);
        let mut accepted = None;
        let (recurring, messages) = self.update(|state| {
            accepted = state.accept(event, call, print);
            state.finish(event, call, print, Some(outcome));
            if event.abilities.replace_result {
                state.totals.masks += masked.tally.masks as u64;
            }
            (state.request.progress.call_ends(print, result), state.messages())
        });
        let (saved, mut findings) = self.compare(call);
        findings.extend(self.result_findings(call, &masked.text, &messages));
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

    fn result_findings(
        &mut self,
        call: &ToolCall,
        text: &str,
        messages: &[String],
    ) -> Vec<Finding> {
        let config = self.guard.config;
        let when = Moment::ToolResult;
        let mut commands = Vec::new();
        if custom::selects_commands(config, when)
            && let Some(shell) = shell_of(call)
        {
            let machine = self.ports.workspace.machine(Custody::NO_SESSION);
            let line = CommandLine::new(&shell, machine.as_ref());
            commands = line.map(|line| line.commands()).unwrap_or_default();
        }
        let cwd = self.event.cwd.as_deref();
        let candidate =
            Candidate { when, cwd, text: Some(text), call: Some(call), commands: &commands };
        let mut matches = custom::matches(config, candidate);
        if is_settled(&matches.findings) {
            return matches.findings;
        }
        let builtin =
            config.builtins.semantic_output && config.judge.scan_output && !text.trim().is_empty();
        let inquiry = Inquiry { candidate, messages, rules: &matches.questions, builtin };
        let opinion = self.guard.consult(&inquiry, self.ports);
        matches.findings.extend(opinion.findings);
        if let Some(cause) = opinion.failure
            && self.is_first_time(|state| &mut state.request.told_of_judge_failure)
        {
            self.notices.push(format!("Handrail: results are checked locally only: {cause}."));
        }
        matches.findings
    }
}
