//! The shape of the files in `data/`, which `docs/adding-a-program.md` explains.
//!
//! The build script shares this module. It parses every condition and selector, so a run only ever
//! meets well-formed ones.

mod condition;
mod facts;
mod rule;
mod selector;
mod subcommand;
mod syntax;
mod values;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use condition::{Condition, Flag, Quantity, Test, Words};
pub use facts::{Check, Language, Tasks, Trait};
pub use rule::{Rule, Wait};
pub use selector::{Part, Selector};
pub use subcommand::{PathPart, Subcommand};
pub use values::{Arity, ValueOptions};

/// A program, or several that take the same arguments.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Program {
    /// Its plain names. A `pwsh:`, `cmd:` or `windows:` prefix limits a name to those shells.
    pub names: Vec<String>,
    /// How it reads options.
    pub style: Style,
    /// The options that take a value under every subcommand.
    pub values: ValueOptions,
    /// The spellings, such as `-h`, that do not ask this program for help or its version.
    pub not_help: Vec<String>,
    /// Conditions that its cases refer to as `$name`.
    pub conditions: BTreeMap<String, Condition>,
    /// When it only says what it would do.
    pub dry_run: Option<Condition>,
    /// The folder that it changes to.
    pub folder: Selector,
    /// What is true of it whatever its arguments.
    pub is: Vec<Trait>,
    /// What it does with particular arguments.
    #[serde(rename = "case")]
    pub cases: Vec<Case>,
}

/// How a program reads its options.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Style {
    /// Clusters, attached values and `--`; options may follow operands.
    #[default]
    Gnu,
    /// The same, but the first operand ends the options.
    Posix,
    /// No clusters: `-name` and `--name` are one option.
    SingleDash,
    /// Any case, any unique prefix, and `-Name:value`.
    Powershell,
    /// Any case, `/s/q` and `/name:value`.
    Slash,
}

/// What a program does under one subcommand and condition.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Case {
    /// The subcommand. Only the cases with the longest match apply.
    pub command: Subcommand,
    /// The options that take a value under this subcommand.
    pub values: ValueOptions,
    /// What must hold.
    pub when: Option<Condition>,
    /// What must not hold.
    pub unless: Option<Condition>,
    /// What is true of it in this case.
    pub is: Vec<Trait>,

    /// The rule that it falls under.
    pub rule: Option<Rule>,
    /// How it waits, if not as is usual for the rule.
    pub wait: Option<Wait>,
    /// What it does, to follow the word "it", if the rule's summary does not say enough.
    pub why: Option<String>,
    /// What to do instead, as a sentence. Every command in backticks is tested to pass.
    pub instead: Option<String>,

    /// The words of a command that it starts.
    pub runs: Selector,
    /// The words to put before those of `runs`.
    pub runs_as: Vec<String>,
    /// Shell text that it runs.
    pub script: Selector,
    /// A shell script that it reads from a file.
    pub script_file: Selector,
    /// The arguments that it hands to a script or a task.
    pub arguments: Selector,
    /// The tasks that it runs.
    pub task: Selector,
    /// Where those tasks are defined.
    pub tasks: Option<Tasks>,
    /// The file that defines them, if not the usual one.
    pub task_file: Selector,
    /// The workspace packages that it works in.
    pub workspace: Selector,
    /// Code that it runs.
    pub code: Selector,
    /// A file of code that it runs.
    pub code_file: Selector,
    /// The language of `script`, `script_file`, `code` or `code_file`.
    pub language: Language,

    /// Files whose content it prints.
    pub shows: Selector,
    /// Files whose content it sends away or packs up.
    pub sends: Selector,
    /// Files that it deletes.
    pub deletes: Selector,
    /// When what it shows, copies or deletes includes folders and all within them.
    pub recursive: Option<Condition>,
    /// Files that it replaces.
    pub overwrites: Selector,
    /// Files that it adds to, changes in place or creates.
    pub edits: Selector,
    /// A judgement that data cannot express.
    pub check: Option<Check>,

    /// Examples that are stopped.
    pub stops: Vec<String>,
    /// Look-alikes that pass.
    pub passes: Vec<String>,
}

impl Case {
    /// How it waits, if it falls under a hang rule.
    pub fn waits(&self) -> Option<Wait> {
        self.wait.or(self.rule?.usual_wait())
    }

    /// The tests in the conditions that decide whether it applies.
    pub(crate) fn tests(&self) -> impl Iterator<Item = &Test> {
        self.when.iter().chain(&self.unless).flat_map(Condition::tests)
    }
}
