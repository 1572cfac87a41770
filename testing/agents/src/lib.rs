//! Real agent hosts, driven by a test that plays the model.
//!
//! A [`Conversation`] starts a host against a model server on loopback. The test answers each of
//! the host's requests in turn, and can look at files or approve a call between two answers:
//!
//! ```no_run
//! # use test_agents::{Claude, Conversation};
//! let sandbox = test_support::Sandbox::default();
//! let mut chat = Conversation::start(&Claude, &sandbox, "hello");
//! assert_eq!(chat.shell("echo hi"), "hi");
//! chat.finish();
//! ```

mod chat;
mod claude;
mod codex;
mod conversation;
mod copilot;
mod driver;
mod gemini;
mod grok;
mod kimi;
mod model;
pub mod plugin;
mod qwen;
mod sample;
pub mod scenarios;
mod terminal;
mod user;

pub use claude::Claude;
pub use codex::Codex;
pub use conversation::Conversation;
pub use copilot::Copilot;
pub use driver::{Driver, McpServer, Step};
pub use gemini::Gemini;
pub use grok::Grok;
pub use kimi::Kimi;
pub use model::Model;
pub use qwen::Qwen;
pub use sample::Sample;
pub use terminal::{Terminal, wait_until};
pub use user::{User, assert_has, sha256};
