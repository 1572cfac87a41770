//! The tools: their arguments and the forms of their results.

mod arguments;
mod command;
mod execute;
mod forward;
mod outcome;
mod page;
mod parameters;
mod read;
mod remote_file;
mod servers;
mod session;
mod session_info;
mod transfer;
mod transfer_review;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Mutex;

use handrail_core::{Destination, Operation};
use handrail_ssh::{SessionInfo, lock};
use rmcp::model::JsonObject;
use serde_json::{Map, Value, json};
use tokio::task::block_in_place;

use self::arguments::Arguments;
use crate::caller::Caller;
use crate::failure::{Stop, fields};
use crate::gate::{Gate, HostCall, Permit, Pool, Remote};
use crate::output::spill::SpillFolders;

/// One of the tools.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    ListServers,
    ExecuteCommand,
    Session,
    FileTransfer,
    RemoteFile,
}

impl Tool {
    const ALL: [Self; 5] = [
        Self::ListServers,
        Self::ExecuteCommand,
        Self::Session,
        Self::FileTransfer,
        Self::RemoteFile,
    ];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|tool| tool.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::ListServers => "list-servers",
            Self::ExecuteCommand => "execute-command",
            Self::Session => "session",
            Self::FileTransfer => "file-transfer",
            Self::RemoteFile => "remote-file",
        }
    }
}

/// The one block of text that answers a call.
#[derive(Debug)]
pub struct Reply {
    pub text: String,
    pub is_error: bool,
}

impl Reply {
    pub fn stopped(stop: Stop) -> Self {
        Body::from(stop).into_reply()
    }
}

/// A result before it is told which host it came from.
struct Body {
    content: Content,
    is_error: bool,
}

enum Content {
    Text(String),
    Json(Map<String, Value>),
}

impl Body {
    fn text(text: String) -> Self {
        Self { content: Content::Text(text), is_error: false }
    }

    fn json(object: impl serde::Serialize) -> Self {
        Self { content: Content::Json(fields(object)), is_error: false }
    }

    /// Names the host, for a call that named none.
    async fn add_host(&mut self, remote: &Remote) {
        let Destination { host, port, .. } = remote.destination().await;
        let name = remote.config.name();
        let aliases = non_empty(&remote.config.labels.aliases);
        match &mut self.content {
            Content::Text(text) => {
                let aliases =
                    aliases.map(|all| format!(" aliases={}", all.join(","))).unwrap_or_default();
                *text = format!("connection={name} host={host} port={port}{aliases}\n\n{text}");
            }
            Content::Json(object) => object.extend(fields(
                json!({"connection": name, "host": host, "port": port, "aliases": aliases}),
            )),
        }
    }

    fn into_reply(self) -> Reply {
        let text = match self.content {
            Content::Text(text) => text,
            Content::Json(object) => format!("{:#}", Value::Object(object)),
        };
        Reply { text, is_error: self.is_error }
    }
}

impl From<Stop> for Body {
    fn from(stop: Stop) -> Self {
        Self { is_error: stop.is_error(), content: Content::Json(stop.into_fields()) }
    }
}

/// What the tools share between calls and clients.
pub struct Tools {
    pool: Pool,
    spill_fallback: PathBuf,
    notes: Mutex<HashMap<String, Notes>>,
}

/// What is remembered about a session or a saved output, beyond what `handrail_ssh` knows.
#[derive(Default)]
struct Notes {
    /// The start of a line that has been typed but not ended.
    typed: String,
    exit_is_recorded: bool,
    /// Where the next read of a saved output goes on.
    offset: u64,
}

/// One call in progress.
#[derive(Clone, Copy)]
struct Call<'a> {
    tools: &'a Tools,
    gate: &'a Gate,
    tool: Tool,
    arguments: Arguments<'a>,
    caller: &'a Caller,
}

impl Tools {
    /// Output is saved in `spill_fallback` when a host's own folder cannot be written.
    pub fn new(pool: Pool, spill_fallback: PathBuf) -> Self {
        Self { pool, spill_fallback, notes: Mutex::default() }
    }

