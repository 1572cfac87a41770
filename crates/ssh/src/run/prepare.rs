//! From a [`Command`] to the text that the host runs.

use std::path::Path;

use super::launch::LoginShell;
use crate::remote::Script;
use crate::remote::text::{self, random_id};
use crate::sync::lock;
use crate::{Command, Error, Host, Program, Result, quote};

const MAX_BYTES: usize = 16 << 20;
/// What the start of the line adds to a command; see [`LoginShell::prefix`].
const PREFIX_BYTES: usize = 512;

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
    pub script_path: Option<String>,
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
        text = format!("{} && eval {}", text::enter(directory), quote(&text));
    }
    if let Some(template) = &target.command_template {
        text = text::fill_template(template, &text);
    }
    // On a terminal the password is typed at sudo's prompt, and need not be sent ahead.
    let on_terminal = place == Place::Terminal || (place == Place::Exec && target.pty);
    if let Some(password) = &target.sudo_password
        && posix
        && !on_terminal
        && may_call_sudo(&text, &command.program)
    {
        prepared.secret = format!("{}\n", password.expose()).into_bytes();
    }
    if place != Place::Exec
        && let Some(input) = &command.stdin
    {
        text = format!("{} | eval {}", text::print_bytes(input), quote(&text));
    }
    if posix && place != Place::Terminal && !prepared.fits(host, &text, place).await? {
        let file = stage(host, &format!("tmp.{}.sh", random_id()), &text).await?;
        text = format!(". {}", quote(&file));
        prepared.files.push(file);
    }
    prepared.text = prepared.wrap(text);
    Ok(prepared)
}

impl Prepared {
    /// Adds what hands over the sudo password and removes the staged files.
    fn wrap(&self, text: String) -> String {
        if self.secret.is_empty() && self.files.is_empty() {
            return text;
        }
        Script::WRAP.command(&[&[self.secret.len().to_string(), text], &self.files[..]].concat())
    }

    /// Whether `text` can be sent as it is. Servers cap a request, and kernels an argument.
    async fn fits(&self, host: &Host, text: &str, place: Place) -> Result<bool> {
        let limit = host.first_link().await?.0.max_command_bytes();
        if text.len() > limit {
            return Ok(false);
        }
        let shell =
            if place == Place::Exec { *lock(&host.shared.login_shell) } else { LoginShell::Posix };
        Ok(PREFIX_BYTES + shell.running(&self.wrap(text.to_owned())).len() <= limit)
    }

    async fn program(&mut self, host: &Host, program: &Program, posix: bool) -> Result<String> {
        match program {
            Program::Shell(text) => Ok(text.clone()),
            Program::Argv(words) => {
                text::require_posix(posix, "an argument list")?;
                Ok(text::quote_all(words))
            }
            Program::Script { path, body, interpreter } => {
                host.require_exec("a script file")?;
                let cleanup = host.target().script_cleanup;
                let is_plain = |it: &char| it.is_ascii_alphanumeric() || "._-".contains(*it);
                let name: String = file_name(path).chars().filter(is_plain).take(40).collect();
                let kind = if cleanup { "tmp" } else { "script" };
                let staged = stage(host, &format!("{kind}.{}-{name}", random_id()), body).await?;
                let interpreter = if body.starts_with("#!") { "" } else { interpreter };
                let words: Vec<_> =
                    interpreter.split_whitespace().chain([&*staged]).map(quote).collect();
                self.files.extend(cleanup.then(|| staged.clone()));
                self.script_path = Some(staged);
                Ok(words.join(" "))
            }
        }
    }
}

async fn stage(host: &Host, name: &str, content: &str) -> Result<String> {
    let arguments = [name.to_owned(), content.len().to_string()];
    match Script::STAGE.run(host, &arguments, content.as_bytes()).await {
        Err(Error::Lost) => Err(Error::Connect(
            "the connection broke while a file was staged; nothing was started".into(),
        )),
        path => Ok(String::from_utf8_lossy(&path?).into_owned()),
    }
}

/// Whether the command names sudo, or starts a script on the host that might.
fn may_call_sudo(text: &str, program: &Program) -> bool {
    let suggests_sudo = |text: &str| {
        let is_script = |word: &str| {
            word.starts_with("./")
                || word == "make"
                || word.rsplit_once('.').is_some_and(|(_, kind)| kind == "sh")
        };
        let mut words = text.split(|it: char| it.is_whitespace() || ";&|()'\"".contains(it));
        text.contains("sudo") || words.any(is_script)
    };
    match program {
        Program::Script { body, .. } => text.contains("sudo") || suggests_sudo(body),
        Program::Shell(_) | Program::Argv(_) => suggests_sudo(text),
    }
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

/// The command as a session remembers it. Far more is kept than is shown, so that a secret is
/// whole when it is masked.
pub(crate) fn label(command: &Command) -> String {
    const LONGEST: usize = 8 << 10;
    let text = match &command.program {
        Program::Shell(text) => text,
        Program::Argv(words) => &words.join(" "),
        Program::Script { path, .. } => &format!("script {}", file_name(path)),
    };
    text[..text.floor_char_boundary(LONGEST)].to_owned()
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().display().to_string()
}
