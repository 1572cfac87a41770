//! Finds the timer that keeps a Node process alive.
//!
//! The time-out of Node's `epoll` call says little: the garbage collector wakes the loop every 8 s,
//! in a server and in a test alike. libuv's own list of handles says which timers the program is
//! really waiting for. The offsets are those of its public structs on 64-bit Linux, fixed since 1.0.

use std::collections::HashSet;
use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};

use super::memory::Memory;

const LOOP_HANDLE_QUEUE: u64 = 16;
const LOOP_BACKEND_FD: u64 = 64;
const HANDLE_LOOP: u64 = 8;
const HANDLE_TYPE: u64 = 16;
const HANDLE_QUEUE: u64 = 32;
const HANDLE_FLAGS: u64 = 88;
const TIMER_DEADLINE: u64 = 128;

const TYPE_FS_POLL: u32 = 4;
const TYPE_TIMER: u32 = 13;
const ACTIVE_AND_REFERENCED: u32 = 0x4 | 0x8;

/// `uv__io_poll` has 16 KiB of buffers in its frame; its callers' frames follow.
const STACK_BYTES: usize = 24 << 10;
const MAX_HANDLES: usize = 4096;

/// What keeps an event loop alive, apart from its descriptors.
#[derive(Debug, Default)]
pub(super) struct EventLoop {
    pub timer: Option<Duration>,
    /// It watches files by asking about them again and again.
    pub polls_files: bool,
}

/// The loop that a thread with this `stack` pointer runs on the epoll instance `fd`.
pub(super) fn event_loop(memory: &Memory, fd: u32, stack: u64) -> Option<EventLoop> {
    let frames = memory.bytes(stack, STACK_BYTES)?;
    let mut seen = HashSet::new();
    let words = frames.as_chunks().0.iter().map(|word| u64::from_ne_bytes(*word));
    let mut pointers = words.filter(|&word| word % 8 == 0 && word >> 48 == 0 && seen.insert(word));
    let address = pointers.find(|&address| is_loop(memory, address, fd))?;

    let now: Duration = clock_gettime(ClockId::Monotonic).try_into().ok()?;
    let mut event_loop = EventLoop::default();
    let head = address + LOOP_HANDLE_QUEUE;
    let mut link = head;
    for _ in 0..MAX_HANDLES {
        link = memory.u64(link)?;
        if link == head {
            return Some(event_loop);
        }
        let handle = link.checked_sub(HANDLE_QUEUE)?;
        let flags = memory.u32(handle.checked_add(HANDLE_FLAGS)?)?;
        if flags & ACTIVE_AND_REFERENCED != ACTIVE_AND_REFERENCED {
            continue;
        }
        match memory.u32(handle + HANDLE_TYPE)? {
            TYPE_FS_POLL => event_loop.polls_files = true,
            TYPE_TIMER => {
                let deadline = Duration::from_millis(memory.u64(handle + TIMER_DEADLINE)?);
                let left = deadline.saturating_sub(now);
                event_loop.timer = Some(event_loop.timer.map_or(left, |other| other.min(left)));
            }
            _ => {}
        }
    }
    None
}

/// A loop holds its epoll descriptor, and its first handle points back at it.
fn is_loop(memory: &Memory, address: u64, fd: u32) -> bool {
    let owner_of_first_handle = || {
        let handle = memory.u64(address + LOOP_HANDLE_QUEUE)?.checked_sub(HANDLE_QUEUE)?;
        memory.u64(handle + HANDLE_LOOP)
    };
    memory.u32(address + LOOP_BACKEND_FD) == Some(fd) && owner_of_first_handle() == Some(address)
}
