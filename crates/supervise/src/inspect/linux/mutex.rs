//! Follows the owners of glibc's mutexes, to find a deadlock beside threads that still wake.

use std::collections::HashMap;

use super::memory::Memory;

/// The state of a mutex that is locked and has waiters.
const CONTENDED: u32 = 2;
/// In `pthread_mutex_t`, the owner's number follows the state and a count.
const OWNER_OFFSET: u64 = 8;

/// The thread that a futex wait is for, if it is a wait for a mutex or for a thread's end.
/// Any other wait gives a number that is no thread's.
pub(super) fn awaited_thread(memory: &Memory, address: u64, value: u32) -> Option<u32> {
    // `pthread_join` waits for a word that holds the thread's number to be cleared.
    if value == CONTENDED { memory.u32(address.checked_add(OWNER_OFFSET)?) } else { Some(value) }
}

/// Whether `thread` waits, through other threads, for one that waits for itself.
pub(super) fn is_deadlocked(thread: u32, awaited: &HashMap<u32, u32>) -> bool {
    // A chain that is longer than the number of waiting threads goes round a circle.
    std::iter::successors(Some(&thread), |id| awaited.get(id)).nth(awaited.len() + 1).is_some()
}
