//! Operations as the shell text that would do the same, which is what a person and the audit are shown.

use std::borrow::Cow;

use handrail_core::{
    Dialect, Direction, Operation, RemoteCommand, RemoteFile, RemoteProgram, TargetChange,
    Transfer, TransferredFile,
};

/// All that an approval of `operation` covers.
pub(crate) fn whole(operation: &Operation) -> String {
    match operation {
        Operation::Run(command) => with_surroundings(command),
        Operation::Type(typing) => match &typing.running {
            Some(running) => with_input(running, &typing.text),
            None => typing.text.clone(),
        },
        Operation::Transfer(Transfer::Files(files)) => {
            let mut lines: Vec<String> = files.iter().map(transfer).collect();
            lines.sort();
            lines.join("\n")
        }
        Operation::Forward(forwarding) => format!("forward a local port to {forwarding}"),
        Operation::Transfer(Transfer::Part(file)) => match &file.edit {
            Some(edit) => {
                let each = if edit.all { "every " } else { "" };
                format!("{}: replace {each}{:?} with {:?}", file_use(file), edit.old, edit.new)
            }
            None => file_use(file),
        },
        Operation::Manage(description) => description.clone(),
    }
}

/// `operation` without its input, which may be a password.
pub(crate) fn without_input(operation: &Operation) -> String {
    match operation {
        Operation::Run(command) => program(&command.program),
        Operation::Type(_) => "write".to_owned(),
        Operation::Transfer(Transfer::Part(file)) => file_use(file),
        Operation::Transfer(_) | Operation::Forward(_) | Operation::Manage(_) => whole(operation),
    }
}

/// A shell script stands for itself, and any other for its interpreter reading it.
pub(crate) fn program(program: &RemoteProgram) -> String {
    match program {
        RemoteProgram::Shell(text) => text.clone(),
        RemoteProgram::Argv(words) => {
            words.iter().map(|word| quote(word)).collect::<Vec<_>>().join(" ")
        }
        RemoteProgram::Script { body, interpreter, .. } => {
            let shebang = body.lines().next().and_then(|line| line.strip_prefix("#!"));
            let interpreter = shebang.unwrap_or(interpreter).trim();
            let mut names = interpreter.split(['/', ' ', '\t']);
            if names.any(|name| Dialect::of_shell(name) == Some(Dialect::Bash)) {
                body.clone()
            } else {
                with_input(interpreter, body)
            }
        }
    }
}

/// The command with its directory and its input.
fn with_surroundings(command: &RemoteCommand) -> String {
    let mut text = program(&command.program);
    if let Some(input) = &command.input {
        text = with_input(&text, input);
    }
    let Some(folder) = command.directory.as_deref() else { return text };
    match folder.strip_prefix("~/") {
        _ if folder == "~" || folder == "~/" => format!("cd ~ && {text}"),
        Some(below_home) => format!("cd ~/{} && {text}", quote(below_home)),
        None => format!("cd {} && {text}", quote(folder)),
    }
}

/// `command`, reading `input` from a heredoc.
fn with_input(command: &str, input: &str) -> String {
    let longest = input.lines().filter(|line| line.starts_with("EOF")).map(str::len).max();
    let end = format!("EOF{}", "_".repeat(longest.unwrap_or(0)));
    format!("{{ {command}\n}} <<'{end}'\n{}\n{end}", input.strip_suffix('\n').unwrap_or(input))
}

fn transfer(file: &TransferredFile) -> String {
    let (local, remote) = (file.local.display(), &file.remote);
    match (file.direction, &file.change) {
        (Direction::Upload, TargetChange::Delete(_)) => format!("delete {remote} on the host"),
        (Direction::Download, TargetChange::Delete(_)) => format!("delete {local}"),
        (Direction::Upload, _) => format!("upload {local} to {remote}"),
        (Direction::Download, _) => format!("download {remote} to {local}"),
    }
}

fn file_use(file: &RemoteFile) -> String {
    let sudo = if file.as_root { "sudo " } else { "" };
    format!("{sudo}{} {}", if file.edit.is_some() { "edit" } else { "read" }, file.path)
}

/// The command that needs the same rights as reading or editing `file` as root.
pub(super) fn as_sudo_command(file: &RemoteFile) -> String {
    format!("sudo {} {}", if file.edit.is_some() { "tee" } else { "cat" }, quote(&file.path))
}

fn quote(word: &str) -> Cow<'_, str> {
    handrail_shell::quote(word, Dialect::Bash)
}
