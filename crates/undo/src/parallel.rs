//! Spreads system calls over the cores.

use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{panic, thread};

/// More threads than this only contend in the kernel.
const MAX_THREADS: usize = 8;

/// Calls `work` for each chunk of `items`, taking them in order, and joins the results in any order.
pub(crate) fn flat_map_chunks<'a, T: Sync, R: Send>(
    items: &'a [T],
    chunk_size: usize,
    work: impl Fn(&'a [T]) -> Vec<R> + Sync,
) -> Vec<R> {
    if items.len() <= chunk_size {
        return work(items);
    }
    let next = AtomicUsize::new(0);
    let drain = || {
        let mut results = Vec::new();
        while let Some(chunk) = items.chunks(chunk_size).nth(next.fetch_add(1, Ordering::Relaxed)) {
            results.extend(work(chunk));
        }
        results
    };
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    let threads = cores.min(MAX_THREADS).min(items.len().div_ceil(chunk_size));
    thread::scope(|scope| {
        // If no thread can be started, this one does it all.
        let helpers: Vec<_> = (1..threads)
            .filter_map(|_| thread::Builder::new().spawn_scoped(scope, drain).ok())
            .collect();
        let mut results = drain();
        for helper in helpers {
            results.extend(helper.join().unwrap_or_else(|cause| panic::resume_unwind(cause)));
        }
        results
    })
}

/// Runs both at once.
pub(crate) fn join<A: Send, B>(one: impl Fn() -> A + Sync, other: impl FnOnce() -> B) -> (A, B) {
    thread::scope(|scope| {
        let helper = thread::Builder::new().spawn_scoped(scope, &one);
        let other = other();
        match helper {
            Ok(helper) => {
                (helper.join().unwrap_or_else(|cause| panic::resume_unwind(cause)), other)
            }
            Err(_) => (one(), other),
        }
    })
}
