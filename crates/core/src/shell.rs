use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// A shell language.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Dialect {
    /// Bash, and the shells close to it.
    #[default]
    #[serde(alias = "sh", alias = "zsh")]
    Bash,
    /// PowerShell.
    #[serde(rename = "pwsh", alias = "powershell")]
    PowerShell,
    /// The Windows command interpreter.
    Cmd,
}

impl Dialect {
    /// The language of the shell with this plain name, if it is one.
    pub fn of_shell(name: &str) -> Option<Self> {
        match name {
            "sh" | "ash" | "bash" | "dash" | "ksh" | "zsh" => Some(Self::Bash),
            "pwsh" | "powershell" => Some(Self::PowerShell),
            "cmd" => Some(Self::Cmd),
            _ => None,
        }
    }
}

/// What a command gets as standard input when its line gives it none.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stdin {
    /// End of file at once.
    #[default]
    Null,
    /// A pipe that nobody writes to.
    Open,
    /// A terminal that nobody types at.
    Pty,
}

/// How a host's shell tool behaves. The default assumes nothing in the command's favour.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ShellTraits {
    /// The standard input that commands inherit.
    pub stdin: Stdin,
    /// A line with `<` or a heredoc anywhere in it gets an open pipe instead.
    pub redirect_opens_stdin: bool,
    /// The host keeps git from starting an editor.
    pub git_editor_disabled: bool,
    /// The host sets `PAGER=cat`.
    pub pager_disabled: bool,
    /// The host hands a command that is still running back to the agent.
    pub returns_while_running: bool,
    /// `command &` holds the call open for as long as it can write to the call's output.
    pub job_holds_output: bool,
    /// The argument that runs a call in the background, such as `run_in_background: true`.
    pub background_argument: Option<&'static str>,
    /// The name of the argument that limits a call's time.
    pub timeout_argument: Option<&'static str>,
}

/// A command line, and the conditions that it would run under.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ShellCall {
    /// The text.
    pub command: String,
    /// Its language.
    pub dialect: Dialect,
    /// The folder that it starts in. Without one, it is judged by its text alone.
    pub cwd: Option<PathBuf>,
    /// The SSH connection that it runs on, if not on this machine.
    pub remote: Option<String>,
    /// A folder that is entered before it starts, in which a leading `~` is the home folder.
    pub directory: Option<String>,
    /// The text that it gets as standard input.
    pub input: Option<String>,
    /// The call itself passes a time limit; a host's default does not count.
    pub timeout: bool,
    /// The call asks to run in the background.
    pub background: bool,
    /// How the shell behaves.
    pub traits: ShellTraits,
}
