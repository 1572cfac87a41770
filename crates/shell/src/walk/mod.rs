//! Follows a tree as the shell would run it, and notes every command on the way.

mod branches;
mod builtins;
mod command;
mod conditions;
mod deciding;
mod expand;
mod jobs;
mod jumps;
mod loops;
mod parameters;
mod printed;
mod streams;
mod traps;
mod variables;

use std::rc::Rc;

use handrail_core::{Dialect, MAX_NESTING};
use rpds::RedBlackTreeMap;

use self::jobs::Jobs;
use self::jumps::Frame;
use self::streams::Streams;
use crate::budget::{Budget, Result};
use crate::tree::{Function, Kind, Node};
use crate::{EndlessLoop, Invocation, Limit, Redirect, Scope, Script};

/// The budget that visiting a node takes.
const STEP: usize = 64;
/// A level of nesting in the text is a few levels in the tree.
const MAX_DEPTH: usize = MAX_NESTING * 8;

/// Whether a command succeeds, if the text tells.
type Status = Option<bool>;

pub(crate) fn walk(
    tree: &Node,
    dialect: Dialect,
    scope: &Scope,
    budget: &Budget,
) -> Result<Script> {
    let mut walker = Walker {
        dialect,
        budget,
        scope: scope.clone(),
        changed: Vec::new(),
        shell: Shell::default(),
        context: Context::default(),
        frames: vec![Frame::default()],
        reachable: true,
        jobs: Jobs::default(),
        pipes: Vec::new(),
        unclaimed: Vec::new(),
        invocations: Vec::new(),
        endless_loops: Vec::new(),
        redirects_input: false,
        bytes_assigned: 0,
    };
    walker.run(tree)?;
    walker.run_traps()?;
    Ok(walker.finish())
}

struct Walker<'a> {
    dialect: Dialect,
    budget: &'a Budget,
    scope: Scope,
    /// The names of the variables set so far, so that joining paths need not compare them all.
    changed: Vec<Rc<str>>,
    shell: Shell,
    context: Context,
    frames: Vec<Frame>,
    /// False after `exit`, `return`, `break` or `continue`, until another path joins.
    reachable: bool,
    jobs: Jobs,
    /// For each pipe, the first invocation of its pipeline. Until [`Walker::finish`], streams
    /// name a pipe by its index here.
    pipes: Vec<Option<usize>>,
    /// Opened files that the next invocation will list.
    unclaimed: Vec<Redirect>,
    invocations: Vec<(Invocation, Context)>,
    endless_loops: Vec<(EndlessLoop, Context)>,
    redirects_input: bool,
    bytes_assigned: usize,
}

/// What a subshell inherits and cannot change for its parent, besides the [`Scope`].
#[derive(Clone, Default)]
struct Shell {
    streams: Streams,
    /// For each name, the definitions of which one is in force.
    functions: RedBlackTreeMap<String, Vec<Rc<Function>>>,
    /// A file was sourced, so any command may be a function that sets variables.
    has_sourced: bool,
    /// `set -e`
    exits_on_failure: bool,
    /// `$!`
    last_job: Option<usize>,
}

/// What encloses a command.
#[derive(Debug, Clone, Copy, Default)]
struct Context {
    /// Levels of the tree.
    depth: usize,
    /// Command and process substitutions.
    substitutions: usize,
    /// Conditions, decided or not.
    conditions: usize,
    /// Those among them that the text does not decide.
    doubts: usize,
    /// How many times unrolled loops repeat it, less one.
    repeats: usize,
    /// Its status is being tested, so `set -e` ignores it.
    tested: bool,
    job: Option<usize>,
}

impl Walker<'_> {
    fn run(&mut self, node: &Node) -> Result<Status> {
        if !self.reachable {
            return Ok(None);
        }
        self.budget.spend(STEP)?;
        if self.context.depth > MAX_DEPTH {
            return Err(Limit::Nesting);
        }
        let context = Context { depth: self.context.depth + 1, ..self.context };
        self.within(context, |walker| match &node.kind {
            // Its words are expanded before its files are opened.
            Kind::Simple { .. } => walker.dispatch(node),
            _ => walker.redirected(node, |walker| walker.dispatch(node)),
        })
    }

    fn dispatch(&mut self, node: &Node) -> Result<Status> {
        match &node.kind {
            Kind::Simple { assignments, words } => self.simple(node, assignments, words),
            Kind::Sequence(nodes) => {
                nodes.iter().try_fold(Some(true), |_, node| self.statement(node))
            }
            Kind::Chain(first, rest) => self.chain(first, rest),
            Kind::Pipeline(stages) => self.pipeline(stages),
            Kind::Not(inner) => Ok(self.test(inner)?.map(|status| !status)),
            Kind::Subshell(inner) => {
                self.subshell(|walker| walker.run(inner)).map(|it| self.ended(it))
            }
            Kind::Background(inner) => self.background(inner),
            Kind::If(branches, otherwise) => self.conditional(branches, otherwise.as_deref()),
            Kind::Case(subject, arms) => self.case(subject, arms),
            Kind::While { condition, body } => self.while_loop(condition, body, node.span),
            Kind::For { name, items, body } => self.for_loop(name, items, body),
            Kind::Try { body, handlers, finally } => {
                self.try_statement(body, handlers, finally.as_deref())
            }
            Kind::Function(function) => self.define(function),
            Kind::Test { operator, operands } => {
                self.compare(operator, operands).map(|it| self.ended(it))
            }
            Kind::Expression { values, truth } => {
                self.fields(values)?;
                Ok(self.ended(*truth))
            }
        }
    }

    fn within<T>(&mut self, context: Context, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.context, context);
        let result = work(self);
        self.context = outer;
        result
    }

    /// Runs `work` in a copy of the shell.
    fn subshell(&mut self, work: impl FnOnce(&mut Self) -> Result<Status>) -> Result<Status> {
        let scope = self.scope.clone();
        let shell = self.shell.clone();
        let changes = self.changed.len();
        let running = std::mem::take(&mut self.jobs.running);
        self.frames.push(Frame::default());
        let status = work(self)?;
        self.run_traps()?;
        let exited = self.frames.pop().is_some_and(|frame| frame.escaped);
        self.jobs.running = running;
        self.changed.truncate(changes);
        self.scope = scope;
        self.shell = shell;
        self.reachable = true;
        Ok(if exited { None } else { status })
    }

    /// The first invocation from index `from` on that is not inside a further substitution.
    fn first_since(&self, from: usize, substitutions: usize) -> Option<usize> {
        (from..self.invocations.len())
            .find(|&i| self.invocations[i].1.substitutions == substitutions)
    }

    fn finish(mut self) -> Script {
        self.connect_pipes();
        let unattended = self.jobs.unattended();
        let is_background = |context: Context| context.job.is_some_and(|job| unattended[job]);
        let invocations = self.invocations.into_iter();
        let endless_loops = self.endless_loops.into_iter();
        Script {
            invocations: invocations
                .map(|(it, at)| Invocation { background: is_background(at), ..it })
                .collect(),
            endless_loops: endless_loops
                .map(|(it, at)| EndlessLoop { background: is_background(at), ..it })
                .collect(),
            problems: Vec::new(),
            redirects_input: self.redirects_input,
        }
    }
}
