//! Small tools for running many things at once.

use futures_util::stream::{self, BoxStream, StreamExt};
use tokio_util::task::AbortOnDropHandle;

/// How many entries are worked on at once. Each waits out round trips, not a processor.
pub(crate) const PIPELINE_DEPTH: usize = 2048;

/// A background task that ends with its owner.
pub(crate) type Task = AbortOnDropHandle<()>;

pub(crate) fn spawn(work: impl Future<Output = ()> + Send + 'static) -> Task {
    AbortOnDropHandle::new(tokio::spawn(work))
}

/// Starts `jobs` in order, at most `depth` at once, and yields their results as they come.
pub(crate) fn pipelined<'a, F: Future + Send + 'a>(
    depth: usize,
    jobs: impl Iterator<Item = F> + Send + 'a,
) -> BoxStream<'a, F::Output> {
    stream::iter(jobs).buffer_unordered(depth.max(1)).boxed()
}
