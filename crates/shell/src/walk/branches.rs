//! Conditions, and what is known where paths join again.

use std::rc::Rc;

use super::{Context, STEP, Status, Walker};
use crate::budget::Result;

use crate::Scope;
use crate::tree::{Arm, Kind, Link, Node, Part, Template};

/// Where paths part.
pub(super) struct Fork {
    /// The length of [`Walker::changed`] there.
    changes: usize,
    /// What is known at the end of each path so far.
    pub ends: Vec<Scope>,
}

impl Walker<'_> {
    pub(super) fn fork(&self) -> Fork {
        Fork { changes: self.changed.len(), ends: Vec::new() }
    }

    /// Goes on from where the current path and the paths of `fork` meet.
    pub(super) fn join(&mut self, Fork { changes, mut ends }: Fork) -> Result<()> {
        if !self.reachable {
            let Some(end) = ends.pop() else { return Ok(()) };
            self.scope = end;
            self.reachable = true;
        }
        if ends.is_empty() {
            return Ok(());
        }
        let mut names = self.changed.split_off(changes.min(self.changed.len()));
        self.budget.spend(STEP * (names.len() + 1) * ends.len())?;
        names.sort_unstable();
        names.dedup();
        for end in &ends {
            self.scope.keep_common(end, &names);
        }
        self.changed.extend(names);
        Ok(())
    }

    /// Runs one statement of a sequence, and notes a `cd` in it whose failure would stop nothing.
    pub(super) fn statement(&mut self, node: &Node) -> Result<Status> {
        let carries_on = match &node.kind {
            Kind::Simple { .. } => !self.shell.exits_on_failure,
            Kind::Chain(_, rest) => {
                rest.iter().all(|(link, node)| *link == Link::And || does_nothing(node))
            }
            _ => false,
        };
        let before = self.scope.clone();
        let status = self.run(node)?;
        if carries_on && self.scope.folder() != before.folder() {
            self.scope.folder_on_failure = Some(Rc::new(before.working_folder("$PWD")));
        }
        Ok(status)
    }

    /// Runs `node` for its status.
    pub(super) fn test(&mut self, node: &Node) -> Result<Status> {
        self.within(Context { tested: true, ..self.context }, |walker| walker.run(node))
    }

    /// Runs `work` under a condition. It is `doubtful` if the text does not tell that it runs.
    pub(super) fn guarded<T>(
        &mut self,
        doubtful: bool,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let conditions = self.context.conditions + 1;
        let doubts = self.context.doubts + usize::from(doubtful);
        self.within(Context { conditions, doubts, ..self.context }, |walker| {
            let result = work(walker)?;
            if doubtful {
                // What this branch has set is forgotten where the branches join.
                walker.run_traps()?;
            }
            Ok(result)
        })
    }

    /// Runs `work` as a path of `fork`, and comes back to where it started.
    pub(super) fn detour(
        &mut self,
        fork: &mut Fork,
        work: impl FnOnce(&mut Self) -> Result<Status>,
    ) -> Result<Status> {
        let scope = self.scope.clone();
        let streams = self.shell.streams.clone();
        let status = self.guarded(true, work)?;
        let end = std::mem::replace(&mut self.scope, scope);
        let arrives = std::mem::replace(&mut self.reachable, true);
        fork.ends.extend(arrives.then_some(end));
        self.shell.streams = streams;
        Ok(status)
    }

    pub(super) fn chain(&mut self, first: &Node, rest: &[(Link, Node)]) -> Result<Status> {
        let mut status = self.test(first)?;
        let mut doubtful = false;
        for (index, (link, node)) in rest.iter().enumerate() {
            let needed = *link == Link::And;
            if !self.reachable || status == Some(!needed) {
                continue;
            }
            let is_last = index + 1 == rest.len();
            let run =
                |walker: &mut Self| if is_last { walker.run(node) } else { walker.test(node) };
            if status.is_some() {
                status = self.guarded(doubtful, run)?;
                continue;
            }
            let mut fork = self.fork();
            let (next, arrives) = if needed {
                // What follows `&&` counts as run, unless it jumps away.
                let before = self.scope.clone();
                let next = self.guarded(doubtful, run)?;
                let arrives = self.reachable;
                fork.ends.extend((!arrives).then_some(before));
                (next, arrives)
            } else {
                (self.detour(&mut fork, run)?, !fork.ends.is_empty())
            };
            self.join(fork)?;
            status = (!arrives || next == Some(!needed)).then_some(!needed);
            doubtful |= status == Some(false);
        }
        Ok(status)
    }

    pub(super) fn conditional(
        &mut self,
        branches: &[(Node, Node)],
        otherwise: Option<&Node>,
    ) -> Result<Status> {
        let mut fork = self.fork();
        let mut taken = otherwise;
        let mut doubtful = false;
        for (condition, body) in branches {
            match self.guarded(doubtful, |walker| walker.test(condition))? {
                Some(true) => {
                    taken = Some(body);
                    break;
                }
                None if self.reachable => {
                    self.detour(&mut fork, |walker| walker.run(body))?;
                    doubtful = true;
                }
                Some(false) | None => {}
            }
        }
        self.last_path(fork, taken, doubtful)
    }

    pub(super) fn case(&mut self, subject: &Template, arms: &[Arm]) -> Result<Status> {
        let subject = self.text(subject)?;
        let mut fork = self.fork();
        let mut taken = None;
        let mut doubtful = false;
        let mut falls_in = false;
        for arm in arms {
            let mut matched = if falls_in { None } else { Some(false) };
            for pattern in &arm.patterns {
                matched = match (matched, self.matches(&subject, pattern)?) {
                    (Some(true), _) | (_, Some(true)) => Some(true),
                    (so_far, this) => so_far.and(this),
                };
            }
            if matched == Some(true) && !arm.goes_on {
                taken = Some(&arm.body);
                break;
            } else if matched != Some(false) {
                self.detour(&mut fork, |walker| walker.run(&arm.body))?;
                doubtful = true;
                falls_in = arm.goes_on;
            }
        }
        self.last_path(fork, taken, doubtful)
    }

    /// Runs what is left when no path of `fork` is taken, and joins them all.
    fn last_path(&mut self, fork: Fork, body: Option<&Node>, doubtful: bool) -> Result<Status> {
        let status =
            body.map_or(Ok(Some(true)), |body| self.guarded(doubtful, |it| it.run(body)))?;
        self.join(fork)?;
        Ok(if doubtful { None } else { status })
    }

    pub(super) fn try_statement(
        &mut self,
        body: &Node,
        handlers: &[Node],
        finally: Option<&Node>,
    ) -> Result<Status> {
        let mut fork = self.fork();
        let before = self.scope.clone();
        self.run(body)?;
        let arrives = std::mem::replace(&mut self.reachable, true);
        if !arrives {
            self.scope = before;
        }
        for handler in handlers {
            self.detour(&mut fork, |walker| walker.run(handler))?;
        }
        finally.map(|finally| self.run(finally)).transpose()?;
        self.reachable = arrives;
        self.join(fork)?;
        Ok(None)
    }
}

/// Whether `node` is a command such as `true`, which only hides a failure.
fn does_nothing(node: &Node) -> bool {
    let Kind::Simple { words, .. } = &node.kind else { return false };
    let name = words.first().map(|word| word.parts.as_slice());
    matches!(name, Some([Part::Bare(name)]) if matches!(name.as_str(), "true" | ":" | "echo"))
}
