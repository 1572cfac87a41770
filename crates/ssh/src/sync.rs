//! Small helpers for shared state and background work.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks `mutex` even after a panic, which must stay confined to the call that raised it.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Starts clean-up from a destructor, which may run after the runtime is gone.
pub(crate) fn clean_up(work: impl Future<Output = ()> + Send + 'static) {
    if let Ok(runtime) = tokio::runtime::Handle::try_current() {
        runtime.spawn(work);
    }
}
