//! The command that a call's arguments describe: shell text, a program with arguments, or a local script.

use std::fs::File;
use std::io::Read;
use std::iter::once;
use std::path::{Path, PathBuf};

use handrail_core::{RemoteCommand, RemoteProgram, RunMode};
use handrail_ssh::{Command, Program, StagedScript};
use serde::Serialize;

use super::Arguments;
use crate::config::{Connection, duration, expand_home};
use crate::error_code::Code;
use crate::tool_error::{Result, ToolError};

const MAX_SCRIPT_BYTES: u64 = 1 << 20;

/// A command, and the local file that it came from if it is a script.
pub struct CommandArguments {
    pub command: Command,
    pub script: Option<PathBuf>,
}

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

impl CommandArguments {
    pub fn read(arguments: Arguments<'_>, connection: &Connection) -> Result<Self> {
        let (text, words) = (arguments.text("cmdString")?, arguments.texts("args")?);
        let (program, script) = match (text, arguments.text("scriptFile")?) {
            (Some(text), None) if words.is_empty() => (Program::Shell(text.to_owned()), None),
            (Some(program), None) => {
                let words = once(program).chain(words).map(str::to_owned);
                (Program::Argv(words.collect()), None)
            }
            (None, Some(script)) if words.is_empty() => {
                let path = resolve(script, connection.transfer.local_roots.as_deref())?;
                (read_script(&path)?, Some(path))
            }
            (None, None) => return Err(ToolError::invalid("give `cmdString` or `scriptFile`")),
            (_, Some(_)) => {
                let message = "`scriptFile` cannot be combined with `cmdString` or `args`";
                return Err(ToolError::invalid(message));
            }
        };
        let command = Command {
            program,
            directory: arguments.text("directory")?.map(str::to_owned),
            stdin: arguments.raw_text("stdin")?.map(Vec::from),
            timeout: arguments.positive("timeout")?.map(duration),
        };
        Ok(Self { command, script })
    }

    /// The command as the guard takes it.
    pub fn for_guard(&self, mode: RunMode, connection: &Connection) -> RemoteCommand {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let program = match &self.command.program {
            Program::Shell(line) => RemoteProgram::Shell(line.clone()),
            Program::Argv(words) => RemoteProgram::Argv(words.clone()),
            Program::Script { body, .. } => RemoteProgram::Script {
                path: self.script.clone().unwrap_or_default(),
                body: text(body),
                interpreter: connection.target.script_interpreter.clone(),
            },
        };
        RemoteCommand {
            program,
            directory: self.command.directory.clone(),
            input: self.command.stdin.as_deref().map(text),
            mode,
            has_timeout: self.command.timeout.is_some(),
        }
    }

    pub fn script_info(&self, staged: Option<StagedScript>) -> Option<ScriptInfo> {
        let Program::Script { body, .. } = &self.command.program else { return None };
        let StagedScript { remote_path, interpreter, cleanup } = staged?;
        let text = String::from_utf8_lossy(body);
        let shebang = text.lines().next().filter(|line| line.starts_with("#!"));
        let interpreter = interpreter.or(shebang.map(|line| line[2..].trim().to_owned()));
        Some(ScriptInfo {
            local_path: self.script.as_ref()?.display().to_string(),
            remote_path,
            interpreter: interpreter.unwrap_or_default(),
            bytes: body.len(),
            cleanup,
            shebang: shebang.map(str::to_owned),
        })
    }
}

impl ScriptInfo {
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

fn read_script(path: &Path) -> Result<Program> {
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
    Ok(Program::Script {
        name: path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
        body: text.into_bytes(),
    })
}
