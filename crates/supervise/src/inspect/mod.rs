//! Turns what the system shows of a command's processes into samples.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(any(test, not(target_os = "linux")))]
mod lsof;
mod role;
mod scripts;

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use handrail_processes::ProcessId;
#[cfg(target_os = "linux")]
use linux::Inspector;
#[cfg(not(target_os = "linux"))]
use lsof::Inspector;
use scripts::Scripts;

use crate::sample::{Address, Listener, Process, Sample, Thread};
use crate::script::Syntax;
use crate::tree::Tree;

/// A tree that uses more of a processor than this is at work, and is spared the closer look.
const BUSY_LOAD: f64 = 0.5;
/// Systems hand out random ports from here up.
const FIRST_RANDOM_PORT: u16 = 32768;

/// What a closer look at one process shows.
#[derive(Debug, Default)]
struct Details {
    threads: Vec<Thread>,
    addresses: Vec<Address>,
    /// It listens, and its main thread seems to count its sleeps.
    may_count: bool,
    is_own_client: bool,
    pipes: Vec<u64>,
    counters: Counters,
}

/// Bytes that a process and its finished children have moved.
#[derive(Debug, Clone, Copy, Default)]
struct Counters {
    /// Written to any descriptor.
    written: u64,
    /// Bound for a disk. That includes mapped files, such as the one in which a JVM keeps statistics.
    stored: u64,
    /// Read from any descriptor; counted only while it waits for the command's input.
    input_read: u64,
}

/// Takes the samples of one command.
#[derive(Debug, Default)]
pub(crate) struct Sampler {
    inspector: Inspector,
    scripts: Scripts,
    last_at: Duration,
    last_cpu: Duration,
    /// The bytes of output at the last closer look.
    last_printed: u64,
    /// The counters of each process at the last closer look.
    counters: HashMap<ProcessId, Counters>,
}

impl Sampler {
    /// Fills in what the processes show. `output` is the end of the `printed` bytes that `command`
    /// has printed in all.
    pub fn sample(
        &mut self,
        tree: &mut Tree,
        at: Duration,
        command: &str,
        output: &[u8],
        printed: u64,
    ) -> Sample {
        let mut members = tree.look();
        let cpu = members.iter().map(|process| process.cpu).sum::<Duration>() + cpu_of_orphans();
        let load =
            cpu.saturating_sub(self.last_cpu).div_duration_f64(at.saturating_sub(self.last_at));
        self.last_at = at;
        self.last_cpu = cpu;
        let mut sample = Sample { at, cpu, ..Sample::default() };
        if load > BUSY_LOAD || members.iter().any(|process| process.is_running) {
            return sample;
        }

        members.retain(|process| !process.has_exited);
        let details = self.inspector.inspect(&members);
        let earlier = std::mem::take(&mut self.counters);
        let pids: HashSet<u32> = members.iter().map(|member| member.id.pid).collect();
        let is_named =
            |word: &str| command.contains(word) || String::from_utf8_lossy(output).contains(word);
        self.scripts.keep_only(&members);
        let newly_printed = printed - self.last_printed;
        self.last_printed = printed;
        let mut shells = HashMap::new();
        let mut processes = Vec::new();
        for (member, details) in members.iter().zip(details) {
            let before = earlier.get(&member.id).copied().unwrap_or_default();
            let now = details.counters;
            // A mapped file may be stored just as a line is printed.
            let has_written =
                now.written > before.written && now.written - before.written != newly_printed;
            sample.wrote_files |= has_written && now.stored > before.stored;
            sample.took_input |= before.input_read > 0 && now.input_read > before.input_read;
            self.counters.insert(member.id, now);

            let arguments = member.arguments();
            let role = role::of(&arguments);
            let syntax = scripts::syntax(&arguments);
            let script = match shells.get(&member.parent) {
                Some(&script) if member.name == "sleep" => script,
                _ => self.scripts.of(member.id, arguments, command),
            };
            if syntax == Some(Syntax::Shell) {
                shells.insert(member.id.pid, script);
            }
            // An interpreter's stack says nothing about its script.
            let may_count = details.may_count && syntax.is_none();
            let listener = |address: Address| {
                let is_announced =
                    is_named(&name_of(&address)) || (is_fixed(&address) && !may_count);
                Listener { address, is_announced }
            };
            processes.push(Process {
                pid: member.id.pid,
                parent: member.parent,
                name: member.program().to_owned(),
                role,
                script,
                is_orphan: !pids.contains(&member.parent) && member.id.pid != tree.shell(),
                threads: details.threads,
                listeners: details.addresses.into_iter().map(listener).collect(),
                is_own_client: details.is_own_client,
                pipes: details.pipes,
            });
        }
        sample.processes = Some(processes);
        sample
    }

    /// Whether a program other than the caller writes to the command's input. This look is costly.
    pub fn input_has_writer(&self) -> bool {
        self.inspector.input_has_writer()
    }

    /// Whether anything has connected to the command's ports since this was last asked. This look is costly.
    pub fn had_clients(&mut self) -> bool {
        self.inspector.had_clients()
    }
}

fn is_fixed(address: &Address) -> bool {
    matches!(address, Address::Tcp(port) | Address::Udp(port) if *port < FIRST_RANDOM_PORT)
}

/// What a command or its output would call the address.
fn name_of(address: &Address) -> String {
    match address {
        Address::Tcp(port) | Address::Udp(port) => port.to_string(),
        Address::Unix(path) => path.rsplit('/').next().unwrap_or(path).to_owned(),
    }
}

/// The processor time of the orphans that this process adopted, and that have since exited.
fn cpu_of_orphans() -> Duration {
    if !cfg!(target_os = "linux") {
        return Duration::ZERO;
    }
    let with_children = handrail_processes::find(std::process::id()).unwrap_or_default().cpu;
    with_children.saturating_sub(own_cpu())
}

/// The processor time that this process has used.
pub(crate) fn own_cpu() -> Duration {
    let time = rustix::time::clock_gettime(rustix::time::ClockId::ProcessCPUTime);
    time.try_into().unwrap_or_default()
}
