//! A closer look without `/proc`, as on macOS: `lsof` prints the sockets that libproc shows.
//!
//! What a thread waits for cannot be seen, so most causes fall to the rule for unknown ones.

use std::process::{Command, Stdio};
use std::time::Duration;

use handrail_processes::Process;

use super::Details;
use crate::sample::{Address, Sources, Thread, Wait};

#[derive(Debug, Default)]
pub(super) struct Inspector {}

#[expect(clippy::unused_self, reason = "Linux's inspector has state")]
impl Inspector {
    pub fn inspect(&mut self, members: &[Process]) -> Vec<Details> {
        let pids: Vec<String> = members.iter().map(|process| process.id.pid.to_string()).collect();
        let mut lsof = Command::new("lsof");
        lsof.args(["-nP", "-a", "-i", "-F", "pnT", "-Ts", "-p", &pids.join(",")]);
        lsof.env("PATH", "/usr/sbin:/usr/bin").stdin(Stdio::null());
        let output = lsof.output().map(|output| output.stdout).unwrap_or_default();
        let output = String::from_utf8_lossy(&output);
        members.iter().map(|process| details(process, &output)).collect()
    }

    #[cfg(not(target_os = "linux"))]
    pub fn input_has_writer(&self) -> bool {
        false
    }

    #[cfg(not(target_os = "linux"))]
    pub fn had_clients(&mut self) -> bool {
        false
    }
}

fn details(process: &Process, lsof: &str) -> Details {
    let heading = format!("p{}", process.id.pid);
    let lines = lsof.lines().skip_while(|line| *line != heading).skip(1);
    let mut ports = Vec::new();
    let mut connected_from = Vec::new();
    let mut local_port = None;
    for line in lines.take_while(|line| !line.starts_with('p')) {
        if let Some(name) = line.strip_prefix('n') {
            let local = name.split("->").next().unwrap_or(name);
            local_port = local.rsplit(':').next().and_then(|port| port.parse::<u16>().ok());
        } else if line == "TST=LISTEN" {
            ports.extend(local_port);
        } else if line == "TST=ESTABLISHED" || line == "TST=SYN_SENT" {
            connected_from.extend(local_port);
        }
    }

    let mut thread = Thread { id: process.id.pid, ..Thread::default() };
    if process.name == "sleep" {
        let seconds = process.arguments().get(1).and_then(|seconds| seconds.parse().ok());
        thread.timeout = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        thread.wait = Wait::Sleep;
    } else if connected_from.iter().any(|port| !ports.contains(port)) {
        let sources = Sources { peer: true, listener: !ports.is_empty(), ..Sources::default() };
        thread.wait = Wait::Descriptors(sources);
    }
    let addresses = ports.into_iter().map(Address::Tcp).collect();
    Details { threads: vec![thread], addresses, ..Details::default() }
}

#[cfg(test)]
mod tests {
    use handrail_processes::ProcessId;

    use super::*;

    #[test]
    fn tells_a_server_from_its_client() {
        let lsof = "p7\nf3\nn*:5000\nTST=LISTEN\nf4\nn[::1]:5000->[::1]:50123\nTST=ESTABLISHED\n\
                    p8\nf3\nn[::1]:50123->[::1]:5000\nTST=ESTABLISHED\n";
        let process = |pid| Process { id: ProcessId { pid, started: 0 }, ..Process::default() };

        let server = details(&process(7), lsof);
        assert_eq!(server.addresses, [Address::Tcp(5000)]);
        assert_eq!(server.threads[0].wait, Wait::Unknown);

        let client = details(&process(8), lsof);
        let peer = Sources { peer: true, ..Sources::default() };
        assert_eq!(client.addresses, []);
        assert_eq!(client.threads[0].wait, Wait::Descriptors(peer));
    }

    #[test]
    fn every_process_gets_details_with_or_without_lsof() {
        let this = handrail_processes::find(std::process::id()).unwrap();
        assert_eq!(Inspector::default().inspect(&[this])[0].threads.len(), 1);
    }
}
