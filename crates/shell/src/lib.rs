//! Reads shell text into the commands that it would run.
//!
//! Lists, pipelines, loops, functions and substitutions are flattened into [`Invocation`]s, each
//! knowing its streams, its folder and the variables set before it. Nothing is run, and there are
//! no verdicts here.
//!
//! Each dialect has a reader that makes the same kind of tree, and one walker follows that tree.

mod bash;
mod budget;
mod cmd;
mod cursor;
mod path;
mod pattern;
mod powershell;
mod quote;
mod scope;
mod script;
mod tree;
mod walk;
mod word;

use handrail_core::{Dialect, MAX_COMMAND_BYTES};

pub use budget::Budget;
pub use quote::quote;
pub use scope::Scope;
pub use script::{
    EndlessLoop, Input, Invocation, Limit, Output, Problem, ProblemKind, Redirect, RedirectMode,
    Script,
};
pub use word::{Hole, HoleKind, Word};

/// The budget of one text. One unit is about a byte kept or a few nanoseconds spent.
const ALLOWANCE: usize = 256 << 20;
/// The stack that the deepest nesting needs, in an unoptimised build too.
const DEEP_STACK_BYTES: usize = 6 << 20;

/// Reads `text` as a shell started with `scope` would.
///
/// Text with a syntax error still yields every command that can be read from it.
pub fn parse(text: &str, dialect: Dialect, scope: &Scope) -> Result<Script, Limit> {
    if text.len() > MAX_COMMAND_BYTES {
        return Err(Limit::Size);
    }
    let read = || {
        let budget = Budget::new(ALLOWANCE);
        let (tree, problems) = match dialect {
            Dialect::Bash => bash::read(text, &budget)?,
            Dialect::PowerShell => powershell::read(text, &budget)?,
            Dialect::Cmd => cmd::read(text, &budget)?,
        };
        Ok(Script { problems, ..walk::walk(&tree, dialect, scope, &budget)? })
    };
    if is_shallow(text) {
        read()
    } else {
        stacker::maybe_grow(DEEP_STACK_BYTES, 4 * DEEP_STACK_BYTES, read)
    }
}

/// Whether `text` is too short to nest deeply, so that the stack need not be measured.
fn is_shallow(text: &str) -> bool {
    text.len() <= 256 && text.bytes().filter(|byte| b"({!".contains(byte)).count() <= 8
}
