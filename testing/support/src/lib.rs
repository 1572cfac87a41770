//! Installed tools, scratch homes and timing for tests and benchmarks.

mod sandbox;
pub mod timing;
mod tools;

pub use sandbox::{Run, Sandbox, run};
pub use tools::{path_with_node, tool};
