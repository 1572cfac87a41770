//! What the SSH server is asked to do on a host.

use std::fmt;
use std::path::PathBuf;

/// An operation on an SSH host.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RemoteCall {
    /// The name of the connection, under which the config holds the host's rules.
    pub connection: String,
    /// Where that name leads. An approval is bound to this.
    pub destination: Destination,
    /// The shell or job that the operation concerns.
    pub session: Option<String>,
    /// What would happen.
    pub operation: Operation,
}

/// An account on an SSH host.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Destination {
    /// The host's name or address, after OpenSSH's configuration.
    pub host: String,
    /// The port.
    pub port: u16,
    /// The account.
    pub user: String,
}

impl fmt::Display for Destination {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}@{}", self.user, join_host_port(&self.host, self.port))
    }
}

/// `HOST:PORT`, with an IPv6 address in brackets.
pub fn join_host_port(host: &str, port: u16) -> String {
    if host.contains(':') { format!("[{host}]:{port}") } else { format!("{host}:{port}") }
}

/// What would happen on an SSH host.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Operation {
    /// A command runs.
    Run(RemoteCommand),
    /// Text is typed into a session.
    Type(Typing),
    /// The content of files moves between the machines.
    Transfer(Transfer),
    /// A port of this machine's loopback leads through the host.
    Forward(Forwarding),
    /// Something that runs nothing of the agent's, such as opening a session, described for the audit.
    Manage(String),
}

/// A command for an SSH host.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RemoteCommand {
    /// What runs.
    pub program: RemoteProgram,
    /// The folder that it starts in, if not the home folder.
    pub directory: Option<String>,
    /// Its standard input.
    pub input: Option<String>,
    /// Where it runs.
    pub mode: RunMode,
    /// The call sets a time limit.
    pub has_timeout: bool,
}

/// The forms in which a command can be given.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum RemoteProgram {
    /// Shell text.
    Shell(String),
    /// A program and its arguments, which no shell interprets.
    Argv(Vec<String>),
    /// A local file that is sent and run.
    Script {
        /// The local file.
        path: PathBuf,
        /// Its text.
        body: String,
        /// What runs it if it has no `#!` line.
        interpreter: String,
    },
}

/// Where a remote command runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RunMode {
    /// By itself, while the call waits.
    Once,
    /// In an open shell, where its questions can be answered.
    Session,
    /// In the background.
    Job,
}

/// Text for the terminal of a session.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Typing {
    /// The text from the start of its line, which earlier writes may have begun.
    pub text: String,
    /// The command that would read it.
    pub running: Option<String>,
    /// The session is a shell, which reads whatever that command does not.
    pub has_own_shell: bool,
}

/// Where a forwarded port leads.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Forwarding {
    /// A name or an address, as the SSH host sees it.
    pub host: String,
    /// The port there.
    pub port: u16,
}

impl fmt::Display for Forwarding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&join_host_port(&self.host, self.port))
    }
}

/// The ways in which the content of files moves.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Transfer {
    /// Whole files are copied, or deleted because their source is gone.
    Files(Vec<TransferredFile>),
    /// Part of one file on the host is read or edited.
    Part(RemoteFile),
}

/// One file of a transfer.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TransferredFile {
    /// Which way it goes.
    pub direction: Direction,
    /// Its path on this machine.
    pub local: PathBuf,
    /// Its path on the host.
    pub remote: String,
    /// What happens at the receiving end.
    pub change: TargetChange,
    /// The lines that have the mask for a secret where the file that they replace has a value.
    pub masked_text: String,
}

/// What a transfer or an edit does to the file that it writes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum TargetChange {
    /// It is new.
    Create,
    /// All its content is replaced.
    Replace,
    /// Its mode or a part of its content changes.
    Adjust,
    /// It is deleted, because the source lacks it.
    Delete(Mirror),
}

/// A transfer that deletes what its source lacks.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Mirror {
    /// The tree's folder on the host.
    pub root: String,
    /// How many files the source has.
    pub source_files: usize,
    /// How many of those the target has a version of.
    pub common_files: usize,
    /// How many files would be deleted.
    pub deleted: usize,
    /// The source has a git repository, whose old objects would be among them.
    pub source_has_git: bool,
}

/// A read or an edit of a file on an SSH host.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RemoteFile {
    /// The file.
    pub path: String,
    /// It is opened through `sudo`.
    pub as_root: bool,
    /// The change, or `None` for a read.
    pub edit: Option<TextEdit>,
}

/// An exact replacement.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TextEdit {
    /// The text that comes out.
    pub old: String,
    /// The text that goes in.
    pub new: String,
    /// Every occurrence is replaced.
    pub all: bool,
}

/// Which way a file goes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Direction {
    /// To the host.
    #[default]
    Upload,
    /// From the host.
    Download,
}

impl Direction {
    /// `upload` or `download`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Upload => "upload",
            Self::Download => "download",
        }
    }
}
