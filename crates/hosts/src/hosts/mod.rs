//! One module for each host.

mod claude;
mod codex;
mod copilot;
mod cursor;
mod dsh;
mod gemini;
mod grok;
mod kimi;
mod opencode;
mod pi;
mod qwen;

use crate::Host;

impl Host {
    /// Every host.
    pub const ALL: &[Self] = &[
        claude::HOST,
        codex::HOST,
        gemini::HOST,
        dsh::HOST,
        pi::HOST,
        opencode::HOST,
        copilot::HOST,
        grok::HOST,
        qwen::HOST,
        kimi::HOST,
        cursor::HOST,
    ];
}
