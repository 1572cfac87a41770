//! Safe, resumable file transfer over SFTP.
//!
//! [`Transfers::run`] copies a file or a tree in either direction. Each file is written beside its
//! target, compared with its source by SHA-256, and only then renamed into place.
//!
//! On a distant host the cost is round trips, so no entry waits for another: thousands are under
//! way at once, over a few SFTP channels and one shell that computes digests.
//!
//! The crate applies path rules but knows no policy. A [`Supervisor`] sees every resolved entry
//! before anything is written, and may refuse it.

mod claims;
mod digest;
mod error;
mod hasher;
mod job;
mod link;
mod metadata;
mod meter;
mod name;
mod report;
mod request;
mod rules;
mod run;
mod sftp;
mod side;
mod task;
mod transfers;
mod window;

pub use error::Error;
pub use report::{Failure, Report, Verification};
pub use request::{Direction, Entry, Progress, Refusal, Request, Settings, Supervisor};
pub use transfers::Transfers;
