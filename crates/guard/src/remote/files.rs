//! Files that leave or reach this machine, judged as a file tool's reads and writes are.

use std::path::{Path, PathBuf};

use handrail_commands::FileAccess;
use handrail_core::{
    Action, Direction, Effect, FileChange, Finding, Kind, Subject, Tool, ToolCall, TransferredFile,
};

use super::RemoteCheck;
use crate::custom;

impl RemoteCheck<'_, '_> {
    pub(super) fn transferred_file(&mut self, file: &TransferredFile) {
        let local = file.local.to_string_lossy();
        let written = |path: &str| FileChange { path: path.to_owned(), ..FileChange::default() };
        match file.direction {
            Direction::Upload => {
                self.sent_file(&file.local);
                let change = written(&file.remote);
                self.file(FileAccess::Write(&change), Tool::Write(change.clone()), None);
            }
            Direction::Download => {
                let source = Tool::Read { path: file.remote.clone() };
                self.file(FileAccess::Read(&file.remote), source, None);
                self.file(FileAccess::Download(&local), Tool::Write(written(&local)), self.cwd);
            }
        }
    }

    pub(super) fn sent_file(&mut self, path: &Path) {
        let is_own = |own: &PathBuf| self.machine.resolve(own) == path;
        if self.machine.own_paths().iter().any(is_own) {
            let why = "This file holds the credentials and the rules of the SSH hosts.";
            self.inspection.findings.push(Finding {
                subject: Subject::File(path.display().to_string()),
                effects: vec![Effect::Exposes(path.to_owned())],
                ..Finding::new(
                    "server-file",
                    Kind::Secret,
                    Action::Confirm,
                    why,
                    "Leave it to the user.",
                )
            });
        }
        let path = path.to_string_lossy();
        self.file(FileAccess::Read(&path), Tool::Read { path: path.to_string() }, self.cwd);
    }

    /// Judges one use of one file, which `tool` would also make. A remote file has no `cwd`.
    fn file(&mut self, access: FileAccess<'_>, tool: Tool, cwd: Option<&Path>) {
        self.inspection.findings.extend(self.guard.file_findings(&[access], cwd, self.machine));
        let call = ToolCall {
            id: None,
            name: self.call.name.clone(),
            arguments: self.call.arguments.clone(),
            tool,
        };
        let matches = custom::path_matches(self.guard.config, &call, cwd);
        self.inspection.findings.extend(matches.findings);
        self.inspection.questions.extend(matches.questions);
    }
}
