//! Waiting for a command within a call's limits.

use std::time::Duration;

use tokio::time::{Instant, sleep, sleep_until};
use tokio_util::sync::CancellationToken;

use super::log::within;
use super::transcript::{Event, Tap, Transcript};
use crate::dial::longest_dial;
use crate::{End, Error, Host, Interruption, OnTimeout, Result, Sink, Transport};

/// The silence after which an unfinished line counts as a question.
const PROMPT_SILENCE: Duration = Duration::from_secs(2);
const LONGEST_TIMEOUT: Duration = Duration::from_hours(24 * 365);

pub(crate) struct Limits {
    timeout: Duration,
    deadline: Instant,
    output_bytes: u64,
    cancel: CancellationToken,
    timeout_is_callers: bool,
    on_timeout: OnTimeout,
}

impl Limits {
    pub fn new(host: &Host, callers_timeout: Option<Duration>) -> Self {
        let target = host.target();
        let default = match target.transport {
            Transport::Exec => target.command_timeout,
            Transport::Shell => target.shell_command_timeout,
        };
        let timeout = callers_timeout.unwrap_or(default).min(LONGEST_TIMEOUT);
        Self {
            timeout,
            deadline: Instant::now() + timeout,
            output_bytes: target.max_output_bytes,
            cancel: host.caller().cancel.clone(),
            timeout_is_callers: callers_timeout.is_some(),
            on_timeout: target.on_timeout,
        }
    }

    /// Runs the steps before the command starts. Without a timeout of the caller's, they get the
    /// time that a dial and a login may take on top of the default one.
    pub async fn before_start<T>(
        &self,
        host: &Host,
        steps: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let expiry = async {
            sleep_until(self.deadline).await;
            if !self.timeout_is_callers {
                sleep(longest_dial(host.target())).await;
            }
        };
        tokio::select! {
            biased;
            () = self.cancel.cancelled() => Err(Error::Cancelled),
            result = steps => result,
            () = expiry => Err(Error::ConnectTimeout(format!(
                "{} was not ready for the command within {:?}; nothing was started", host.target().name, self.timeout
            ))),
        }
    }

    /// The caller's timeout counts from the call, the default one from the command's start.
    fn deadline_for_start(&self) -> Instant {
        if self.timeout_is_callers { self.deadline } else { Instant::now() + self.timeout }
    }

    fn lets_run_on(&self, why: Interruption) -> bool {
        match why {
            Interruption::Cancelled => false,
            Interruption::Prompt => !self.timeout_is_callers,
            Interruption::Timeout | Interruption::OutputLimit => {
                !self.timeout_is_callers && self.on_timeout == OnTimeout::KeepRunning
            }
        }
    }
}

/// Passes a command's output to the call that waits for it.
pub(crate) struct Follower<'a> {
    tap: Tap,
    limits: &'a Limits,
    sink: &'a mut dyn Sink,
    delivered: u64,
    cut: bool,
}

impl<'a> Follower<'a> {
    pub fn new(tap: Tap, limits: &'a Limits, sink: &'a mut dyn Sink) -> Self {
        Self { tap, limits, sink, delivered: 0, cut: false }
    }

    /// Follows the command to its end or a limit. There, `adopt` may name a session for it to run
    /// on in; otherwise it is stopped.
    pub async fn follow(
        mut self,
        mut adopt: impl FnMut(&Transcript) -> Option<String> + Send,
    ) -> Result<End> {
        let deadline = self.limits.deadline_for_start();
        let mut asking = false;
        let why = loop {
            let why = tokio::select! {
                biased;
                () = self.limits.cancel.cancelled() => Interruption::Cancelled,
                () = sleep_until(deadline) => Interruption::Timeout,
                event = self.tap.events.recv() => {
                    asking = matches!(&event, Some(Event::Output(_, bytes)) if self.tap.takes_input && ends_in_prompt(bytes));
                    match self.take(event) {
                        Some(end) => return end,
                        None if self.cut => Interruption::OutputLimit,
                        None => continue,
                    }
                }
                () = sleep(PROMPT_SILENCE), if asking => Interruption::Prompt,
            };
            if let Some(session) =
                self.limits.lets_run_on(why).then(|| adopt(&self.tap.transcript)).flatten()
            {
                self.tap.leave(self.delivered);
                return Ok(End::Running { why, session });
            }
            if why != Interruption::Prompt {
                break why;
            }
            asking = false;
        };
        self.stop(why).await
    }

    async fn stop(mut self, why: Interruption) -> Result<End> {
        self.tap.stop.token().cancel();
        loop {
            let event = self.tap.events.recv().await;
            match self.take(event).transpose()? {
                Some(End::Stopped { confirmed, .. }) => return Ok(End::Stopped { why, confirmed }),
                // It ended by itself just in time, but its output is incomplete all the same.
                Some(End::Exited(_) | End::Signalled(_)) if self.cut => {
                    return Ok(End::Stopped { why: Interruption::OutputLimit, confirmed: true });
                }
                Some(end) => return Ok(end),
                None => {}
            }
        }
    }

    /// Passes on output, or gives the end.
    fn take(&mut self, event: Option<Event>) -> Option<Result<End>> {
        let end = match event {
            Some(Event::Output(stream, bytes)) => {
                let fitting = within(self.limits.output_bytes - self.delivered, bytes.len());
                if fitting > 0 {
                    self.sink.write(stream, &bytes[..fitting]);
                }
                self.delivered += fitting as u64;
                self.cut |= fitting < bytes.len();
                return None;
            }
            Some(Event::Ended(end)) => end,
            None => Ok(End::Lost),
        };
        self.tap.mark_read(self.delivered);
        Some(end)
    }
}

impl Tap {
    fn mark_read(&self, delivered: u64) {
        self.transcript
            .0
            .send_modify(|state| state.cursor = state.cursor.max(self.start + delivered));
    }

    /// Lets the command run on without a call that waits for it.
    pub fn leave(self, delivered: u64) {
        self.mark_read(delivered);
        let stop = self.stop.disarm();
        self.transcript.0.send_modify(|state| {
            if let Some(running) = state.running.as_mut().filter(|running| running.stop == stop) {
                running.unattended = true;
            }
        });
    }
}

fn ends_in_prompt(output: &[u8]) -> bool {
    let line = output.rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
    let working = line.trim_ascii().is_empty() || line.trim_ascii().ends_with(b"..");
    !working
        && (line.last().is_some_and(|last| b" :?>])$#".contains(last))
            || ["：", "？"].iter().any(|it| line.ends_with(it.as_bytes())))
}

#[cfg(test)]
mod tests {
    use super::ends_in_prompt;

    #[test]
    fn prompts() {
        for prompt in ["Name: ", "done\nContinue? [y/N]", ">>> ", "Your name ", "密码："] {
            assert!(ends_in_prompt(prompt.as_bytes()), "{prompt}");
        }
        for other in ["Results:\n", "Downloading... ", "42%", "a\n  "] {
            assert!(!ends_in_prompt(other.as_bytes()), "{other}");
        }
    }
}
