//! Every form of a command as the shell text that would do the same, which is what gets judged and audited.

use handrail_core::Dialect;
use handrail_ssh::{Command, Program};

use super::lint::SHELLS;

/// How a command would be run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Manner {
    Once { has_timeout: bool },
    Session { has_timeout: bool },
    Job,
}

/// A command that asks to run.
#[derive(Debug)]
pub struct Proposal {
    /// Its readable form.
    pub text: String,
    pub directory: Option<String>,
    pub input: Option<String>,
    pub manner: Manner,
    /// The host's allow list applies, as it does to all but answers to a question.
    pub(super) is_listed: bool,
    /// The agent did its own quoting.
    pub(super) is_linted: bool,
}

/// Text that asks to be typed into a session.
#[derive(Debug)]
pub struct Typing {
    /// From the start of its line, which earlier writes may have begun.
    pub text: String,
    /// The command that would read it.
    pub running: Option<String>,
    /// The session is a shell, which reads whatever that command does not.
    pub has_own_shell: bool,
}

impl Proposal {
    /// `interpreter` runs a script that names none.
    pub fn new(command: &Command, manner: Manner, interpreter: &str) -> Self {
        let text = match &command.program {
            Program::Shell(text) => text.clone(),
            Program::Argv(words) => {
                words.iter().map(|word| quote(word)).collect::<Vec<_>>().join(" ")
            }
            Program::Script { body, .. } => {
                script_text(&String::from_utf8_lossy(body), interpreter)
            }
        };
        Self {
            text,
            directory: command.directory.clone(),
            input: command
                .stdin
                .as_deref()
                .map(|bytes| String::from_utf8_lossy(bytes).into_owned()),
            manner,
            is_listed: true,
            is_linted: matches!(command.program, Program::Shell(_)),
        }
    }

    pub(super) fn shell(text: &str) -> Self {
        Self::new(&Command::shell(text), Manner::Job, "")
    }

    /// One line of shell with the command, its directory and its input.
    pub(super) fn equivalent(&self) -> String {
        let text = self
            .input
            .as_ref()
            .map_or_else(|| self.text.clone(), |input| with_input(&self.text, input));
        match self.directory.as_deref().map(|folder| (folder, folder.strip_prefix("~/"))) {
            None => text,
            Some(("~" | "~/", _)) => format!("cd ~ && {text}"),
            Some((_, Some(below_home))) => format!("cd ~/{} && {text}", quote(below_home)),
            Some((folder, None)) => format!("cd {} && {text}", quote(folder)),
        }
    }
}

/// `command`, reading `input` from a heredoc.
pub(super) fn with_input(command: &str, input: &str) -> String {
    let longest = input.lines().filter(|line| line.starts_with("EOF")).map(str::len).max();
    let end = format!("EOF{}", "_".repeat(longest.unwrap_or(0)));
    format!("{{ {command}\n}} <<'{end}'\n{}\n{end}", input.strip_suffix('\n').unwrap_or(input))
}

/// A shell script stands for itself, and any other for its interpreter reading it.
fn script_text(body: &str, default_interpreter: &str) -> String {
    let interpreter =
        body.lines().next().and_then(|line| line.strip_prefix("#!")).unwrap_or(default_interpreter);
    let is_shell = |word: &str| word.rsplit('/').next().is_some_and(|name| SHELLS.contains(&name));
    if interpreter.split_whitespace().any(is_shell) {
        body.to_owned()
    } else {
        with_input(interpreter.trim(), body)
    }
}

fn quote(word: &str) -> std::borrow::Cow<'_, str> {
    handrail_shell::quote(word, Dialect::Bash)
}
