//! Finds the script that a process runs.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use handrail_processes::{Process, ProcessId};

use crate::script::{Script, Syntax, Waits};

/// A longer file is a bundle or a library, whose loops say nothing about what it is doing now.
const MAX_SCRIPT_BYTES: u64 = 32 << 10;

/// The scripts of a command's processes, each read once.
#[derive(Debug, Default)]
pub(super) struct Scripts(HashMap<ProcessId, (Vec<String>, Script)>);

impl Scripts {
    pub fn keep_only(&mut self, members: &[Process]) {
        let earlier = members.iter().filter_map(|member| self.0.remove_entry(&member.id));
        self.0 = earlier.collect();
    }

    /// `command` is the text of the whole command.
    pub fn of(&mut self, id: ProcessId, arguments: Vec<String>, command: &str) -> Script {
        if let Some((known, script)) = self.0.get(&id)
            && *known == arguments
        {
            return *script;
        }
        let script = read(id.pid, &arguments, command).unwrap_or_default();
        self.0.insert(id, (arguments, script));
        script
    }
}

/// The language of the program that `arguments` start, if it runs scripts.
pub(super) fn syntax(arguments: &[String]) -> Option<Syntax> {
    match program(arguments)? {
        "sh" | "bash" | "dash" | "ksh" | "zsh" => Some(Syntax::Shell),
        "python" | "pypy" | "ruby" => Some(Syntax::Indentation),
        "bun" | "java" | "node" | "perl" | "php" | "tclsh" => Some(Syntax::Braces),
        _ => None,
    }
}

/// Without its folder and version.
fn program(arguments: &[String]) -> Option<&str> {
    let name = arguments.first()?.rsplit('/').next()?;
    Some(name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'))
}

fn read(pid: u32, arguments: &[String], command: &str) -> Option<Script> {
    if repeats_for_ever(arguments) {
        return Some(Script { waits: Waits::Endless, ..Script::default() });
    }
    let syntax = syntax(arguments)?;
    let arguments = &arguments[1..];
    let operand = arguments.iter().position(|word| !word.starts_with('-'));
    let Some(operand) = operand else {
        // It reads its script from a here-document or a pipe.
        return Some(Script::read(command, syntax));
    };
    let option = arguments[..operand].last().map_or("", String::as_str);
    let is_inline = match syntax {
        Syntax::Shell => !option.starts_with("--") && option.contains('c'),
        _ => ["-c", "-e", "-E", "-le", "-r", "--eval"].contains(&option),
    };
    if is_inline {
        return Some(Script::read(&arguments[operand], syntax));
    }
    let path = Path::new(&format!("/proc/{pid}/cwd")).join(&arguments[operand]);
    let metadata = path.metadata().ok()?;
    if !metadata.is_file() || metadata.len() > MAX_SCRIPT_BYTES {
        return None;
    }
    Some(Script::read(&fs::read_to_string(path).ok()?, syntax))
}

/// Two standard programs are such loops. `tail` polls what it cannot watch, such as `/dev/null`.
fn repeats_for_ever(arguments: &[String]) -> bool {
    let has_any = |starts: &[&str]| {
        arguments.iter().any(|word| starts.iter().any(|start| word.starts_with(start)))
    };
    match program(arguments) {
        Some("tail") => has_any(&["-f", "-F", "--follow"]) && !has_any(&["--pid"]),
        Some("watch") => !has_any(&["-e", "-g", "-q", "--chgexit", "--equexit", "--errexit"]),
        _ => false,
    }
}
