//! `exit`, `return`, `break` and `continue`, and the shells, calls and loops that they leave.

use super::traps::Trap;
use super::{Status, Walker};
use crate::Scope;
use crate::budget::Result;
use crate::scope::{Elements, Variable};

/// Something that a jump can leave.
#[derive(Default)]
pub(super) struct Frame {
    pub kind: FrameKind,
    /// What is known at each `break` or `return` that lands just after it.
    pub exits: Vec<Scope>,
    /// What is known at each `continue`.
    pub continues: Vec<Scope>,
    /// Some jump or failure leaves it.
    pub escaped: bool,
    /// The variables to put back when it ends.
    pub shadowed: Vec<(String, Option<Variable>)>,
    /// The traps that were set in it, unless it is a loop.
    pub traps: Vec<Trap>,
}

#[derive(Default)]
pub(super) enum FrameKind {
    #[default]
    Shell,
    Loop,
    Call(Call),
}

pub(super) struct Call {
    pub name: String,
    pub arguments: Elements,
    /// [`super::Context::conditions`] where it was called.
    pub conditions: usize,
    pub always_recurs: bool,
}

impl Walker<'_> {
    /// Runs `work` in a new frame, and goes on from where the jumps out of it land.
    pub(super) fn in_frame<T>(
        &mut self,
        kind: FrameKind,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(T, Frame)> {
        let mut fork = self.fork();
        self.frames.push(Frame { kind, ..Frame::default() });
        let result = work(self)?;
        let mut frame = self.frames.pop().unwrap_or_default();
        fork.ends.append(&mut frame.exits);
        self.join(fork)?;
        Ok((result, frame))
    }

    /// Passes on the status of a command, noting that `set -e` may end the shell there.
    pub(super) fn ended(&mut self, status: Status) -> Status {
        if status != Some(true) && self.shell.exits_on_failure && !self.context.tested {
            self.escape_shell();
        }
        status
    }

    /// Marks every frame of the current shell as left.
    fn escape_shell(&mut self) {
        for frame in self.frames.iter_mut().rev() {
            frame.escaped = true;
            if matches!(frame.kind, FrameKind::Shell) {
                break;
            }
        }
    }

    pub(super) fn exit(&mut self) {
        self.escape_shell();
        self.reachable = false;
    }

    pub(super) fn return_from_call(&mut self) {
        for frame in self.frames.iter_mut().rev() {
            frame.escaped = true;
            match frame.kind {
                FrameKind::Loop => {}
                // Outside a function, `return` ends only a script that is sourced.
                FrameKind::Shell => break,
                FrameKind::Call(_) => {
                    frame.exits.push(self.scope.clone());
                    self.reachable = false;
                    break;
                }
            }
        }
    }

    /// `break` or `continue`, through `levels` loops.
    pub(super) fn leave_loops(&mut self, levels: usize, continues: bool) {
        let loops =
            self.frames.iter_mut().rev().take_while(|it| matches!(it.kind, FrameKind::Loop));
        let mut loops: Vec<_> = loops.take(levels.max(1)).collect();
        let Some(target) = loops.pop() else { return };
        for inner in loops {
            inner.escaped = true;
        }
        target.escaped |= !continues;
        let landing = if continues { &mut target.continues } else { &mut target.exits };
        landing.push(self.scope.clone());
        self.reachable = false;
    }
}
