//! One transfer on an open link: its phases, each under the timeout, and its report.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use crate::claims::Claims;
use crate::job::{End, Item, Job, Outcome, Pace};
use crate::link::Link;
use crate::metadata::{Kind, Metadata};
use crate::meter::Meter;
use crate::rules::{self, RemotePath};
use crate::sftp::{Fault, code};
use crate::side::{Disk, Local, Remote, Root, Side, Step};
use crate::{Direction, Entry, Error, Progress, Report, Request, Settings, Supervisor, name};

/// From this many bytes, more channels save more round trips than opening them takes.
const WIDE_UPLOAD: u64 = 2 << 20;
const WIDE_DOWNLOAD: u64 = 16 << 20;
const SHORTEST_PIECE: u32 = 1 << 10;

/// Downloads from every host meet on this machine.
static LOCAL_TARGETS: Claims = Claims::new();

/// What one transfer works with.
pub(crate) struct Run<'a, V> {
    pub request: &'a Request,
    pub settings: &'a Settings,
    pub supervisor: &'a V,
    pub link: &'a Link,
    pub remote_targets: &'a Claims,
    pub meter: Arc<Meter>,
    pub started: Instant,
}

impl<V: Supervisor> Run<'_, V> {
    /// Transfers between `local`, which has passed the rules, and `remote`, which must yet.
    pub async fn between(
        &self,
        mut local: Root<PathBuf>,
        remote: &RemotePath<'_>,
    ) -> Result<Report, Error> {
        let side = Remote { link: self.link, meter: &self.meter };
        let mut root = self.watch(remote.resolve(&side)).await?;
        let (claims, target) = match self.request.direction {
            Direction::Upload => (self.remote_targets, name::to_local(&root.path)),
            Direction::Download => (&LOCAL_TARGETS, local.path.clone()),
        };
        let _claim = claims.claim(target).await;
        if claims.released_since(self.started) {
            local = local_root(self.request, self.settings).await?;
            root = self.watch(remote.resolve(&side)).await?;
        }
        let disk = Disk::new(Arc::clone(&self.meter));
        self.copy(End { side: Local(disk), root: local }, End { side, root }).await
    }

    async fn copy(&self, local: End<Local>, remote: End<Remote<'_>>) -> Result<Report, Error> {
        let paths = (local.root.path.clone(), remote.root.path.clone());
        let source = self.source(&local.root, &remote.root)?;
        let (request, settings, meter) = (self.request, self.settings, &self.meter);
        let pace = |window| Pace { settings, force: request.force, window, meter };
        let mut outcome = match request.direction {
            Direction::Upload => {
                let job = Job::new(local, remote, pace(&self.link.upward));
                self.carry_out(job, source, &paths).await?
            }
            Direction::Download => {
                let job = Job::new(remote, local, pace(&self.link.downward));
                self.carry_out(job, source, &paths).await?
            }
        };
        self.supervisor.progress(Progress { done: meter.total(), total: meter.total() });

        let is_tree = source.kind == Kind::Folder;
        outcome.failed.sort_by(|first, second| first.path.cmp(&second.path));
        Ok(Report {
            direction: request.direction,
            local: paths.0,
            remote: name::show(&paths.1),
            is_tree,
            bytes: meter.sent(),
            resumed_from: outcome.resumed_bytes,
            files: outcome.files,
            skipped_files: outcome.skipped_files,
            resumed_files: outcome.resumed_files,
            checksum: outcome.digest.filter(|_| !is_tree).map(|digest| digest.to_string()),
            verification: outcome.verification(settings.verify),
            notes: outcome.notes(),
            failed: outcome.failed,
            elapsed: self.started.elapsed(),
        })
    }

    /// The source's metadata. A tree gets its parent folders made, but a file's must be there,
    /// since a missing one is more often a slip than a wish.
    fn source(&self, local: &Root<PathBuf>, remote: &Root<Vec<u8>>) -> Result<Metadata, Error> {
        let missing =
            |path| Fault::Status(code::NO_SUCH_FILE, String::new()).into_error("find", path);
        match self.request.direction {
            Direction::Upload => match (local.metadata, remote.missing_parents.last()) {
                (None, _) => Err(missing_locally(&local.path)),
                (Some(source), Some(parent)) if source.kind != Kind::Folder => Err(missing(parent)),
                (Some(source), _) => Ok(source),
            },
            Direction::Download => match (remote.metadata, local.missing_parents.last()) {
                (None, _) => Err(missing(&remote.path)),
                (Some(source), Some(parent))
                    if source.kind != Kind::Folder && self.settings.local_roots.is_some() =>
                {
                    let parent = name::show_path(parent);
                    Err(Error::LocalPathNotAllowed(format!("the folder {parent} does not exist")))
                }
                (Some(source), _) => Ok(source),
            },
        }
    }

    async fn carry_out<S: Side, T: Side>(
        &self,
        job: Job<'_, S, T>,
        source: Metadata,
        (local, remote): &(PathBuf, Vec<u8>),
    ) -> Result<Outcome, Error> {
        let mut items = self.watch(job.survey(source)).await?;
        let entry = |item: &Item| Entry {
            local: Local::locate(local, &item.path),
            remote: name::show(&name::join(remote, &item.path)),
            target_exists: item.target.is_some(),
        };
        let entries: Vec<_> = items.iter().filter(|item| item.needs_review()).map(entry).collect();
        if !entries.is_empty() {
            job.leave_out(
                &mut items,
                self.supervisor.review(self.request.direction, entries).await,
            )?;
        }
        let write = async {
            let widened = async {
                if is_wide(self.request.direction, self.meter.remaining()) {
                    self.link.widen().await;
                }
                self.piece().await
            };
            let (piece, ()) = tokio::try_join!(widened, job.make_folders(&mut items))?;
            job.write(&items, piece).await
        };
        self.watch(write).await?;
        Ok(job.into_outcome())
    }

    /// How many bytes go into one request.
    async fn piece(&self) -> Result<u32, Error> {
        let abilities = self.link.main.abilities().await;
        let longest = abilities.map_err(|fault| fault.into_error("find", b"/"))?.piece;
        let asked = self.settings.chunk_size.and_then(|size| u32::try_from(size).ok());
        Ok(asked.map_or(longest, |size| size.max(SHORTEST_PIECE).min(longest)))
    }

    async fn watch<T>(&self, phase: impl Step<T>) -> Result<T, Error> {
        self.meter.watch(self.settings.stall_timeout, self.supervisor, phase).await
    }
}

/// Whether sending `bytes` is worth more than one lane.
pub(crate) fn is_wide(direction: Direction, bytes: u64) -> bool {
    match direction {
        Direction::Upload => bytes >= WIDE_UPLOAD,
        Direction::Download => bytes >= WIDE_DOWNLOAD,
    }
}

/// Resolves the request's local path and applies the rules to it.
pub(crate) async fn local_root(
    request: &Request,
    settings: &Settings,
) -> Result<Root<PathBuf>, Error> {
    let (path, roots) = (request.local.clone(), settings.local_roots.clone());
    let resolved = tokio::task::spawn_blocking(move || rules::local_root(&path, roots.as_deref()));
    let root = resolved.await.or(Err(Error::Cancelled))??;
    // Known without connecting.
    if request.direction == Direction::Upload && root.metadata.is_none() {
        return Err(missing_locally(&root.path));
    }
    Ok(root)
}

fn missing_locally(path: &Path) -> Error {
    let source = io::Error::new(io::ErrorKind::NotFound, "no such file or folder");
    Error::LocalRead { path: name::show_path(path), source }
}
