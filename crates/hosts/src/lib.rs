//! The agent hosts that Handrail runs in.
//!
//! Hosts look alike and are not: a reply that asks in one runs the command in another and hangs a
//! third. So all that is known of a host is in one module under `hosts`, behind one trait: its
//! abilities, its events, how Handrail is installed in it, and the files that this depends on.
//! The modules `wire` and `install` hold what those modules share.

mod host;
mod hosts;
pub mod install;
mod profile;
mod transcript;
mod wire;

pub use host::{Host, UnknownHost};
pub use profile::{Mechanism, Profile, Replacing, ToolKind};
pub use transcript::{Transcript, UnhookedText};
pub use wire::{DecodeError, HostEvent, Message, Moment, Notes, Reply, SideEvent};
