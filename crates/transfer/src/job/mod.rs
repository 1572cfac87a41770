//! One transfer, in either direction: survey both ends, get the plan reviewed, and carry it out.

mod base;
mod deletion;
mod ends;
mod file;
mod folders;
mod item;
pub(crate) mod leftovers;
mod outcome;
mod pump;
mod repair;
mod review;
mod survey;
mod walk;

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use futures_util::TryStreamExt;
use handrail_ssh::lock;
use tokio::sync::{OnceCell, Semaphore, SemaphorePermit};

use deletion::Extra;
pub(crate) use ends::{Endpoint, Ends};
use item::{Content, Item};
use leftovers::{Leftover, Leftovers};
pub(crate) use outcome::Outcome;

use crate::digest::Digest;
use crate::exclude::Exclusions;
use crate::metadata::{Kind, Metadata};
use crate::meter::Meter;
use crate::side::{Side, Step};
use crate::task::{PIPELINE_DEPTH, pipelined};
use crate::versions::{Version, Versions};
use crate::window::Window;
use crate::{Direction, Error, FailedPath, LeftOut, Settings, Transfer, name};

/// The files that are under way together hold about this many KiB, so that large ones finish
/// one after another, and a cut link leaves few of them partial.
const BUSY_KIB: u32 = 256 << 10;

/// What a job works with, whichever way it copies.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub transfer: &'a Transfer,
    pub settings: &'a Settings,
    pub exclusions: &'a Exclusions,
    pub ends: &'a Ends<'a>,
    pub window: &'a Arc<Window>,
    pub meter: &'a Arc<Meter>,
    /// The remote files that were downloaded, as they were then.
    pub downloads: &'a Versions,
}

/// The copying of one file or tree from `source` to `target`.
pub(crate) struct Job<'a, S: Side, T: Side> {
    source: &'a Endpoint<S>,
    target: &'a Endpoint<T>,
    context: Context<'a>,
    busy: Semaphore,
    root_leftovers: OnceCell<Vec<Leftover>>,
    outcome: Mutex<Outcome>,
}

/// What a job is going to do.
#[derive(Debug, Default)]
pub(crate) struct Work {
    /// Each folder comes before its content.
    items: Vec<Item>,
    /// What is to be deleted from the target.
    extras: Vec<Extra>,
    /// The paths in the target that stay although the source lacks them.
    kept: Vec<Box<[u8]>>,
    leftovers: Leftovers,
}

impl Work {
    /// About how many bytes are going to cross the link.
    pub fn bytes_to_send(&self) -> u64 {
        let files = self.items.iter().filter(|item| item.source.kind == Kind::File);
        let to_send = |item: &Item| match &item.content {
            Content::Current(_) => 0,
            Content::Similar(guess) => item.source.size.saturating_sub(guess.length()),
            Content::Stale | Content::ChangedSinceDownload => item.source.size,
        };
        files.map(to_send).fold(0, u64::saturating_add)
    }
}

/// Counts an entry when it is dropped, which is once the entry's last change has been started.
struct Finishing<'a>(&'a Semaphore);

impl Drop for Finishing<'_> {
    fn drop(&mut self) {
        self.0.add_permits(1);
    }
}

impl<'a, S: Side, T: Side> Job<'a, S, T> {
    pub fn new(source: &'a Endpoint<S>, target: &'a Endpoint<T>, context: Context<'a>) -> Self {
        Self {
            source,
            target,
            context,
            busy: Semaphore::new(BUSY_KIB as usize),
            root_leftovers: OnceCell::new(),
            outcome: Mutex::default(),
        }
    }

    /// Makes room and folders for the plan's files.
    pub async fn prepare(&self, work: &mut Work) -> Result<(), Error> {
        self.delete(work, |extra| extra.is_in_the_way).await?;
        self.make_folders(&mut work.items).await
    }

