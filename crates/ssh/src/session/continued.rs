//! A command that outlasted its call, or its link.

use std::time::Duration;

use super::named::Session;
use crate::remote::{Script, ticks};
use crate::run::stop_with;
use crate::run::transcript::RemoteProcess;
use crate::{End, Host, Result};

impl Session {
    /// The command's process, if its link was lost and it has not been seen to be gone.
    pub fn stray(&self) -> Option<RemoteProcess> {
        let state = self.transcript.state();
        match state.ended {
            Some((End::Lost, _)) => state.process.clone(),
            _ => None,
        }
    }

    /// Asks the host whether a stray process still runs, waiting up to `wait` for its end.
    pub async fn look_for_stray(&self, host: &Host, wait: Duration) -> Result<()> {
        let Some(stray) = self.stray() else { return Ok(()) };
        let mut arguments = stray.pid.arguments();
        arguments.push(stray.started.elapsed().as_secs().to_string());
        arguments.push(ticks(wait).to_string());
        if Script::STRAY.run(host, &arguments, &[]).await?.is_empty() {
            self.transcript.update(|state| state.process = None);
        }
        Ok(())
    }

    /// Stops the command. Tells whether it is known to be gone.
    pub async fn stop_continued(&self, host: &Host) -> bool {
        if !self.transcript.stop().await || self.look_for_stray(host, Duration::ZERO).await.is_err()
        {
            return false;
        }
        match self.stray() {
            Some(stray) => {
                stop_with(Script::STOP, host, stray.pid.arguments()).await.unwrap_or(false)
            }
            None => true,
        }
    }

    /// Stops a command that still depends on its channel. What it has left behind, such as a daemon,
    /// runs on.
    pub async fn release_continued(&self) {
        let has_exited = self.transcript.state().running.as_ref().is_some_and(|it| it.has_exited);
        let process = self.transcript.state().process.clone();
        if !has_exited {
            self.transcript.stop().await;
        } else if let Some(process) = process {
            let _ = stop_with(Script::RELEASE, &self.host, process.pid.arguments()).await;
        }
    }
}
