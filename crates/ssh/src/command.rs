//! A command, where its output goes and how it ends.

use std::time::Duration;

pub use handrail_core::RemoteProgram as Program;

/// What to run.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Command {
    /// The program. Shell text goes to the account's shell, or to `sh` if that is fish or csh.
    /// A script is staged in a private file.
    pub program: Program,
    /// Where to run it. Nothing runs if it cannot be entered. A leading `~/` is the remote home.
    pub directory: Option<String>,
    /// Its standard input, which is otherwise closed.
    pub stdin: Option<Vec<u8>>,
    /// The caller's own limit, connecting included, at which the process group is killed.
    /// Jobs ignore it.
    pub timeout: Option<Duration>,
}

impl Command {
    /// A command that runs `program` with no directory, input or timeout.
    pub fn new(program: Program) -> Self {
        Self { program, directory: None, stdin: None, timeout: None }
    }

    /// A command that runs shell text.
    pub fn shell(text: impl Into<String>) -> Self {
        Self::new(Program::Shell(text.into()))
    }
}

/// One of a command's output streams. On a terminal everything is `Stdout`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    /// Standard output.
    Stdout,
    /// Standard error.
    Stderr,
}

/// Takes a command's output as it arrives, up to the host's output limit.
pub trait Sink: Send {
    /// Takes the next bytes of `stream`, which may end in the middle of a line or a character.
    fn write(&mut self, stream: Stream, bytes: &[u8]);
}

/// A [`Sink`] that keeps everything in memory.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Captured {
    /// Standard output.
    pub stdout: Vec<u8>,
    /// Standard error.
    pub stderr: Vec<u8>,
}

impl Sink for Captured {
    fn write(&mut self, stream: Stream, bytes: &[u8]) {
        match stream {
            Stream::Stdout => self.stdout.extend_from_slice(bytes),
            Stream::Stderr => self.stderr.extend_from_slice(bytes),
        }
    }
}

/// What became of a command that was sent to the host.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Outcome {
    /// How the call ended.
    pub end: End,
    /// The session that follows what may still run although `end` is final: a process that holds
    /// the output of a command that has exited, or a command whose link was lost.
    pub leftover: Option<String>,
    /// The shell's directory afterwards, in a session or under the shell transport.
    pub cwd: Option<String>,
    /// Where a [`Program::Script`] was staged.
    pub script_path: Option<String>,
}

/// How a call that ran a command ended.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum End {
    /// The command exited with this code.
    Exited(i32),
    /// The command was killed by this signal, such as `KILL`.
    Signalled(String),
    /// The link broke or no exit status came. The command may have run, and may still be running.
    Lost,
    /// The command was told to stop.
    Stopped {
        /// Why; never [`Interruption::Prompt`].
        why: Interruption,
        /// Whether it was seen to be gone.
        confirmed: bool,
    },
    /// The command is still running, and the rest of its output can be read from a session.
    Running {
        /// Why the call returned; never [`Interruption::Cancelled`].
        why: Interruption,
        /// The session's name.
        session: String,
    },
}

impl End {
    /// The command's exit code, if it exited.
    pub fn exit_code(&self) -> Option<i32> {
        if let Self::Exited(code) = self { Some(*code) } else { None }
    }
}

/// Why a call did not wait for its command to end.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Interruption {
    /// Its time ran out.
    Timeout,
    /// It reached the output limit.
    OutputLimit,
    /// The caller cancelled.
    Cancelled,
    /// A command in a session fell silent after printing what looks like a question.
    Prompt,
}
