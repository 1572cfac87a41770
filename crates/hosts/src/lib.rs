//! What each agent host can do, and how it talks to a hook.
//!
//! The hosts look alike and are not: a reply that asks in one runs the command in another and
//! hangs a third. [`Host::profile`] is the one table of their abilities; [`Host::decode`] and
//! [`Host::encode`] translate between their wire formats and the guard's events and decisions.

mod command;
mod host;
mod json;
mod patch;
pub mod plugin;
mod profile;
mod table;
mod tools;
mod transcript;
mod wire;

pub use command::Notes;
pub use host::{Host, UnknownHost};
pub use profile::{Mechanism, Profile, Replacing, ToolKind};
pub use transcript::Transcript;
pub use wire::{DecodeError, Moment, Reply, Request};
