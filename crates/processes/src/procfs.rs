//! The process table as Linux shows it under `/proc`.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Read;
use std::time::Duration;

use crate::{Process, ProcessId};

pub(crate) fn scan(mut wanted: impl FnMut(u32) -> bool) -> Vec<Process> {
    pids().filter(|&pid| wanted(pid)).filter_map(find).collect()
}

pub(crate) fn command_lines() -> HashMap<u32, String> {
    pids().map(|pid| (pid, arguments(pid).join(" "))).collect()
}

fn pids() -> impl Iterator<Item = u32> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}

pub(crate) fn find(pid: u32) -> Option<Process> {
    // One read gives the whole line. `fs::read` would make two more system calls.
    let mut buffer = [0; 1024];
    let length = File::open(format!("/proc/{pid}/stat")).ok()?.read(&mut buffer).ok()?;
    parse_stat(pid, &String::from_utf8_lossy(&buffer[..length]))
}

pub(crate) fn arguments(pid: u32) -> Vec<String> {
    let line = fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default();
    String::from_utf8_lossy(&line).trim_end_matches('\0').split('\0').map(String::from).collect()
}

fn parse_stat(pid: u32, line: &str) -> Option<Process> {
    // The name may itself hold brackets and spaces.
    let (name, rest) = line.split_once('(')?.1.rsplit_once(") ")?;
    let fields: Vec<&str> = rest.split(' ').collect();
    // Numbered as in proc_pid_stat(5).
    let field = |number: usize| fields.get(number - 3)?.parse::<u64>().ok();
    let state = fields[0];
    let ticks = field(14)? + field(15)? + field(16)? + field(17)?;
    Some(Process {
        id: ProcessId { pid, started: field(22)? },
        parent: field(4)?.try_into().ok()?,
        group: field(5)?.try_into().ok()?,
        name: name.to_owned(),
        is_running: matches!(state, "R" | "D"),
        // A process whose first thread has ended shows as a zombie while the others go on.
        has_exited: matches!(state, "Z" | "X") && field(20)? <= 1,
        has_terminal: field(7)? != 0,
        cpu: Duration::from_millis(ticks * 1000 / rustix::param::clock_ticks_per_second()),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_may_look_like_the_fields_after_it() {
        let line = "7 (a) Z (b) S 3 4 5 0 -1 0 0 0 0 0 10 20 30 40 20 0 1 0 999 0 0";
        let expected = Process {
            id: ProcessId { pid: 7, started: 999 },
            parent: 3,
            group: 4,
            name: "a) Z (b".into(),
            is_running: false,
            has_exited: false,
            has_terminal: false,
            cpu: Duration::from_secs(1),
        };
        assert_eq!(parse_stat(7, line), Some(expected));
    }
}
