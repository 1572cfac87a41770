//! Before a tool runs.

use std::path::{Path, PathBuf};

use handrail_commands::project_of;
use handrail_core::{Action, Approval, Decision, Explanation, Finding, Kind, Tool, ToolCall};

use super::saving::at_stake;
use super::{Evaluation, account, is_settled};
use crate::config::Mode;
use crate::custom::Candidate;
use crate::inquiry::Inquiry;
use crate::inspect::{Effects, Inspection, Inspector};
use crate::message::{self, Topic};
use crate::own_server;
use crate::ports::Custody;
use crate::session::{Admission, SessionCall, changes_only_comments, is_source};
use crate::tools::{paths_of, resolve};

impl<'a> Evaluation<'a> {
    pub(crate) fn call(&mut self, call: &ToolCall) -> Decision {
        let (guard, event) = (self.guard, self.event);
        let session_call = SessionCall::new(call, &event.session);
        let mut admission = Admission::default();
        let mut turn = None;
        let mut messages = Vec::new();
        if self.ports.sessions.is_some() {
            let files = self.project_files(call);
            self.update(|state| {
                admission = state.admit(guard.config, event, session_call, &files);
                turn = Some(state.turn(event));
                messages = state.messages();
            });
        }
        let turn = if self.lost_state { None } else { turn };
        let custody = Custody { cwd: event.cwd.as_deref(), turn, unsaved: Some(&[]) };
        let observing = guard.mode == Mode::Observe;
        let mut inspection = Inspection::default();
        if !is_settled(&admission.findings) || observing {
            inspection = self.inspect(call, custody);
            self.consult_on_call(call, &messages, &mut inspection);
        }
        inspection.findings.splice(..0, admission.findings);
        inspection.effects.touched.extend(at_stake(&inspection.findings));

        let mut decision = self.settle(call, inspection.findings.clone());
        if decision.action != Some(Action::Block) {
            self.save_first(call, &inspection, custody, &mut decision);
        }
        decision.input_runs = inspection.input_runs;
        if admission.overrun && !observing && event.abilities.end_turn {
            decision.end_turn = true;
            let lead = " ended the turn, since the agent went on after being told";
            decision.tell_user(&message::notice(lead, &decision.findings));
        }
        self.remember(session_call, &inspection.effects, &mut decision);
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

    fn settle(&self, call: &ToolCall, findings: Vec<Finding>) -> Decision {
        let is_allowed = |it: &Finding| self.guard.allows(it, call, self.event.cwd.as_deref());
        let (allowed, findings): (Vec<_>, Vec<_>) = findings.into_iter().partition(is_allowed);
        let mut decision = self.guard.weigh(Topic::Call, findings);
        self.seek_consent(&mut decision);
        if !allowed.is_empty() && decision.action < Some(Action::Confirm) {
            decision.approval = Approval::Allowed;
        }
        decision
    }

    /// Saves what a call that may run would destroy. The checks counted on that, so if it fails
    /// for something that the call names, they are asked again.
    fn save_first(
        &mut self,
        call: &ToolCall,
        inspection: &Inspection<'_>,
        custody: Custody<'_>,
        decision: &mut Decision,
    ) {
        let is_held = decision.approval != Approval::None
            && inspection.findings.iter().any(|finding| finding.kind != Kind::Budget);
        let saving = self.save(call, &inspection.effects, custody.turn, is_held);
        let unsaved = saving.as_ref().map(|saving| saving.named_unsaved.as_slice());
        if !is_held && unsaved.is_none_or(|paths| !paths.is_empty()) {
            let mut losses = self.inspect(call, Custody { unsaved, ..custody }).findings;
            losses.retain(|finding| finding.kind == Kind::Destructive);
            *decision = self.settle(call, [inspection.findings.clone(), losses].concat());
            if decision.action == Some(Action::Block) {
                self.finish_saving(call);
            }
        }
        decision.saved = saving.map_or(0, |saving| saving.saved);
    }

    fn inspect(&self, call: &ToolCall, custody: Custody<'_>) -> Inspection<'a> {
        let machine = &*self.ports.workspace.machine(custody);
        Inspector { config: self.guard.config, call, cwd: custody.cwd, machine }.inspect()
    }

    /// Leaves to the SSH server what it will judge itself, and asks the judge about the rest.
    fn consult_on_call(
        &self,
        call: &ToolCall,
        messages: &[String],
        inspection: &mut Inspection<'_>,
    ) {
        let config = self.guard.config;
        let is_for_server = own_server::will_judge(call, self.ports.workspace);
        if is_for_server {
            own_server::leave_to_server(inspection, config, call);
        }
        let builtin =
            config.builtins.semantic_action && !inspection.effects.read_only && !is_for_server;
        let candidate = Candidate::of_call(call, self.event.cwd.as_deref(), &config.local);
        if let Err(cause) = self.consult(&Inquiry { candidate, messages, builtin }, inspection) {
            inspection.findings.extend(self.unjudged(&cause));
        }
    }

    /// Notes what a call is about to do. Most calls leave nothing to note.
    fn remember(&mut self, call: SessionCall<'_>, effects: &Effects, decision: &mut Decision) {
        let writes_source = |path: &PathBuf| is_source(path, self.event.cwd.as_deref());
        let changes_source =
            effects.written.iter().any(writes_source) && !changes_only_comments(call.call);
        if decision.action.is_none() && !changes_source && !effects.verifies {
            return;
        }
        self.update(|state| {
            account(state, decision);
            if decision.action == Some(Action::Block) {
                return state.finish(call, None);
            }
            if let Some(id) = decision.question.clone() {
                let is_about_budget =
                    |it: &Explanation| it.kind == Kind::Budget && it.action == Action::Confirm;
                let renews = decision.findings.iter().any(is_about_budget);
                state.ask(call, id, renews);
            }
            if changes_source {
                state.request.progress.source_changes();
            }
            if effects.verifies {
                state.request.progress.verification_starts(call.print);
            }
        });
    }
}
