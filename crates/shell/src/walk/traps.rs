//! `trap`, whose action runs later, with the variables and the folder of that time.

use handrail_core::Span;

use super::jumps::FrameKind;
use super::{STEP, Walker};
use crate::Word;
use crate::budget::Result;

/// A `trap` command whose action has not been followed yet.
pub(super) struct Trap {
    /// `trap`, the action, and the signals.
    words: Vec<Word>,
    span: Span,
    /// [`super::Context::doubts`] where it was set.
    doubts: usize,
}

impl Trap {
    fn signals(&self) -> impl Iterator<Item = &str> {
        let operands = self.words[1..].iter().filter(|word| word.text != "--");
        operands.skip(1).map(|word| word.text.as_str())
    }

    fn is_for_exit(&self) -> bool {
        self.signals().any(|signal| signal == "0" || signal.eq_ignore_ascii_case("exit"))
    }

    /// An action for `EXIT` still runs at the end when only its other signals get a new one.
    fn replaces(&self, earlier: &Self) -> bool {
        if earlier.is_for_exit() {
            return self.is_for_exit();
        }
        self.signals().any(|signal| earlier.signals().any(|other| other == signal))
    }
}

impl Walker<'_> {
    /// Keeps a trap until its branch, its function or its shell ends, or another takes its place.
    pub(super) fn set_trap(&mut self, words: Vec<Word>, span: Span) -> Result<()> {
        let trap = Trap { words, span, doubts: self.context.doubts };
        let budget = self.budget;
        let Some(traps) = self.pending_traps() else { return Ok(()) };
        let compared: usize = traps.iter().map(|it| it.words.len()).sum();
        budget.spend(STEP + compared.saturating_mul(trap.words.len()))?;
        let replaced = traps.extract_if(.., |it| trap.replaces(it)).collect();
        traps.push(trap);
        self.follow(replaced)
    }

    /// Follows the traps of the branch, the function or the shell that is ending.
    pub(super) fn run_traps(&mut self) -> Result<()> {
        let doubts = self.context.doubts;
        let Some(traps) = self.pending_traps() else { return Ok(()) };
        let due = traps.split_off(traps.partition_point(|trap| trap.doubts < doubts));
        self.follow(due)
    }

    fn follow(&mut self, traps: Vec<Trap>) -> Result<()> {
        // They run after an `exit` too.
        let reachable = std::mem::replace(&mut self.reachable, true);
        for Trap { words, span, .. } in traps {
            // An action's text is read again elsewhere, where our functions are not known.
            match self.function_named_by(&words) {
                Some(definitions) => {
                    // It waits for a signal, so a handler that sets itself again does not recur.
                    self.guarded(false, |walker| {
                        walker.subshell(|walker| walker.call_any(&definitions, &[].into(), span))
                    })?;
                }
                None => self.emit(words, span)?,
            }
        }
        self.reachable = reachable;
        Ok(())
    }

    fn pending_traps(&mut self) -> Option<&mut Vec<Trap>> {
        let frame = self.frames.iter_mut().rfind(|it| !matches!(it.kind, FrameKind::Loop))?;
        Some(&mut frame.traps)
    }
}
