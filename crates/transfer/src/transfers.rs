//! The entry point: connects, applies the path rules, and runs a job.

use std::path::Path;
use std::sync::{Arc, Mutex, Weak};
use std::time::Instant;

use futures_util::future::OptionFuture;
use handrail_ssh::{Caller, Host, lock};

use crate::channels::{Channels, SESSIONS_FOR_TREE, sessions_wanted};
use crate::claims::Claims;
use crate::exclude::Exclusions;
use crate::metadata::Kind;
use crate::rules::RemotePath;
use crate::run::{Run, local_root};
use crate::task::{self, Task};
use crate::versions::Versions;
use crate::{Direction, Error, Report, Settings, Supervisor, Transfer, name};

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
        let running = Box::pin(self.connect_and_run(transfer, caller, supervisor));
        caller.cancel.run_until_cancelled(running).await.unwrap_or(Err(Error::Cancelled))
    }

    async fn connect_and_run(
        &self,
        transfer: &Transfer,
        caller: &Caller,
        supervisor: &impl Supervisor,
    ) -> Result<Report, Error> {
        let started = Instant::now();
        let local = local_root(transfer, &self.settings).await?;
        let remote = RemotePath::new(&transfer.remote, self.settings.remote_roots.as_deref())?;
        let exclusions = self.exclusions(transfer, &local.path)?;
        let channels = self.channels(caller).await?;
        // Only an upload's source is known yet.
        let sessions = match local.metadata {
            _ if transfer.direction == Direction::Download || transfer.dry_run => 1,
            Some(source) if source.kind == Kind::File => {
                sessions_wanted(Direction::Upload, source.size)
            }
            _ => SESSIONS_FOR_TREE,
        };
        let _opening = self.open_ahead(&channels, sessions);
        let meter = Arc::default();
        let run =
            Run { transfers: self, transfer, supervisor, channels: &channels, meter, started };
        let report = run.between(local, &remote, &exclusions).await;
        if !report.as_ref().is_err_and(Error::ends_transfer) {
            self.keep_warm(&channels);
        }
        report
    }

    /// What `transfer` leaves alone, given its resolved `local` path.
    fn exclusions(&self, transfer: &Transfer, local: &Path) -> Result<Exclusions, Error> {
        let local_roots =
            [local, &transfer.local].map(|path| name::show(&name::from_local(path.into())));
        let mut roots: Vec<&str> = local_roots.iter().map(String::as_str).collect();
        roots.push(&transfer.remote);
        // A relative root would give `dist/cache` a second meaning.
        roots.retain(|root| root.starts_with(['/', '~']) || Path::new(root).is_absolute());
        let mut exclusions = Exclusions::new(&transfer.exclude, &roots)?;
        for folder in &self.settings.own_folders {
            if let Ok(folder) = dunce::canonicalize(folder)
                && let Ok(below) = folder.strip_prefix(local)
            {
                exclusions.own_folders.push(name::from_local(below.into()));
            }
        }
        Ok(exclusions)
    }

    /// The channels that are in use or warm, or else new ones.
    pub(crate) async fn channels(&self, caller: &Caller) -> Result<Arc<Channels>, Error> {
        let mut current = self.channels.lock().await;
        let usable = current.upgrade().filter(|channels| channels.is_whole());
        // A transfer that is abandoned may leave handles open, so only one that ends keeps them warm.
        lock(&self.keeper).take();
        if let Some(channels) = usable {
            return Ok(channels);
        }
        let dedicated = self.settings.dedicated_connection;
        let host = if dedicated { self.host.dedicated() } else { self.host.clone() };
        let channels = Arc::new(Channels::open(host, caller).await?);
        *current = Arc::downgrade(&channels);
        Ok(channels)
    }

    /// Holds `channels` open for the next call, if the server has others to spare.
    pub(crate) fn keep_warm(&self, channels: &Arc<Channels>) {
        let channels = Arc::clone(channels);
        let period = self.settings.keep_warm;
        *lock(&self.keeper) = Some(task::spawn(async move {
            if !period.is_zero() && channels.is_roomy().await {
                tokio::time::sleep(period).await;
            }
        }));
    }

    /// Opens the channels that the transfer will need, while it is still looking around.
    fn open_ahead(&self, channels: &Arc<Channels>, sessions: usize) -> Task {
        let channels = Arc::clone(channels);
        let verify = self.settings.verify;
        task::spawn(async move {
            let shell = OptionFuture::from(verify.then(|| channels.shell()));
            tokio::join!(biased; shell, channels.widen(sessions));
        })
    }
}
