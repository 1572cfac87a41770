//! Ends a hook that takes too long with a refusal, before its host gives up and lets the call run.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::output::Output;

/// Shorter than the time limit that `install` gives a host.
const DEADLINE: Duration = Duration::from_secs(25);
pub const TOO_LATE: &str = "Handrail did not finish within 25 seconds.";
pub const RETRY: &str = "Try again, or split the work into smaller calls.";

/// What is sent at the deadline. Whoever sends it keeps the lock, so the host never gets two replies.
static REFUSAL: Mutex<Option<Output>> = Mutex::new(None);

/// Sends a refusal and exits at the deadline, unless it is dropped before.
pub struct Deadline {
    _timer: timer::Timer,
}

impl Deadline {
    pub fn start(refusal: Output) -> Self {
        let deadline = Self { _timer: timer::Timer::start() };
        Self::refuse_with(refusal);
        deadline
    }

    /// Replaces the refusal, when more is known of the event.
    pub fn refuse_with(refusal: Output) {
        *locked() = Some(refusal);
    }
}

impl Drop for Deadline {
    fn drop(&mut self) {
        *locked() = None;
    }
}

fn locked() -> MutexGuard<'static, Option<Output>> {
    REFUSAL.lock().unwrap_or_else(PoisonError::into_inner)
}

/// An alarm, since a thread would add a tenth to the time of a hook.
#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "signal handlers cannot be checked by the compiler")]
mod timer {
    use std::{mem, ptr};

    use super::{DEADLINE, REFUSAL};

    pub struct Timer;

    impl Timer {
        pub fn start() -> Self {
            let seconds = DEADLINE.as_secs().try_into().unwrap_or(u32::MAX);
            // SAFETY: all zeros is an empty set, and the handler is async-signal-safe.
            unsafe {
                libc::signal(libc::SIGALRM, on_alarm as *const () as usize);
                let mut alarm: libc::sigset_t = mem::zeroed();
                libc::sigaddset(&raw mut alarm, libc::SIGALRM);
                libc::sigprocmask(libc::SIG_UNBLOCK, &raw const alarm, ptr::null_mut());
                libc::alarm(seconds);
            }
            Self
        }
    }

    /// On Linux, trying a lock is one atomic operation.
    extern "C" fn on_alarm(_: libc::c_int) {
        let Ok(refusal) = REFUSAL.try_lock() else {
            // SAFETY: `alarm` is async-signal-safe.
            unsafe { libc::alarm(1) };
            return;
        };
        if let Some(refusal) = &*refusal {
            let stream = if refusal.is_failure { libc::STDERR_FILENO } else { libc::STDOUT_FILENO };
            // SAFETY: both calls are async-signal-safe, and the lock keeps the text alive.
            unsafe {
                libc::write(stream, refusal.text.as_ptr().cast(), refusal.text.len());
                libc::_exit(refusal.exit_code());
            }
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod timer {
    use std::sync::mpsc::{self, RecvTimeoutError, Sender};
    use std::thread;

    use super::{DEADLINE, locked};

    pub struct Timer {
        _cancel: Sender<()>,
    }

    impl Timer {
        pub fn start() -> Self {
            let (cancel, cancelled) = mpsc::channel();
            let wait = move || {
                if cancelled.recv_timeout(DEADLINE) == Err(RecvTimeoutError::Timeout)
                    && let Some(refusal) = &*locked()
                {
                    refusal.send_and_exit();
                }
            };
            // With no thread to spare, an answer without a deadline is still better than none.
            thread::Builder::new().spawn(wait).ok();
            Self { _cancel: cancel }
        }
    }
}
