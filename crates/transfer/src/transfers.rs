//! The entry point, and what one host's transfers share.

use std::sync::{Arc, Mutex, Weak};
use std::time::Instant;

use handrail_ssh::{Caller, Host, lock};

use crate::channels::Channels;
use crate::claims::Claims;
use crate::run::Run;
use crate::task::{self, Task};
use crate::versions::Versions;
use crate::{Error, Report, Settings, Supervisor, Transfer};

/// One host's transfers. Keep it, and later transfers find their channels open.
pub struct Transfers {
    pub(crate) host: Host,
    pub(crate) settings: Settings,
    channels: tokio::sync::Mutex<Weak<Channels>>,
    /// Holds the channels for a while after a transfer.
    keeper: Mutex<Option<Task>>,
    pub(crate) remote_targets: Claims,
    /// The files that were downloaded. An upload does not write over a later change.
    pub(crate) downloads: Versions,
    /// The files that were read. An edit is refused after a later change.
    pub(crate) reads: Versions,
}

impl Transfers {
    /// Connects nowhere until the first transfer.
    pub fn new(host: Host, settings: Settings) -> Self {
        Self {
            host,
            settings,
            channels: tokio::sync::Mutex::default(),
            keeper: Mutex::default(),
            remote_targets: Claims::new(),
            downloads: Versions::default(),
            reads: Versions::default(),
        }
    }

    /// Whether it was made for this very host and these settings.
    pub fn is_for(&self, host: &Host, settings: &Settings) -> bool {
        self.host.is_same(host) && self.settings == *settings
    }

    /// Copies a file or a tree. Any number of transfers may run at once.
    ///
    /// `Ok` means that the transfer ran to its end; entries of a tree may still have
    /// [failed](Report::failed). After a cancellation or a lost link the partial files stay,
    /// and the same transfer resumes from them.
    pub async fn run(
        &self,
        transfer: &Transfer,
        caller: &Caller,
        supervisor: &impl Supervisor,
    ) -> Result<Report, Error> {
        let run = Run { transfers: self, transfer, supervisor, started: Instant::now() };
        let running = Box::pin(run.connect_and_copy(caller));
        caller.cancel.run_until_cancelled(running).await.unwrap_or(Err(Error::Cancelled))
    }

    /// The channels that are in use or warm, or else new ones.
    pub(crate) async fn channels(&self, caller: &Caller) -> Result<Arc<Channels>, Error> {
        let mut current = self.channels.lock().await;
        let usable = current.upgrade().filter(|channels| channels.are_open());
        // An abandoned transfer may leave handles open on the server. So the channels close with
        // this one, unless it runs to its end and calls `keep_warm`.
        lock(&self.keeper).take();
        if let Some(channels) = usable {
            return Ok(channels);
        }
        let dedicated = self.settings.dedicated_connection;
        let host = if dedicated { self.host.dedicated() } else { self.host.clone() };
        let main = host.with_caller(caller.clone()).subsystem("sftp").await?;
        let channels = Arc::new(Channels::new(host, main));
        *current = Arc::downgrade(&channels);
        Ok(channels)
    }

    /// Holds `channels` open for the next call, if the server has others to spare.
    pub(crate) fn keep_warm(&self, channels: &Arc<Channels>) {
        let channels = Arc::clone(channels);
        let period = self.settings.keep_warm;
        *lock(&self.keeper) = Some(task::spawn(async move {
            if !period.is_zero() && channels.leaves_room().await {
                tokio::time::sleep(period).await;
            }
        }));
    }
}
