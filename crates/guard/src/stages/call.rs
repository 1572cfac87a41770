//! Before a tool runs.

use std::path::{Path, PathBuf};

use handrail_commands::project_of;
use handrail_core::{Action, Approval, Decision, Explanation, Finding, Kind, Tool, ToolCall};

use super::saving::at_stake;
use super::{Evaluation, account, is_settled};
use crate::config::Mode;
use crate::custom::Candidate;
use crate::inquiry::Inquiry;
use crate::inspect::{Effects, Inspection};
use crate::message::{self, Topic};
use crate::ports::Custody;
use crate::session::{Admission, changes_only_comments, is_source};
use crate::tools::{paths_of, resolve};
use crate::{Fingerprint, own_server};

impl<'a> Evaluation<'a> {
    pub(crate) fn call(&mut self, call: &ToolCall) -> Decision {
        let (guard, event) = (self.guard, self.event);
        let print = Fingerprint::of_call(call);
        let mut admission = Admission::default();
        let mut turn = None;
        let mut messages = Vec::new();
        if self.ports.sessions.is_some() {
            let files = self.project_files(call);
            self.update(|state| {
                admission = state.admit(guard.config, event, call, print, &files);
                turn = Some(state.turn(event));
                messages = state.messages();
            });
        }
        let turn = if self.lost_state { None } else { turn };
        let custody = Custody { cwd: event.cwd.as_deref(), turn, unsaved: Some(&[]) };
        let observing = guard.mode == Mode::Observe;
        let mut inspection = Inspection::default();
        if !admission.stopped || observing {
            inspection = self.inspect(call, custody, &messages);
        }
        admission.findings.append(&mut inspection.findings);
        inspection.effects.touched.extend(at_stake(&admission.findings));

        let mut decision = self.settle(call, admission.findings.clone());
        if decision.action != Some(Action::Block) {
            decision =
                self.save_first(call, &inspection.effects, custody, admission.findings, decision);
        }
        decision.input_runs = inspection.input_runs;
        if admission.overrun && !observing && event.abilities.end_turn {
            decision.end_turn = true;
            let lead = " ended the turn, since the agent went on after being told";
            decision.tell_user(&message::notice(lead, &decision.findings));
        }
        self.remember(call, print, &inspection.effects, &mut decision);
        decision
    }

    /// The files that a file tool reads or edits, if they are all the project's.
    fn project_files(&self, call: &ToolCall) -> Vec<PathBuf> {
        let (Tool::Read { .. } | Tool::Write(_) | Tool::Edit(_), Some(cwd)) =
            (&call.tool, self.event.cwd.as_deref())
        else {
            return Vec::new();
        };
        let files: Vec<_> =
            paths_of(call).into_iter().map(|path| resolve(Some(cwd), path)).collect();
        let are_within = |folder: &Path| files.iter().all(|file| file.starts_with(folder));
        let project =
            || project_of(cwd, self.ports.workspace.machine(Custody::NO_SESSION).as_ref());
        if are_within(cwd) || project().is_some_and(|root| are_within(&root)) {
            files
        } else {
            Vec::new()
        }
    }

    fn settle(&self, call: &ToolCall, mut findings: Vec<Finding>) -> Decision {
        let was_allowed = self.guard.drop_allowed(&mut findings, call, self.event.cwd.as_deref());
        let mut decision = self.guard.weigh(Topic::Call, findings);
        self.guard.seek_consent(self.event, &mut decision, self.ports.approvals);
        if was_allowed && decision.action < Some(Action::Confirm) {
            decision.approval = Approval::Allowed;
        }
        decision
    }

    /// Saves what a call that may run would destroy. The checks counted on that, so if it fails
    /// for something that the call names, they are asked again.
    fn save_first(
        &mut self,
        call: &ToolCall,
        effects: &Effects,
        custody: Custody<'_>,
        mut findings: Vec<Finding>,
        mut decision: Decision,
    ) -> Decision {
        let is_held = decision.approval != Approval::None
            && findings.iter().any(|finding| finding.kind != Kind::Budget);
        let saving = self.save(call, effects, custody.turn, is_held).ok();
        let unsaved = saving.as_ref().map(|saving| saving.named_unsaved.as_slice());
        if !is_held && unsaved.is_none_or(|paths| !paths.is_empty()) {
            let machine = self.ports.workspace.machine(Custody { unsaved, ..custody });
            let again = self.guard.inspect(call, custody.cwd, machine.as_ref()).findings;
            findings.extend(again.into_iter().filter(|finding| finding.kind == Kind::Destructive));
            decision = self.settle(call, findings);
            if decision.action == Some(Action::Block) {
                self.compare(call);
            }
        }
        decision.saved = saving.map_or(0, |saving| saving.saved);
        decision
    }

    /// The local checks, and then the judge if they leave it anything to decide.
    fn inspect(
        &self,
        call: &ToolCall,
        custody: Custody<'_>,
        messages: &[String],
    ) -> Inspection<'a> {
        let guard = self.guard;
        let machine = self.ports.workspace.machine(custody);
        let mut inspection = guard.inspect(call, custody.cwd, machine.as_ref());
        let is_for_server = own_server::will_judge(call, self.ports.workspace);
        if is_for_server {
            own_server::leave_to_server(&mut inspection, guard.config, call);
        }
        if is_settled(&inspection.findings) {
            return inspection;
        }
        let builtin = guard.config.builtins.semantic_action
            && !inspection.effects.read_only
            && !is_for_server;
        let candidate = Candidate::of_call(call, custody.cwd);
        let inquiry = Inquiry { candidate, messages, rules: &inspection.questions, builtin };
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
        let event = self.event;
        let changes_source =
            effects.written.iter().any(|path| is_source(path, event.cwd.as_deref()))
                && !changes_only_comments(call);
        if decision.action.is_none() && !changes_source && !effects.verifies {
            return;
        }
        self.update(|state| {
            account(state, decision);
            if decision.action == Some(Action::Block) {
                return state.finish(event, call, print, None);
            }
            if let Some(id) = decision.question.clone() {
                let is_about_budget =
                    |it: &Explanation| it.kind == Kind::Budget && it.action == Action::Confirm;
                let renews = decision.findings.iter().any(is_about_budget);
                state.ask(event, call, print, id, renews);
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
