//! The git that is installed on this machine.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::process::Command;

use handrail_commands::Unknown;

use super::{Output, Repository, System};
use crate::LocalMachine;

/// After so many questions about a few paths, one look at everything is quicker.
const MAX_NARROW_LOOKS: usize = 16;

/// What git has been asked. It gives each answer once, so this must not outlive one check.
#[derive(Debug, Default)]
pub(crate) struct LocalGit {
    answers: RefCell<HashMap<Vec<OsString>, Output>>,
    narrow_looks: Cell<usize>,
}

impl System for LocalMachine {
    fn run_git(&self, command: &mut Command, input: Vec<u8>) -> Result<Output, Unknown> {
        if !input.is_empty() {
            return self.runner.output(command, input).map(Output::from);
        }
        let question: Vec<OsString> = command.get_args().map(OsString::from).collect();
        if let Some(answer) = self.git.answers.borrow().get(&question) {
            return Ok(answer.clone());
        }
        let answer = Output::from(self.runner.output(command, input)?);
        self.git.answers.borrow_mut().insert(question, answer.clone());
        Ok(answer)
    }

    fn file_size(&self, path: &Path) -> Option<u64> {
        path.symlink_metadata().ok().filter(fs::Metadata::is_file).map(|file| file.len())
    }

    fn is_file(&self, path: &Path) -> bool {
        path.is_file()
    }

    fn is_distant(&self) -> bool {
        false
    }

    fn allow_narrow_look(&self) -> bool {
        self.git.narrow_looks.update(|looks| looks + 1);
        self.git.narrow_looks.get() <= MAX_NARROW_LOOKS
    }
}

impl LocalMachine {
    /// The lines of the last commit at `root` that hold any of `texts`, in the files that `pathspecs` name.
    pub fn committed_lines(&self, root: &Path, pathspecs: &[String], texts: &[&str]) -> String {
        let mut arguments =
            vec!["grep", "-F", "-I", "-h", "--no-color", "--no-textconv", "-f", "-", "HEAD", "--"];
        arguments.extend(pathspecs.iter().map(String::as_str));
        // No filter runs on a committed file.
        let repository = Repository::without_settings(self, root);
        // On standard input, no other process can see them. Finding nothing is a failure to git.
        let lines = repository.ask_with_input(&arguments, texts.join("\n").into_bytes());
        String::from_utf8_lossy(&lines.unwrap_or_default()).into_owned()
    }
}
