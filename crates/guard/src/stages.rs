//! What happens at each moment. The session is never locked while a check or the judge runs.

use handrail_commands::{Reading, Unseen};
use handrail_core::{Action, Decision, Event, Finding, Kind, ToolCall, ToolResult};

use crate::config::{Mode, Moment};
use crate::consent::vouch_to_ssh_server;
use crate::custom::{self, Subject};
use crate::inquiry::Inquiry;
use crate::inspect::Effects;
use crate::message::{self, Topic};
use crate::ports::{Failure, Ports};
use crate::session::{agent_name, is_source};
use crate::tools::shell_of;
use crate::{Fingerprint, Guard, SessionState, tell_user};

/// The work on one event.
pub(crate) struct Hearing<'a> {
    pub(crate) guard: Guard<'a>,
    pub(crate) event: &'a Event,
    pub(crate) ports: Ports<'a>,
    /// For the person, whatever the decision.
    pub(crate) notices: Vec<String>,
}

impl Hearing<'_> {
    pub(crate) fn start(&mut self) -> Result<Decision, Failure> {
        self.update(|_| Decision::default())
    }

    pub(crate) fn input(&mut self, text: &str, from_person: bool) -> Result<Decision, Failure> {
        let guard = self.guard;
        let findings = self.text_findings(Moment::Input, text)?;
        let mut decision = guard.weigh(Topic::Message, findings);
        guard.seek_consent(self.event, &mut decision, self.ports.approvals)?;
        let renews = from_person
            && agent_name(&self.event.session).is_none()
            && decision.action != Some(Action::Block);
        let task = self.ports.judge.filter(|_| renews).map(|_| guard.task_excerpt(text));
        self.update_if_possible(|state| {
            if renews {
                state.begin_request(guard.config, task.clone());
            }
            account(state, &mut decision);
        });
        Ok(decision)
    }

    pub(crate) fn call(&mut self, call: &ToolCall) -> Result<Decision, Failure> {
        let (guard, event, ports) = (self.guard, self.event, self.ports);
        let print = Fingerprint::of_call(call);
        let (admission, scratch, messages) = self.update(|state| {
            (
                state.admit(guard.config, &event.session, call, print),
                state.scratch(),
                state.messages(),
            )
        })?;
        let mut findings = admission.findings;
        let mut effects = Effects::default();
        let observing = guard.mode == Mode::Observe;
        if !admission.stopped || observing {
            let inspection = guard.inspect(
                call,
                event.cwd.as_deref(),
                ports.workspace.machine(scratch).as_ref(),
            );
            findings.extend(inspection.findings);
            effects = inspection.effects;
            if !is_settled(&findings) {
                let builtin = guard.config.builtins.semantic_action && !effects.read_only;
                let (when, rules) = (Moment::ToolCall, &inspection.questions);
                let inquiry = Inquiry {
                    event,
                    when,
                    text: None,
                    call: Some(call),
                    messages: &messages,
                    rules,
                    builtin,
                };
                let opinion = guard.consult(&inquiry, ports);
                findings.extend(opinion.findings);
                findings.extend(opinion.failure.and_then(|cause| guard.unjudged(&cause)));
            }
        }
        let mut decision = guard.weigh(Topic::Call, findings);
        let needed_consent = decision.action == Some(Action::Confirm);
        guard.seek_consent(event, &mut decision, ports.approvals)?;
        if let Some(approvals) = ports.approvals {
            vouch_to_ssh_server(
                call,
                needed_consent && decision.action != Some(Action::Block),
                approvals,
            )?;
        }
        if admission.overrun && !observing && event.abilities.end_turn {
            decision.end_turn = true;
            let notice = message::notice(
                " ended the turn, since the agent went on after being told",
                &decision.findings,
            );
            tell_user(&mut decision, &notice);
        }
        self.remember(call, print, &effects, &mut decision)?;
        Ok(decision)
    }

    /// Notes what a call is about to do. Most calls leave nothing to note.
    fn remember(
        &mut self,
        call: &ToolCall,
        print: Fingerprint,
        effects: &Effects,
        decision: &mut Decision,
    ) -> Result<(), Failure> {
        let (event, workspace) = (self.event, self.ports.workspace);
        let created: Vec<_> = effects
            .written
            .iter()
            .filter(|path| path.is_absolute() && workspace.is_absent(path))
            .collect();
        let changes_source =
            effects.written.iter().any(|path| is_source(path, event.cwd.as_deref()));
        if decision.action.is_none() && created.is_empty() && !changes_source && !effects.verifies {
            return Ok(());
        }
        self.update(|state| {
            account(state, decision);
            if decision.action == Some(Action::Block) {
                return state.finish(event, call, print, None);
            }
            for path in &created {
                state.remember_created(path);
            }
            if changes_source {
                state.request.progress.source_changes();
            }
            if effects.verifies {
                state.request.progress.verification_starts(print);
            }
        })
    }

    pub(crate) fn result(&mut self, call: &ToolCall, result: &ToolResult) -> Decision {
        let (guard, event) = (self.guard, self.event);
        let builtins = &guard.config.builtins;
        let mut masked = builtins.redact_output.then(|| result.content.clone());
        let masks = masked.as_mut().map_or(0, |content| guard.redactor.json(content));
        let (print, outcome) = (
            Fingerprint::of_call(call),
            Fingerprint::of([result.text.as_bytes(), &[u8::from(result.failed)]]),
        );
        let (recurring, messages) = self.update_if_possible(|state| {
            state.finish(event, call, print, Some(outcome));
            state.totals.masks += masks as u64;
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
            self.cannot_replace(&mut findings, masks);
        }
        let mut decision = guard.weigh(Topic::Result, findings);
        if decision.action != Some(Action::Block) && masks > 0 {
            decision.replacement = masked;
        }
        if decision.action.is_some() {
            self.update_if_possible(|state| account(state, &mut decision));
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
            .and_then(|shell| Some(Reading::new(&shell, &Unseen).ok()?.commands()))
            .unwrap_or_default();
        let subject = Subject {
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
                && !self.update_if_possible(|state| {
                    std::mem::replace(&mut state.request.told_of_judge_failure, true)
                })
            {
                self.notices.push(format!("Handrail: results are checked locally only: {cause}."));
            }
        }
        matches.findings
    }

    /// Where the model gets the result regardless, all that is left is to tell it and the person.
    fn cannot_replace(&mut self, findings: &mut Vec<Finding>, masks: usize) {
        if masks > 0 {
            findings.push(Finding::new(
                "redact-output",
                Kind::Secret,
                Action::Block,
                "This result holds a secret.",
                "",
            ));
        }
        if is_settled(findings) {
            self.notices.push(message::notice(
                " cannot keep this result from the model on this host",
                findings,
            ));
        }
        for finding in findings.iter_mut().filter(|finding| finding.action == Action::Block) {
            (finding.action, finding.instead) =
                (Action::Warn, "Do not repeat, store or send what it holds.".into());
        }
    }

    pub(crate) fn turn_end(&mut self, reply: &str) -> Result<Decision, Failure> {
        let (guard, event) = (self.guard, self.event);
        let mut findings = self.text_findings(Moment::TurnEnd, reply)?;
        let checks_completion =
            guard.config.builtins.completion_check && agent_name(&event.session).is_none();
        let can_continue = event.abilities.force_continue && guard.mode == Mode::Guard;
        let continues = self.update(|state| {
            // With the budget spent, the agent could not run a check if it wanted to.
            let spent = guard.config.budget.enabled
                && state.calls_used() >= guard.config.budget.max_calls.get();
            if checks_completion && !spent {
                findings.extend(state.request.progress.reminder());
            }
            let continues = can_continue
                && !findings.is_empty()
                && !state.request.continued
                && state.take_nudge();
            state.request.continued |= continues;
            continues
        })?;
        let mut decision = guard.weigh(Topic::Message, findings);
        if continues {
            decision.action = Some(Action::Block);
        } else if decision.action.take().is_some() {
            (decision.to_agent, decision.to_user) =
                (None, Some(message::notice("", &decision.findings)));
        }
        Ok(decision)
    }

    fn text_findings(&mut self, when: Moment, text: &str) -> Result<Vec<Finding>, Failure> {
        let event = self.event;
        let subject = Subject {
            when,
            cwd: event.cwd.as_deref(),
            text: Some(text),
            call: None,
            commands: &[],
        };
        let mut matches = custom::matches(self.guard.config, subject);
        if !matches.questions.is_empty() && !is_settled(&matches.findings) {
            let (messages, rules) = (&self.update(|state| state.messages())?, &matches.questions);
            let inquiry = Inquiry {
                event,
                when,
                text: Some(text),
                call: None,
                messages,
                rules,
                builtin: false,
            };
            matches.findings.extend(self.guard.consult(&inquiry, self.ports).findings);
        }
        Ok(matches.findings)
    }

    /// Changes the session, and picks up what the person is to be told once.
    fn update<T: Default>(
        &mut self,
        mut change: impl FnMut(&mut SessionState) -> T,
    ) -> Result<T, Failure> {
        let (config, judged, notices) =
            (self.guard.config, self.ports.judge.is_some(), &mut self.notices);
        self.ports.update(self.event, |state| {
            if std::mem::take(&mut state.was_damaged) {
                notices.push("Handrail: this session's saved state was damaged, so its counts start again.".into());
            }
            if !std::mem::replace(&mut state.greeted, true) {
                let idle = config.without_effect();
                if !idle.is_empty() {
                    notices.push(format!("Handrail: these settings have no effect: {}.", idle.join(", ")));
                }
                if judged {
                    notices.push("Handrail: the judge is on, so redacted excerpts of this session are sent to it.".into());
                }
            }
            change(state)
        })
    }

    /// For moments whose answer is right without the session. The next call is refused if it is still out of reach.
    fn update_if_possible<T: Default>(&mut self, change: impl FnMut(&mut SessionState) -> T) -> T {
        self.update(change).unwrap_or_else(|failure| {
            self.notices.push(message::notice("", &[*failure]));
            T::default()
        })
    }
}

/// Nothing that the judge says could change the outcome.
fn is_settled(findings: &[Finding]) -> bool {
    findings.iter().any(|finding| finding.action == Action::Block)
}

/// Counts a refusal, or pays for a nudge and drops it if none is left.
fn account(state: &mut SessionState, decision: &mut Decision) {
    match decision.action {
        Some(Action::Block) => state.totals.blocks += 1,
        Some(Action::Warn) if !state.take_nudge() => {
            // The budget's warning comes only once, and spares more tokens than it costs.
            let kept: Vec<_> = decision
                .findings
                .iter()
                .filter(|finding| finding.kind == Kind::Budget)
                .cloned()
                .collect();
            decision.to_agent = (!kept.is_empty()).then(|| message::nudge(&kept));
            decision.action = decision.action.filter(|_| !kept.is_empty());
        }
        Some(Action::Warn | Action::Confirm) | None => {}
    }
}
