//! Bounds the work on one line by counting it, so that a busy machine gives the same verdict.

use std::cell::Cell;

use handrail_core::MAX_COMMAND_BYTES;
use handrail_shell::Limit;

/// The allowance, in bytes of text. Wrappers and scripts read the same text again.
const ALLOWANCE: usize = 4 * MAX_COMMAND_BYTES;

/// What a command or a path costs beyond its text, so that a line has at most about 60,000.
pub(super) const ITEM_COST: usize = 1 << 10;

#[derive(Debug, Default)]
pub(crate) struct Budget {
    spent: Cell<usize>,
}

impl Budget {
    /// Counts some work, and fails if the allowance is used up.
    pub fn spend(&self, cost: usize) -> Result<(), Limit> {
        self.spent.set(self.spent.get().saturating_add(cost));
        self.check()
    }

    /// Fails if the allowance is used up, in which case some text may have been left unread.
    pub fn check(&self) -> Result<(), Limit> {
        if self.spent.get() > ALLOWANCE { Err(Limit::Work) } else { Ok(()) }
    }
}
