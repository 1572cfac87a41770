//! How long a call waits for its command, and how long the command may run.

use std::time::Duration;

use tokio::time::{Instant, sleep, sleep_until};

use crate::dial::longest_dial;
use crate::{Error, Host, OnTimeout, Result};

const LONGEST_TIMEOUT: Duration = Duration::from_hours(24 * 365);

/// The limits of one call.
pub(crate) struct Limits {
    /// The host, acting for the caller.
    pub host: Host,
    called: Instant,
    timeout: Duration,
    pub(super) timeout_is_callers: bool,
    /// Whether the timeout and the output limit stop the command, rather than only end the call.
    pub(super) kills: bool,
    /// When the call returns at the latest, if a session can take the command over.
    pub(super) hand_over: Instant,
}

impl Limits {
    pub fn new(host: &Host, callers_timeout: Option<Duration>) -> Self {
        let target = host.target();
        let called = Instant::now();
        Self {
            host: host.clone(),
            called,
            timeout: callers_timeout.unwrap_or(target.command_timeout).min(LONGEST_TIMEOUT),
            timeout_is_callers: callers_timeout.is_some(),
            kills: callers_timeout.is_some() || target.on_timeout == OnTimeout::Kill,
            hand_over: called + target.hand_over_after.min(LONGEST_TIMEOUT),
        }
    }

    /// Runs the steps before the command starts. Without a timeout of the caller's, they get the
    /// time that a dial and a login may take on top of the default one.
    pub async fn before_start<T>(&self, steps: impl Future<Output = Result<T>>) -> Result<T> {
        let target = self.host.target();
        let expiry = async {
            sleep_until(self.called + self.timeout).await;
            if !self.timeout_is_callers {
                sleep(longest_dial(target)).await;
            }
        };
        tokio::select! {
            biased;
            () = self.host.caller.cancel.cancelled() => Err(Error::Cancelled),
            result = steps => result,
            () = expiry => Err(Error::ConnectTimeout(format!(
                "{} was not ready for the command within {:?}; nothing was started", target.name, self.timeout
            ))),
        }
    }

    /// The timeout of a command that starts now. The caller's own counts from the call.
    pub(super) fn deadline(&self) -> Instant {
        let start = if self.timeout_is_callers { self.called } else { Instant::now() };
        start + self.timeout
    }
}
