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
    /// Keeps a trap until its function or its shell ends, or until another takes its place.
    pub(super) fn set_trap(&mut self, words: Vec<Word>, span: Span) -> Result<()> {
        let trap = Trap { words, span };
        let mut earlier = self.take_traps();
        let compared: usize = earlier.iter().map(|it| it.words.len()).sum();
        self.budget.spend(STEP + compared.saturating_mul(trap.words.len()))?;
        let mut due: Vec<_> = earlier.extract_if(.., |it| trap.replaces(it)).collect();
        if self.context.conditional {
            // What its branch has set is forgotten where the branches join.
            due.push(trap);
        } else {
            earlier.push(trap);
        }
        if let Some(traps) = self.pending_traps() {
            *traps = earlier;
        }
        self.follow(due)
    }

    /// Follows the traps of the function or the shell that is ending.
    pub(super) fn run_traps(&mut self) -> Result<()> {
        let traps = self.take_traps();
        self.follow(traps)
    }

    fn follow(&mut self, traps: Vec<Trap>) -> Result<()> {
        // They run after an `exit` too.
        let reachable = std::mem::replace(&mut self.reachable, true);
        for Trap { words, span } in traps {
            // An action's text is read again elsewhere, where our functions are not known.
            match self.function_named_by(&words) {
                Some(definitions) => {
                    // It waits for a signal, so a handler that sets itself again does not recur.
                    self.within(self.guarded(false), |walker| {
                        walker.subshell(|walker| walker.call_any(&definitions, &[].into(), span))
                    })?;
                }
                None => self.emit(words, span)?,
            }
        }
        self.reachable = reachable;
        Ok(())
    }

    fn take_traps(&mut self) -> Vec<Trap> {
        self.pending_traps().map(std::mem::take).unwrap_or_default()
    }

    fn pending_traps(&mut self) -> Option<&mut Vec<Trap>> {
        let frame = self.frames.iter_mut().rfind(|it| !matches!(it.kind, FrameKind::Loop))?;
        Some(&mut frame.traps)
    }
}
