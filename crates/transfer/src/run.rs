//! One transfer on open channels: its phases, each under the timeout, and its report.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use crate::channels::{Channels, SESSIONS_FOR_TREE, sessions_wanted};
use crate::claims::Claims;
use crate::exclude::Exclusions;
use crate::job::{Context, Endpoint, Ends, Job, Outcome};
use crate::metadata::{Kind, Metadata};
use crate::meter::Meter;
use crate::rules::{self, RemotePath};
use crate::side::{Disk, Local, Remote, Root, Side, Step};
use crate::task;
use crate::transfers::Transfers;
use crate::{Direction, Error, Progress, Report, Settings, Supervisor, Transfer, name};

const SHORTEST_PIECE: u32 = 1 << 10;

/// Downloads from every host meet on this machine.
static LOCAL_TARGETS: Claims = Claims::new();

/// What one transfer works with.
pub(crate) struct Run<'a, V> {
    pub transfers: &'a Transfers,
    pub transfer: &'a Transfer,
    pub supervisor: &'a V,
    pub channels: &'a Arc<Channels>,
    pub meter: Arc<Meter>,
    pub started: Instant,
}

impl<V: Supervisor> Run<'_, V> {
    /// Transfers between `local`, which has passed the rules, and `remote`, which must yet.
    pub async fn between(
        &self,
        mut local: Root<PathBuf>,
        remote: &RemotePath<'_>,
        exclusions: &Exclusions,
    ) -> Result<Report, Error> {
        let direction = self.transfer.direction;
        let side = Remote::new(self.channels, &self.meter);
        let resolve = || self.watch(remote.resolve(&side, direction == Direction::Download));
        let mut root = resolve().await?;
        let (claims, target) = match direction {
            Direction::Upload => (&self.transfers.remote_targets, name::to_local(&root.path)),
            Direction::Download => (&LOCAL_TARGETS, local.path.clone()),
        };
        let _claim = claims.claim(target).await;
        if claims.released_since(self.started) {
            local = local_root(self.transfer, &self.transfers.settings).await?;
            root = resolve().await?;
        }
        let source = match direction {
            Direction::Upload => local.metadata.ok_or_else(|| missing_locally(&local.path))?,
            Direction::Download => root.metadata.ok_or_else(|| Error::missing(&root.path))?,
        };
        // A download's source is known only now.
        let is_tree = source.kind == Kind::Folder;
        let channels = Arc::clone(self.channels);
        let widens = direction == Direction::Download && is_tree && !self.transfer.dry_run;
        let _widening =
            widens.then(|| task::spawn(async move { channels.widen(SESSIONS_FOR_TREE).await }));

        let local = Endpoint { side: Local(Disk::new(Arc::clone(&self.meter))), root: local };
        let ends = &Ends { direction, local, remote: Endpoint { side, root } };
        let context = |window| Context {
            transfer: self.transfer,
            settings: &self.transfers.settings,
            exclusions,
            ends,
            window,
            meter: &self.meter,
            downloads: &self.transfers.downloads,
        };
        let outcome = match direction {
            Direction::Upload => {
                let job = Job::new(&ends.local, &ends.remote, context(&self.channels.upward));
                self.carry_out(job, source, &ends.remote.side).await?
            }
            Direction::Download => {
                let job = Job::new(&ends.remote, &ends.local, context(&self.channels.downward));
                self.carry_out(job, source, &ends.remote.side).await?
            }
        };
        let total = self.meter.total();
        self.supervisor.progress(Progress { done: total, total });
        let verifies = self.transfers.settings.verify && !self.transfer.dry_run;
        Ok(Report {
            direction,
            local: ends.local.root.path.clone(),
            remote: name::show(&ends.remote.root.path),
            bytes: self.meter.sent(),
            elapsed: self.started.elapsed(),
            ..outcome.into_report(is_tree, verifies)
        })
    }

    async fn carry_out<S: Side, T: Side>(
        &self,
        job: Job<'_, S, T>,
        source: Metadata,
        remote: &Remote<'_>,
    ) -> Result<Outcome, Error> {
        let mut survey = self.watch(job.survey(source)).await?;
        job.screen(&mut survey, self.supervisor);
        let mut work = self.watch(job.plan(survey)).await?;
        job.review(&mut work, self.supervisor).await?;
        if self.transfer.dry_run {
            job.preview(&work);
            return Ok(job.into_outcome());
        }
        let sessions = sessions_wanted(self.transfer.direction, work.bytes_to_send());
        let widened = async {
            self.channels.widen(sessions).await;
            let longest = remote.longest_piece().await?;
            let asked = self.transfers.settings.chunk_size.and_then(|it| u32::try_from(it).ok());
            Ok(asked.map_or(longest, |size| size.max(SHORTEST_PIECE).min(longest)))
        };
        let write = async {
            let (piece, ()) = tokio::try_join!(widened, job.prepare(&mut work))?;
            job.write(&work, piece).await
        };
        self.watch(write).await?;
        Ok(job.into_outcome())
    }

    async fn watch<T>(&self, phase: impl Step<T>) -> Result<T, Error> {
        let report = |progress| self.supervisor.progress(progress);
        self.meter.watch(self.transfers.settings.stall_timeout, report, phase).await
    }
}

/// Resolves the transfer's local path and applies the rules to it.
pub(crate) async fn local_root(
    transfer: &Transfer,
    settings: &Settings,
) -> Result<Root<PathBuf>, Error> {
    let (path, roots) = (transfer.local.clone(), settings.local_roots.clone());
    let resolved = tokio::task::spawn_blocking(move || rules::local_root(&path, roots.as_deref()));
    let root = resolved.await.or(Err(Error::Cancelled))??;
    // Known without connecting.
    if transfer.direction == Direction::Upload && root.metadata.is_none() {
        return Err(missing_locally(&root.path));
    }
    Ok(root)
}

fn missing_locally(path: &Path) -> Error {
    let source = io::Error::new(io::ErrorKind::NotFound, "no such file or folder");
    Error::LocalRead { path: name::show_path(path), source }
}
