//! Tells a stuck command from a slow one.
//!
//! Each process gets a [`State`](state::State), the states give a [`Diagnosis`] of the whole tree,
//! and a diagnosis becomes a verdict once it has held for long enough with no output and no work.
//! Giving a slow command back is the worse mistake, so any doubt lengthens the wait.

mod diagnosis;
mod state;
#[cfg(test)]
mod tests;
mod timers;

use std::collections::VecDeque;
use std::mem::{Discriminant, discriminant};
use std::time::Duration;

use diagnosis::{Diagnosis, diagnose};
use timers::Timers;

use crate::Stuck;
use crate::sample::{Audience, Output, Sample, Wait};

const INPUT_WAIT: Duration = Duration::from_secs(3);
/// A person needs a moment to notice a question.
const TERMINAL_INPUT_WAIT: Duration = Duration::from_secs(10);
pub(crate) const KNOWN_CAUSE_WAIT: Duration = Duration::from_secs(8);
const UNKNOWN_CAUSE_WAIT: Duration = Duration::from_mins(1);
/// The time that a program gets to show work after a wait has ended.
const RECOVERY: Duration = Duration::from_secs(2);

/// The share of a processor that reloaders and polling loops use while they achieve nothing.
const POLLING_LOAD: f64 = 0.10;
/// The same for a program that only waits.
const WAITING_LOAD: f64 = 0.03;
/// On an overloaded machine, work shows as wanting a processor this many times in a row.
const RUNNING_SAMPLES: u32 = 3;

/// Judges the samples of one command, in the order in which they were taken.
#[derive(Debug, Default)]
pub struct Classifier {
    /// When each recent sample was taken, and the processor time used by then.
    cpu: VecDeque<(Duration, Duration)>,
    running_samples: u32,
    timers: Timers,
    last_output: Duration,
    /// The last new output, work, or wait that was going to end by itself.
    last_progress: Duration,
    /// The kind of the current diagnosis; none while the command is going to finish.
    kind: Option<Discriminant<Stuck>>,
    kind_since: Duration,
    not_before: Duration,
}

impl Classifier {
    /// Takes the next sample, and says whether the command is stuck.
    pub fn observe(&mut self, sample: &Sample) -> Option<Stuck> {
        self.note_activity(sample);
        let processes = sample.processes.as_deref()?;
        self.timers.update(sample.at, processes);
        if is_running(sample) {
            return None;
        }

        let diagnosis = diagnose(processes, &self.timers, sample.is_prompting);
        let Diagnosis::Stuck { stuck, has_timer } = diagnosis else {
            self.note_kind(None, sample.at);
            // One slow request in a polling loop must not start the minute afresh.
            if sample.at >= self.kind_since + RECOVERY {
                self.last_progress = sample.at;
            }
            return None;
        };
        self.note_kind(Some(discriminant(&stuck)), sample.at);
        if sample.took_input && matches!(stuck, Stuck::Input { .. }) {
            self.kind_since = sample.at;
        }
        if has_timer {
            self.not_before = sample.at + RECOVERY;
        }
        self.has_lasted(&stuck, sample).then_some(stuck)
    }

    fn note_activity(&mut self, sample: &Sample) {
        self.cpu.push_back((sample.at, sample.cpu));
        while self.cpu.get(1).is_some_and(|&(at, _)| at + UNKNOWN_CAUSE_WAIT <= sample.at) {
            self.cpu.pop_front();
        }
        self.running_samples = if is_running(sample) { self.running_samples + 1 } else { 0 };

        let has_worked = self.running_samples >= RUNNING_SAMPLES || sample.wrote_files;
        if has_worked {
            self.kind_since = sample.at;
        }
        if sample.output != Output::Silent {
            self.last_output = sample.at;
        }
        if has_worked || sample.output == Output::New {
            self.last_progress = sample.at;
            self.timers.restart(sample.at);
        }
    }

    fn note_kind(&mut self, kind: Option<Discriminant<Stuck>>, at: Duration) {
        if self.kind != kind {
            self.kind = kind;
            self.kind_since = at;
        }
    }

    fn has_lasted(&self, stuck: &Stuck, sample: &Sample) -> bool {
        if sample.at < self.not_before {
            return false;
        }
        let quiet_since = self.kind_since.max(self.last_output);
        let holds = |since: Duration, wait: Duration, load: f64| {
            sample.at >= since + wait && self.load_over(wait, sample) <= load
        };
        match stuck {
            Stuck::Input { .. } => match sample.audience {
                Audience::Nobody => holds(quiet_since, INPUT_WAIT, WAITING_LOAD),
                Audience::Terminal => holds(quiet_since, TERMINAL_INPUT_WAIT, WAITING_LOAD),
                Audience::Present => false,
            },
            // One that logs a heartbeat is a server all the same.
            Stuck::Server { .. } => {
                holds(quiet_since, KNOWN_CAUSE_WAIT, POLLING_LOAD)
                    || holds(
                        self.kind_since.max(self.last_progress),
                        UNKNOWN_CAUSE_WAIT,
                        POLLING_LOAD,
                    )
            }
            Stuck::Watcher { .. } | Stuck::HeldOutput { .. } => {
                holds(quiet_since, KNOWN_CAUSE_WAIT, POLLING_LOAD)
            }
            Stuck::Deadlock { .. } => holds(quiet_since, KNOWN_CAUSE_WAIT, WAITING_LOAD),
            Stuck::Polling => holds(self.last_progress, UNKNOWN_CAUSE_WAIT, POLLING_LOAD),
            Stuck::Idle => holds(self.last_progress, UNKNOWN_CAUSE_WAIT, WAITING_LOAD),
        }
    }

    /// The share of one processor that the command has used over the last `window`.
    fn load_over(&self, window: Duration, sample: &Sample) -> f64 {
        let start = self.cpu.iter().rfind(|&&(at, _)| at + window <= sample.at);
        let (at, cpu) = start.copied().unwrap_or_default();
        sample.cpu.saturating_sub(cpu).div_duration_f64(sample.at.saturating_sub(at))
    }
}

fn is_running(sample: &Sample) -> bool {
    sample.processes.as_ref().is_none_or(|processes| {
        let mut threads = processes.iter().flat_map(|process| &process.threads);
        threads.any(|thread| thread.wait == Wait::Running)
    })
}
