//! Whether a command would find its shell as earlier commands left it.
//!
//! A shell that is gone is replaced. A command that counts on a variable or on its folder would
//! then do something else than was meant, and succeed, so the caller is told first.

use crate::{Command, Error, Program, Result};

#[derive(Default)]
pub(super) struct Continuity {
    /// Whether the current shell has run a command of the caller's.
    has_state: bool,
    /// Why a shell with state is gone, until the caller has been told.
    untold_loss: Option<&'static str>,
    /// The folder that the new shell could not enter, until a command names another.
    missing_folder: Option<String>,
    /// How many losses the caller has been told of.
    losses_told: u64,
}

impl Continuity {
    /// A call reads this when it begins, and passes it to [`Continuity::admit`].
    pub fn losses_told(&self) -> u64 {
        self.losses_told
    }

    pub fn note_loss(&mut self, cause: &'static str) {
        if std::mem::take(&mut self.has_state) {
            self.untold_loss = Some(cause);
        }
    }

    /// Notes that an idle shell was closed on purpose, which is not reported as a loss.
    pub fn note_idle_close(&mut self) {
        self.has_state = false;
    }

    pub fn note_missing_folder(&mut self, folder: String) {
        self.missing_folder = Some(folder);
    }

    /// Refuses a command that was sent without knowledge of a loss. `cwd` is the new shell's.
    pub fn admit(&mut self, command: &Command, told_before_call: u64, cwd: &str) -> Result<()> {
        let loss = self.untold_loss.take();
        if loss.is_some() {
            self.losses_told += 1;
        }
        let mut faults = Vec::new();
        // This also holds back the commands that were queued behind the one that is told.
        if self.losses_told != told_before_call {
            let cause = loss.map(|cause| format!(" ({cause})")).unwrap_or_default();
            faults.push(format!(
                "The shell is gone{cause}, and with it the variables, functions and options that \
                 earlier commands set. A new one is open in {cwd}: set up again what is needed."
            ));
        }
        if let Some(folder) = &self.missing_folder
            && !names_its_folder(command)
        {
            faults.push(format!(
                "The folder {folder} can no longer be entered: `cd` to where the work is first."
            ));
        }
        if !faults.is_empty() {
            return Err(Error::ShellReplaced(format!("Nothing was run. {}", faults.join(" "))));
        }
        self.missing_folder = None;
        self.has_state = true;
        Ok(())
    }
}

fn names_its_folder(command: &Command) -> bool {
    let program = match &command.program {
        Program::Shell(text) => text.trim_start().split([' ', '\t', '\n', ';', '&']).next(),
        Program::Argv(words) => words.first().map(String::as_str),
        Program::Script { .. } => None,
    };
    let is_absolute = |folder: &str| folder.starts_with(['/', '~']);
    program == Some("cd") || command.directory.as_deref().is_some_and(is_absolute)
}
