//! Sees through the JVM's own activity.

use std::collections::HashMap;
use std::fs;
use std::time::Duration;

use super::read;
use crate::sample::{Thread, Wait};

/// The beginnings of the names of the JVM's own threads, which keep timers even in a deadlock.
const OWN_THREADS: [&str; 16] = [
    "C1 Compiler",
    "C2 Compiler",
    "Common-Cleaner",
    "G1 ",
    "GC ",
    "Monitor Deflati",
    "Service Thread",
    "Shenandoah",
    "Sweeper thread",
    "VM ",
    "ZDirector",
    "ZStat",
    "Keep-Alive-Time",
    "idle-timeout-ta",
    "process reaper",
    "req-rsp-timeout",
];
/// Up to Java 23, a thread that is blocked on `synchronized` tries again at least this often.
const RETRY_TIME: Duration = Duration::from_secs(1);
const FAILED_RETRIES: &[u8] = b"sun.rt._sync_FutileWakeups\0";
/// In the JVM's statistics file, an entry's name follows a header that ends with its value's offset.
const ENTRY_HEADER_BYTES: usize = 20;

/// Whether a thread of this name says nothing about the program. The program stands still while its
/// garbage is collected, so a collector that runs does say something.
pub(super) fn is_own_thread(name: &str, wait: Wait) -> bool {
    if wait == Wait::Running {
        return name.starts_with("VM Periodic");
    }
    OWN_THREADS.iter().any(|start| name.starts_with(start))
}

/// Tells threads that are blocked on `synchronized` from threads that sleep in a loop.
///
/// Both wake every second, but the JVM counts the former's wake-ups in the file that `jstat` reads.
#[derive(Debug, Default)]
pub(super) struct Monitors(HashMap<u32, Counts>);

#[derive(Debug)]
struct Counts {
    threads: Vec<u32>,
    sleeps: u64,
    failed_retries: u64,
}

impl Monitors {
    /// Makes the short waits of `threads` untimed, if all of them have lately been such retries.
    pub fn drop_retries(&mut self, pid: u32, threads: &mut [Thread]) {
        let is_short = |thread: &&mut Thread| {
            thread.wait == Wait::Lock && thread.timeout.is_some_and(|timeout| timeout <= RETRY_TIME)
        };
        let waking: Vec<&mut Thread> = threads.iter_mut().filter(is_short).collect();
        if waking.is_empty() {
            return;
        }
        let Some(failed_retries) = failed_retries(pid) else { return };
        let now = Counts {
            threads: waking.iter().map(|thread| thread.id).collect(),
            sleeps: waking.iter().map(|thread| thread.sleeps).sum(),
            failed_retries,
        };
        let Some(before) = self.0.get(&pid).filter(|before| before.threads == now.threads) else {
            self.0.insert(pid, now);
            return;
        };
        let retries = now.failed_retries.saturating_sub(before.failed_retries);
        let sleeps = now.sleeps.saturating_sub(before.sleeps);
        // The two counts are not read at the same instant, so they may be one apart.
        if retries >= 2 && sleeps <= retries + 1 {
            for thread in waking {
                thread.timeout = None;
            }
        }
    }
}

fn failed_retries(pid: u32) -> Option<u64> {
    let maps = read(&format!("/proc/{pid}/maps"));
    let mapping = maps.lines().find(|line| line.contains("/hsperfdata_"))?;
    let file = fs::read(&mapping[mapping.find('/')?..]).ok()?;
    let name = memchr::memmem::find(&file, FAILED_RETRIES)?;
    let entry = file.get(name.checked_sub(ENTRY_HEADER_BYTES)?..)?;
    let offset = u32::from_ne_bytes(*entry[..ENTRY_HEADER_BYTES].last_chunk()?);
    Some(u64::from_ne_bytes(*entry.get(usize::try_from(offset).ok()?..)?.first_chunk()?))
}
