//! Finds what there is to copy, and what is at the target already. Writes nothing.

use std::collections::HashSet;

use futures_util::future::OptionFuture;
use futures_util::{StreamExt, TryStreamExt};
use handrail_ssh::lock;

use super::walk::{FOLDERS_AT_ONCE, Folder, check_name, walk, without_repeats};
use super::{Content, Item, Job, Listed, Work, leftovers};
use crate::error::optional;
use crate::metadata::{Kind, Metadata};
use crate::side::{Listing, MOST_ENTRIES, Side};
use crate::task::pipelined;
use crate::versions::Version;
use crate::{Error, name};

/// How many entries are compared at once. None of them holds a handle or much memory.
const COMPARED_AT_ONCE: usize = 16_384;
/// From this size, samples tell sooner than digests that a file has changed.
const SAMPLED_FROM: u64 = 8 << 20;

impl<S: Side, T: Side> Job<'_, S, T> {
    /// Looks at both ends.
    pub async fn survey(&self) -> Result<Work, Error> {
        let source =
            self.source.root.metadata.ok_or_else(|| Error::missing(&self.source.root.path))?;
        let root = Item { target: self.target.root.metadata, ..Item::new([], source) };
        let is_misaimed = source.kind == Kind::File && self.context.transfer.aims_at_folder();
        let misaimed = || "the target is spelled as a folder; add the file's name".to_owned();
        if let Some(why) = root.mismatch().or_else(|| is_misaimed.then(misaimed)) {
            let [from, to] = [&self.source.root, &self.target.root].map(|it| name::show(&it.path));
            return Err(Error::Unsuitable(format!("cannot copy {from} to {to}: {why}")));
        }
        let mut work = self.list_source(root).await?;
        let files = work.items.iter().filter(|item| item.source.kind == Kind::File);
        self.context.meter.set_total(files.fold(0, |sum, it| it.source.size.saturating_add(sum)));
        if self.target.root.metadata.is_none() {
            return Ok(work);
        }

        let folders = work.items.iter().filter(|item| item.is_folder());
        let folders = folders.map(|it| Folder { path: it.path.clone(), size: it.source.size });
        let listed = self.list_target(folders.collect());
        // A small file that is replaced has its leftovers listed while it is written.
        let leftovers =
            (source.kind == Kind::File && source.size >= SAMPLED_FROM).then(|| self.leftovers());
        let compared = work.items.iter_mut().map(|item| async move {
            let looked = self.look_at_target(item).await;
            Ok::<_, Error>(self.settle(&item.path, looked)?.is_none().then(|| item.path.clone()))
        });
        let compared = pipelined(COMPARED_AT_ONCE, compared).try_collect::<Vec<_>>();
        let (blocked, listings, _) =
            tokio::join!(biased; compared, listed, OptionFuture::from(leftovers));
        work.target_listings = listings;
        work.pass_over(blocked?.into_iter().flatten().collect());
        Ok(work)
    }

    async fn list_source(&self, root: Item) -> Result<Work, Error> {
        let exclusions = &self.context.exclusions;
        let start =
            root.is_folder().then(|| Folder { path: Box::default(), size: root.source.size });
        let mut work = Work { items: vec![root], ..Work::default() };
        let mut unreadable = HashSet::new();
        let guesses = async {
            let skipped = exclusions.for_find();
            let mut folders =
                self.source.side.guess_folders(&self.source.root.path, &skipped).await;
            folders.retain(|folder| !exclusions.hides_folder(folder));
            folders
        };
        let target_ignores_case =
            cfg!(any(windows, target_os = "macos")) && !self.context.is_upload();
        let visit = |folder: &[u8], listing| {
            let mut folders = Vec::new();
            let Some(listing) = self.settle::<Listing>(folder, listing)? else {
                unreadable.insert(folder.into());
                return Ok(folders);
            };
            let mut names = HashSet::new();
            for (name, source) in listing {
                let path: Box<[u8]> = name::join(folder, &name).into();
                if !self.is_copied(&name, &path, source.kind) {
                    work.passed_over.insert(path);
                    continue;
                }
                if target_ignores_case && !names.insert(name::without_case(&name)) {
                    let why = "another name in its folder differs only in case, and would be the same file here";
                    self.fail(&path, Error::Unsuitable(why.into()));
                    work.passed_over.insert(path);
                    continue;
                }
                if source.kind == Kind::Folder {
                    folders.push(Folder { path: path.clone(), size: source.size });
                }
                work.items.push(Item::new(path, source));
            }
            Ok(folders)
        };
        walk(self.source, Vec::from_iter(start), guesses, visit).await?;
        work.pass_over(unreadable);
        Ok(work)
    }

    /// Whether a listed entry of the source is to be copied. If not, the outcome says why.
    fn is_copied(&self, name: &[u8], path: &[u8], kind: Kind) -> bool {
        let exclusions = &self.context.exclusions;
        let reason = if exclusions.is_own_folder(path) {
            "Handrail's own folder"
        } else if exclusions.covers(path, kind) {
            lock(&self.outcome).report.excluded += 1;
            return false;
        } else if name::prefix_of_partial(name).is_some() {
            "partial file of another transfer"
        } else if let Err(error) = check_name(name, path) {
            self.fail(path, error);
            return false;
        } else {
            return true;
        };
        self.leave_out(name::show(path), reason.into());
        false
    }

    async fn list_target(&self, folders: Vec<Folder>) -> Vec<Listed> {
        let deletes = self.context.transfer.delete;
        let limit = if deletes { MOST_ENTRIES } else { leftovers::MOST_LISTED };
        let listings = folders.into_iter().map(|folder| async move {
            let path = self.target.path(&folder.path);
            let mut listing = self.target.side.list(&path, folder.size, limit).await;
            if !deletes && let Ok(listing) = &mut listing {
                listing.retain(|(name, _)| name::prefix_of_partial(name).is_some());
                listing.shrink_to_fit();
            }
            (folder.path, listing.map(without_repeats))
        });
        pipelined(FOLDERS_AT_ONCE, listings).collect().await
    }

    /// Fills in the item's target, and how its content compares.
    ///
    /// The target is asked for by name, because its file system may ignore case.
    async fn look_at_target(&self, item: &mut Item) -> Result<(), Error> {
        let to = self.target.path(&item.path);
        if !item.path.is_empty() {
            item.target = self.target.side.metadata(&to).await?;
        }
        let Some(old) = item.target else { return Ok(()) };
        if old.kind != item.source.kind || self.context.transfer.force {
            return Ok(());
        }
        let from = self.source.path(&item.path);
        match old.kind {
            Kind::Link => item.content = Box::pin(self.compare_links(&from, &to)).await?,
            Kind::File => {
                item.content = self.compare_files((&from, item.source), (&to, old)).await?;
                if item.is_current() {
                    self.context.meter.add_spared(old.size);
                } else if Box::pin(self.changed_since_download(&to, old)).await {
                    item.content = Content::ChangedSinceDownload;
                }
            }
            Kind::Folder | Kind::Special => {}
        }
        Ok(())
    }

    async fn compare_links(&self, from: &[u8], to: &[u8]) -> Result<Content, Error> {
        let read =
            tokio::try_join!(self.source.side.read_link(from), self.target.side.read_link(to));
        let is_same = optional(read)?.is_some_and(|(new, old)| new == old);
        Ok(if is_same { Content::Current(None) } else { Content::Stale })
    }

    async fn compare_files(
        &self,
        (from, new): (&[u8], Metadata),
        (to, old): (&[u8], Metadata),
    ) -> Result<Content, Error> {
        let modified = new.attributes.modified;
        let looks_same =
            new.size == old.size && modified.is_some() && modified == old.attributes.modified;
        if !self.context.settings.verify {
            return Ok(if looks_same { Content::Current(None) } else { Content::Stale });
        }
        let _room = self.room_for(new.size).await;
        let mut if_different = Content::Stale;
        if new.size.min(old.size) >= SAMPLED_FROM && !looks_same {
            let guess = Box::pin(self.context.guess((from, new), (to, old))).await?;
            if guess.differs || new.size != old.size {
                return Ok(Content::Similar(Box::new(guess)));
            }
            if_different = Content::Similar(Box::new(guess));
        }
        if new.size != old.size {
            return Ok(Content::Stale);
        }
        let (source, target) = (&self.source.side, &self.target.side);
        match tokio::try_join!(source.digest(from, new.size), target.digest(to, new.size)) {
            Ok((new, old)) if new == old => Ok(Content::Current(Some(new))),
            _ => Ok(if_different),
        }
    }

    /// Whether an upload would write over a change that was made after the file was downloaded.
    async fn changed_since_download(&self, to: &[u8], old: Metadata) -> bool {
        let downloaded = match self.context.downloads.get(to) {
            Some(downloaded) if self.context.is_upload() => downloaded,
            _ => return false,
        };
        let hashing = downloaded.digest.map(|_| self.target.side.digest(to, old.size));
        let digest = OptionFuture::from(hashing).await.and_then(Result::ok);
        !downloaded.matches(Version::of(old, digest))
    }
}
