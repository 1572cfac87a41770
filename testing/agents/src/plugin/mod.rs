//! The hosts that load a JavaScript plugin: DeepSeek Harness, Pi and OpenCode.

mod dsh;
mod opencode;
mod pi;
mod sample;

pub use dsh::Dsh;
pub use opencode::OpenCode;
pub use pi::Pi;
pub use sample::sample_event;
