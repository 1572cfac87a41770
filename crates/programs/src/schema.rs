//! The shape of the files in `data/`. `docs/adding-a-program.md` explains the small languages of
//! patterns, conditions and selectors. An empty string means that a fact is absent.

use serde::{Deserialize, Serialize};

use crate::rule::{Rule, Wait};

/// A program, or several that take the same arguments.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Program {
    /// Its plain names. A `pwsh:`, `cmd:` or `windows:` prefix limits a name to those shells.
    pub names: Vec<String>,
    /// How it reads options.
    pub style: Style,
    /// The options that take a value under every subcommand.
    pub values: String,
    /// The spellings, such as `-h`, that do not ask this program for help or its version.
    pub not_help: String,
    /// Condition: it only says what it would do.
    pub dry_run: String,
    /// Selector: the folder that it changes to.
    pub folder: String,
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
    /// The subcommand. Only the cases with the longest match apply; `**` alone always applies.
    pub command: String,
    /// The options that take a value under this subcommand.
    pub values: String,
    /// Condition that must hold.
    pub when: String,
    /// Condition that must not hold.
    pub unless: String,
    /// What is true of it in this case.
    pub is: Vec<Trait>,

    /// The rule that it falls under.
    pub rule: Option<Rule>,
    /// How it waits, if not as is usual for the rule.
    pub wait: Option<Wait>,
    /// What it does, to follow the word "it", if the rule's summary does not say enough.
    pub why: String,
    /// What to do instead, as a sentence. Every command in backticks is tested to pass.
    pub instead: String,

    /// Selector: the words of a command that it starts.
    pub runs: String,
    /// The words to put before those of `runs`.
    pub runs_as: String,
    /// Selector: shell text that it runs.
    pub script: String,
    /// Selector: a shell script that it reads from a file.
    pub script_file: String,
    /// Selector: the arguments that it hands to a script or a task.
    pub arguments: String,
    /// Selector: the tasks that it runs.
    pub task: String,
    /// Where those tasks are defined.
    pub tasks: Option<Tasks>,
    /// Selector: the file that defines them, if not the usual one.
    pub task_file: String,
    /// Selector: the workspace packages that it works in.
    pub workspace: String,
    /// Selector: code that it runs.
    pub code: String,
    /// Selector: a file of code that it runs.
    pub code_file: String,
    /// The language of `script`, `script_file`, `code` or `code_file`.
    pub language: Language,

    /// Selector: files whose content it prints.
    pub shows: String,
    /// Selector: files whose content it sends away or packs up.
    pub sends: String,
    /// Selector: files that it deletes.
    pub deletes: String,
    /// Condition: what it shows, copies or deletes includes folders and all within them.
    pub recursive: String,
    /// Selector: files that it replaces.
    pub overwrites: String,
    /// Selector: files that it adds to, changes in place or creates.
    pub edits: String,
    /// A judgement that data cannot express.
    pub check: Option<Check>,

    /// Examples that are stopped.
    pub stops: Vec<String>,
    /// Look-alikes that pass.
    pub passes: Vec<String>,
}

/// A plain fact about a program.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Trait {
    /// It changes nothing, other than through the files that its cases name.
    ReadOnly,
    /// It tests, builds, type-checks or lints.
    Verifies,
    /// It runs the user's own code, which may be a server for all we know.
    Opaque,
    /// It is a script that projects carry, better known by its name than by its body.
    Launcher,
    /// Under this subcommand, its first operand ends the options.
    OptionsFirst,
    /// It prints its operands.
    Echoes,
    /// It stops reading early, which ends the command that writes to it.
    QuitsEarly,
    /// It uses its input without passing the content on.
    Absorbs,
    /// It sends its arguments or input over the network.
    Networked,
    /// It ends other processes.
    Kills,
    /// What it starts is given a time limit or put in the background.
    Detaches,
    /// What it starts gets no standard input.
    ClosesInput,
    /// Its script runs in the current shell.
    SameShell,
    /// Each word of `script` is a script of its own.
    SeparateScripts,
    /// It runs its task in every workspace package.
    EveryWorkspace,
    /// What it starts runs in a container.
    InContainer,
    /// What it starts runs in a new container, with none of this machine's files.
    Throwaway,
    /// What it starts runs on another machine.
    OnRemote,
}

/// Where a task runner finds its tasks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Tasks {
    /// `package.json`.
    Package,
    /// `composer.json`.
    Composer,
    /// `deno.json`.
    Deno,
    /// A Makefile.
    Make,
    /// A justfile.
    Just,
    /// Somewhere that is not read, so the name decides.
    Named,
}

/// A language that a program runs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Language {
    /// Bash and its kin.
    #[default]
    Bash,
    /// PowerShell.
    Powershell,
    /// The Windows command interpreter.
    Cmd,
    /// Any SQL.
    Sql,
    /// Redis commands.
    Redis,
    /// The Mongo shell.
    Mongo,
    /// Python, JavaScript, Ruby, Perl, PHP and the like.
    General,
}

/// The judgements that are written in Rust.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Check {
    /// `find`: what `-exec` runs and `-delete` removes.
    Find,
    /// `xargs`: the operands that its input adds.
    Xargs,
    /// `cp`: the last operand receives the others.
    Copy,
    /// `mv`: the same, and the others go away.
    Move,
    /// `rsync` and `scp`: the same, where either end may be remote.
    Sync,
    /// `chmod -R`: which tree is changed.
    Permissions,
    /// `git`: what the work tree and the branches hold.
    Git,
    /// `crontab -`: whether the old entries are kept.
    Crontab,
}
