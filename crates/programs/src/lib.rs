//! What programs do when given particular arguments.
//!
//! The facts live in `data/`, one file per program or family, beside the examples that test them.
//! This crate finds a program, parses its arguments and says which [`Case`]s apply. Weighing a case
//! against the host or the files on disk is left to the caller.

mod arguments;
mod catalog;
mod dispatch;
mod evaluate;
mod guess;
#[cfg(test)]
#[path = "../build/load.rs"]
mod load;
mod pattern;
mod schema;
mod select;
mod usage;

pub use catalog::{KnownProgram, find, plain_name, unknown, with_examples};
pub use evaluate::Situation;
pub use pattern::matches;
pub use schema::{
    Case, Check, Condition, Language, Program, Rule, Selector, Style, Subcommand, Tasks, Trait,
    Wait,
};
pub use usage::Usage;
