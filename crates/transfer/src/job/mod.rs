//! One transfer, in either direction: survey both ends, get the plan reviewed, and carry it out.

mod base;
mod context;
mod deletion;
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
use std::sync::Mutex;

use futures_util::{FutureExt, TryStreamExt};
use handrail_ssh::lock;
use tokio::sync::{OnceCell, Semaphore, SemaphorePermit};

pub(crate) use context::{Context, Endpoint};
use deletion::Extra;
use item::{Content, Item};
use leftovers::Leftovers;
use outcome::Outcome;

use crate::channels::sessions_wanted;
use crate::digest::Digest;
use crate::error::optional;
use crate::metadata::{Attributes, Kind, Metadata};
use crate::side::{Listing, Side};
use crate::task::{PIPELINE_DEPTH, pipelined};
use crate::versions::Version;
use crate::{Error, FailedPath, LeftOut, name};

/// The files that are under way together hold about this many KiB, so that large ones finish
/// one after another, and a cut link leaves few of them partial.
const BUSY_KIB: u32 = 256 << 10;

/// A folder's path, and what listing it gave.
type Listed = (Box<[u8]>, Result<Listing, Error>);

/// The copying of one file or tree from `source` to `target`.
pub(crate) struct Job<'a, S: Side, T: Side> {
    source: &'a Endpoint<S>,
    target: &'a Endpoint<T>,
    pub context: &'a Context<'a>,
    /// Holds [`BUSY_KIB`].
    busy: Semaphore,
    leftovers: OnceCell<Leftovers>,
    outcome: Mutex<Outcome>,
}

/// What a job has found at both ends, and is going to do.
#[derive(Debug, Default)]
pub(crate) struct Work {
    /// Each folder comes before its content.
    items: Vec<Item>,
    /// The source's paths that are no items, because they are excluded or cannot be copied.
    passed_over: HashSet<Box<[u8]>>,
    /// What the target has in each of the source's folders. Without `delete`, only partial files.
    target_listings: Vec<Listed>,
    /// What is to be deleted from the target.
    extras: Vec<Extra>,
    /// The paths in the target that stay although the source lacks them.
    kept: Vec<Box<[u8]>>,
}

impl Work {
    /// About how many bytes are going to cross the link.
    fn bytes_to_send(&self) -> u64 {
        let files = self.items.iter().filter(|item| item.source.kind == Kind::File);
        let to_send = |item: &Item| match &item.content {
            Content::Current(_) => 0,
            Content::Similar(guess) => item.source.size.saturating_sub(guess.length()),
            Content::Stale | Content::ChangedSinceDownload => item.source.size,
        };
        files.map(to_send).fold(0, u64::saturating_add)
    }

    /// Takes the items at and below `paths` out of the job.
    fn pass_over(&mut self, paths: HashSet<Box<[u8]>>) {
        if !paths.is_empty() {
            self.items.retain(|item| !is_below_any(&item.path, &paths));
            self.passed_over.extend(paths);
        }
    }
}

/// Adds a permit when it is dropped, which tells that an entry's last change has been started.
struct Finishing<'a>(&'a Semaphore);

impl Drop for Finishing<'_> {
    fn drop(&mut self) {
        self.0.add_permits(1);
    }
}

impl<'a, S: Side, T: Side> Job<'a, S, T> {
    pub fn new(source: &'a Endpoint<S>, target: &'a Endpoint<T>, context: &'a Context<'a>) -> Self {
        Self {
            source,
            target,
            context,
            busy: Semaphore::new(BUSY_KIB as usize),
            leftovers: OnceCell::new(),
            outcome: Mutex::default(),
        }
    }

    fn is_tree(&self) -> bool {
        self.source.root.metadata.is_some_and(|root| root.kind == Kind::Folder)
    }

    /// Makes room and folders, while the channels for the files are opened. Then writes those.
    pub async fn carry_out(&self, work: &mut Work) -> Result<(), Error> {
        let sessions = sessions_wanted(self.context.transfer.direction, work.bytes_to_send());
        let opened = self.context.channels().add_sessions(sessions).map(Ok);
        let prepared = async {
            self.delete(work, |extra| extra.is_in_the_way).await?;
            self.make_folders(work).await
        };
        tokio::try_join!(opened, prepared)?;
        self.write(work).await
    }

    /// Writes the files and symlinks, and then deletes.
    async fn write(&self, work: &Work) -> Result<(), Error> {
        let depth = self.context.settings.files_at_once.unwrap_or(PIPELINE_DEPTH);
        let finishing = &Semaphore::new(0);
        let entries = work.items.iter().filter(|item| !item.is_folder());
        let count = u32::try_from(entries.clone().count()).unwrap_or(u32::MAX);
        let placed = entries.map(|item| async move {
            let placed = self.place(item, Finishing(finishing)).await;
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

    async fn place(&self, item: &Item, finishing: Finishing<'_>) -> Result<(), Error> {
        let to = &self.target.path(&item.path);
        if item.source.kind == Kind::File && !item.is_current() {
            // Boxed, so that the thousands of entries that are up to date stay small.
            return Box::pin(self.copy_file(item, to, finishing)).await;
        }
        leftovers::remove(&self.target.side, &self.leftovers().await?.of(to)).await?;
        if let Content::Current(digest) = item.content {
            if item.source.kind == Kind::File && !item.has(item.wanted()) {
                self.try_to_set(item, to, item.wanted()).await?;
            }
            self.note_in_place(item, item.source, digest);
        } else {
            Box::pin(self.copy_link(item, to)).await?;
            self.note_in_place(item, item.source, None);
        }
        Ok(())
    }

    async fn copy_link(&self, item: &Item, to: &[u8]) -> Result<(), Error> {
        let target = &self.target.side;
        let destination = self.source.side.read_link(&self.source.path(&item.path)).await?;
        let partial = name::new_partial(to);
        target.make_link(&partial, &destination).await?;
        let renamed = target.rename(&partial, to).await;
        if renamed.is_err() {
            let _ = target.remove(&partial).await;
        }
        renamed
    }

    /// Records that the item's target now has the content that `source` describes.
    fn note_in_place(&self, item: &Item, source: Metadata, digest: Option<Digest>) {
        let remote = self.context.remote.path(&item.path);
        if self.context.is_upload() {
            self.context.downloads.forget(&remote);
        } else {
            self.context.downloads.remember(&remote, Version::of(source, digest));
        }
        let mut outcome = lock(&self.outcome);
        outcome.count_in_place(item);
        outcome.digest = digest;
    }

    /// Some file systems have no modes or times. That is worth a note, not a failure.
    async fn try_to_set(&self, item: &Item, path: &[u8], wanted: Attributes) -> Result<(), Error> {
        if optional(self.target.side.set_attributes(path, wanted).await)?.is_none() {
            lock(&self.outcome).attributes_lost.push(self.show(&item.path));
        }
        Ok(())
    }

    /// Waits until a file of `size` bytes may be worked on.
    async fn room_for(&self, size: u64) -> SemaphorePermit<'_> {
        let share = u32::try_from(size >> 10).unwrap_or(u32::MAX).min(BUSY_KIB / 4);
        self.busy.acquire_many(share).await.expect("never closed")
    }

    /// Records the failure of the entry at `path`, and gives `None`. A failure of the root or of the
    /// connection ends the job instead.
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
        name::show(if path.is_empty() { name::split(&self.target.root.path).1 } else { path })
    }
}

/// Whether `path` is one of `paths`, or lies below one.
fn is_below_any(path: &[u8], paths: &HashSet<Box<[u8]>>) -> bool {
    name::ancestors(path).any(|above| paths.contains(above))
}
