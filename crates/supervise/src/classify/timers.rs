//! Follows timed waits across samples, to tell a set time from the beat of a loop.

use std::collections::HashMap;
use std::time::Duration;

use crate::sample::{Process, Thread};

/// A wait as short as this is the beat of a loop, or is over before any verdict.
const LONGEST_TICK: Duration = Duration::from_millis(2500);
/// How far apart two samples may put the same moment.
const SLACK: Duration = Duration::from_secs(1);
const WIDEST_MARGIN: Duration = Duration::from_secs(3);
/// A timer that is due this soon after the last progress is worth waiting for, whoever set it.
/// Node's HTTP server has one of 30 s that never leads to anything.
const HORIZON: Duration = Duration::from_secs(27);
/// The lapsed waits that are remembered.
const MAX_LAPSED: usize = 64;
/// So many waits of one length with nothing to show for them are a loop's.
pub(super) const SURE_REPEATS: usize = 4;

/// A timed wait that is longer than a tick.
#[derive(Debug, Clone, Copy)]
pub(super) struct Timer {
    pub length: Duration,
    /// It is due within the [`HORIZON`].
    pub is_near: bool,
    /// How many waits of about this length have lapsed since the last progress.
    pub repeats: usize,
}

/// A wait for a deadline shows only what is left of it, so its length is known within a margin.
#[derive(Debug, Clone, Copy)]
struct Length {
    seen: Duration,
    margin: Duration,
}

impl Length {
    fn is_like(self, other: Self) -> bool {
        self.seen.abs_diff(other.seen) <= self.margin.max(other.margin)
    }
}

#[derive(Debug, Clone, Copy)]
struct Pending {
    sleeps: u64,
    length: Length,
    due: Duration,
}

#[derive(Debug, Clone, Copy)]
struct Lapsed {
    length: Length,
    at: Duration,
}

#[derive(Debug, Default)]
pub(super) struct Timers {
    pending: HashMap<u32, Pending>,
    /// The waits that have lapsed since the last progress.
    lapsed: Vec<Lapsed>,
    /// When a wait last ended before its time.
    last_woken: Duration,
    last_progress: Duration,
    last_update: Duration,
}

impl Timers {
    /// Notes progress, after which earlier waits no longer count as fruitless.
    pub fn restart(&mut self, at: Duration) {
        self.lapsed.clear();
        // A wait that led to this progress must not be counted when it is found to have ended.
        self.pending.retain(|_, pending| pending.due > at + SLACK);
        self.last_progress = at;
    }

    pub fn update(&mut self, at: Duration, processes: &[Process]) {
        let margin = at.saturating_sub(self.last_update).clamp(SLACK, WIDEST_MARGIN);
        self.last_update = at;
        let mut earlier = std::mem::take(&mut self.pending);
        for thread in processes.iter().flat_map(|process| &process.threads) {
            let Some(timeout) = thread.timeout else { continue };
            let due = at + timeout;
            // An event loop that is woken early goes on waiting for the same moment.
            let continued = earlier
                .get(&thread.id)
                .copied()
                .filter(|old| old.sleeps == thread.sleeps || old.due.abs_diff(due) <= SLACK);
            if let Some(old) = continued {
                earlier.remove(&thread.id);
                self.pending.insert(thread.id, Pending { sleeps: thread.sleeps, ..old });
            } else if timeout > LONGEST_TICK {
                let length = Length { seen: timeout, margin };
                let new = Pending { sleeps: thread.sleeps, length, due };
                self.pending.insert(thread.id, new);
            }
        }
        for ended in earlier.into_values() {
            if ended.due <= at + SLACK {
                self.lapsed.push(Lapsed { length: ended.length, at });
            } else {
                self.last_woken = at;
            }
        }
        self.lapsed.drain(..self.lapsed.len().saturating_sub(MAX_LAPSED));
    }

    /// The wait that `thread` is in, unless it is untimed or a tick.
    pub fn of(&self, thread: &Thread) -> Option<Timer> {
        let pending = self.pending.get(&thread.id)?;
        // On a loaded machine, a program may take long to set its first timer.
        let is_first_and_short = self.lapsed.is_empty() && pending.length.seen <= HORIZON;
        Some(Timer {
            length: pending.length.seen,
            is_near: is_first_and_short || pending.due <= self.last_progress + HORIZON,
            repeats: self.count(pending.length),
        })
    }

    /// When the last wait ended that has not turned out to be part of a loop.
    pub fn last_set_wait(&self) -> Duration {
        let is_set = |lapsed: &&Lapsed| {
            let goes_on = self.pending.values().any(|next| next.length.is_like(lapsed.length));
            !goes_on && self.count(lapsed.length) <= SURE_REPEATS
        };
        let last_lapsed = self.lapsed.iter().rfind(is_set).map(|lapsed| lapsed.at);
        last_lapsed.unwrap_or_default().max(self.last_woken)
    }

    fn count(&self, length: Length) -> usize {
        self.lapsed.iter().filter(|lapsed| lapsed.length.is_like(length)).count()
    }
}
