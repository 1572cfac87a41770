//! Follows a task runner into its tasks.

use std::path::PathBuf;

use handrail_core::Dialect;
use handrail_programs::{Case, Rule, Trait, Wait};
use handrail_shell::{Limit, Word};

use super::step::join_quoted;
use super::walker::{Outcome, Walker};
use super::{Context, Job, Step, unknown_word};
use crate::Platform;
use crate::tasks::{self, Body, TaskRun};

impl Walker<'_> {
    /// `context` in each workspace package that the case selects, or as it is if it selects none.
    /// For git, whose only script is that of `submodule foreach`, they are the submodules.
    pub fn in_workspaces(&mut self, index: usize, case: &Case, context: Context) -> Vec<Context> {
        let step = &self.line.steps[index];
        if step.name == "git" {
            return self.in_submodules(step, context);
        }
        let mut filters: Vec<String> =
            step.select(&case.workspace).into_iter().map(|word| word.text).collect();
        if filters.is_empty() && step.is(Trait::EveryWorkspace) {
            filters.push("*".to_owned());
        }
        if filters.is_empty() {
            return vec![context];
        }
        let packages = self.folder(&context).map(|it| self.task_files.workspaces(&it, &filters));
        let packages = packages.unwrap_or_default();
        if packages.is_empty() {
            return vec![context.entering(&unknown_word())];
        }
        packages.iter().map(|it| context.entering(&Word::literal(it.to_string_lossy()))).collect()
    }

    /// Reads the tasks that a step names. False if it may name a program instead, as `yarn vite` does.
    pub fn tasks(&mut self, index: usize, case: &Case, context: &Context) -> Result<bool, Limit> {
        let step = &self.line.steps[index];
        let (names, arguments) = (step.select(&case.task), step.select(&case.arguments));
        let file = step
            .select(&case.task_file)
            .pop()
            .and_then(|file| self.line.path(&context.locate(&file), context));
        // A task that only some packages define is no reason to guess in the others.
        let folder = self.folder(context);
        let may_be_absent =
            folder.is_some() && (step.is(Trait::EveryWorkspace) || step.has_any("--if-present"));
        let found = case.tasks.zip(folder).and_then(|(kind, folder)| {
            let names: Vec<&str> = names.iter().map(|name| name.text.as_str()).collect();
            let arguments = join_quoted(&arguments, Dialect::Bash);
            let run = TaskRun {
                folder: &folder,
                file: file.as_deref(),
                names: &names,
                arguments: &arguments,
            };
            self.task_files.bodies(kind, &run)
        });

        let mut context = context.clone();
        let is_run_by_cmd = context.platform == Platform::Windows
            && matches!(step.name.as_str(), "npm" | "pnpm" | "yarn");
        context.dialect = if is_run_by_cmd { Dialect::Cmd } else { Dialect::Bash };
        let first = self.line.steps.len();
        let is_found = found.is_some();
        found.into_iter().flatten().try_for_each(|body| self.task_body(&body, &context))?;
        let is_settled = if is_found { self.body_tells(first) } else { may_be_absent };
        if is_settled {
            return Ok(true);
        }
        let mut presumed =
            names.iter().find_map(|name| tasks::rule_of_task(&name.text, &arguments));
        // What a body that was read would destroy is known already.
        if is_found && presumed == Some(Rule::FrameworkReset) {
            presumed = None;
        }
        let step = &mut self.line.steps[index];
        step.presumed = step.presumed.or(presumed);
        Ok(is_found || presumed.is_some())
    }

    fn task_body(&mut self, body: &Body, outer: &Context) -> Outcome {
        let key = format!("{} {}", body.folder.display(), body.source);
        let mut context = outer.clone();
        context.source = Some(body.source.as_str().into());
        context.scope = context.scope.child(Vec::new());
        context.scope.enter(&Word::literal(body.folder.to_string_lossy()));
        self.unless_open(key, |walker| {
            body.scripts.iter().try_for_each(|it| walker.script(it, &context))
        })
    }

    /// Whether the steps from `first` on settle if their task returns, so that its name does not matter.
    pub fn body_tells(&self, first: usize) -> bool {
        let body = &self.line.steps[first..];
        let mut awaited = body
            .iter()
            .filter(|step| step.context.job == Job::Foreground && !step.words.is_empty());
        let never_exits = |rule: Rule| rule.usual_wait() == Some(Wait::Forever);
        let is_known_hang = |step: &Step| {
            let mut rules = step.cases.iter().filter_map(|case| case.rule).chain(step.presumed);
            !step.context.conditional && rules.any(never_exits)
        };
        let is_understood =
            |step: &Step| step.is_wrapper || (step.usage.is_some() && !step.is(Trait::Opaque));
        !body.is_empty() && (body.iter().any(is_known_hang) || awaited.all(is_understood))
    }

    /// The folder that a command runs in, if it can be looked at.
    pub fn folder(&self, context: &Context) -> Option<PathBuf> {
        let location = context.folder();
        if location.is_pattern() { None } else { self.line.path(&location, context) }
    }
}
