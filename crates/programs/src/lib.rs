//! What programs do when given particular arguments.
//!
//! The facts live in `data/`, one file per program or family, beside the examples that test them.
//! This crate finds a program, parses its arguments and says which [`Case`]s apply. Weighing a case
//! against the host or the files on disk is left to the caller.

mod arguments;
mod catalog;
mod condition;
mod dispatch;
mod pattern;
mod rule;
mod schema;
mod selector;
mod usage;

pub use catalog::{Entry, find, plain_name, unknown, with_examples};
pub use condition::Situation;
pub use pattern::matches;
pub use rule::{Rule, Wait};
pub use schema::{Case, Check, Language, Program, Style, Tasks, Trait};
pub use usage::Usage;
