//! Small tools for running many things at once.

use std::future::Future;
use std::sync::{Mutex, MutexGuard, PoisonError};

use futures_util::stream::{self, BoxStream, StreamExt};
use tokio::task::AbortHandle;

/// How many entries are worked on at once. Each waits out round trips, not a processor.
pub(crate) const PIPELINE_DEPTH: usize = 2048;

/// A background task that ends with its owner.
#[derive(Debug)]
pub(crate) struct Task(AbortHandle);

impl Task {
    pub fn spawn(work: impl Future<Output = ()> + Send + 'static) -> Self {
        Self(tokio::spawn(work).abort_handle())
    }

    pub fn is_finished(&self) -> bool {
        self.0.is_finished()
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        self.0.abort();
    }
}

/// Starts `jobs` in order, at most `depth` at once, and yields their results as they come.
pub(crate) fn pipelined<'a, F: Future + Send + 'a>(
    depth: usize,
    jobs: impl Iterator<Item = F> + Send + 'a,
) -> BoxStream<'a, F::Output> {
    stream::iter(jobs).buffer_unordered(depth.max(1)).boxed()
}

/// Locks `mutex`. No holder leaves its data half changed, so poison is ignored.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
