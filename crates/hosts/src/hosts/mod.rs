//! One module for each host.

mod claude;
mod codex;
mod dsh;
mod gemini;
mod opencode;
mod pi;

use crate::Host;

impl Host {
    /// Every host.
    pub const ALL: &[Self] =
        &[claude::HOST, codex::HOST, gemini::HOST, dsh::HOST, pi::HOST, opencode::HOST];
}
