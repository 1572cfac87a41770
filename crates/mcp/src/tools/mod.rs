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
mod reply;
mod servers;
mod session;
mod session_info;
mod transfer;
mod transfer_review;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Mutex;

use handrail_core::Operation;
use handrail_ssh::{SessionInfo, lock};
use rmcp::model::JsonObject;
use tokio::task::block_in_place;

use self::arguments::Arguments;
pub use self::reply::Reply;
use crate::caller::Caller;
use crate::gate::{Gate, HostCall, Permit, Pool, Remote};
use crate::schema::Tool;
use crate::tool_error::{Result, ToolError};

/// What the tools share between calls and clients.
pub struct Tools {
    pub pool: Pool,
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
    pub fn new(pool: Pool) -> Self {
        Self { pool, notes: Mutex::default() }
    }

    pub async fn call(&self, tool: Tool, arguments: &JsonObject, caller: &Caller) -> Reply {
        let gate = match block_in_place(|| self.pool.gate()) {
            Ok(gate) => gate,
            Err(error) => {
                let message =
                    format!("nothing was run, because Handrail's settings are invalid: {error:#}");
                return ToolError::invalid(message).into();
            }
        };
        let call = Call { tools: self, gate: &gate, tool, arguments: Arguments(arguments), caller };
        if let Err(error) = parameters::check(tool, arguments) {
            return call.masked(error);
        }
        let default = call.default_route();
        let result = match tool {
            Tool::ListServers => Ok(call.list_servers().await),
            Tool::ExecuteCommand => call.execute_command().await,
            Tool::Session => call.session().await,
            Tool::FileTransfer => call.file_transfer().await,
            Tool::RemoteFile => call.remote_file().await,
        };
        let mut reply = result.unwrap_or_else(|error| call.masked(error));
        if let Some(remote) = default {
            reply.add_host(remote).await;
        }
        reply
    }
}

impl<'a> Call<'a> {
    async fn on(self, remote: &'a Remote, session: Option<&'a str>) -> HostCall<'a> {
        let Self { gate, tool, caller, arguments: Arguments(arguments), .. } = self;
        let destination = remote.destination().await;
        HostCall { gate, tool, arguments, caller, remote, destination, session }
    }

    async fn admit(
        self,
        remote: &'a Remote,
        session: Option<&'a str>,
        operation: Operation,
    ) -> Result<Permit<'a>> {
        self.on(remote, session).await.admit(operation).await
    }

    /// Messages quote commands, paths and what hosts said.
    fn masked(self, error: ToolError) -> Reply {
        ToolError { message: self.gate.redact(&error.message), ..error }.into()
    }

    fn saved_output(self, name: &str) -> Option<(&'a Remote, PathBuf)> {
        let mut remotes = self.gate.remotes.iter();
        remotes.find_map(|remote| Some((remote, remote.config.output.spill_folders.find(name)?)))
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
    fn route(self) -> Result<&'a Remote> {
        let asked = self.arguments.text("connectionName")?;
        let Some(session) = self.named_session() else { return self.gate.route(asked) };
        let remote = self.gate.route(Some(&session.connection))?;
        if let Some(asked) = asked
            && remote.config.names().all(|name| name != asked)
        {
            let SessionInfo { name, connection, .. } = session;
            return Err(ToolError::invalid(format!(
                "session {name:?} is on {connection:?}, not on {asked:?}"
            )));
        }
        Ok(remote)
    }
}
