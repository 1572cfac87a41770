use handrail_core::{Dialect, HostFiles, ShellTraits, Stdin};

use crate::install::Route;
use crate::{Moment, transcript};

/// What one host can do: this drives verdicts, advice and the tables of `docs/hosts.md`.
#[derive(Debug)]
pub struct Profile {
    /// Its name on the command line.
    pub name: &'static str,
    /// The name that its makers give it.
    pub title: &'static str,
    /// How it calls Handrail.
    pub mechanism: Mechanism,
    /// Its names for the events that the guard decides on.
    pub events: &'static [(&'static str, Moment)],
    /// The other events that Handrail must get.
    pub side_events: &'static [&'static str],
    /// Where its events have the facts that the guard needs.
    pub(crate) fields: Fields,
    /// How the messages begin that the host itself submits as prompts.
    pub(crate) machine_made: &'static [&'static str],
    /// The names of the other hosts whose hooks it runs too.
    pub loads_hooks_of: &'static [&'static str],
    /// Where it can put a question to a person, if anywhere.
    pub asks: Option<&'static str>,
    /// Which results it lets a hook replace.
    pub replaces: Replacing,
    /// A hook can end the agent's turn.
    pub ends_turn: bool,
    /// A hook can make the agent continue when it wants to stop.
    pub forces_continuation: bool,
    /// How its shell tool behaves.
    pub shell: ShellTraits,
    /// Its tools, by its own names for them. The first is its shell.
    pub tools: &'static [(&'static str, ToolKind)],
    /// The server and the tool in the name of an MCP tool, unless that is `mcp__SERVER__TOOL`.
    pub(crate) split_mcp_name: fn(&str) -> Option<(&str, &str)>,
    /// The files that Handrail's place in it depends on.
    pub files: HostFiles,
    /// How the shell tool's commands can reach `handrail run`.
    pub(crate) route: Option<Route>,
    /// How to read its session files, if Handrail can.
    pub(crate) transcripts: Option<transcript::Format>,
}

impl Profile {
    /// What most hosts have in common, for profiles to start from.
    pub(crate) const USUAL: Self = Self {
        name: "",
        title: "",
        mechanism: Mechanism::Command,
        // Most hosts have taken over Claude Code's names.
        events: &[
            ("SessionStart", Moment::Start),
            ("UserPromptSubmit", Moment::Input),
            ("PreToolUse", Moment::Call),
            ("PostToolUse", Moment::Result),
            (FAILURE, Moment::Result),
            ("Stop", Moment::TurnEnd),
        ],
        side_events: &[],
        fields: Fields::USUAL,
        machine_made: &[],
        loads_hooks_of: &[],
        asks: None,
        replaces: Replacing::Always,
        ends_turn: false,
        forces_continuation: true,
        shell: PLAIN_SHELL,
        tools: &[],
        split_mcp_name: |_| None,
        files: HostFiles::NONE,
        route: None,
        transcripts: None,
    };
}

/// The usual name of the event that brings the result of a failed call.
pub(crate) const FAILURE: &str = "PostToolUseFailure";

/// The paths of an event's fields. A dot leads into an object.
#[derive(Debug)]
pub(crate) struct Fields {
    pub session: &'static str,
    pub cwd: &'static str,
    pub prompt: &'static str,
    pub tool: &'static str,
    pub arguments: &'static str,
    pub call_id: &'static str,
    /// The agent's last message, at the end of a turn.
    pub reply: &'static str,
}

impl Fields {
    /// Those of Claude Code, which most command hooks have taken over.
    pub const USUAL: Self = Self {
        session: "session_id",
        cwd: "cwd",
        prompt: "prompt",
        tool: "tool_name",
        arguments: "tool_input",
        call_id: "tool_use_id",
        reply: "last_assistant_message",
    };
}

/// A shell tool that does nothing special, for profiles to start from.
pub(crate) const PLAIN_SHELL: ShellTraits = ShellTraits {
    stdin: Stdin::Null,
    redirect_opens_stdin: false,
    git_editor_disabled: false,
    pager_disabled: false,
    returns_while_running: false,
    job_holds_output: false,
    background_argument: None,
    timeout_argument: None,
};

/// How a host calls Handrail.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mechanism {
    /// It runs a command that its settings name.
    Command,
    /// It loads a JavaScript plugin, which runs the command.
    Plugin,
}

/// Which results a host lets a hook replace.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Replacing {
    /// Every result, in its own shape.
    Always,
    /// Only the results of calls that succeeded.
    Successes,
    /// All but a tool's own errors. A command that fails is no such error.
    ExceptToolErrors,
    /// Only the results of MCP tools.
    McpOnly,
    /// Any that reaches the hook, but only by a text that the model gets as an error.
    AsError,
}

/// What a host's tool does, which tells how to read its arguments.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ToolKind {
    /// Runs a command line.
    Shell(Dialect),
    /// Runs a Bash command line, always in the background.
    BackgroundShell,
    /// Shows a file.
    Read,
    /// Shows matching lines.
    Grep,
    /// Lists file names.
    List,
    /// Writes a whole file.
    Write,
    /// Replaces parts of a file.
    Edit,
    /// Deletes a file.
    Delete,
    /// Applies a patch in the `*** Begin Patch` format.
    Patch,
    /// Shows, writes or edits a file, as its `command` argument says.
    Editor,
    /// Starts a sub-agent.
    Agent,
    /// Reads, lists or stops background jobs.
    Job,
}

impl ToolKind {
    pub(crate) const BASH: Self = Self::Shell(Dialect::Bash);
    pub(crate) const POWERSHELL: Self = Self::Shell(Dialect::PowerShell);
    /// A tool that keeps its name on every platform, and runs that platform's shell.
    pub(crate) const NATIVE_SHELL: Self = if cfg!(windows) { Self::POWERSHELL } else { Self::BASH };
}
