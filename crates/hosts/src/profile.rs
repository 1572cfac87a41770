use handrail_core::{Dialect, ShellTraits};

/// What one host can do: a row of the table that drives verdicts, advice and the docs.
#[derive(Debug)]
pub struct Profile {
    /// Its name on the command line.
    pub name: &'static str,
    /// The name that its makers give it.
    pub title: &'static str,
    /// How it calls Handrail.
    pub mechanism: Mechanism,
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
    /// Its tools, by its own names for them.
    pub tools: &'static [(&'static str, ToolKind)],
}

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
    /// Applies a patch in the `*** Begin Patch` format.
    Patch,
    /// Shows, writes or edits a file, as its `command` argument says.
    Editor,
    /// Starts a sub-agent.
    Agent,
    /// Reads, lists or stops background jobs.
    Job,
}
