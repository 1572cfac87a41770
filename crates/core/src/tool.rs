use serde_json::Value;

use crate::{RemoteCall, ShellCall};

/// An agent's use of a tool.
#[derive(Debug, Clone, PartialEq)]
pub struct ToolCall {
    /// The host's id for the call, which keeps a retry from counting twice.
    pub id: Option<String>,
    /// The host's own name for the tool.
    pub name: String,
    /// The arguments as the host sent them.
    pub arguments: Value,
    /// What the call does.
    pub tool: Tool,
}

/// What a call does, whatever its host calls it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Tool {
    /// Runs a command line.
    Shell(ShellCall),
    /// Shows a file.
    Read {
        /// The file, absolute or relative to the working folder.
        path: String,
    },
    /// Shows the matching lines of a file or of the files in a folder.
    Grep {
        /// The file, folder or pattern that it searches, if not the whole working folder.
        path: Option<String>,
    },
    /// Lists or finds file names.
    List {
        /// Where it looks, if not the working folder.
        path: Option<String>,
    },
    /// Creates or replaces a whole file.
    Write(FileChange),
    /// Changes parts of files: an edit or a patch.
    Edit(Vec<FileChange>),
    /// Starts a sub-agent.
    Agent,
    /// Reads, lists or stops background jobs.
    Job,
    /// Calls a tool of an MCP server.
    Mcp {
        /// The server's name in the host's settings.
        server: String,
        /// The server's name for the tool.
        tool: String,
    },
    /// Acts on an SSH host. Only the SSH server sends this; a hook sees the same call as [`Self::Mcp`].
    Remote(Box<RemoteCall>),
    /// Anything else.
    Other,
}

impl Tool {
    /// What a file tool would change.
    pub fn changes(&self) -> &[FileChange] {
        match self {
            Self::Write(change) => std::slice::from_ref(change),
            Self::Edit(changes) => changes,
            _ => &[],
        }
    }
}

/// What a write, an edit or a patch does to one file.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct FileChange {
    /// The file, absolute or relative to the working folder.
    pub path: String,
    /// The text that goes in.
    pub added: String,
    /// The text that comes out, where the call names it.
    pub removed: String,
    /// The whole file is deleted.
    pub deletes: bool,
}
