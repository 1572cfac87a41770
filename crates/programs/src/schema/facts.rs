//! The facts that a program file states by name.

use serde::{Deserialize, Serialize};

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
    /// It returns at once, but what it starts keeps its standard output open.
    SharesOutput,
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
    /// A GraphQL document, or a JSON request around one.
    Graphql,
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
    /// `ssh-keygen`: it overwrites only if its input says yes.
    Answer,
}
