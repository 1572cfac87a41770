//! Waiting for a command within a call's limits.

use std::time::Duration;

use handrail_supervise::ends_in_prompt;
use tokio::time::{Instant, sleep_until};

use super::Limits;
use super::log::within;
use super::transcript::{Event, Subscription, Transcript};
use crate::{End, Interruption, Outcome, Result, Sink};

/// The silence after which an unfinished line counts as a question.
const PROMPT_SILENCE: Duration = Duration::from_secs(2);
/// The silence after which a command that has exited is no longer waited for, although something
/// that it started holds its output open.
const LEFTOVER_SILENCE: Duration = Duration::from_secs(3);
/// The longest that such output is waited for.
const LEFTOVER_TIME: Duration = Duration::from_secs(8);

/// Passes a command's output to the call that waits for it.
pub(crate) struct Follower<'a> {
    subscription: Subscription,
    limits: &'a Limits,
    sink: &'a mut dyn Sink,
    deadline: Instant,
    delivered: u64,
    /// Whether output went past the limit.
    cut: bool,
    last_event: Instant,
    ends_in_prompt: bool,
    /// The exit status and its time, while the output is still open.
    exit: Option<(End, Instant)>,
}

impl<'a> Follower<'a> {
    pub fn new(subscription: Subscription, limits: &'a Limits, sink: &'a mut dyn Sink) -> Self {
        Self {
            subscription,
            limits,
            sink,
            deadline: limits.deadline(),
            delivered: 0,
            cut: false,
            last_event: Instant::now(),
            ends_in_prompt: false,
            exit: None,
        }
    }

    /// Follows the command to its end or a limit. `adopt` names a session for it to run on in, if
    /// there can be one.
    pub async fn follow(
        mut self,
        mut adopt: impl FnMut(&Transcript) -> Option<String> + Send,
    ) -> Result<Outcome> {
        let caller = &self.limits.host.caller;
        let mut can_adopt = true;
        loop {
            let (return_at, reason) = self.early_return();
            let (why, wants_stop) = tokio::select! {
                biased;
                () = caller.cancel.cancelled() => {
                    (Interruption::Cancelled, !caller.gave_up.is_cancelled())
                }
                () = sleep_until(self.deadline) => {
                    (Interruption::Timeout, self.limits.kills && self.exit.is_none())
                }
                () = sleep_until(return_at), if can_adopt => (reason, false),
                event = self.subscription.events.recv() => match self.take(event) {
                    Some(end) => return Ok(self.finish(end?, adopt)),
                    None if self.cut => (Interruption::OutputLimit, self.limits.kills),
                    None => continue,
                },
            };
            if !wants_stop && let Some(session) = adopt(&self.subscription.transcript) {
                return Ok(self.hand_over(why, session));
            }
            // No session takes the command, so it is stopped at a limit, and otherwise waited for.
            if self.cut || why == Interruption::Cancelled || Instant::now() >= self.deadline {
                let end = self.stop(why).await?;
                return Ok(self.outcome(end, None));
            }
            can_adopt = false;
        }
    }

    /// When and why the call returns before the timeout, if nothing more happens.
    fn early_return(&self) -> (Instant, Interruption) {
        let hand_over = self.limits.hand_over;
        if let Some((_, exited)) = &self.exit {
            let given_up = (self.last_event + LEFTOVER_SILENCE).min(*exited + LEFTOVER_TIME);
            return (given_up.min(hand_over), Interruption::Timeout);
        }
        let asked = self.last_event + PROMPT_SILENCE;
        if self.ends_in_prompt && !self.limits.timeout_is_callers && asked < hand_over {
            return (asked, Interruption::Prompt);
        }
        (hand_over, Interruption::Timeout)
    }

    /// A process whose link was lost may still run, so it gets a session to be found by.
    fn finish(self, end: End, adopt: impl FnOnce(&Transcript) -> Option<String>) -> Outcome {
        let transcript = &self.subscription.transcript;
        let may_run_on = end == End::Lost && transcript.state().process.is_some();
        let leftover = if may_run_on { adopt(transcript) } else { None };
        self.outcome(end, leftover)
    }

    fn hand_over(self, why: Interruption, session: String) -> Outcome {
        // A caller that cancelled by giving up has met a timeout of its own, and saw no output.
        let gave_up = why == Interruption::Cancelled;
        let why = if gave_up { Interruption::Timeout } else { why };
        let outcome = match &self.exit {
            Some((end, _)) if !self.cut => self.outcome(end.clone(), Some(session)),
            _ => self.outcome(End::Running { why, session }, None),
        };
        let keeps_timeout = self.limits.kills && why != Interruption::Prompt;
        let seen = if gave_up { 0 } else { self.delivered };
        self.subscription.leave(seen, keeps_timeout.then_some(self.deadline));
        outcome
    }

    fn outcome(&self, end: End, leftover: Option<String>) -> Outcome {
        let cwd = self.subscription.transcript.state().cwd.clone();
        Outcome { end, leftover, cwd, script_path: self.subscription.script_path.clone() }
    }

    async fn stop(&mut self, why: Interruption) -> Result<End> {
        self.subscription.stop.token().cancel();
        loop {
            let event = self.subscription.events.recv().await;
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
        self.last_event = Instant::now();
        let end = match event {
            Some(Event::Exited(status)) => {
                self.exit = Some((status, self.last_event));
                return None;
            }
            Some(Event::Output(stream, bytes)) => {
                self.ends_in_prompt = self.subscription.takes_input && ends_in_prompt(&bytes);
                let room = self.limits.host.target().max_output_bytes - self.delivered;
                let fitting = within(room, bytes.len());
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
        self.subscription.mark_read(self.delivered);
        Some(end)
    }
}
