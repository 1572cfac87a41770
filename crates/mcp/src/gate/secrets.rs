//! The values in those of the hosts' credential files that commands have named.

use std::collections::VecDeque;
use std::sync::Mutex;

use handrail_core::{RemoteCommand, RemoteProgram};
use handrail_redact::Redactor;
use handrail_runtime::{RemoteShell, credential_files_named_in};
use handrail_ssh::{lock, quote};
use tokio::task::block_in_place;

use super::look::HostShell;

const MAX_FILES_PER_COMMAND: usize = 4;
const MAX_FILES: usize = 32;
const MAX_FILE_BYTES: usize = 64 << 10;

/// The files' contents, the newest last. They are never written anywhere.
#[derive(Default)]
pub(super) struct HostSecrets(Mutex<VecDeque<Vec<u8>>>);

impl HostSecrets {
    /// Reads the credential files that `command` names. One that cannot be read is passed over.
    pub fn learn(&self, shell: &HostShell, command: &RemoteCommand) {
        let text = match &command.program {
            RemoteProgram::Shell(text) | RemoteProgram::Script { body: text, .. } => text,
            RemoteProgram::Argv(words) => &words.join(" "),
        };
        let paths = credential_files_named_in(text, command.directory.as_deref().unwrap_or("~"));
        for path in paths.iter().take(MAX_FILES_PER_COMMAND) {
            // A key is found by its form, so its file can stay where it is.
            let script = format!(
                r#"f={}; [ -f "$f" ] && ! head -n 1 <"$f" | grep -q '^-----BEGIN' && head -c {MAX_FILE_BYTES} <"$f"; :"#,
                quote(path)
            );
            let content = block_in_place(|| shell.run(&script)).unwrap_or_default();
            let mut files = lock(&self.0);
            if content.is_empty() || content.contains(&0) || files.contains(&content) {
                continue;
            }
            if files.len() == MAX_FILES {
                files.pop_front();
            }
            files.push_back(content);
        }
    }

    pub fn added_to(&self, redactor: Redactor) -> Redactor {
        let files = lock(&self.0);
        files.iter().fold(redactor, |redactor, file| redactor.with_file("a file on the host", file))
    }
}
