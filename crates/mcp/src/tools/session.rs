//! The `session` tool.

use handrail_core::{Operation, Typing};
use handrail_guard::config::ssh::ResultFormat;
use handrail_ssh::{Captured, Command, End, Program, SessionInfo, SessionKind};

use super::session_info::{SessionView, is_background, list_json, list_text};
use super::{Call, Notes, Reply};
use crate::gate::{Permit, Remote};
use crate::tool_error::{Result, ToolError};

/// Enter, and the keys that make a terminal discard its line: Ctrl-C and Ctrl-U.
const LINE_ENDS: [char; 4] = ['\n', '\r', '\x03', '\x15'];

impl<'a> Call<'a> {
    pub(super) async fn session(self) -> Result<Reply> {
        let name = || self.arguments.required_text("sessionName");
        match self.arguments.required_text("action")?.trim().to_ascii_lowercase().as_str() {
            "list" => self.list_sessions().await,
            "open" => self.open(name()?).await,
            "read" => self.read(name()?).await,
            "write" => self.write(name()?).await,
            "forward" => self.forward().await,
            "close" => self.close(name()?).await,
            other => Err(ToolError::invalid(format!(
                "`action` must be open, read, write, forward, close or list, not {other:?}"
            ))),
        }
    }

    async fn list_sessions(self) -> Result<Reply> {
        let name = self.arguments.text("connectionName")?;
        let remote = name.map(|name| self.gate.route(Some(name))).transpose()?;
        let sessions = SessionView::all(self.gate, remote.map(|remote| remote.config.name())).await;
        Ok(Reply::text(match remote.map_or(self.gate.format, |remote| remote.config.format) {
            ResultFormat::Text => list_text(&sessions),
            ResultFormat::Json => format!("{:#}", list_json(&sessions)),
        }))
    }

    async fn open(self, name: &'a str) -> Result<Reply> {
        let remote = self.route()?;
        let has_command = self.arguments.text("cmdString")?.is_some();
        let mut lines = Vec::new();
        let info = match (self.arguments.switch("background")?, self.named_session()) {
            (true, Some(job)) if !has_command && is_background(job.kind) => job,
            (true, _) => {
                let command = self.arguments.command(&remote.config)?;
                let (job, notes) = self.start_job(remote, Some(name), &command).await?;
                lines.extend(notes);
                job.info
            }
            (false, _) => {
                let note = "`cmdString` was not run: pass background=true, or run it with execute-command.";
                lines.extend(has_command.then(|| note.to_owned()));
                let is_new = self.gate.session(name).is_none();
                let directory = if is_new { self.arguments.text("directory")? } else { None };
                let open = Operation::Manage("open".to_owned());
                let permit = self.admit(remote, Some(name), open).await?;
                lines.extend(permit.advice().blocks());
                open_shell(&permit, name, directory).await?
            }
        };
        let view = SessionView::new(self.gate, info).await;
        let connection = &view.info.connection;
        let kind = if is_background(view.info.kind) { " (background)" } else { "" };
        let place = view.host_and_port();
        let heading = format!("Session {name:?} on connection {connection:?} (host {place}){kind}");
        lines.insert(0, heading);
        Ok(Reply::text(format!("{}\n\n{}", lines.join("\n"), view.json())))
    }

    /// The session of this name. A job that no local record names is looked for on the host that the call goes to.
    async fn find(self, name: &'a str) -> Result<Option<(&'a Remote, SessionInfo)>> {
        if let Some(info) = self.gate.session(name) {
            return Ok(Some((self.route()?, info)));
        }
        let Some(connection) = self.arguments.text("connectionName")? else { return Ok(None) };
        let remote = self.gate.route(Some(connection))?;
        let permit = self.on(remote, Some(name)).await.admit_reading();
        Ok(permit.sessions.find_job(&permit.host, name).await?.map(|info| (remote, info)))
    }

    pub(super) async fn require(self, name: &'a str) -> Result<(&'a Remote, SessionInfo)> {
        let advice = "for a job that was started from another machine, also pass `connectionName`";
        let found = self.find(name).await?;
        found.ok_or_else(|| ToolError::invalid(format!("no session is called {name:?}; {advice}")))
    }

    async fn write(self, name: &'a str) -> Result<Reply> {
        let input = match self.arguments.raw_text("input")? {
            // The name that `execute-command` has for the same thing.
            None => self.arguments.raw_text("stdin")?,
            given => given,
        };
        let input = input.ok_or(ToolError::invalid("`input` is required"))?;
        let (remote, info) = self.require(name).await?;
        if info.kind == SessionKind::Job {
            let advice = "to answer a command, run it in an interactive session";
            return Err(ToolError::invalid(format!("a background job takes no input; {advice}")));
        }
        // A command that is typed in pieces is judged whole.
        let line = self.with_notes(name, |notes| notes.typed.clone()) + input;
        let has_own_shell = info.kind == SessionKind::Interactive;
        let running = if info.running || !has_own_shell { info.command } else { None };
        let typing = Typing { text: line.replace(LINE_ENDS, "\n"), running, has_own_shell };
        let permit = self.admit(remote, Some(name), Operation::Type(typing)).await?;
        permit.conclude(permit.sessions.write(name, input, &permit.ssh_caller).await)?;
        let unfinished = line.rsplit(LINE_ENDS).next().unwrap_or_default();
        self.with_notes(name, |notes| unfinished.clone_into(&mut notes.typed));
        let bytes = input.len();
        let mut text =
            format!("Sent {bytes} bytes to session {name:?}; use action=read for the response.");
        if !unfinished.is_empty() {
            text += " The line is not ended: most programs wait for \\n.";
        }
        Ok(Reply::text(permit.with_advice(text)))
    }

    async fn close(self, name: &'a str) -> Result<Reply> {
        let text = format!("Session {name:?} closed");
        let Some((remote, _)) = self.find(name).await? else {
            // Closing twice is no error, but a misspelled name must not pass for a job's end.
            let open: Vec<_> = self.gate.sessions().into_iter().map(|info| info.name).collect();
            if open.is_empty() {
                return Ok(Reply::text(text));
            }
            let open = open.join(", ");
            return Ok(Reply::text(format!("{text}\nNone had that name. Still open: {open}")));
        };
        let permit = self.admit(remote, Some(name), Operation::Manage("close".to_owned())).await?;
        permit.conclude(permit.sessions.close(name, &permit.ssh_caller).await)?;
        self.with_notes(name, |notes| *notes = Notes::default());
        Ok(Reply::text(permit.with_advice(text)))
    }
}

/// Opens an interactive session, in `directory` if there is one.
async fn open_shell(
    permit: &Permit<'_>,
    name: &str,
    directory: Option<&str>,
) -> Result<SessionInfo> {
    let info = permit.conclude(permit.sessions.open(&permit.host, name).await)?;
    let Some(directory) = directory else { return Ok(info) };
    let folder = directory.strip_prefix("~/").unwrap_or(directory);
    let folder = if folder == "~" { "." } else { folder };
    let enter = Command::new(Program::Argv(["cd", "--", folder].map(String::from).into()));
    let Permit { sessions, ssh_caller, .. } = permit;
    let outcome = sessions.run(name, &enter, &mut Captured::default(), ssh_caller).await?;
    if outcome.end != End::Exited(0) {
        sessions.close(name, ssh_caller).await?;
        let message = format!("the session was not opened: cannot enter {directory}");
        return Err(ToolError::invalid(message));
    }
    Ok(SessionInfo { cwd: outcome.cwd, ..info })
}
