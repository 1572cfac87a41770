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
use handrail_ssh::lock;
use rmcp::model::JsonObject;
use serde_json::{Map, Value, json};
use tokio::task::block_in_place;

use self::arguments::Arguments;
use crate::caller::Caller;
use crate::failure::{Failure, Stop, fields};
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
        Body::from(stop).into_reply(None)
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

    fn into_reply(self, host: Option<HostLabel<'_>>) -> Reply {
        let text = match (self.content, host) {
            (Content::Text(text), None) => text,
            (Content::Text(text), Some(host)) => format!("{}\n\n{text}", host.line()),
            (Content::Json(mut object), host) => {
                object.extend(host.map(|host| host.fields()).unwrap_or_default());
                format!("{:#}", Value::Object(object))
            }
        };
        Reply { text, is_error: self.is_error }
    }
}

impl From<Stop> for Body {
    fn from(stop: Stop) -> Self {
        Self { is_error: stop.is_error(), content: Content::Json(stop.into_fields()) }
    }
}

/// Names the host of a call that named none.
struct HostLabel<'a> {
    remote: &'a Remote,
    address: Destination,
}

impl HostLabel<'_> {
    fn line(&self) -> String {
        let aliases = &self.remote.config.labels.aliases;
        let aliases = if aliases.is_empty() {
            String::new()
        } else {
            format!(" aliases={}", aliases.join(","))
        };
        format!(
            "connection={} host={} port={}{aliases}",
            self.remote.config.name(),
            self.address.host,
            self.address.port
        )
    }

    fn fields(&self) -> Map<String, Value> {
        let (config, address) = (&self.remote.config, &self.address);
        let aliases = non_empty(&config.labels.aliases);
        fields(
            json!({"connection": config.name(), "host": address.host, "port": address.port, "aliases": aliases}),
        )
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
                return Reply::stopped(Failure::invalid(message).into());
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
        let body = result.unwrap_or_else(|stop| call.masked(stop).into());
        match default {
            Some(remote) => {
                body.into_reply(Some(HostLabel { remote, address: remote.destination().await }))
            }
            None => body.into_reply(None),
        }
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
            Stop::Unapproved(unapproved) => &mut unapproved.reason,
        };
        *message = self.gate.redact(message);
        stop
    }

    fn saved_output(self, name: &str) -> Option<(&'a Remote, PathBuf)> {
        let mut remotes = self.gate.remotes().iter();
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

    fn named_session(self) -> Option<handrail_ssh::SessionInfo> {
        self.gate.session(self.arguments.text("sessionName").ok()??)
    }

    /// The host of the named session if that exists, else the named or the default host.
    fn route(self) -> Result<&'a Remote, Stop> {
        let asked = self.arguments.text("connectionName")?;
        let session = self.named_session();
        let Some(session) = session else {
            return Ok(self.gate.route(asked)?);
        };
        let remote = self.gate.route(Some(&session.connection))?;
        if let Some(asked) = asked.filter(|asked| remote.config.names().all(|name| name != *asked))
        {
            let (name, host) = (session.name, session.connection);
            return Err(Failure::invalid(format!(
                "session {name:?} is on {host:?}, not on {asked:?}"
            ))
            .into());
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
