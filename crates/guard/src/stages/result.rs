//! After a tool has run.

use handrail_commands::{CommandLine, Unseen};
use handrail_core::{Action, Decision, Finding, Kind, ToolCall, ToolResult};

use super::{Evaluation, account, is_settled};
use crate::Fingerprint;
use crate::config::Moment;
use crate::custom::{self, Candidate};
use crate::explain::explain_all;
use crate::inquiry::Inquiry;
use crate::message::{self, Topic};
use crate::tools::shell_of;

impl Evaluation<'_> {
    pub(crate) fn result(&mut self, call: &ToolCall, result: &ToolResult) -> Decision {
        let (guard, event) = (self.guard, self.event);
        let builtins = &guard.config.builtins;
        let mut masked = builtins.redact_output.then(|| result.content.clone());
        let masks = masked.as_mut().map_or(0, |content| guard.redactor.json(content));
        let (print, outcome) = (
            Fingerprint::of_call(call),
            Fingerprint::of([result.text.as_bytes(), &[u8::from(result.failed)]]),
        );
        let (recurring, messages) = self.update(|state| {
            state.finish(event, call, print, Some(outcome));
            if event.abilities.replace_result {
                state.totals.masks += masks as u64;
            }
            (state.request.progress.call_ends(print, result), state.messages())
        });
        let text = if masks > 0 {
            guard.redactor.text(&result.text).value
        } else {
            result.text.as_str().into()
        };
        let mut findings = self.result_findings(call, &text, &messages);
        findings.extend(recurring.filter(|_| builtins.repeated_failure));
        if !event.abilities.replace_result {
            self.admit_exposure(&mut findings, masks);
        }
        let mut decision = guard.weigh(Topic::Result, findings);
        if decision.action != Some(Action::Block) && masks > 0 {
            decision.replacement = masked;
        }
        if decision.action.is_some() {
            self.update(|state| account(state, &mut decision));
        }
        decision
    }

    fn result_findings(
        &mut self,
        call: &ToolCall,
        text: &str,
        messages: &[String],
    ) -> Vec<Finding> {
        let (guard, event, when) = (self.guard, self.event, Moment::ToolResult);
        let shell = custom::selects_commands(guard.config, when).then(|| shell_of(call)).flatten();
        let commands = shell
            .and_then(|shell| Some(CommandLine::new(&shell, &Unseen).ok()?.commands()))
            .unwrap_or_default();
        let subject = Candidate {
            when,
            cwd: event.cwd.as_deref(),
            text: Some(text),
            call: Some(call),
            commands: &commands,
        };
        let mut matches = custom::matches(guard.config, subject);
        if !is_settled(&matches.findings) {
            let builtin = guard.config.builtins.semantic_output
                && guard.config.judge.scan_output
                && !text.trim().is_empty();
            let inquiry = Inquiry {
                event,
                when,
                text: Some(text),
                call: Some(call),
                messages,
                rules: &matches.questions,
                builtin,
            };
            let opinion = guard.consult(&inquiry, self.ports);
            matches.findings.extend(opinion.findings);
            if let Some(cause) = opinion.failure
                && !self.update(|state| {
                    std::mem::replace(&mut state.request.told_of_judge_failure, true)
                })
            {
                self.notices.push(format!("Handrail: results are checked locally only: {cause}."));
            }
        }
        matches.findings
    }

    /// The adapter will do what it can to keep the result from the model, but the person must know.
    fn admit_exposure(&mut self, findings: &mut Vec<Finding>, masks: usize) {
        if masks > 0 {
            let (why, instead) =
                ("This result holds a secret.", "Do not repeat, store or send it.");
            findings.push(Finding::new("redact-output", Kind::Secret, Action::Warn, why, instead));
        }
        if masks > 0 || is_settled(findings) {
            let findings = explain_all(self.guard.redactor, findings);
            self.notices
                .push(message::notice(" cannot change this result on this host", &findings));
        }
    }
}
