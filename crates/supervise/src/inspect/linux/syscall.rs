//! Decodes the system call that a thread is blocked in.

use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};

use super::memory::Memory;

const NANOSECOND: Duration = Duration::from_nanos(1);
/// A wait that is longer than this is a way to write "for ever".
const FOR_EVER: Duration = Duration::from_hours(24 * 20);
const NEVER: Duration = Duration::MAX;
const MAX_POLLED: usize = 4096;

/// What a system call waits for.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Call {
    Running,
    Child,
    Descriptors(Vec<u32>),
    /// A read of one descriptor, or a wait for a connection to it.
    Receive(u32),
    /// The descriptors that the epoll instance `fd` holds. `stack` is the thread's stack pointer.
    Epoll {
        fd: u32,
        stack: u64,
    },
    Sleep,
    /// A change of the word at `address` from `value`.
    Futex {
        address: u64,
        value: u32,
    },
    /// A lock on the file that this descriptor has open.
    FileLock(u32),
    /// Opening a file. Only a FIFO that nobody else has opened makes a thread sleep there.
    Open,
    /// Only another process: through a signal, a semaphore or a message queue.
    Signal,
    Unknown,
}

/// Decodes a line of `/proc/PID/task/TID/syscall` into the call and its time-out.
pub(super) fn decode(line: &str, memory: &Memory) -> (Call, Option<Duration>) {
    if line.starts_with("running") {
        return (Call::Running, None);
    }
    let mut words = line.split_whitespace();
    let number = words.next().and_then(|word| word.parse().ok());
    let registers: Vec<u64> =
        words.filter_map(|word| u64::from_str_radix(word.strip_prefix("0x")?, 16).ok()).collect();
    let decoded = match (number, registers.first_chunk()) {
        (Some(number), Some(&registers)) => Arguments { registers, memory }.decode(number),
        _ => None,
    };
    match decoded {
        Some((call, timeout)) if timeout <= FOR_EVER => (call, Some(timeout)),
        Some((Call::Sleep, _)) => (Call::Signal, None),
        Some((call, _)) => (call, None),
        None => (Call::Unknown, None),
    }
}

struct Arguments<'a> {
    /// The six arguments, then the stack pointer.
    registers: [u64; 7],
    memory: &'a Memory,
}

