//! Background jobs, and whether anything waits for them.

use handrail_core::Dialect;

use super::{Context, Status, Walker};
use crate::budget::Result;
use crate::tree::Node;
use crate::{Input, Output, Word};

#[derive(Default)]
pub(super) struct Jobs {
    all: Vec<Job>,
    /// The current shell's jobs that nothing has waited for yet, oldest first.
    pub running: Vec<usize>,
    /// A `kill` whose target is unknown may have hit any job before this one.
    killed_before: usize,
}

#[derive(Default)]
struct Job {
    /// The job that started it.
    parent: Option<usize>,
    /// It was killed or disowned.
    released: bool,
    awaited: bool,
}

/// The jobs that an argument of `wait` or `kill` names.
enum Named {
    One(usize),
    Any,
    None,
}

/// The value of `$!`: a variable whose name tells the jobs apart.
pub(super) fn process_id(job: usize, spelling: &str) -> Word {
    Word::variable(&format!("!{job}"), true, spelling)
}

impl Jobs {
    pub fn mark(&self) -> usize {
        self.all.len()
    }

    /// Forgets that the jobs since `mark` are running.
    pub fn rewind(&mut self, mark: usize) {
        self.running.truncate(self.running.partition_point(|&job| job < mark));
    }

    fn named(&self, word: &Word) -> Named {
        let job = if let Some(job) = word.last_variable().and_then(|it| it.strip_prefix('!')) {
            job.parse().ok().filter(|&job| job < self.all.len())
        } else if word.is_literal() {
            match word.text.strip_prefix('%').map(str::parse::<usize>) {
                Some(Ok(number)) => self.running.get(number.wrapping_sub(1)).copied(),
                Some(Err(_)) => self.running.last().copied(),
                None => None,
            }
        } else {
            return Named::Any;
        };
        job.map_or(Named::None, Named::One)
    }

    fn wait_for(&mut self, job: usize) {
        self.all[job].awaited |= !self.all[job].released && job >= self.killed_before;
    }

    pub fn wait(&mut self, arguments: &[Word]) {
        let (options, operands): (Vec<_>, Vec<_>) =
            arguments.iter().partition(|it| it.text.starts_with('-'));
        // `wait -n` returns when any one job ends.
        if options.iter().any(|option| option.text == "-n")
            && self.running.len() > 1
            && operands.len() != 1
        {
            return;
        }
        let mut any = operands.is_empty();
        for operand in operands {
            match self.named(operand) {
                Named::One(job) => self.wait_for(job),
                Named::Any => any = true,
                Named::None => {}
            }
        }
        if any {
            for job in std::mem::take(&mut self.running) {
                self.wait_for(job);
            }
        }
    }

    /// `fg`
    pub fn resume(&mut self, arguments: &[Word]) {
        let job = arguments.first().map_or("", |word| word.text.trim_start_matches('%'));
        self.wait(&[Word::literal(format!("%{job}"))]);
    }

    /// `kill` and `disown`.
    pub fn release(&mut self, arguments: &[Word]) {
        for argument in arguments {
            match self.named(argument) {
                Named::One(job) => self.all[job].released = true,
                Named::Any => self.release_all(),
                Named::None => {}
            }
        }
    }

    pub fn release_all(&mut self) {
        self.killed_before = self.all.len();
    }

    /// For each job, whether the shell goes on without it.
    pub fn unattended(&self) -> Vec<bool> {
        let mut unattended = Vec::with_capacity(self.all.len());
        for job in &self.all {
            unattended.push(!job.awaited || job.parent.is_some_and(|parent| unattended[parent]));
        }
        unattended
    }
}

impl Walker<'_> {
    pub(super) fn background(&mut self, node: &Node) -> Result<Status> {
        let job = self.jobs.all.len();
        let first = self.invocations.len();
        let first_loop = self.endless_loops.len();
        self.jobs.all.push(Job { parent: self.context.job, ..Job::default() });
        self.within(Context { job: Some(job), ..self.context }, |walker| {
            walker.subshell(|walker| {
                if walker.shell.streams.input(0) == Input::Inherited {
                    walker.shell.streams.set_input(0, Input::Null);
                }
                walker.run(node)
            })
        })?;
        // A substitution reads until everything that holds its output has ended.
        let commands =
            self.invocations[first..].iter().map(|(it, at)| ([it.stdout, it.stderr], at));
        let loops =
            self.endless_loops[first_loop..].iter().map(|(it, at)| ([it.stdout, it.stderr], at));
        self.jobs.all[job].awaited = self.dialect == Dialect::Bash
            && commands.chain(loops).any(|(outputs, at)| {
                at.substitutions == self.context.substitutions
                    && outputs.contains(&Output::Captured)
            });
        self.jobs.running.push(job);
        self.shell.last_job = Some(job);
        Ok(Some(true))
    }
}
