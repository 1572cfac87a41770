//! Finds the script that a process runs.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use handrail_processes::{Process, ProcessId};

use crate::script::{Script, Syntax, Waits};

/// A longer file is a bundle or a library, whose loops say nothing about what it is doing now.
const MAX_SCRIPT_BYTES: u64 = 32 << 10;
const FOLLOWING: Script = Script { waits: Waits::Endless, stops_itself: false, sets_alarm: false };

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

fn read(pid: u32, arguments: &[String], command: &str) -> Option<Script> {
    let (program, arguments) = arguments.split_first()?;
    let name =
        program.rsplit('/').next()?.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    let syntax = match name {
        "sh" | "bash" | "dash" | "ksh" | "zsh" => Syntax::Shell,
        "python" | "pypy" | "ruby" => Syntax::Indentation,
        "bun" | "java" | "node" | "perl" | "php" | "tclsh" => Syntax::Braces,
        "tail" => return follows_for_ever(arguments).then_some(FOLLOWING),
        _ => return None,
    };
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

/// `tail -f` polls a file that the system cannot watch for it, such as `/dev/null`.
fn follows_for_ever(arguments: &[String]) -> bool {
    let has = |start: &str| arguments.iter().any(|word| word.starts_with(start));
    (has("-f") || has("-F") || has("--follow")) && !has("--pid")
}
