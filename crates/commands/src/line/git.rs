//! Reads git's shorthands: aliases and `submodule foreach`.

use handrail_core::Dialect;
use handrail_programs::{Case, matches};
use handrail_shell::Word;

use super::step::join_quoted;
use super::walker::{Outcome, Walker};
use super::wrappers::inner_context;
use super::{Context, Step};
use crate::repository::Repository;

/// Commands that no alias can replace, and that the program data does not name. Git is not asked about these.
const BUILT_IN: &str = "{archive,bisect,bundle,check-*,cherry,count-objects,diff-*,format-patch,fsck,lfs,maintenance,name-rev,\
    notes,repack,replace,rerere,show-*,sparse-checkout,stash,submodule,symbolic-ref,update-index,var,verify-*,version,worktree,write-tree}";

impl<'a> Walker<'a> {
    /// Reads what a git command stands for, if it is an alias.
    pub fn git_alias(&mut self, index: usize) -> Outcome {
        let step = &self.line.steps[index];
        let ([], [name, ..]) = (step.subcommand(), step.operands()) else { return Ok(()) };
        let key = format!("alias.{}", name.text.to_lowercase());
        if matches(BUILT_IN, &name.text) {
            return Ok(());
        }
        let repository = self.repository(&step.context);
        let given = step.git_setting(&key).map(str::to_owned);
        let Some(alias) = given.or_else(|| repository.as_ref()?.git().ok()?.setting(&key)) else {
            return Ok(());
        };

        let after_name =
            step.words.iter().position(|word| word == name).map_or(step.words.len(), |at| at + 1);
        let arguments = join_quoted(&step.words[after_name..], Dialect::Bash);
        let mut context = inner_context(step, &Case::default());
        context.dialect = Dialect::Bash;
        context.source = Some(format!("git alias `{}`", name.text).into());
        let script = match alias.strip_prefix('!') {
            Some(script) => {
                if let Some(repository) = &repository {
                    context.scope.enter(&Word::literal(repository.root.to_string_lossy()));
                }
                format!("{script} {arguments}")
            }
            None => format!("git {alias} {arguments}"),
        };
        self.unless_open(key, |walker| walker.script(&script, &context))
    }

    /// `context` in each submodule, or as it is if the work tree cannot be seen.
    pub fn in_submodules(&self, step: &Step, context: Context) -> Vec<Context> {
        let Some(Repository { disk, root, .. }) = self.repository(&context) else {
            return vec![context];
        };
        let mut submodules = disk.submodules(&root);
        let mut searched = 0;
        while step.has_any("--recursive")
            && let Some(submodule) = submodules.get(searched)
        {
            submodules.extend(disk.submodules(submodule));
            searched += 1;
        }
        submodules
            .iter()
            .map(|submodule| context.entering(&Word::literal(submodule.to_string_lossy())))
            .collect()
    }

    fn repository(&self, context: &Context) -> Option<Repository<'a>> {
        if context.folder().is_pattern() { None } else { self.line.repository(context) }
    }
}
