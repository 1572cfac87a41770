//! Finds the bodies of tasks in the files that define them, without running anything.

mod just;
mod make;
mod names;
mod package;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use handrail_programs::Tasks;

pub(crate) use names::{rule_of_file, rule_of_task, verifies};

use crate::Machine;

/// What a task runner is asked to do.
pub(crate) struct TaskRun<'a> {
    /// The folder that it starts in.
    pub folder: &'a Path,
    /// The file that it is told to read.
    pub file: Option<&'a Path>,
    /// The tasks; for `make` and `just`, also their variables and parameters.
    pub names: &'a [&'a str],
    /// Shell text that it appends to a script.
    pub arguments: &'a str,
}

/// One task, ready to be read as shell text.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Body {
    /// Where it was found, such as "script `dev` in package.json".
    pub source: String,
    /// The folder that it runs in.
    pub folder: PathBuf,
    /// Its scripts, each of which gets a shell of its own.
    pub scripts: Vec<String>,
}

/// The task files of one machine. Manifests are parsed once.
pub(crate) struct TaskFiles<'a> {
    machine: &'a dyn Machine,
    manifests: HashMap<PathBuf, Option<Rc<package::Manifest>>>,
}

impl<'a> TaskFiles<'a> {
    pub fn new(machine: &'a dyn Machine) -> Self {
        Self { machine, manifests: HashMap::new() }
    }

    /// The tasks that the run would run, in order, or `None` if one cannot be found.
    pub fn bodies(&mut self, kind: Tasks, run: &TaskRun<'_>) -> Option<Vec<Body>> {
        match kind {
            Tasks::Package => self.scripts("package.json", run),
            Tasks::Composer => self.scripts("composer.json", run),
            Tasks::Deno => {
                self.scripts("deno.json", run).or_else(|| self.scripts("package.json", run))
            }
            Tasks::Make => make::bodies(self.machine, run),
            Tasks::Just => just::bodies(self.machine, run),
            Tasks::Named => None,
        }
    }
}

/// `goal` and all that it needs and that is not yet `done`, each once, prerequisites first.
fn in_order<'a>(
    goal: &'a str,
    done: &mut HashSet<&'a str>,
    needs: impl Fn(&str) -> Option<&'a Vec<String>>,
) -> Vec<&'a str> {
    let mut order = Vec::new();
    let mut stack = vec![(goal, false)];
    while let Some((task, is_ready)) = stack.pop() {
        if is_ready {
            order.push(task);
        } else if done.insert(task) {
            stack.push((task, true));
            stack.extend(needs(task).into_iter().flatten().rev().map(|it| (it.as_str(), false)));
        }
    }
    order
}

/// The lines of `text`, with those that end in a backslash joined to the next.
fn logical_lines(text: &str) -> Vec<String> {
    text.replace("\r\n", "\n").replace("\\\n", " ").lines().map(str::to_owned).collect()
}
