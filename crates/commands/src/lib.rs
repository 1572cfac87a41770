//! Finds hangs, losses and leaks in commands and file operations.
//!
//! A [`CommandLine`] is shell text read through its wrappers and scripts into steps, each with what
//! it does to files. It holds no verdicts. Two policies weigh it: [`hangs`] against the host, and
//! [`risks`] against what is on disk.
//!
//! This crate does no I/O. It looks through a [`Machine`], and only once a command is a candidate.

mod changes;
mod code;
mod disk;
mod fixtures;
mod git;
mod hang;
mod line;
mod location;
mod loss;
mod machine;
mod names;
mod objection;
mod platform;
mod processes;
mod products;
mod repository;
mod risk;
mod target;
mod tasks;
mod unknown;

pub use changes::PathChange;
pub use disk::{is_linked_to, is_too_wide, project_of};
pub use fixtures::{fixture_pathspecs, is_fixture_path};
pub use git::{Change, Count, Files, Git, State};
pub use handrail_programs::Rule;
pub use hang::hangs;
pub use line::{Command, CommandLine};
pub use machine::{FileKind, Machine, Metadata, Reach};
pub use names::{is_credential_name, is_surely_product, may_be_written_by_hand};
pub use objection::kind_of;
pub use platform::Platform;
pub use processes::{Kin, RunningProcess};
pub use products::{GitView, is_product};
pub use risk::{FileAccess, file_risks, mask_in_arguments, risks, tool_risks};
pub use unknown::Unknown;
