//! Ends a check that is taking too long.

use std::cell::Cell;
use std::time::{Duration, Instant};

use handrail_shell::Limit;

const TIME_LIMIT: Duration = Duration::from_millis(750);
/// A usual line takes fewer, and so is never refused because the machine stalled.
const FREE_TICKS: usize = 2_000;

pub(crate) struct Clock {
    started: Instant,
    ticks: Cell<usize>,
}

impl Clock {
    pub fn start() -> Self {
        Self { started: Instant::now(), ticks: Cell::new(0) }
    }

    /// Counts `pieces` of work, each a command or a path, and fails once a long line is overdue.
    pub fn tick(&self, pieces: usize) -> Result<(), Limit> {
        self.ticks.set(self.ticks.get() + pieces);
        if self.ticks.get() > FREE_TICKS && self.started.elapsed() > TIME_LIMIT {
            return Err(Limit::Work);
        }
        Ok(())
    }
}