    /// Writes the plan's files in pieces of `piece` bytes, and then deletes.
    pub async fn write(&self, work: &Work, piece: u32) -> Result<(), Error> {
        let depth = self.context.settings.files_at_once.unwrap_or(PIPELINE_DEPTH);
        let finishing = &Semaphore::new(0);
        let entries = work.items.iter().filter(|item| !item.is_folder());
        let count = u32::try_from(entries.clone().count()).unwrap_or(u32::MAX);
        let placed = entries.map(|item| async move {
            let placed = self.place(item, &work.leftovers, piece, Finishing(finishing)).await;
            self.settle(&item.path, placed).map(drop)
        });
        let placed = pipelined(depth.min(PIPELINE_DEPTH), placed).try_collect::<()>();

        if work.extras.is_empty() && folders::stay_writable(&work.items) {
            // The folders' times travel right behind the last rename, which saves a round trip.
            let folders = async {
                let _ = finishing.acquire_many(count).await;
                self.finish_folders(work).await
            };
            return tokio::try_join!(placed, folders).map(drop);
        }
        placed.await?;
        self.delete_rest(work).await?;
        self.finish_folders(work).await
    }

    pub fn into_outcome(self) -> Outcome {
        std::mem::take(&mut lock(&self.outcome))
    }

    async fn place(
        &self,
        item: &Item,
        leftovers: &Leftovers,
        piece: u32,
        finishing: Finishing<'_>,
    ) -> Result<(), Error> {
        let to = self.target.path(&item.path);
        if item.source.kind == Kind::File && !item.is_current() {
            // Boxed, so that the thousands of entries that are up to date stay small.
            return Box::pin(self.copy_file(item, &to, leftovers, piece, finishing)).await;
        }
        self.remove_leftovers(&to, &self.find_leftovers(item, leftovers).await?).await?;
        if let Content::Current(digest) = item.content {
            let wanted = item.wanted();
            if item.source.kind == Kind::File && !item.has(wanted) {
                self.try_to_set(&item.path, self.target.side.set_attributes(&to, wanted)).await?;
            }
            self.note_in_place(item, item.source, digest);
        } else {
            Box::pin(self.copy_link(item, &to)).await?;
            self.note_in_place(item, item.source, None);
        }
        Ok(())
    }

    async fn copy_link(&self, item: &Item, to: &T::Path) -> Result<(), Error> {
        let target = &self.target.side;
        let destination = self.source.side.read_link(&self.source.path(&item.path)).await?;
        let partial = T::beside(to, &name::new_partial(T::split(to).1));
        target.make_link(&partial, &destination).await?;
        let renamed = target.rename(&partial, to).await;
        if renamed.is_err() {
            let _ = target.remove(&partial).await;
        }
        renamed
    }

    /// Records that the item's target now has the content that `source` describes.
    fn note_in_place(&self, item: &Item, source: Metadata, digest: Option<Digest>) {
        let Context { ends, downloads, .. } = self.context;
        let remote = ends.remote.path(&item.path);
        match ends.direction {
            Direction::Download => downloads.remember(&remote, Version::of(source, digest)),
            Direction::Upload => downloads.forget(&remote),
        }
        let mut outcome = lock(&self.outcome);
        outcome.count_in_place(item);
        outcome.digest = digest;
    }

    /// Some file systems have no modes or times. That is worth a note, not a failure.
    async fn try_to_set(&self, path: &[u8], setting: impl Step<()>) -> Result<(), Error> {
        match setting.await {
            Err(error) if error.ends_transfer() => return Err(error),
            Err(_) => lock(&self.outcome).attributes_lost.push(self.show(path)),
            Ok(()) => {}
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
            Err(error) if error.ends_transfer() || path.is_empty() => Err(error),
            Err(error) => {
                self.fail(path, error);
                Ok(None)
            }
        }
    }

    fn fail(&self, path: &[u8], error: Error) {
        lock(&self.outcome).report.failed.push(FailedPath { path: name::show(path), error });
    }

    fn leave_out(&self, path: String, reason: String) {
        lock(&self.outcome).report.left_out.push(LeftOut { path, reason });
    }

    /// A relative path for a note. The root goes by its name.
    fn show(&self, path: &[u8]) -> String {
        name::show(if path.is_empty() { T::split(&self.target.root.path).1 } else { path })
    }
}

/// Removes the items at and below the `blocked` paths.
fn drop_below(items: &mut Vec<Item>, blocked: &HashSet<Box<[u8]>>) {
    if !blocked.is_empty() {
        items.retain(|item| !name::ancestors(&item.path).any(|path| blocked.contains(path)));
    }
}
