//! Progress, and the timeout that ends a transfer which makes none.

use std::pin::pin;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::{Duration, Instant};

use crate::{Error, Progress};

const TICK: Duration = Duration::from_millis(100);

/// The counters of one transfer.
#[derive(Debug, Default)]
pub(crate) struct Meter {
    total: AtomicU64,
    sent: AtomicU64,
    spared: AtomicU64,
    active: AtomicBool,
}

impl Meter {
    pub fn set_total(&self, bytes: u64) {
        self.total.store(bytes, Relaxed);
    }

    /// Counts bytes that crossed the link.
    pub fn add_sent(&self, bytes: u64) {
        self.sent.fetch_add(bytes, Relaxed);
        self.note_activity();
    }

    /// Counts bytes that were at the target already.
    pub fn add_spared(&self, bytes: u64) {
        self.spared.fetch_add(bytes, Relaxed);
    }

    /// Restarts the timeout. Listing and hashing count as progress too.
    pub fn note_activity(&self) {
        self.active.store(true, Relaxed);
    }

    pub fn sent(&self) -> u64 {
        self.sent.load(Relaxed)
    }

    pub fn total(&self) -> u64 {
        self.total.load(Relaxed)
    }

    /// Runs `work` and reports its progress, until it ends or is idle for `timeout`.
    pub async fn watch<T>(
        &self,
        timeout: Duration,
        report: impl Fn(Progress),
        work: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, Error> {
        let mut work = pin!(work);
        let (mut last_activity, mut reported) = (Instant::now(), self.done());
        loop {
            if let Ok(result) = tokio::time::timeout(TICK, &mut work).await {
                return result;
            }
            if self.active.swap(false, Relaxed) {
                last_activity = Instant::now();
            } else if last_activity.elapsed() >= timeout {
                return Err(Error::Stalled(timeout));
            }
            // The last report is left to the end, so that 100% means finished.
            let (done, total) = (self.done(), self.total());
            if reported < done && done < total {
                report(Progress { done, total });
                reported = done;
            }
        }
    }

    fn done(&self) -> u64 {
        self.sent().saturating_add(self.spared.load(Relaxed))
    }
}
