//! Before a tool runs.

use handrail_core::{Action, Decision, ToolCall};

use super::{Hearing, account, is_settled};
use crate::config::{Mode, Moment};
use crate::consent::vouch_to_ssh_server;
use crate::inquiry::Inquiry;
use crate::inspect::Effects;
use crate::message::{self, Topic};
use crate::ports::Failure;
use crate::session::is_source;
use crate::{Fingerprint, tell_user};

impl Hearing<'_> {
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
        if decision.action.is_none()
            && created.is_empty()
            && !effects.moves
            && !changes_source
            && !effects.verifies
        {
            return Ok(());
        }
        self.update(|state| {
            account(state, decision);
            if decision.action == Some(Action::Block) {
                return state.finish(event, call, print, None);
            }
            if effects.moves {
                state.forget_created(&effects.written);
            } else {
                for path in &created {
                    state.remember_created(path);
                }
            }
            if changes_source {
                state.request.progress.source_changes();
            }
            if effects.verifies {
                state.request.progress.verification_starts(print);
            }
        })
    }
}
