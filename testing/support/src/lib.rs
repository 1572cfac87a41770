//! Installed tools, scratch homes and timing for tests and benchmarks.

pub mod mcp;
mod sandbox;
mod snapshot;
pub mod timing;
mod tools;

pub use sandbox::{Run, Sandbox, run};
pub use snapshot::Snapshot;
pub use tools::{path_with_node, tool};
