//! The allowance that keeps time and memory bounded on any text.

use std::cell::Cell;

use handrail_core::MAX_NESTING;

use crate::Limit;

pub(crate) type Result<T> = std::result::Result<T, Limit>;

/// The whole allowance. One unit is about a byte kept or a few nanoseconds spent.
const ALLOWANCE: usize = 256 << 20;

/// What has been spent on one text, and how deep its reading is.
#[derive(Debug, Default)]
pub(crate) struct Budget {
    spent: Cell<usize>,
    depth: Cell<usize>,
}

impl Budget {
    pub fn spend(&self, units: usize) -> Result<()> {
        self.spent.set(self.spent.get().saturating_add(units));
        if self.spent.get() > ALLOWANCE { Err(Limit::Work) } else { Ok(()) }
    }

    /// Runs `work` one level of nesting further in.
    pub fn nested<T, E: From<Limit>>(
        &self,
        work: impl FnOnce() -> std::result::Result<T, E>,
    ) -> std::result::Result<T, E> {
        let depth = self.depth.get();
        if depth > MAX_NESTING {
            return Err(Limit::Nesting.into());
        }
        self.depth.set(depth + 1);
        let result = work();
        self.depth.set(depth);
        result
    }
}
