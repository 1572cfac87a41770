//! The few system calls that have no safe form.
#![expect(unsafe_code, reason = "forking and signal handlers cannot be checked by the compiler")]

use std::io::{self, Read};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::atomic::{AtomicI32, Ordering};
use std::{mem, ptr};

use rustix::process::{Pid, Resource, Rlimit, Signal};

/// The signals that a caller may send to its shell, and the one for a child's exit.
const CAUGHT: [Signal; 9] = [
    Signal::HUP,
    Signal::INT,
    Signal::QUIT,
    Signal::TERM,
    Signal::USR1,
    Signal::USR2,
    Signal::ALARM,
    Signal::WINCH,
    Signal::CHILD,
];
/// Added to the number of a signal that a terminal sent, rather than a process.
const FROM_TERMINAL: u8 = 0x80;

static FRONT_PID: AtomicI32 = AtomicI32::new(0);
static FRONT_SIGNALS: AtomicI32 = AtomicI32::new(-1);
static KEEPER_SIGNALS: AtomicI32 = AtomicI32::new(-1);

/// A signal that has arrived.
#[derive(Debug, Clone, Copy)]
pub(super) struct Arrival {
    pub signal: Signal,
    pub is_from_terminal: bool,
}

/// The signals of one process, as something to poll.
#[derive(Debug)]
pub(super) struct Signals {
    pub readable: UnixStream,
}

impl Signals {
    fn delivered_through(slot: &AtomicI32) -> io::Result<Self> {
        let (readable, writable) = UnixStream::pair()?;
        readable.set_nonblocking(true)?;
        writable.set_nonblocking(true)?;
        slot.store(writable.as_raw_fd(), Ordering::Relaxed);
        // The handler may use it until the process ends.
        mem::forget(writable);
        Ok(Self { readable })
    }

    pub fn take(&self) -> Vec<Arrival> {
        let mut bytes = [0; 64];
        let count = (&self.readable).read(&mut bytes).unwrap_or(0);
        let arrival = |byte: &u8| {
            let signal = Signal::from_named_raw((byte & !FROM_TERMINAL).into())?;
            Some(Arrival { signal, is_from_terminal: byte & FROM_TERMINAL != 0 })
        };
        bytes[..count].iter().filter_map(arrival).collect()
    }
}

pub(super) enum Fork {
    Front { keeper: Pid },
    Keeper,
}

/// Forks, with signals caught in both processes from the first moment. There must be a single thread.
pub(super) fn fork() -> io::Result<(Fork, Signals)> {
    let front = Signals::delivered_through(&FRONT_SIGNALS)?;
    let keeper = Signals::delivered_through(&KEEPER_SIGNALS)?;
    FRONT_PID.store(rustix::process::getpid().as_raw_pid(), Ordering::Relaxed);
    CAUGHT.into_iter().for_each(catch);
    // SAFETY: with a single thread, the child inherits no lock that another thread holds.
    match unsafe { libc::fork() } {
        -1 => Err(io::Error::last_os_error()),
        pid => Ok(match Pid::from_raw(pid) {
            Some(keeper) => (Fork::Front { keeper }, front),
            None => (Fork::Keeper, keeper),
        }),
    }
}

/// Catches `signal`, unless the caller has it ignored, as `nohup` does: the shell must inherit that.
///
/// The handler does not restart system calls, so that a signal ends a blocked write.
fn catch(signal: Signal) {
    // SAFETY: all zeros is a valid `sigaction`, and the handler makes only async-signal-safe calls.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        let mut earlier: libc::sigaction = mem::zeroed();
        action.sa_sigaction = on_signal as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO;
        libc::sigaction(signal.as_raw(), &raw const action, &raw mut earlier);
        if earlier.sa_sigaction == libc::SIG_IGN && signal != Signal::CHILD {
            libc::sigaction(signal.as_raw(), &raw const earlier, ptr::null_mut());
        }
    }
}

extern "C" fn on_signal(number: libc::c_int, info: *mut libc::siginfo_t, _: *mut libc::c_void) {
    // SAFETY: the system passes a valid `siginfo_t`. `getpid` and `write` are async-signal-safe.
    unsafe {
        let is_front = libc::getpid() == FRONT_PID.load(Ordering::Relaxed);
        let slot = if is_front { &FRONT_SIGNALS } else { &KEEPER_SIGNALS };
        let origin = if (*info).si_pid() == 0 { FROM_TERMINAL } else { 0 };
        let byte = u8::try_from(number).unwrap_or(0) | origin;
        libc::write(slot.load(Ordering::Relaxed), (&raw const byte).cast(), 1);
    }
}

/// Ends this process by the signal that ended the shell. Returns if that signal ends no process.
pub(super) fn die_by(signal: i32) {
    let no_core_file = Rlimit { current: Some(0), maximum: Some(0) };
    rustix::process::setrlimit(Resource::Core, no_core_file).ok();
    // SAFETY: the default action runs none of this program's code.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
}

/// Makes `shell` lead a session of its own, with its standard input as the controlling terminal.
pub(super) fn give_terminal(shell: &mut Command) {
    let take_terminal = || {
        rustix::process::setsid()?;
        Ok(rustix::process::ioctl_tiocsctty(rustix::stdio::stdin())?)
    };
    // SAFETY: the closure makes two system calls and does not allocate.
    unsafe { shell.pre_exec(take_terminal) };
}

/// Closes what the caller passed beyond the three standard streams.
pub(super) fn close_inherited() {
    let fds = crate::numbered_entries("/dev/fd", "");
    for fd in fds.into_iter().filter(|&fd| fd > 2).map(u32::cast_signed) {
        // SAFETY: every descriptor that this program opens closes on exec, so nothing owns the others.
        unsafe {
            if libc::fcntl(fd, libc::F_GETFD) == 0 {
                libc::close(fd);
            }
        }
    }
}