    pub async fn call(&self, tool: Tool, arguments: &JsonObject, caller: &Caller) -> Reply {
        let gate = match block_in_place(|| self.pool.gate()) {
            Ok(gate) => gate,
            Err(error) => {
                let message =
                    format!("nothing was run, because Handrail's settings are invalid: {error}");
                return Reply::stopped(Stop::invalid(message));
            }
        };
        let call = Call { tools: self, gate: &gate, tool, arguments: Arguments(arguments), caller };
        if let Err(failure) = parameters::check(tool, arguments) {
            return Reply::stopped(call.masked(failure.into()));
        }
        let default = call.default_route();
        let result = match tool {
            Tool::ListServers => Ok(call.list_servers().await),
            Tool::ExecuteCommand => call.execute_command().await,
            Tool::Session => call.session().await,
            Tool::FileTransfer => call.file_transfer().await,
            Tool::RemoteFile => call.remote_file().await,
        };
        let mut body = result.unwrap_or_else(|stop| call.masked(stop).into());
        if let Some(remote) = default {
            body.add_host(remote).await;
        }
        body.into_reply()
    }

    pub async fn close(&self) {
        self.pool.close().await;
    }

    fn spill_folders<'a>(&'a self, remote: &'a Remote) -> SpillFolders<'a> {
        SpillFolders { chosen: &remote.config.output.spill_folder, fallback: &self.spill_fallback }
    }
}

impl<'a> Call<'a> {
    fn on(self, remote: &'a Remote, session: Option<&'a str>) -> HostCall<'a> {
        HostCall {
            tool: self.tool.name(),
            arguments: self.arguments.0,
            caller: self.caller,
            remote,
            session,
        }
    }

    async fn admit(
        self,
        remote: &'a Remote,
        session: Option<&'a str>,
        operation: Operation,
    ) -> Result<Permit<'a>, Stop> {
        self.gate.admit(self.on(remote, session), operation).await
    }

    /// Messages quote commands, paths and what hosts said.
    fn masked(self, mut stop: Stop) -> Stop {
        let message = match &mut stop {
            Stop::Failed(failure) | Stop::Interrupted { failure, .. } => &mut failure.message,
            Stop::Unapproved { reason, .. } => reason,
        };
        *message = self.gate.redact(message);
        stop
    }

    fn saved_output(self, name: &str) -> Option<(&'a Remote, PathBuf)> {
        let mut remotes = self.gate.remotes.iter();
        remotes.find_map(|remote| Some((remote, self.tools.spill_folders(remote).find(name)?)))
    }

    fn with_notes<T>(self, name: &str, use_them: impl FnOnce(&mut Notes) -> T) -> T {
        let mut notes = lock(&self.tools.notes);
        if !notes.contains_key(name) {
            notes.retain(|name, _| {
                self.gate.session(name).is_some() || self.saved_output(name).is_some()
            });
        }
        use_them(notes.entry(name.to_owned()).or_default())
    }

    /// The default host, if this call goes there because it names neither a host nor a session.
    fn default_route(self) -> Option<&'a Remote> {
        let lacks = |name| self.arguments.text(name) == Ok(None);
        let is_unrouted = match self.tool {
            Tool::ExecuteCommand => lacks("connectionName") && self.named_session().is_none(),
            Tool::FileTransfer | Tool::RemoteFile => lacks("connectionName"),
            Tool::ListServers | Tool::Session => false,
        };
        if is_unrouted { self.gate.route(None).ok() } else { None }
    }

    fn named_session(self) -> Option<SessionInfo> {
        self.gate.session(self.arguments.text("sessionName").ok()??)
    }

    /// The host of the named session if that exists, else the named or the default host.
    fn route(self) -> Result<&'a Remote, Stop> {
        let asked = self.arguments.text("connectionName")?;
        let Some(session) = self.named_session() else { return Ok(self.gate.route(asked)?) };
        let remote = self.gate.route(Some(&session.connection))?;
        if let Some(asked) = asked
            && remote.config.names().all(|name| name != asked)
        {
            let SessionInfo { name, connection, .. } = session;
            return Err(Stop::invalid(format!(
                "session {name:?} is on {connection:?}, not on {asked:?}"
            )));
        }
        Ok(remote)
    }
}

/// For a field that is left out when it is empty.
fn non_empty<T>(items: &[T]) -> Option<&[T]> {
    Some(items).filter(|items| !items.is_empty())
}

/// For a field that is left out when it is false or zero.
fn non_default<T: Default + PartialEq>(value: T) -> Option<T> {
    Some(value).filter(|value| *value != T::default())
}
