use handrail_core::Span;

use crate::{Scope, Word};

/// Everything that a text would run.
#[derive(Debug, Clone, Default)]
pub struct Script {
    /// The simple commands, in the order they would start: a substitution precedes its user.
    pub invocations: Vec<Invocation>,
    /// The loops whose condition never ends them and whose body has no way out.
    pub endless_loops: Vec<EndlessLoop>,
    /// The syntax errors.
    pub problems: Vec<Problem>,
    /// The text has a `<`, a heredoc or a here-string somewhere.
    pub redirects_input: bool,
}

/// One simple command.
#[derive(Debug, Clone, Default)]
pub struct Invocation {
    /// The program and its arguments. Empty for a bare redirection, such as `> file`.
    pub words: Vec<Word>,
    /// The variables and folder that it starts with, its own `NAME=value` prefixes included.
    pub scope: Scope,
    /// Its standard input, after its own and all enclosing redirections.
    pub stdin: Input,
    /// Its standard output, likewise.
    pub stdout: Output,
    /// Its standard error, likewise.
    pub stderr: Output,
    /// The files that are opened for it. Those of a group or loop go to its first command.
    pub redirects: Vec<Redirect>,
    /// It runs under `&`, and nothing later waits for it to end by itself.
    pub background: bool,
    /// It may be skipped: it stands in a branch or a loop, or after `||`.
    pub conditional: bool,
    /// It is the condition of a loop, whose only way out is that this command fails.
    pub sustains_loop: bool,
    /// Where it stands in the source.
    pub span: Span,
}

/// Where a command reads from.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Input {
    /// Whatever the shell itself was given.
    #[default]
    Inherited,
    /// `/dev/null`, or a closed descriptor.
    Null,
    /// `/dev/tty`.
    Terminal,
    /// A file.
    File(Word),
    /// A heredoc or a here-string.
    Text(std::rc::Rc<Word>),
    /// A pipe or a process substitution, with the index of the last invocation that writes to it.
    Pipe(Option<usize>),
}

/// Where a command writes to.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Output {
    /// Wherever the shell itself writes.
    #[default]
    Inherited,
    /// `/dev/null`, or a closed descriptor.
    Null,
    /// A file.
    File,
    /// A command substitution, or a PowerShell assignment.
    Captured,
    /// A pipe, with the index of the first invocation that reads it.
    Pipe(Option<usize>),
}

/// A file that a redirection opens.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Redirect {
    /// How it is opened.
    pub mode: RedirectMode,
    /// Its path.
    pub target: Word,
}

/// How a redirection opens its file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RedirectMode {
    /// `<`
    Read,
    /// `>`, `>|`, `&>`
    Truncate,
    /// `>>`, `&>>`, `<>`
    Append,
}

/// A loop such as `while true` with no `break`, `exit` or `return` that leaves it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct EndlessLoop {
    /// Where it stands in the source.
    pub span: Span,
    /// The index of the first invocation after it.
    pub next_invocation: usize,
    /// As [`Invocation::stdout`].
    pub stdout: Output,
    /// As [`Invocation::stderr`].
    pub stderr: Output,
    /// As [`Invocation::background`].
    pub background: bool,
}

/// A syntax error.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Problem {
    /// What sort it is.
    pub kind: ProblemKind,
    /// The parser's description.
    pub message: String,
}

/// The sorts of syntax error.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ProblemKind {
    /// An open `'`, `"`, `$'`, `$(` or `${`.
    UnbalancedQuote,
    /// An open backtick.
    UnbalancedBacktick,
    /// A heredoc whose end marker never comes.
    UnterminatedHeredoc,
    /// Any other.
    Syntax,
}

/// A limit past which text is not read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Limit {
    /// [`handrail_core::MAX_COMMAND_BYTES`].
    #[error("it is longer than {} MiB", handrail_core::MAX_COMMAND_BYTES >> 20)]
    Size,
    /// [`handrail_core::MAX_NESTING`].
    #[error("it is nested more than {} levels deep", handrail_core::MAX_NESTING)]
    Nesting,
    /// Following its variables, loops and functions would take too long.
    #[error("it has too many commands, loops and expansions to follow")]
    Work,
}
