//! How many bytes may be in flight.
//!
//! Too few waste a long link. Too many wait in buffers, ahead of every command that shares the
//! connection. So the window grows while pieces arrive promptly, and shrinks when they queue.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use handrail_ssh::lock;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::meter::Meter;

const SMALLEST: usize = 512 << 10;
const INITIAL: usize = 4 << 20;
const LARGEST: usize = 32 << 20;
/// A piece is late when it takes twice the best time seen, plus this.
const SLACK: Duration = Duration::from_millis(100);

/// The allowance of one direction of one link.
#[derive(Debug)]
pub(crate) struct Window {
    free: Arc<Semaphore>,
    estimate: Mutex<Estimate>,
}

#[derive(Debug)]
struct Estimate {
    size: usize,
    best: Duration,
}

/// The right to have one piece in flight.
#[derive(Debug)]
pub(crate) struct Permit {
    bytes: OwnedSemaphorePermit,
    _turn: OwnedSemaphorePermit,
    issued: Instant,
    window: Arc<Window>,
    meter: Arc<Meter>,
}

impl Default for Window {
    fn default() -> Self {
        let estimate = Estimate { size: INITIAL, best: Duration::MAX };
        Self { free: Arc::new(Semaphore::new(INITIAL)), estimate: Mutex::new(estimate) }
    }
}

impl Window {
    /// Waits for one of a file's `turns`, and for room for `length` bytes.
    pub async fn admit(
        self: &Arc<Self>,
        length: u32,
        turns: &Arc<Semaphore>,
        meter: &Arc<Meter>,
    ) -> Permit {
        let turn = Arc::clone(turns).acquire_owned().await.expect("never closed");
        let bytes = Arc::clone(&self.free).acquire_many_owned(length).await.expect("never closed");
        let (window, meter) = (Arc::clone(self), Arc::clone(meter));
        Permit { bytes, _turn: turn, issued: Instant::now(), window, meter }
    }
}

impl Estimate {
    /// Takes in one piece's time, and returns how much room it frees.
    fn update(&mut self, length: usize, took: Duration) -> usize {
        self.best = self.best.min(took);
        let before = self.size;
        self.size = if took > self.best * 2 + SLACK {
            (before - length / 2).max(SMALLEST)
        } else {
            (before + length).min(LARGEST)
        };
        length + self.size - before
    }
}

impl Permit {
    /// Records that the piece reached the target.
    pub fn arrived(self) {
        let length = self.bytes.num_permits();
        self.meter.add_sent(length as u64);
        let freed = lock(&self.window.estimate).update(length, self.issued.elapsed());
        self.bytes.forget();
        self.window.free.add_permits(freed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The time that a piece takes once the window has settled on the given link.
    fn settle(round_trip: Duration, bytes_per_second: u32) -> (usize, Duration) {
        let mut estimate = Estimate { size: INITIAL, best: round_trip };
        let mut took = round_trip;
        for _ in 0..1000 {
            let queued = Duration::from_secs(estimate.size as u64) / bytes_per_second;
            took = round_trip.max(queued);
            estimate.update(64 << 10, took);
        }
        (estimate.size, took)
    }

    #[test]
    fn fills_a_long_fast_link() {
        assert_eq!(settle(Duration::from_millis(150), 1_000_000_000).0, LARGEST);
    }

    #[test]
    fn keeps_the_queue_short_on_a_slow_link() {
        let (_, took) = settle(Duration::from_millis(50), 5_000_000);
        assert!((150..250).contains(&took.as_millis()), "{took:?}");
    }
}
