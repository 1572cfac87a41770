//! One transfer from start to end: the path rules, its channels, its phases and its report.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use futures_util::future::OptionFuture;
use handrail_ssh::Caller;

use crate::channels::{Channels, SESSIONS_FOR_TREE, sessions_wanted};
use crate::claims::Claims;
use crate::exclude::Exclusions;
use crate::job::{Context, Endpoint, Job};
use crate::metadata::{Kind, Metadata};
use crate::meter::Meter;
use crate::rules::{self, RemotePath};
use crate::side::{Local, Remote, Root, Side, Step};
use crate::task::{self, Task};
use crate::{Direction, Error, Progress, Report, Supervisor, Transfer, Transfers, name};

/// Downloads from every host meet on this machine.
static LOCAL_TARGETS: Claims = Claims::new();

/// One call of [`Transfers::run`].
pub(crate) struct Run<'a, V> {
    pub transfers: &'a Transfers,
    pub transfer: &'a Transfer,
    pub supervisor: &'a V,
    pub started: Instant,
}

impl<V: Supervisor> Run<'_, V> {
    /// Whatever can be refused without a connection is checked first.
    pub async fn connect_and_copy(&self, caller: &Caller) -> Result<Report, Error> {
        let Self { transfers, transfer, .. } = self;
        let local = self.local_root().await?;
        let remote = RemotePath::new(&transfer.remote, transfers.settings.remote_roots.as_deref())?;
        let exclusions = self.exclusions(&local.path)?;
        let channels = transfers.channels(caller).await?;
        let known_source =
            if transfer.direction == Direction::Upload { local.metadata } else { None };
        let _opening = self.open_ahead(&channels, known_source);
        let report = self.copy(local, &remote, exclusions, &channels).await;
        if !report.as_ref().is_err_and(Error::ends_transfer) {
            transfers.keep_warm(&channels);
        }
        report
    }

    /// Resolves the local path and applies the rules to it.
    async fn local_root(&self) -> Result<Root, Error> {
        let path = self.transfer.local.clone();
        let roots = self.transfers.settings.local_roots.clone();
        let resolved =
            tokio::task::spawn_blocking(move || rules::local_root(&path, roots.as_deref()));
        let root = resolved.await.or(Err(Error::Cancelled))??;
        if self.transfer.direction == Direction::Upload && root.metadata.is_none() {
            let source = io::Error::new(io::ErrorKind::NotFound, "no such file or folder");
            return Err(Error::LocalRead { path: name::show_local(&root.path), source });
        }
        Ok(root)
    }

    /// What the transfer leaves alone, given its resolved `local` path.
    fn exclusions(&self, local: &[u8]) -> Result<Exclusions, Error> {
        let given = name::from_local(self.transfer.local.clone());
        let mut roots = vec![name::show(local), name::show(&given), self.transfer.remote.clone()];
        // A relative root would give `dist/cache` a second meaning.
        roots.retain(|root| root.starts_with(['/', '~']) || Path::new(root).is_absolute());
        let mut exclusions = Exclusions::new(&self.transfer.exclude, &roots)?;
        for folder in &self.transfers.settings.own_folders {
            if let Ok(folder) = dunce::canonicalize(folder)
                && let Ok(below) = folder.strip_prefix(name::to_local(local))
            {
                exclusions.own_folders.push(name::from_local(below.into()));
            }
        }
        Ok(exclusions)
    }

    /// Opens the channels that copying `source` will need, while the two ends are being compared.
    fn open_ahead(&self, channels: &Arc<Channels>, source: Option<Metadata>) -> Task {
        let sessions = match source {
            _ if self.transfer.dry_run => 1,
            Some(source) if source.kind == Kind::Folder => SESSIONS_FOR_TREE,
            Some(source) if self.transfer.direction == Direction::Upload => {
                sessions_wanted(Direction::Upload, source.size)
            }
            _ => 1,
        };
        let channels = Arc::clone(channels);
        let verify = self.transfers.settings.verify;
        task::spawn(async move {
            let shell = OptionFuture::from(verify.then(|| channels.shell()));
            tokio::join!(biased; shell, channels.add_sessions(sessions));
        })
    }

    /// Copies between `local`, which has passed the rules, and `remote`, which is checked here.
    async fn copy(
        &self,
        mut local: Root,
        remote: &RemotePath<'_>,
        exclusions: Exclusions,
        channels: &Arc<Channels>,
    ) -> Result<Report, Error> {
        let is_download = self.transfer.direction == Direction::Download;
        let side = Remote::new(Arc::clone(channels));
        let resolve = || self.watch(&side.meter, remote.resolve(&side, is_download));
        let mut root = resolve().await?;
        let (claims, target) = if is_download {
            (&LOCAL_TARGETS, &local)
        } else {
            (&self.transfers.remote_targets, &root)
        };
        let _claim = claims.claim(&target.path).await;
        if claims.released_since(self.started) {
            local = self.local_root().await?;
            root = resolve().await?;
        }
        // A download's source is known only now.
        let _opening = is_download.then(|| self.open_ahead(channels, root.metadata));

        let context = &Context {
            transfer: self.transfer,
            settings: &self.transfers.settings,
            downloads: &self.transfers.downloads,
            exclusions,
            meter: Arc::clone(&side.meter),
            local: Endpoint { side: Local::new(Arc::clone(&side.meter)), root: local },
            remote: Endpoint { side, root },
        };
        let report = if is_download {
            self.run_phases(Job::new(&context.remote, &context.local, context)).await?
        } else {
            self.run_phases(Job::new(&context.local, &context.remote, context)).await?
        };
        let total = context.meter.total();
        self.supervisor.progress(Progress { done: total, total });
        Ok(Report { elapsed: self.started.elapsed(), ..report })
    }

    async fn run_phases<S: Side, T: Side>(&self, job: Job<'_, S, T>) -> Result<Report, Error> {
        let meter = &job.context.meter;
        let mut work = self.watch(meter, job.survey()).await?;
        job.screen(&mut work, self.supervisor);
        self.watch(meter, job.plan(&mut work)).await?;
        job.review(&mut work, self.supervisor).await?;
        if self.transfer.dry_run {
            job.preview(&work);
        } else {
            self.watch(meter, job.carry_out(&mut work)).await?;
        }
        Ok(job.into_report())
    }

    /// Runs a phase until it ends or stalls, and reports its progress.
    async fn watch<T>(&self, meter: &Meter, phase: impl Step<T>) -> Result<T, Error> {
        let report = |progress| self.supervisor.progress(progress);
        meter.watch(self.transfers.settings.stall_timeout, report, phase).await
    }
}
