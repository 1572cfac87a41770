//! The process table as `ps` prints it, for systems without `/proc`.

use std::collections::HashMap;
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::{Process, ProcessId};

const COLUMNS: &str = "pid=,ppid=,pgid=,state=,tty=,time=,lstart=,ucomm=";
const MONTHS: &str = "JanFebMarAprMayJunJulAugSepOctNovDec";

pub(crate) fn scan(mut wanted: impl FnMut(u32) -> bool) -> Vec<Process> {
    let table = ps(&["-A", "-o", COLUMNS]);
    table.lines().filter_map(parse_row).filter(|process| wanted(process.id.pid)).collect()
}

pub(crate) fn find(pid: u32) -> Option<Process> {
    parse_row(&ps(&["-p", &pid.to_string(), "-o", COLUMNS]))
}

pub(crate) fn arguments(pid: u32) -> Vec<String> {
    let line = ps(&["-ww", "-p", &pid.to_string(), "-o", "args="]);
    line.split_whitespace().map(String::from).collect()
}

pub(crate) fn command_lines() -> HashMap<u32, String> {
    let row = |row: &str| {
        let (pid, line) = row.trim().split_once(' ')?;
        Some((pid.parse().ok()?, line.trim().to_owned()))
    };
    ps(&["-A", "-ww", "-o", "pid=,args="]).lines().filter_map(row).collect()
}

fn ps(arguments: &[&str]) -> String {
    let mut command = Command::new("/bin/ps");
    // The start time names a process, so it must read the same to everyone.
    command.args(arguments).env("LC_ALL", "C").env("TZ", "UTC").stdin(Stdio::null());
    let output = command.output().map(|output| output.stdout).unwrap_or_default();
    String::from_utf8_lossy(&output).into_owned()
}

fn parse_row(row: &str) -> Option<Process> {
    let words: Vec<&str> = row.split_whitespace().collect();
    let [pid, parent, group, state, terminal, cpu, _weekday, month, day, clock, year, name @ ..] =
        words.as_slice()
    else {
        return None;
    };
    // Only the order matters, so every month may have 31 days.
    let months = year.parse::<u64>().ok()? * 12 + u64::try_from(MONTHS.find(month)? / 3).ok()?;
    let started = months * 31 * 86400 + duration(&format!("{day}-{clock}"))?.as_secs();
    Some(Process {
        id: ProcessId { pid: pid.parse().ok()?, started },
        parent: parent.parse().ok()?,
        group: group.parse().ok()?,
        name: name.join(" "),
        is_running: state.starts_with(['R', 'D', 'U']),
        has_exited: state.starts_with('Z'),
        has_terminal: !terminal.starts_with('?'),
        cpu: duration(cpu)?,
    })
}

/// Reads `[DAYS-][HOURS:]MINUTES:SECONDS[.FRACTION]`.
fn duration(text: &str) -> Option<Duration> {
    let mut seconds = 0.0;
    for (part, unit) in text.rsplit([':', '-']).zip([1.0, 60.0, 3600.0, 86400.0]) {
        seconds += part.parse::<f64>().ok()? * unit;
    }
    Duration::try_from_secs_f64(seconds).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_a_row_in_the_format_of_macos() {
        let row =
            "  501     1   501 Ss   ttys001  61:02.50 Sat Jan  2 00:01:05 2027     Google Chrome  ";
        let expected = Process {
            id: ProcessId { pid: 501, started: (2027 * 12 * 31 + 2) * 86400 + 65 },
            parent: 1,
            group: 501,
            name: "Google Chrome".into(),
            is_running: false,
            has_exited: false,
            has_terminal: true,
            cpu: Duration::from_millis(3_662_500),
        };
        assert_eq!(parse_row(row), Some(expected));
    }
}
