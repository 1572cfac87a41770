//! How this machine's processes are related to the agent's session.

use std::collections::HashMap;

use handrail_commands::{Kin, RunningProcess};
use handrail_processes::Process;

/// The parent of Linux's kernel threads.
const KERNEL: u32 = 2;

/// The processes that a kill could hit, oldest first, without this one and its wrappers.
pub(crate) fn processes() -> Vec<RunningProcess> {
    let mut table = handrail_processes::scan(|_| true);
    table.sort_by_key(|process| process.id.started);
    let by_pid: HashMap<u32, &Process> =
        table.iter().map(|process| (process.id.pid, process)).collect();
    // Bounded, because a reused number could close a circle.
    let lineage = |pid: u32| -> Vec<&Process> {
        let parent = |process: &&Process| by_pid.get(&process.parent).copied();
        std::iter::successors(by_pid.get(&pid).copied(), parent).take(table.len()).collect()
    };
    let own = lineage(std::process::id());
    let Some(host_at) = own.iter().skip(1).position(|process| !process.is_wrapper()) else {
        return Vec::new();
    };
    let (wrappers, hosts) = own.split_at(host_at + 1);

    let mut lines = handrail_processes::command_lines();
    let mut processes = Vec::new();
    for process in &table {
        let is_kernel = cfg!(target_os = "linux") && process.parent == KERNEL && process.group == 0;
        if !is_kernel && !process.has_exited && !wrappers.contains(&process) {
            processes.push(RunningProcess {
                pid: process.id.pid,
                group: process.group,
                name: process.name.clone(),
                command: lines.remove(&process.id.pid).unwrap_or_default(),
                kin: kin(&lineage(process.id.pid), hosts),
            });
        }
    }
    processes
}

/// Both lists go from a process up to the first of all.
fn kin(lineage: &[&Process], hosts: &[&Process]) -> Kin {
    let (process, host) = (lineage[0], hosts[0]);
    if process == host {
        return Kin::Host;
    }
    if hosts.contains(&process) {
        return Kin::AroundHost;
    }
    // What a command leaves behind is adopted by the system. Nothing then shows who started it, so it
    // counts as the session's if it is younger than the host and belongs to no terminal.
    let is_system = |process: &Process| process.id.pid == 1 || process.name == "systemd";
    let adopted = lineage.iter().take_while(|process| !is_system(process)).last();
    let is_left_behind = adopted.is_some_and(|top| {
        let is_job = top.name == "handrail";
        top.id.started >= host.id.started && (is_job || !process.has_terminal)
    });
    if lineage.contains(&host) || is_left_behind { Kin::Started } else { Kin::Stranger }
}

#[cfg(test)]
mod tests {
    use handrail_processes::ProcessId;

    use super::*;

    #[test]
    fn kinship() {
        // A lower number is older.
        let process =
            |pid: u32| Process { id: ProcessId { pid, started: pid.into() }, ..Process::default() };
        let [init, terminal, old, host, young] = [1, 10, 20, 30, 40].map(process);
        let at_terminal = Process { has_terminal: true, ..process(50) };
        let hosts = [&host, &terminal, &init];
        assert_eq!(kin(&hosts, &hosts), Kin::Host);
        assert_eq!(kin(&hosts[1..], &hosts), Kin::AroundHost);
        assert_eq!(kin(&[&young, &host, &terminal, &init], &hosts), Kin::Started);
        assert_eq!(kin(&[&young, &init], &hosts), Kin::Started);
        assert_eq!(kin(&[&old, &init], &hosts), Kin::Stranger);
        assert_eq!(kin(&[&young, &terminal, &init], &hosts), Kin::Stranger);
        assert_eq!(kin(&[&at_terminal, &young, &init], &hosts), Kin::Stranger);
    }
}
