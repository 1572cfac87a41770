//! Safe, resumable file transfer and editing over SFTP.
//!
//! [`Transfers::run`] copies a file or a tree in either direction. Each file is written beside its
//! target, compared with its source by SHA-256, and only then renamed into place.
//! [`Transfers::open`] reads part of one remote file, or edits it.
//!
//! On a distant host the cost is round trips, so no entry waits for another: thousands are under
//! way at once, over a few SFTP channels and one shell that computes digests.
//!
//! The crate applies path rules but knows no policy. A [`Supervisor`] sees every [`Change`]
//! before anything is written, and may refuse it.

mod channels;
mod claims;
mod delta;
mod digest;
mod editing;
mod error;
mod exclude;
mod git_bash;
mod job;
mod metadata;
mod meter;
mod name;
mod plan;
mod report;
mod request;
mod rules;
mod run;
mod sftp;
mod shell;
mod side;
mod task;
mod transfers;
mod versions;
mod window;

pub use editing::{Edit, Excerpt, Lines, RemoteFile, User};
pub use error::Error;
pub use git_bash::native_path;
pub use handrail_core::Direction;
pub use plan::{Change, ChangeKind, Plan, Progress, Refusals, Supervisor};
pub use report::{FailedPath, LeftOut, Report, Verification};
pub use request::{Settings, Transfer};
pub use transfers::Transfers;