impl Arguments<'_> {
    /// None if the call is not known, or its arguments cannot be read.
    fn decode(&self, number: libc::c_long) -> Option<(Call, Duration)> {
        let first = self.int(0).cast_unsigned();
        let epoll = || Call::Epoll { fd: first, stack: self.registers[6] };
        Some(match number {
            libc::SYS_wait4 | libc::SYS_waitid => (Call::Child, NEVER),
            libc::SYS_read
            | libc::SYS_readv
            | libc::SYS_recvfrom
            | libc::SYS_recvmsg
            | libc::SYS_accept
            | libc::SYS_accept4 => (Call::Receive(first), NEVER),
            libc::SYS_write
            | libc::SYS_writev
            | libc::SYS_sendto
            | libc::SYS_sendmsg
            | libc::SYS_connect => (self.descriptors(&[0]), NEVER),
            libc::SYS_splice => (self.descriptors(&[0, 2]), NEVER),
            libc::SYS_ppoll => (self.polled()?, self.time(2, NANOSECOND)?),
            libc::SYS_pselect6 => (self.selected()?, self.time(4, NANOSECOND)?),
            libc::SYS_epoll_pwait => (epoll(), self.milliseconds(3)),
            libc::SYS_epoll_pwait2 => (epoll(), self.time(3, NANOSECOND)?),
            libc::SYS_nanosleep => (Call::Sleep, self.time(0, NANOSECOND)?),
            libc::SYS_clock_nanosleep => (Call::Sleep, self.clock_sleep()?),
            libc::SYS_futex => {
                let value = self.int(2).cast_unsigned();
                (Call::Futex { address: self.registers[0], value }, self.futex()?)
            }
            libc::SYS_flock | libc::SYS_fcntl => (Call::FileLock(first), NEVER),
            libc::SYS_openat => (Call::Open, NEVER),
            libc::SYS_rt_sigsuspend | libc::SYS_semop | libc::SYS_msgrcv | libc::SYS_msgsnd => {
                (Call::Signal, NEVER)
            }
            libc::SYS_semtimedop => (Call::Signal, self.time(3, NANOSECOND)?),
            libc::SYS_mq_timedreceive => (Call::Signal, self.deadline(4, ClockId::Realtime)?),
            libc::SYS_rt_sigtimedwait => (Call::Sleep, self.time(2, NANOSECOND)?),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_poll => (self.polled()?, self.milliseconds(2)),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_select => (self.selected()?, self.time(4, Duration::from_micros(1))?),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_epoll_wait => (epoll(), self.milliseconds(3)),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_open => (Call::Open, NEVER),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_pause => (Call::Signal, NEVER),
            _ => return None,
        })
    }

    #[expect(clippy::cast_possible_truncation, reason = "an `int` fills half of its register")]
    fn int(&self, index: usize) -> i32 {
        self.registers[index] as i32
    }

    fn descriptors(&self, indexes: &[usize]) -> Call {
        Call::Descriptors(indexes.iter().map(|&index| self.int(index).cast_unsigned()).collect())
    }

    fn polled(&self) -> Option<Call> {
        let count = usize::try_from(self.int(1)).ok()?.min(MAX_POLLED);
        if count == 0 {
            return Some(Call::Sleep);
        }
        let array = self.memory.bytes(self.registers[0], count * size_of::<libc::pollfd>())?;
        let entries = array.chunks_exact(size_of::<libc::pollfd>());
        let fds =
            entries.filter_map(|entry| i32::from_ne_bytes(*entry.first_chunk()?).try_into().ok());
        Some(Call::Descriptors(fds.collect()))
    }

    fn selected(&self) -> Option<Call> {
        let count = usize::try_from(self.int(0)).ok()?.min(MAX_POLLED);
        let mut fds = Vec::new();
        // The sets to read and to write.
        for set in [self.registers[1], self.registers[2]] {
            if set != 0 && count > 0 {
                let bits = self.memory.bytes(set, count.div_ceil(8))?;
                let is_set =
                    |fd: &usize| bits.get(fd / 8).is_some_and(|byte| byte >> (fd % 8) & 1 == 1);
                fds.extend((0..count).filter(is_set).filter_map(|fd| u32::try_from(fd).ok()));
            }
        }
        Some(if fds.is_empty() { Call::Sleep } else { Call::Descriptors(fds) })
    }

    fn milliseconds(&self, index: usize) -> Duration {
        u64::try_from(self.int(index)).map_or(NEVER, Duration::from_millis)
    }

    fn time(&self, index: usize, unit: Duration) -> Option<Duration> {
        match self.registers[index] {
            0 => Some(NEVER),
            address => self.memory.time(address, unit),
        }
    }

    fn deadline(&self, index: usize, clock: ClockId) -> Option<Duration> {
        let now = clock_gettime(clock).try_into().ok()?;
        Some(self.time(index, NANOSECOND)?.saturating_sub(now))
    }

    fn clock_sleep(&self) -> Option<Duration> {
        if self.int(1) & libc::TIMER_ABSTIME == 0 {
            return self.time(2, NANOSECOND);
        }
        match self.int(0) {
            libc::CLOCK_REALTIME => self.deadline(2, ClockId::Realtime),
            libc::CLOCK_BOOTTIME => self.deadline(2, ClockId::Boottime),
            _ => self.deadline(2, ClockId::Monotonic),
        }
    }

    fn futex(&self) -> Option<Duration> {
        let operation = self.int(1);
        let is_realtime = operation & libc::FUTEX_CLOCK_REALTIME != 0;
        match operation & libc::FUTEX_CMD_MASK {
            libc::FUTEX_WAIT => self.time(3, NANOSECOND),
            libc::FUTEX_LOCK_PI => self.deadline(3, ClockId::Realtime),
            _ if is_realtime => self.deadline(3, ClockId::Realtime),
            _ => self.deadline(3, ClockId::Monotonic),
        }
    }
}
