//! SSH connections, commands, sessions and jobs. It knows no guard, no MCP and no file format.
//!
//! [`Hosts`] holds a [`Host`] for each [`Target`], and their [`Sessions`]. Two rules hold
//! throughout: a command is sent at most once, and [`End::Exited`] comes with all the output, or else
//! with the [`Outcome::leftover`] session that has the rest.
//!
//! ```no_run
//! use handrail_ssh::{Captured, Command, End, Host, Target};
//!
//! # async fn example() -> handrail_ssh::Result<()> {
//! let host = Host::new(Target::new("staging", "staging.example.com"))?;
//! let mut output = Captured::default();
//! let outcome = host.run(&Command::shell("uptime"), &mut output).await?;
//! assert_eq!(outcome.end, End::Exited(0));
//! # Ok(())
//! # }
//! ```

mod caller;
mod channel;
mod command;
mod dial;
mod error;
mod host;
mod hosts;
mod pool;
mod probe;
mod remote;
mod run;
mod session;
mod sync;
mod target;
mod terminal;

pub use handrail_core::ssh::{HostKeyCheck, OnTimeout, RemoteShell, Transport};
pub use tokio_util::sync::CancellationToken;

pub use caller::{Answers, Caller, Challenge, Prompter};
pub use channel::{Channel, Exit};
pub use command::{Captured, Command, End, Interruption, Outcome, Program, Sink, Stream};
pub use error::{Error, Result};
pub use host::Host;
pub use hosts::Hosts;
pub use probe::{Facts, Probe};
pub use remote::text::quote;
pub use run::log::whole_characters;
pub use session::{
    ForwardInfo, Page, ReadRequest, SessionInfo, SessionKind, Sessions, StartedJob, Until,
};
pub use sync::lock;
pub use target::{Algorithms, Secret, SshConfig, Target};
