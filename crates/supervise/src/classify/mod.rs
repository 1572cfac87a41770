//! Tells a stuck command from a slow one.
//!
//! Each process gets a [`State`](state::State), the states give a [`Diagnosis`] of the whole tree,
//! and a diagnosis becomes a verdict once it has held for long enough with no output and no work.
//! Giving a slow command back is the worse mistake, so any doubt lengthens the wait.

mod diagnosis;
mod load;
mod state;
#[cfg(test)]
mod tests;
mod timers;

use std::mem::{Discriminant, discriminant};
use std::time::Duration;

use diagnosis::{Diagnosis, diagnose};
use load::Load;
use timers::Timers;

use crate::Stuck;
use crate::sample::{Audience, News, Sample};

const INPUT_WAIT: Duration = Duration::from_secs(3);
/// A person needs a moment to notice a question.
const TERMINAL_INPUT_WAIT: Duration = Duration::from_secs(10);
pub(crate) const KNOWN_CAUSE_WAIT: Duration = Duration::from_secs(8);
pub(crate) const UNKNOWN_CAUSE_WAIT: Duration = Duration::from_mins(1);
/// How long a script is believed when it says that its loop will end.
const COUNTED_LOOP_WAIT: Duration = Duration::from_mins(10);
/// The time that a program gets to show work after a wait has ended.
const RECOVERY: Duration = Duration::from_secs(2);

/// The share of a processor that reloaders and polling loops use while they achieve nothing.
const POLLING_LOAD: f64 = 0.10;
/// The same for a program that only waits.
const WAITING_LOAD: f64 = 0.03;

/// Judges the samples of one command, in the order in which they were taken.
#[derive(Debug, Default)]
pub struct Classifier {
    load: Load,
    timers: Timers,
    /// The last output of any kind.
    last_output: Duration,
    /// The last work, write to a file, or output other than "still waiting".
    last_activity: Duration,
    /// The same, without heartbeats.
    last_progress: Duration,
    /// When it last waited for a reply, or went round a counted loop.
    last_wait: Duration,
    /// The kind of the current diagnosis; none while the command is going to finish.
    kind: Option<Discriminant<Stuck>>,
    kind_since: Duration,
    not_before: Duration,
    verdict_due: Option<Duration>,
}

/// What makes a diagnosis a verdict: from `since` on, it holds for `wait` with at most this `load`.
struct Condition {
    since: Duration,
    wait: Duration,
    load: f64,
}

impl Classifier {
    /// Takes the next sample, and says whether the command is stuck.
    pub fn observe(&mut self, sample: &Sample) -> Option<Stuck> {
        self.verdict_due = None;
        self.note_activity(sample);
        let processes = sample.processes.as_deref()?;
        self.timers.update(sample.at, processes);
        if self.load.is_running() {
            return None;
        }

        let (stuck, is_endless) = match diagnose(processes, &self.timers, sample) {
            Diagnosis::Stuck { stuck, has_timer, is_endless } => {
                if has_timer {
                    self.not_before = sample.at + RECOVERY;
                }
                (stuck, is_endless)
            }
            Diagnosis::Counting if sample.at >= self.last_activity + COUNTED_LOOP_WAIT => {
                return Some(Stuck::Polling);
            }
            finishing => {
                self.note_finishing(&finishing, sample.at);
                return None;
            }
        };
        self.note_kind(Some(discriminant(&stuck)), sample.at);
        if sample.took_input && matches!(stuck, Stuck::Input { .. }) {
            self.kind_since = sample.at;
        }

        let condition = self.condition(&stuck, is_endless, sample.audience)?;
        let due = condition.since + condition.wait;
        if sample.at < due {
            self.verdict_due = Some(due);
            return None;
        }
        let is_idle = self.load.is_below(condition.load, condition.wait);
        (is_idle && sample.at >= self.not_before).then_some(stuck)
    }

    /// When the last sample's diagnosis will have lasted long enough, if that is yet to come.
    pub fn verdict_due(&self) -> Option<Duration> {
        self.verdict_due
    }

    fn note_activity(&mut self, sample: &Sample) {
        self.load.update(sample);
        if self.load.is_working() {
            self.kind_since = sample.at;
        }
        let has_worked = self.load.is_working() || sample.wrote_files;
        if sample.output != News::Silent {
            self.last_output = sample.at;
        }
        if has_worked || sample.output >= News::Heartbeat {
            self.last_activity = sample.at;
        }
        if has_worked || sample.output == News::New {
            self.last_progress = sample.at;
            self.timers.restart(sample.at);
        }
    }

    fn note_finishing(&mut self, diagnosis: &Diagnosis, at: Duration) {
        self.note_kind(None, at);
        let has_waited = match diagnosis {
            Diagnosis::Counting => true,
            // One slow request in a polling loop must not start the minute afresh.
            Diagnosis::Awaiting => at >= self.kind_since + RECOVERY,
            // Whether a sleep was a set time or part of a loop shows only later, in the timers.
            Diagnosis::Sleeping | Diagnosis::Stuck { .. } => false,
        };
        if has_waited {
            self.last_wait = at;
        }
    }

    fn note_kind(&mut self, kind: Option<Discriminant<Stuck>>, at: Duration) {
        if self.kind != kind {
            self.kind = kind;
            self.kind_since = at;
        }
    }

    /// None if someone may yet answer. What an endless loop prints or writes changes nothing.
    fn condition(&self, stuck: &Stuck, is_endless: bool, audience: Audience) -> Option<Condition> {
        let known_since =
            if is_endless { self.kind_since } else { self.kind_since.max(self.last_progress) };
        let known = |load| Condition { since: known_since, wait: KNOWN_CAUSE_WAIT, load };
        let unknown = |load| Condition {
            since: self.last_activity.max(self.last_wait).max(self.timers.last_set_wait()),
            wait: UNKNOWN_CAUSE_WAIT,
            load,
        };
        let question = |wait| Condition {
            since: known_since.max(self.last_output).max(self.last_progress),
            wait,
            load: WAITING_LOAD,
        };
        Some(match (stuck, audience) {
            (Stuck::Input { .. }, Audience::Present) => return None,
            (Stuck::Input { .. }, Audience::Terminal) => question(TERMINAL_INPUT_WAIT),
            (Stuck::Input { .. }, Audience::Nobody) => {
                // Another thread may go on printing its heartbeat.
                let conditions = [question(INPUT_WAIT), known(WAITING_LOAD)];
                conditions.into_iter().min_by_key(|condition| condition.since + condition.wait)?
            }
            (Stuck::Deadlock { .. }, _) => known(WAITING_LOAD),
            (Stuck::Polling, _) => unknown(POLLING_LOAD),
            (Stuck::Idle, _) => unknown(WAITING_LOAD),
            _ => known(POLLING_LOAD),
        })
    }
}
