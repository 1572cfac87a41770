//! The entry point: connects, applies the path rules, and runs a job.

use std::sync::{Arc, Mutex, Weak};
use std::time::Instant;

use futures_util::future::OptionFuture;
use handrail_ssh::{Caller, Host};

use crate::claims::Claims;
use crate::link::Link;
use crate::metadata::Kind;
use crate::rules::RemotePath;
use crate::run::{Run, is_wide, local_root};
use crate::task::{Task, lock};
use crate::{Direction, Error, Report, Request, Settings, Supervisor};

/// One host's transfers. Keep it, and later transfers find their channels open.
pub struct Transfers {
    host: Host,
    settings: Settings,
    link: tokio::sync::Mutex<Weak<Link>>,
    /// Holds the link for a while after a transfer.
    keeper: Mutex<Option<Task>>,
    remote_targets: Claims,
}

impl Transfers {
    /// Connects nowhere until the first transfer.
    pub fn new(host: Host, settings: Settings) -> Self {
        let (link, keeper) = Default::default();
        Self { host, settings, link, keeper, remote_targets: Claims::new() }
    }

    /// Copies a file or a tree. Any number of transfers may run at once.
    ///
    /// `Ok` means that the transfer ran to its end; entries of a tree may still have
    /// [failed](Report::failed). After a cancellation or a lost link the partial files stay,
    /// and the same request resumes from them.
    pub async fn run(
        &self,
        request: &Request,
        caller: &Caller,
        supervisor: &impl Supervisor,
    ) -> Result<Report, Error> {
        let transfer = Box::pin(self.connect_and_run(request, caller, supervisor));
        caller.cancel.run_until_cancelled(transfer).await.unwrap_or(Err(Error::Cancelled))
    }

    async fn connect_and_run(
        &self,
        request: &Request,
        caller: &Caller,
        supervisor: &impl Supervisor,
    ) -> Result<Report, Error> {
        let started = Instant::now();
        let local = local_root(request, &self.settings).await?;
        let remote = RemotePath::new(&request.remote, self.settings.remote_roots.as_deref())?;
        let link = self.link(caller).await?;
        // Only an upload's source is known yet, and a tree is taken to be large.
        let source = local.metadata.filter(|_| request.direction == Direction::Upload);
        let wide =
            source.is_some_and(|it| it.kind == Kind::Folder || is_wide(Direction::Upload, it.size));
        let _opening = self.open_ahead(&link, wide);
        let (settings, remote_targets) = (&self.settings, &self.remote_targets);
        let meter = Arc::default();
        let run =
            Run { request, settings, supervisor, link: &link, remote_targets, meter, started };
        let report = run.between(local, &remote).await;
        if !report.as_ref().is_err_and(Error::ends_link) {
            let (link, period) = (Arc::clone(&link), self.settings.keep_warm);
            *lock(&self.keeper) = Some(Task::spawn(async move {
                if !period.is_zero() && link.is_roomy().await {
                    tokio::time::sleep(period).await;
                }
            }));
        }
        report
    }

    /// The link that is in use or warm, or else a new one.
    async fn link(&self, caller: &Caller) -> Result<Arc<Link>, Error> {
        let mut current = self.link.lock().await;
        let usable = current.upgrade().filter(|link| link.is_whole());
        // A transfer that is abandoned may leave handles open, so only one that ends keeps the link.
        lock(&self.keeper).take();
        if let Some(link) = usable {
            return Ok(link);
        }
        let dedicated = self.settings.dedicated_connection;
        let host = if dedicated { self.host.dedicated() } else { self.host.clone() };
        let link = Arc::new(Link::open(host, caller).await?);
        *current = Arc::downgrade(&link);
        Ok(link)
    }

    /// Opens the channels that the transfer will need, while it is still looking around.
    fn open_ahead(&self, link: &Arc<Link>, wide: bool) -> Task {
        let (link, verify) = (Arc::clone(link), self.settings.verify);
        Task::spawn(async move {
            let hasher = OptionFuture::from(verify.then(|| link.hasher()));
            tokio::join!(biased; hasher, OptionFuture::from(wide.then(|| link.widen())));
        })
    }
}
