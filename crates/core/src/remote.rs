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
        write!(formatter, "{}@{}:{}", self.user, self.host, self.port)
    }
}

/// What would happen on an SSH host.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Operation {
    /// A command runs.
    Run(RemoteCommand),
    /// Text is typed into a session.
    Type(Typing),
    /// Files are copied between the machines.
    Transfer(Vec<TransferredFile>),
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
#[derive(Debug, Clone, PartialEq, Eq)]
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
        let Self { host, port } = self;
        if host.contains(':') {
            write!(formatter, "[{host}]:{port}")
        } else {
            write!(formatter, "{host}:{port}")
        }
    }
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
    /// It would replace a file.
    pub target_exists: bool,
}

/// Which way a file goes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    /// To the host.
    Upload,
    /// From the host.
    Download,
}
