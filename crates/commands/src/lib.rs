//! Finds hangs, losses and leaks in commands and file operations.
//!
//! A [`Reading`] follows a command line through its wrappers and scripts. Its [`hangs`] and
//! [`risks`] weigh the facts in `handrail-programs` against the host and against what is on disk.
//! This crate does no I/O: it looks through a [`Machine`], and only once a command is a candidate.
//!
//! [`hangs`]: Reading::hangs
//! [`risks`]: Reading::risks

mod code;
mod hang;
mod location;
mod machine;
mod reading;
mod risk;
mod rules;
mod tasks;

pub use machine::{Change, Changes, Count, Entry, Machine, State, Unknown, Unseen};
pub use reading::{Command, Reading};
pub use risk::{FileAccess, file_risks};
pub use rules::{Rule, rules};
