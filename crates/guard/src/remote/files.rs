//! Files that are copied, read or edited over SSH, judged as a file tool's reads and writes are.

use std::path::Path;

use handrail_commands::{FileAccess, file_risks};
use handrail_core::{
    Action, Direction, Effect, FileChange, Finding, Kind, RemoteFile, Subject, TargetChange, Tool,
    ToolCall, TransferredFile,
};
use handrail_redact::MASK;

use super::{RemoteCheck, text};
use crate::config::When;
use crate::custom::{self, Candidate};
use crate::inspect::{Inspector, MASK_WRITE};
use crate::ports::Failure;

impl RemoteCheck<'_, '_> {
    pub(super) fn transferred_file(&mut self, file: &TransferredFile) {
        let local = file.local.to_string_lossy();
        let deletes = matches!(file.change, TargetChange::Delete(_));
        let change_to = |path: &str| FileChange {
            path: path.to_owned(),
            added: file.masked_text.clone(),
            deletes,
            ..FileChange::default()
        };
        match file.direction {
            Direction::Upload => {
                if !deletes {
                    self.sent_file(&file.local);
                }
                let change = change_to(&file.remote);
                self.remote_change(&change, &file.change, Tool::Write(change.clone()));
            }
            Direction::Download => {
                if !deletes {
                    let source = Tool::Read { path: file.remote.clone() };
                    self.file(FileAccess::Send(&file.remote), source, None);
                }
                let change = change_to(&local);
                let access = match file.change {
                    TargetChange::Replace => FileAccess::Download(&local),
                    _ => FileAccess::Edit(&change),
                };
                self.file(access, Tool::Write(change.clone()), self.inspector.cwd);
            }
        }
    }

    /// A read or an edit of one file. With `sudo`, the host's lists see the command that would do the same.
    pub(super) fn remote_file(&mut self, file: &RemoteFile) -> Result<(), Failure> {
        if let Some(edit) = &file.edit {
            let change = FileChange {
                path: file.path.clone(),
                added: edit.new.clone(),
                removed: edit.old.clone(),
                deletes: false,
            };
            self.remote_change(&change, &TargetChange::Adjust, Tool::Edit(vec![change.clone()]));
            // The edit fails unless the file itself has what is replaced.
            if edit.old.matches(MASK).count() >= edit.new.matches(MASK).count() {
                self.inspection.findings.retain(|finding| finding.rule != MASK_WRITE);
            }
        } else {
            self.file(FileAccess::Read(&file.path), Tool::Read { path: file.path.clone() }, None);
            self.inspection.effects.read_only = true;
        }
        if file.as_root {
            let command = text::as_sudo_command(file);
            self.apply_lists(&self.read(&command)?, true);
        }
        Ok(())
    }

    pub(super) fn sent_file(&mut self, path: &Path) {
        let machine = self.inspector.machine;
        if machine.own_paths().iter().any(|own| machine.resolve(own) == path) {
            let why = "This file holds the credentials and the rules of the SSH hosts.";
            let instead = "Leave it to the user.";
            self.inspection.findings.push(Finding {
                subject: Subject::File(path.display().to_string()),
                effects: vec![Effect::Exposes(path.to_owned())],
                ..Finding::new("server-file", Kind::Secret, Action::Confirm, why, instead)
            });
        }
        let path = path.to_string_lossy();
        let read = Tool::Read { path: path.to_string() };
        self.file(FileAccess::Send(&path), read, self.inspector.cwd);
    }

    /// Judges a change to a file of the host. With `approvalMode = auto`, a replacement or a deletion is not held.
    fn remote_change(&mut self, change: &FileChange, kind: &TargetChange, tool: Tool) {
        let is_waived = change.added.is_empty()
            && !self.host.asks()
            && matches!(kind, TargetChange::Replace | TargetChange::Delete(_));
        let kind = if is_waived { &TargetChange::Adjust } else { kind };
        self.file(FileAccess::OnHost(change, kind), tool, None);
    }

    /// Judges one use of one file, which `tool` would also make. A remote file has no `cwd`.
    fn file(&mut self, access: FileAccess<'_>, tool: Tool, cwd: Option<&Path>) {
        let Inspector { config, call, machine, .. } = self.inspector;
        self.inspection.findings.extend(self.inspector.risks(|| file_risks(access, cwd, machine)));
        let (name, arguments) = (call.name.clone(), call.arguments.clone());
        let call = ToolCall { id: None, name, arguments, tool };
        let rules = custom::active(config, When::ToolCall);
        let about_paths = rules.filter(|rule| rule.selectors.selects_paths());
        Candidate::of_call(&call, cwd, &config.local).apply(about_paths, &mut self.inspection);
    }
}
