//! From a [`Command`] to the text that the host runs.

use crate::remote::Script;
use crate::remote::text::{self, random_id};
use crate::{Command, Error, Host, Program, Result, StagedScript, quote};

const MAX_BYTES: usize = 16 << 20;
/// Longer text goes into a file: servers cap a request, and kernels an argument.
const MAX_INLINE_BYTES: usize = 24 << 10;

/// Where a command will run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Place {
    Exec,
    Terminal,
    Job,
}

#[derive(Default)]
pub(crate) struct Prepared {
    pub text: String,
    /// The sudo password's line, which must head the command's input.
    pub secret: Vec<u8>,
    pub script: Option<StagedScript>,
    /// Staged files that the command removes when it ends.
    pub files: Vec<String>,
}

/// Stages what the command needs and builds its text.
pub(crate) async fn prepare(host: &Host, command: &Command, place: Place) -> Result<Prepared> {
    check(command)?;
    let target = host.target();
    let posix = place == Place::Terminal || host.is_posix().await?;
    let mut prepared = Prepared::default();
    let mut text = prepared.program(host, &command.program, posix).await?;
    if let Some(directory) = command.directory.as_deref().filter(|directory| !directory.is_empty())
    {
        text::require_posix(posix, "a directory")?;
        text = text::in_directory(directory, &text);
    }
    if let Some(template) = &target.command_template {
        text = text::fill_template(template, &text);
    }
    // On a terminal, sudo's own prompt is answered.
    let on_terminal = place == Place::Terminal || (place == Place::Exec && target.pty);
    if let Some(password) = &target.sudo_password
        && posix
        && !on_terminal
        && mentions_sudo(&text, &command.program)
    {
        prepared.secret = format!("{}\n", password.expose()).into_bytes();
    }
    if let Some(input) = command.stdin.as_ref().filter(|_| place != Place::Exec) {
        text = format!("{} | eval {}", text::print_bytes(input), quote(&text));
    }
    if posix
        && place != Place::Terminal
        && text.len() > MAX_INLINE_BYTES / 4
        && quote(&text).len() > MAX_INLINE_BYTES
    {
        let file = stage(host, &format!("tmp.{}.sh", random_id()), text.as_bytes()).await?;
        text = format!(". {}", quote(&file));
        prepared.files.push(file);
    }
    if !prepared.secret.is_empty() || !prepared.files.is_empty() {
        text = Script::ATTEND
            .command(&[&[prepared.secret.len().to_string(), text], &prepared.files[..]].concat());
    }
    Ok(Prepared { text, ..prepared })
}

impl Prepared {
    async fn program(&mut self, host: &Host, program: &Program, posix: bool) -> Result<String> {
        let target = host.target();
        let words = match program {
            Program::Shell(text) => return Ok(text.clone()),
            Program::Argv(words) => {
                text::require_posix(posix, "an argument list")?;
                words.clone()
            }
            Program::Script { name, body } => {
                host.require_exec("a script file")?;
                let cleanup = target.script_cleanup;
                let name: String = name
                    .chars()
                    .filter(|&it| it.is_ascii_alphanumeric() || "._-".contains(it))
                    .take(40)
                    .collect();
                let name =
                    format!("{}.{}-{name}", if cleanup { "tmp" } else { "script" }, random_id());
                let remote_path = stage(host, &name, body).await?;
                let interpreter =
                    (!body.starts_with(b"#!")).then(|| target.script_interpreter.clone());
                let words = interpreter
                    .iter()
                    .flat_map(|it| it.split_whitespace())
                    .chain([&*remote_path])
                    .map(String::from)
                    .collect();
                self.files.extend(cleanup.then(|| remote_path.clone()));
                self.script = Some(StagedScript { remote_path, interpreter, cleanup });
                words
            }
        };
        Ok(words.iter().map(|word| quote(word)).collect::<Vec<_>>().join(" "))
    }
}

async fn stage(host: &Host, name: &str, content: &[u8]) -> Result<String> {
    let path = Script::STAGE
        .run(host, &[name.to_owned(), content.len().to_string()], content)
        .await
        .map_err(|error| match error {
            Error::Lost => Error::Connect(
                "the connection broke while a file was staged; nothing was started".into(),
            ),
            other => other,
        })?;
    Ok(String::from_utf8_lossy(&path).into_owned())
}

fn mentions_sudo(text: &str, program: &Program) -> bool {
    text.contains("sudo")
        || matches!(program, Program::Script { body, .. } if memchr::memmem::find(body, b"sudo").is_some())
}

pub(crate) fn check(command: &Command) -> Result<()> {
    let (words, bytes) = match &command.program {
        Program::Shell(text) => (std::slice::from_ref(text), text.len()),
        Program::Argv(words) => (&words[..], words.iter().map(String::len).sum()),
        Program::Script { body, .. } => (&[][..], body.len()),
    };
    let fault = if bytes == 0 || words.first().is_some_and(|first| first.trim().is_empty()) {
        "the command is empty"
    } else if bytes.max(command.stdin.as_ref().map_or(0, Vec::len)) > MAX_BYTES {
        "a command and its input may each be 16 MiB at most"
    } else if words.iter().chain(&command.directory).any(|word| word.contains('\0')) {
        "a command or directory cannot contain a NUL character"
    } else {
        return Ok(());
    };
    Err(Error::Invalid(fault.into()))
}

/// How a command is shown in a list of sessions.
pub(crate) fn label(command: &Command) -> String {
    match &command.program {
        Program::Shell(text) => text::excerpt(text),
        Program::Argv(words) => text::excerpt(&words.join(" ")),
        Program::Script { name, .. } => text::excerpt(&format!("script {name}")),
    }
}
