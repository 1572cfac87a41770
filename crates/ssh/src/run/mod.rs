//! Running a command and following it.

mod exec;
mod follow;
pub(crate) mod launch;
mod limits;
pub(crate) mod log;
pub(crate) mod markers;
pub(crate) mod mask;
mod preamble;
pub(crate) mod prepare;
mod sudo;
pub(crate) mod transcript;

use std::time::Duration;

use tokio::time::{sleep, timeout};

pub(crate) use exec::exec;
pub(crate) use follow::Follower;
pub(crate) use limits::Limits;

use crate::Host;
use crate::remote::Script;

/// The time for a script that stops a command.
pub(crate) const STOP_TIME: Duration = Duration::from_secs(10);

/// Runs a script that stops a command. Tells whether it succeeded.
pub(crate) fn stop_with(
    script: Script,
    host: &Host,
    arguments: Vec<String>,
) -> tokio::task::JoinHandle<bool> {
    let host = host.unattended();
    tokio::spawn(async move {
        matches!(timeout(STOP_TIME, script.run(&host, &arguments, &[])).await, Ok(Ok(_)))
    })
}

pub(crate) fn in_seconds(seconds: u64) -> tokio::time::Sleep {
    sleep(Duration::from_secs(seconds))
}
