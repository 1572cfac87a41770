//! One transfer, in either direction: survey both ends, get the plan reviewed, and carry it out.

mod file;
mod folders;
mod outcome;
mod resume;
mod survey;

use std::sync::{Arc, Mutex};

use futures_util::TryStreamExt;
use tokio::sync::{Semaphore, SemaphorePermit};

pub(crate) use outcome::Outcome;
pub(crate) use survey::Item;

use crate::metadata::Kind;
use crate::meter::Meter;
use crate::side::{Root, Side, Step};
use crate::task::{PIPELINE_DEPTH, lock, pipelined};
use crate::window::Window;
use crate::{Error, Refusal, Settings, name};

/// The files that are under way together hold about this many KiB, so that large ones finish
/// one after another, and a cut link leaves few of them partial.
const BUSY_KIB: u32 = 256 << 10;

/// One end of a job.
pub(crate) struct End<S: Side> {
    pub side: S,
    pub root: Root<S::Path>,
}

impl<S: Side> End<S> {
    fn path(&self, relative: &[u8]) -> S::Path {
        S::locate(&self.root.path, relative)
    }
}

/// How a job moves bytes.
pub(crate) struct Pace<'a> {
    pub settings: &'a Settings,
    pub force: bool,
    pub window: &'a Arc<Window>,
    pub meter: &'a Arc<Meter>,
}

/// The copying of one file or tree from `source` to `target`.
pub(crate) struct Job<'a, S: Side, T: Side> {
    source: End<S>,
    target: End<T>,
    pace: Pace<'a>,
    busy: Semaphore,
    outcome: Mutex<Outcome>,
}

impl<'a, S: Side, T: Side> Job<'a, S, T> {
    pub fn new(source: End<S>, target: End<T>, pace: Pace<'a>) -> Self {
        let busy = Semaphore::new(BUSY_KIB as usize);
        Self { source, target, pace, busy, outcome: Mutex::default() }
    }

    /// Leaves out the entries that the supervisor refused.
    pub fn leave_out(
        &self,
        items: &mut Vec<Item>,
        mut refusals: Vec<Refusal>,
    ) -> Result<(), Error> {
        let reviewed = items.iter().filter(|item| item.needs_review()).count();
        refusals.retain(|refusal| refusal.index < reviewed);
        refusals.sort_by_key(|refusal| refusal.index);
        refusals.dedup_by_key(|refusal| refusal.index);
        if reviewed > 0 && refusals.len() == reviewed {
            return Err(Error::Refused(refusals.swap_remove(0).reason));
        }
        let (mut refusals, mut indices) = (refusals.into_iter().peekable(), 0..);
        items.retain(|item| {
            let index = item.needs_review().then(|| indices.next()).flatten();
            let refusal = refusals.next_if(|refusal| Some(refusal.index) == index);
            refusal.map(|refusal| self.fail(&item.path, Error::Refused(refusal.reason))).is_none()
        });
        Ok(())
    }

    /// Writes `items` into their folders, in pieces of `piece` bytes.
    pub async fn write(&self, items: &[Item], piece: u32) -> Result<(), Error> {
        let depth = self.pace.settings.files_at_once.unwrap_or(PIPELINE_DEPTH);
        let entries = items.iter().filter(|item| item.source.kind != Kind::Folder);
        let placed = entries.map(|item| async move {
            let placed = self.place(item, piece).await;
            self.settle(&item.path, placed).map(drop)
        });
        pipelined(depth.min(PIPELINE_DEPTH), placed).try_collect::<()>().await?;
        self.finish_folders(items).await
    }

    pub fn into_outcome(self) -> Outcome {
        std::mem::take(&mut lock(&self.outcome))
    }

    async fn place(&self, item: &Item, piece: u32) -> Result<(), Error> {
        let (from, to) = (self.source.path(&item.path), self.target.path(&item.path));
        let wanted = item.wanted();
        if item.source.kind == Kind::Link && !item.is_current {
            self.copy_link(&from, &to).await?;
        } else if !item.is_current {
            self.copy_file(item, &from, &to, piece).await?;
        } else if item.source.kind == Kind::File && !item.has(wanted) {
            self.try_to_set(self.target.side.set_attributes(&to, wanted)).await?;
        }
        let mut outcome = lock(&self.outcome);
        outcome.files += 1;
        outcome.skipped_files += u64::from(item.is_current);
        outcome.kept_private += u64::from(item.stays_private());
        Ok(())
    }

    async fn copy_link(&self, from: &S::Path, to: &T::Path) -> Result<(), Error> {
        let (target, partial) = (&self.target.side, T::partial(to));
        let (destination, _) =
            tokio::join!(self.source.side.read_link(from), target.remove(&partial));
        target.make_link(&partial, &destination?).await?;
        let renamed = target.rename(&partial, to).await;
        if renamed.is_err() {
            let _ = target.remove(&partial).await;
        }
        renamed
    }

    /// Some file systems have no modes or times. That is worth a note, not a failure.
    async fn try_to_set(&self, setting: impl Step<()>) -> Result<(), Error> {
        match setting.await {
            Err(error) if error.ends_link() => return Err(error),
            set => lock(&self.outcome).attributes_lost += u64::from(set.is_err()),
        }
        Ok(())
    }

    /// Waits until a file of `size` bytes may be worked on.
    async fn turn(&self, size: u64) -> SemaphorePermit<'_> {
        let share = u32::try_from(size >> 10).unwrap_or(u32::MAX).min(BUSY_KIB / 4);
        self.busy.acquire_many(share).await.expect("never closed")
    }

    /// Records an entry's failure and goes on, unless it is the whole job's.
    fn settle<V>(&self, path: &[u8], result: Result<V, Error>) -> Result<Option<V>, Error> {
        match result {
            Ok(value) => Ok(Some(value)),
            Err(error) if error.ends_link() || path.is_empty() => Err(error),
            Err(error) => {
                self.fail(path, error);
                Ok(None)
            }
        }
    }

    fn fail(&self, path: &[u8], error: Error) {
        lock(&self.outcome).failed.push(crate::Failure { path: name::show(path), error });
    }
}
