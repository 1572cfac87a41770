//! Tells a compiled program that counts its sleeps from one that sleeps for ever.
//!
//! A loop that will end keeps a count or a time somewhere, mostly in a local variable. So its stack
//! is a new one at each sleep, while that of `for (;;) sleep(1);` soon repeats itself.

use std::collections::HashMap;

use super::memory::Memory;
use super::read;
use crate::sample::Thread;

/// Enough for the frames of the sleep and of the few functions above it.
const STACK_BYTES: usize = 4096;
/// Unused bytes of a stack may take turns between a few values.
const MAX_REMEMBERED: usize = 4;

/// The main threads' stacks, by process.
#[derive(Debug, Default)]
pub(super) struct Stacks(HashMap<u32, Seen>);

#[derive(Debug, Default)]
struct Seen {
    sleeps: u64,
    /// Oldest first.
    stacks: Vec<Vec<u8>>,
}

impl Stacks {
    pub fn keep_only(&mut self, pids: &[u32]) {
        self.0.retain(|pid, _| pids.contains(pid));
    }

    /// Whether the stack of the sleeping `main` thread is unlike those of its earlier sleeps.
    pub fn is_new(&mut self, pid: u32, main: &Thread) -> bool {
        let seen = self.0.entry(pid).or_default();
        if seen.sleeps != main.sleeps
            && let Some(stack) = stack_of(pid, main.id)
        {
            seen.sleeps = main.sleeps;
            seen.stacks.drain(..seen.stacks.len().saturating_sub(MAX_REMEMBERED));
            seen.stacks.push(stack);
        }
        matches!(&seen.stacks[..], [earlier @ .., last] if !earlier.is_empty() && !earlier.contains(last))
    }
}

fn stack_of(pid: u32, thread: u32) -> Option<Vec<u8>> {
    // The line ends with the stack pointer and the program counter.
    let line = read(&format!("/proc/{pid}/task/{thread}/syscall"));
    let pointer = line.split_whitespace().nth_back(1)?.strip_prefix("0x")?;
    Memory::of(pid).bytes(u64::from_str_radix(pointer, 16).ok()?, STACK_BYTES)
}
