//! The command that a call's arguments describe: shell text, a program with arguments, or a local script.

use std::fs::File;
use std::io::Read;
use std::iter::once;
use std::path::{Path, PathBuf};

use handrail_core::{RemoteCommand, RunMode};
use handrail_ssh::{Command, Host, Program};
use serde::Serialize;

use super::Arguments;
use crate::config::{Connection, duration, expand_home};
use crate::error_code::Code;
use crate::tool_error::{Result, ToolError};

const MAX_SCRIPT_BYTES: u64 = 1 << 20;

/// What a result says about a script.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ScriptInfo {
    local_path: String,
    remote_path: String,
    interpreter: String,
    bytes: usize,
    cleanup: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    shebang: Option<String>,
}

impl Arguments<'_> {
    pub fn command(self, connection: &Connection) -> Result<Command> {
        let words = self.texts("args")?;
        let program = match (self.text("cmdString")?, self.text("scriptFile")?) {
            (Some(text), None) if words.is_empty() => Program::Shell(text.to_owned()),
            (Some(program), None) => {
                Program::Argv(once(program).chain(words).map(str::to_owned).collect())
            }
            (None, Some(script)) if words.is_empty() => {
                let path = resolve(script, connection.transfer.local_roots.as_deref())?;
                let interpreter = connection.target.script_interpreter.clone();
                Program::Script { body: read_script(&path)?, path, interpreter }
            }
            (None, None) => return Err(ToolError::invalid("give `cmdString` or `scriptFile`")),
            (_, Some(_)) => {
                let message = "`scriptFile` cannot be combined with `cmdString` or `args`";
                return Err(ToolError::invalid(message));
            }
        };
        Ok(Command {
            program,
            directory: self.text("directory")?.map(str::to_owned),
            stdin: self.raw_text("stdin")?.map(Vec::from),
            timeout: self.positive("timeout")?.map(duration),
        })
    }
}

/// The command as the guard takes it.
pub fn for_guard(command: &Command, mode: RunMode) -> RemoteCommand {
    RemoteCommand {
        program: command.program.clone(),
        directory: command.directory.clone(),
        input: command.stdin.as_ref().map(|bytes| String::from_utf8_lossy(bytes).into_owned()),
        mode,
        has_timeout: command.timeout.is_some(),
    }
}

impl ScriptInfo {
    /// `None` unless `command` is a script, and was staged at `remote_path`.
    pub fn of(command: &Command, remote_path: Option<String>, host: &Host) -> Option<Self> {
        let Program::Script { path, body, interpreter } = &command.program else { return None };
        let shebang = body.lines().next().filter(|line| line.starts_with("#!"));
        Some(Self {
            local_path: path.display().to_string(),
            remote_path: remote_path?,
            interpreter: shebang.map_or(interpreter.as_str(), |line| line[2..].trim()).to_owned(),
            bytes: body.len(),
            cleanup: host.target().script_cleanup,
            shebang: shebang.map(str::to_owned),
        })
    }

    pub fn line(&self) -> String {
        let Self { local_path, remote_path, interpreter, bytes, .. } = self;
        let fate = if self.cleanup { "deleted when it ends" } else { "kept" };
        format!(
            "[scriptFile] {local_path} -> {remote_path} ({bytes} bytes, run by {interpreter}, {fate})"
        )
    }
}

fn unreadable(path: &Path, cause: impl std::fmt::Display) -> ToolError {
    let message = format!("cannot read the script {}: {cause}", path.display());
    ToolError::new(Code::LocalFileReadFailed, message)
}

/// The script's real path, if that lies under one of `roots`.
fn resolve(script: &str, roots: Option<&[PathBuf]>) -> Result<PathBuf> {
    let path =
        expand_home(script).canonicalize().map_err(|error| unreadable(script.as_ref(), error))?;
    let Some(roots) = roots else { return Ok(path) };
    let roots: Vec<PathBuf> = roots.iter().filter_map(|root| root.canonicalize().ok()).collect();
    if roots.iter().any(|root| path.starts_with(root)) {
        return Ok(path);
    }
    let roots: Vec<String> = roots.iter().map(|root| root.display().to_string()).collect();
    Err(ToolError::new(
        Code::LocalPathNotAllowed,
        format!("{} is outside the allowed local folders: {}", path.display(), roots.join(", ")),
    ))
}

fn read_script(path: &Path) -> Result<String> {
    let shown = path.display();
    // Opening a pipe would wait for a writer.
    if !path.is_file() {
        return Err(ToolError::invalid(format!("the script {shown} is not a regular file")));
    }
    let mut bytes = Vec::new();
    let read =
        File::open(path).and_then(|file| file.take(MAX_SCRIPT_BYTES + 1).read_to_end(&mut bytes));
    if read.map_err(|error| unreadable(path, error))? as u64 > MAX_SCRIPT_BYTES {
        return Err(ToolError::invalid(
            "a script may be 1 MiB at most; send a larger one with file-transfer",
        ));
    }
    let text = String::from_utf8(bytes).map_err(|_| unreadable(path, "it is not UTF-8 text"))?;
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    if text.trim().is_empty() {
        return Err(ToolError::invalid(format!("the script {shown} is empty")));
    }
    Ok(text)
}
