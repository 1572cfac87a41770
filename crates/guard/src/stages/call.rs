//! Before a tool runs.

use std::path::PathBuf;

use handrail_core::{Action, Decision, ToolCall};

use super::{Evaluation, account, is_settled};
use crate::config::{Mode, Moment};
use crate::inquiry::Inquiry;
use crate::inspect::{Effects, Inspection};
use crate::message::{self, Topic};
use crate::session::{Admission, is_source};
use crate::{Fingerprint, own_server, tell_user};

impl<'a> Evaluation<'a> {
    pub(crate) fn call(&mut self, call: &ToolCall) -> Decision {
        let (guard, event) = (self.guard, self.event);
        let print = Fingerprint::of_call(call);
        let mut admission = Admission::default();
        let (mut scratch, mut messages) = (Vec::new(), Vec::new());
        if self.ports.sessions.is_some() {
            self.update(|state| {
                admission = state.admit(guard.config, &event.session, call, print);
                scratch = state.scratch();
                messages = state.messages();
            });
        }
        let observing = guard.mode == Mode::Observe;
        let mut inspection = Inspection::default();
        if !admission.stopped || observing {
            inspection = self.inspect(call, scratch, &messages);
        }
        admission.findings.append(&mut inspection.findings);

        let mut decision = guard.weigh(Topic::Call, admission.findings);
        decision.input_runs = inspection.input_runs;
        guard.seek_consent(event, &mut decision, self.ports.approvals);
        if admission.overrun && !observing && event.abilities.end_turn {
            decision.end_turn = true;
            let lead = " ended the turn, since the agent went on after being told";
            let notice = message::notice(lead, &decision.findings);
            tell_user(&mut decision, &notice);
        }
        self.remember(call, print, &inspection.effects, &mut decision);
        decision
    }

    /// The local checks, and then the judge if they leave it anything to decide.
    fn inspect(
        &self,
        call: &ToolCall,
        scratch: Vec<PathBuf>,
        messages: &[String],
    ) -> Inspection<'a> {
        let (guard, event) = (self.guard, self.event);
        let machine = self.ports.workspace.machine(scratch);
        let mut inspection = guard.inspect(call, event.cwd.as_deref(), machine.as_ref());
        let is_for_server = own_server::will_judge(call, self.ports.workspace);
        if is_for_server {
            own_server::leave_to_server(&mut inspection, guard.config, call);
        }
        if is_settled(&inspection.findings) {
            return inspection;
        }
        let inquiry = Inquiry {
            event,
            when: Moment::ToolCall,
            text: None,
            call: Some(call),
            messages,
            rules: &inspection.questions,
            builtin: guard.config.builtins.semantic_action
                && !inspection.effects.read_only
                && !is_for_server,
        };
        let opinion = guard.consult(&inquiry, self.ports);
        inspection.findings.extend(opinion.findings);
        inspection.findings.extend(opinion.failure.and_then(|cause| guard.unjudged(&cause)));
        inspection
    }

    /// Notes what a call is about to do. Most calls leave nothing to note.
    fn remember(
        &mut self,
        call: &ToolCall,
        print: Fingerprint,
        effects: &Effects,
        decision: &mut Decision,
    ) {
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
            return;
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
        });
    }
}
