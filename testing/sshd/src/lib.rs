// Before the documentation, so that its example is left out too.
#![cfg(unix)]
//! Real OpenSSH servers and faulty links on loopback.
//!
//! Each [`Sshd`] has its own configuration, keys, accounts and home folder, and sees them through a
//! private mount namespace, so the machine's own stay untouched. That takes root. Everything here
//! is synchronous and works inside and outside an async runtime.
//!
//! ```no_run
//! use std::time::Duration;
//! use test_sshd::{Link, Sshd};
//!
//! let sshd = Sshd::builder().config("MaxSessions 1").unprivileged().start();
//! let link = Link::with_round_trip(sshd.port(), Duration::from_millis(50));
//! // Log in to 127.0.0.1 at `link.port()` as `sshd.user()` with `sshd.client_key()`.
//! link.reset();
//! ```

mod builder;
mod link;
mod server;

pub use builder::{Builder, ONE_TIME_CODES, PASSWORD, keygen};
pub use link::Link;
pub use server::Sshd;
