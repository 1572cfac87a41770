//! Finds a call, or a short cycle of calls, that repeats with no change in its results.

use std::collections::VecDeque;

use handrail_core::{Action, Finding, Kind};
use serde::{Deserialize, Serialize};

use super::push_bounded;
use crate::Fingerprint;

const LONGEST_CYCLE: usize = 4;

/// One agent's last calls. Its size does not depend on the threshold.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Trail {
    steps: VecDeque<Step>,
    /// At `n - 1`, how many calls in a row have equalled the one `n` places before.
    echoes: [u64; LONGEST_CYCLE],
}

#[derive(Debug, Serialize, Deserialize)]
struct Step {
    call: Fingerprint,
    /// The last result seen for this call, so that an unseen one counts as unchanged.
    result: Option<Fingerprint>,
    refused: bool,
}

impl Trail {
    /// Adds a call, and objects if it goes past `threshold` rounds.
    pub(super) fn call(
        &mut self,
        call: Fingerprint,
        threshold: u32,
        tool: &str,
    ) -> Option<Finding> {
        let mut earlier = self.steps.iter().rev();
        for echoes in &mut self.echoes {
            *echoes =
                if earlier.next().is_some_and(|step| step.call == call) { *echoes + 1 } else { 0 };
        }
        let later_rounds = u64::from(threshold) - 1;
        let cycle = (1..).zip(self.echoes).find(|(length, echoes)| *echoes > later_rounds * length);
        let result = self.steps.iter().rfind(|step| step.call == call).and_then(|step| step.result);
        let step = Step { call, result, refused: cycle.is_some() };
        push_bounded(&mut self.steps, step, LONGEST_CYCLE);
        cycle.map(|(length, _)| objection(length, threshold, tool))
    }

    /// Adds a result. One that differs from the last is progress, and the count starts again.
    pub(super) fn result(&mut self, call: Fingerprint, result: Fingerprint) {
        let Some(step) = self.steps.iter_mut().rfind(|step| step.call == call) else { return };
        // Some hosts report our own refusal as the call's result.
        if step.refused {
            return;
        }
        if step.result.is_some_and(|last| last != result) {
            self.echoes = Default::default();
        }
        step.result = Some(result);
    }
}

fn objection(length: u64, threshold: u32, tool: &str) -> Finding {
    let repeated = match length {
        1 => format!("made this same `{tool}` call {threshold} times in a row"),
        _ => format!("gone round the same {length} calls {threshold} times"),
    };
    let why = format!("You have {repeated}, and nothing has changed.");
    let instead =
        "Use the result that you have, take another approach, or stop and say what is in the way.";
    Finding::new("repeat", Kind::Loop, Action::Block, why, instead)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The definition, on the whole history: the last `6 * length + 1` calls have that period.
    fn repeats(history: &[u8]) -> bool {
        (1..=LONGEST_CYCLE).any(|length| {
            let tail = history.len().checked_sub(6 * length + 1).map(|start| &history[start..]);
            tail.is_some_and(|tail| tail[length..] == tail[..tail.len() - length])
        })
    }

    #[test]
    fn agrees_with_a_search_of_the_whole_history() {
        let mut random = fastrand::Rng::with_seed(4);
        let (mut trail, mut history, mut stops) = (Trail::default(), Vec::new(), 0);
        for _ in 0..200 {
            let cycle: Vec<u8> = (0..random.usize(1..=5)).map(|_| random.u8(..4)).collect();
            for &call in cycle.iter().cycle().take(random.usize(..40)) {
                history.push(call);
                let stopped = trail.call(Fingerprint::of([[call]]), 6, "bash").is_some();
                assert_eq!(stopped, repeats(&history), "at call {}", history.len());
                stops += usize::from(stopped);
            }
        }
        assert!(stops > 100);
    }
}
