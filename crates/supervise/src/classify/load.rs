//! Tells whether a command works, also on a machine that has little time for it.

use std::collections::VecDeque;
use std::time::Duration;

use super::UNKNOWN_CAUSE_WAIT;
use crate::sample::{Sample, Wait};

/// A program that only wakes to poll is often in line for a processor, but not for this long.
const LONGEST_WAKE_UP: Duration = Duration::from_secs(3);

#[derive(Debug, Clone, Copy, Default)]
struct Reading {
    at: Duration,
    cpu: Duration,
    is_running: bool,
}

/// The recent samples' use of processors.
#[derive(Debug, Default)]
pub(super) struct Load(VecDeque<Reading>);

impl Load {
    pub fn update(&mut self, sample: &Sample) {
        let is_running = sample.processes.as_ref().is_none_or(|processes| {
            let mut threads = processes.iter().flat_map(|process| &process.threads);
            threads.any(|thread| thread.wait == Wait::Running)
        });
        self.0.push_back(Reading { at: sample.at, cpu: sample.cpu, is_running });
        while self.0.get(1).is_some_and(|reading| reading.at + UNKNOWN_CAUSE_WAIT <= sample.at) {
            self.0.pop_front();
        }
    }

    pub fn is_running(&self) -> bool {
        self.last().is_running
    }

    /// Whether it has wanted a processor for some time without a break.
    pub fn is_working(&self) -> bool {
        let mut running = self.0.iter().rev().take_while(|reading| reading.is_running);
        running.any(|reading| reading.at + LONGEST_WAKE_UP <= self.last().at)
    }

    /// Whether, over the last `window`, it has used at most `share` of a processor and has mostly
    /// not wanted one.
    pub fn is_below(&self, share: f64, window: Duration) -> bool {
        let now = self.last();
        let start = self.0.iter().rfind(|reading| reading.at + window <= now.at);
        let start = start.copied().unwrap_or_default();
        let within = || self.0.iter().filter(|reading| reading.at > start.at);
        let running = within().filter(|reading| reading.is_running).count();
        let used = now.cpu.saturating_sub(start.cpu);
        running * 2 <= within().count() && used <= now.at.saturating_sub(start.at).mul_f64(share)
    }

    fn last(&self) -> Reading {
        self.0.back().copied().unwrap_or_default()
    }
}
