//! Installed tools, scratch homes and timing for tests and benchmarks.

pub mod mcp;
mod sandbox;
mod snapshot;
#[cfg(unix)]
mod terminal;
pub mod timing;
mod tools;

pub use sandbox::{Run, Sandbox, run};
pub use snapshot::Snapshot;
#[cfg(unix)]
pub use terminal::run_in_terminal;
pub use tools::{path_with_node, tool};
