//! The allowance that keeps time and memory bounded on any text.

use std::cell::Cell;

use handrail_core::MAX_NESTING;

use crate::Limit;

pub(crate) type Result<T> = std::result::Result<T, Limit>;

/// Bounds work by counting it, so that a busy machine gives the same result.
#[derive(Debug)]
pub struct Budget {
    allowance: usize,
    spent: Cell<usize>,
    /// How deep the reading is.
    depth: Cell<usize>,
}

impl Budget {
    /// A budget of which nothing has been spent.
    pub fn new(allowance: usize) -> Self {
        Self { allowance, spent: Cell::new(0), depth: Cell::new(0) }
    }

    /// Counts some work, and fails if the allowance is used up.
    pub fn spend(&self, units: usize) -> Result<()> {
        self.spent.set(self.spent.get().saturating_add(units));
        self.check()
    }

    /// Fails if the allowance is used up, in which case some work may have been left undone.
    pub fn check(&self) -> Result<()> {
        if self.spent.get() > self.allowance { Err(Limit::Work) } else { Ok(()) }
    }

    /// Runs `work` one level of nesting further in.
    pub(crate) fn nested<T, E: From<Limit>>(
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
