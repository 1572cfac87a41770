//! Loops: unrolled where the text gives each round, otherwise followed once for all rounds.

use handrail_core::Span;

use super::deciding::Deciding;
use super::jumps::FrameKind;
use super::{Context, STEP, Status, Walker};
use crate::budget::Result;
use crate::tree::{Kind, Node, Part, Template};
use crate::{EndlessLoop, Word};

/// The most rounds of one loop that are followed one by one.
const MAX_ROUNDS: usize = 32;
/// The most times that nested loops repeat a command.
const MAX_REPEATS: usize = 256;

/// Whether a loop's `condition` may depend on a variable.
fn expands(condition: &Node) -> bool {
    match &condition.kind {
        Kind::Simple { words, .. } | Kind::Test { operands: words, .. } => words
            .iter()
            .flat_map(|word| &word.parts)
            .any(|part| matches!(part, Part::Expansion { .. })),
        Kind::Not(inner) => expands(inner),
        Kind::Expression { .. } => false,
        Kind::Sequence(nodes) => nodes.last().is_some_and(expands),
        _ => true,
    }
}

impl Walker<'_> {
    pub(super) fn while_loop(
        &mut self,
        condition: &Node,
        body: &Node,
        span: Span,
    ) -> Result<Status> {
        self.in_frame(FrameKind::Loop, |walker| {
            let mut tested = 0..0;
            let never_ends = walker.repeat(|walker| {
                let first = walker.invocations.len();
                let status = walker.test(condition)?;
                tested = first..walker.invocations.len();
                if status != Some(true)
                    && walker.reachable
                    && let Some(frame) = walker.frames.last_mut()
                {
                    frame.exits.push(walker.scope.clone());
                    walker.reachable = status.is_none();
                }
                walker.round(body, 1)?;
                Ok(status == Some(true))
            })?;
            let is_left = walker.frames.last().is_some_and(|frame| frame.escaped);
            if !is_left
                && let Some(deciding) = Deciding::of(condition)
                && deciding.must_succeed
                && let Some(index) = tested.nth_back(deciding.commands_after)
            {
                walker.invocations[index].0.sustains_loop = true;
            }
            let may_change = walker.shell.has_sourced && expands(condition);
            if never_ends && !is_left && !may_change {
                // What follows is still listed, since the loop may be excused.
                walker.note_endless(span);
            } else {
                walker.reachable &=
                    walker.frames.last().is_some_and(|frame| frame.exits.is_empty());
            }
            Ok(())
        })?;
        Ok(None)
    }

    pub(super) fn for_loop(
        &mut self,
        name: &str,
        items: &[Template],
        body: &Node,
    ) -> Result<Status> {
        let mut items = self.fields(items)?;
        if items.len() > MAX_ROUNDS || items.len() * (self.context.repeats + 1) > MAX_REPEATS {
            items = vec![Word::unknown(name, true)];
        }
        self.in_frame(FrameKind::Loop, |walker| {
            for item in &items {
                if !walker.reachable {
                    break;
                }
                walker.rounds_over(name, item, body, items.len())?;
            }
            Ok(())
        })?;
        Ok(None)
    }

    /// The rounds of a `for` loop for `item`. Unless it is literal, it may stand for any number of words.
    fn rounds_over(&mut self, name: &str, item: &Word, body: &Node, copies: usize) -> Result<()> {
        let mut fork = self.fork();
        fork.ends.push(self.scope.clone());
        self.set(name, vec![item.clone()])?;
        if item.is_literal() {
            return self.round(body, copies);
        }
        self.repeat(|walker| {
            walker.set(name, vec![item.clone()])?;
            walker.round(body, copies)?;
            Ok(false)
        })?;
        self.join(fork)
    }

    /// Runs a body once, as one of `copies` rounds that are followed.
    fn round(&mut self, body: &Node, copies: usize) -> Result<()> {
        let mut fork = self.fork();
        let repeats = (self.context.repeats + 1) * copies - 1;
        let context = Context { repeats, ..self.context };
        self.within(context, |walker| walker.guarded(true, |walker| walker.run(body)))?;
        fork.ends.extend(self.frames.last_mut().into_iter().flat_map(|it| it.continues.drain(..)));
        self.join(fork)
    }

    /// Follows a `round` that stands for all. Whatever it changes is forgotten and it is followed again,
    /// until nothing more is forgotten; only that last run is kept.
    /// `round` tells whether the loop's condition is sure to hold, and so does the result.
    fn repeat(&mut self, mut round: impl FnMut(&mut Self) -> Result<bool>) -> Result<bool> {
        let mut unrolled = 0;
        loop {
            let start = self.scope.clone();
            let shell = self.shell.clone();
            let changes = self.changed.len();
            let invocations = self.invocations.len();
            let loops = self.endless_loops.len();
            let unclaimed = self.unclaimed.clone();
            let jobs = self.jobs.mark();
            let is_sure = round(self)?;
            if !self.reachable {
                return Ok(false);
            }
            // A loop that shifts through known arguments is followed to its end.
            if is_sure && unrolled < MAX_ROUNDS && !start.has_same_arguments(&self.scope) {
                unrolled += 1;
                continue;
            }
            let names = self.changed[changes..].to_vec();
            self.budget.spend(STEP * names.len())?;
            let end = std::mem::replace(&mut self.scope, start);
            if !self.scope.keep_common(&end, &names) {
                self.scope = end;
                return Ok(is_sure);
            }
            self.invocations.truncate(invocations);
            self.endless_loops.truncate(loops);
            self.jobs.rewind(jobs);
            self.shell = shell;
            self.unclaimed = unclaimed;
        }
    }

    pub(super) fn note_endless(&mut self, span: Span) {
        let endless = EndlessLoop {
            span,
            next_invocation: self.invocations.len(),
            stdout: self.shell.streams.output(1),
            stderr: self.shell.streams.output(2),
            background: false,
        };
        self.endless_loops.push((endless, self.context));
    }
}
