//! Running a command and following it.

mod exec;
mod follow;
pub(crate) mod log;
pub(crate) mod markers;
pub(crate) mod mask;
pub(crate) mod prepare;
pub(crate) mod transcript;

use std::time::Duration;

use tokio::time::{sleep, timeout};

pub(crate) use exec::exec;
pub(crate) use follow::{Follower, Limits};

use crate::Host;
use crate::pool::Input;
use crate::remote::Script;

/// The time for stopping a command from a second channel.
const STOP_TIME: Duration = Duration::from_secs(10);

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

/// Types the sudo password on a terminal where sudo has asked for it.
pub(crate) fn answer_sudo(host: &Host, keyboard: &Input) {
    if let Some(password) = &host.target().sudo_password {
        let _ = keyboard.send(format!("{}\n", password.expose()).into_bytes());
    }
}
