//! The events, findings and decisions that Handrail's crates exchange.
//!
//! An adapter turns what a host sent into an [`Event`]; the guard answers with a [`Decision`],
//! which the adapter turns into that host's reply. Nothing here knows a host or does I/O.

mod decision;
mod event;
mod finding;
mod git_bash;
mod host_files;
mod remote;
mod shell;
pub mod ssh;
mod tool;
pub mod undo;

pub use decision::{Approval, Decision, Explanation, Exposure, SecretOutput};
pub use event::{Abilities, Answer, Consent, Event, Session, Stage, ToolResult};
pub use finding::{Action, Effect, Finding, Invocation, Kind, Reason, Span, Subject};
pub use git_bash::Mount;
pub use host_files::{HostFiles, HostFolder};
pub use remote::{
    Destination, Direction, Forwarding, Mirror, Operation, RemoteCall, RemoteCommand, RemoteFile,
    RemoteProgram, RunMode, TargetChange, TextEdit, Transfer, TransferredFile, Typing,
    join_host_port,
};
pub use shell::{Dialect, ShellCall, ShellTraits, Stdin};
pub use tool::{FileChange, Tool, ToolCall};

/// The longest command or script that is read, in bytes.
pub const MAX_COMMAND_BYTES: usize = 16 << 20;
/// The largest host event that is read, in bytes.
pub const MAX_EVENT_BYTES: usize = 64 << 20;
/// The deepest nesting of commands that is read.
pub const MAX_NESTING: usize = 128;
