//! Finds what there is to copy, and what is at the target already. Writes nothing.

use std::collections::{HashSet, VecDeque};

use futures_util::stream::FuturesUnordered;
use futures_util::{StreamExt, TryStreamExt};

use super::Job;
use crate::metadata::{Attributes, Kind, Metadata};
use crate::side::{MOST_ENTRIES, Side, too_many_entries};
use crate::task::{PIPELINE_DEPTH, lock, pipelined};
use crate::{Error, name};

const FOLDERS_AT_ONCE: usize = 512;
/// No system takes longer paths, so a deeper tree is a loop.
const LONGEST_PATH: usize = 4096;
/// What a group and others may do.
const SHARED: u32 = 0o077;

/// One entry of the source.
#[derive(Debug)]
pub(crate) struct Item {
    /// Below the two roots; empty for the roots themselves.
    pub path: Box<[u8]>,
    pub source: Metadata,
    /// What the target has under this name.
    pub target: Option<Metadata>,
    /// Whether the target has the same content.
    pub is_current: bool,
}

impl Item {
    /// Whether a file's or symlink's content or mode is going to change.
    pub fn needs_review(&self) -> bool {
        let changes_mode = |target: Metadata| self.wanted().changes_mode(target.attributes);
        match self.source.kind {
            Kind::File => !self.is_current || self.target.is_some_and(changes_mode),
            Kind::Link => !self.is_current,
            Kind::Folder | Kind::Special => false,
        }
    }

    /// The attributes that the target should end up with.
    pub(super) fn wanted(&self) -> Attributes {
        let replaced = self.replaced();
        // Ownership is not copied, so set-user-ID would lend the rights of whoever transfers.
        let (usual, copied) =
            if self.source.kind == Kind::Folder { (0o755, 0o3777) } else { (0o644, 0o777) };
        let mode = self.source.attributes.mode.or(replaced.mode).unwrap_or(usual) & copied;
        let mode = if self.stays_private() { mode & !SHARED } else { mode };
        Attributes { mode: Some(mode), owner: replaced.owner, ..self.source.attributes }
    }

    /// Whether the target is closed to others and the source is not. It may hold a secret.
    pub(super) fn stays_private(&self) -> bool {
        let modes = self.source.attributes.mode.zip(self.replaced().mode);
        modes.is_some_and(|(source, target)| source & SHARED != 0 && target & SHARED == 0)
    }

    /// Whether the target has this mode and time already.
    pub(super) fn has(&self, wanted: Attributes) -> bool {
        let current = self.replaced();
        !wanted.changes_mode(current) && wanted.modified == current.modified
    }

    fn replaced(&self) -> Attributes {
        let same_kind = self.target.filter(|target| target.kind == self.source.kind);
        same_kind.map(|target| target.attributes).unwrap_or_default()
    }

    /// Why the source cannot take the target's place, if it cannot.
    fn conflict(&self) -> Option<String> {
        match (self.source.kind, self.target.map(|target| target.kind)) {
            (Kind::Special, _) => Some(format!("the source is a {}", Kind::Special.name())),
            (_, None)
            | (Kind::Folder, Some(Kind::Folder))
            | (Kind::File | Kind::Link, Some(Kind::File | Kind::Link)) => None,
            (source, Some(target)) => Some(format!(
                "the source is a {}, but the target is a {}",
                source.name(),
                target.name()
            )),
        }
    }
}

impl<S: Side, T: Side> Job<'_, S, T> {
    /// Lists what can be copied, each folder before its content. `root` describes the source.
    pub async fn survey(&self, root: Metadata) -> Result<Vec<Item>, Error> {
        let target = self.target.root.metadata;
        let root = Item { path: Box::default(), source: root, target, is_current: false };
        if let Some(why) = root.conflict() {
            let (from, to) = (S::show(&self.source.root.path), T::show(&self.target.root.path));
            return Err(Error::Unsuitable(format!("cannot copy {from} to {to}: {why}")));
        }
        let mut items = self.walk(root).await?;
        let files = items.iter().filter(|item| item.source.kind == Kind::File);
        self.pace.meter.set_total(files.fold(0, |sum, file| file.source.size.saturating_add(sum)));

        let looked = items.iter_mut().skip(1).map(|item| self.look_at_target(item));
        let blocked = pipelined(PIPELINE_DEPTH, looked).try_filter_map(async |path| Ok(path));
        let blocked = blocked.try_collect().await?;
        drop_below(&mut items, &blocked);

        if !self.pace.force {
            let compared = items.iter_mut().map(|item| self.compare(item));
            pipelined(PIPELINE_DEPTH, compared).try_collect::<()>().await?;
        }
        Ok(items)
    }

    async fn walk(&self, root: Item) -> Result<Vec<Item>, Error> {
        let mut waiting = VecDeque::from_iter((root.source.kind == Kind::Folder).then_some(0));
        let (mut items, mut unreadable) = (vec![root], HashSet::new());
        let mut listings = FuturesUnordered::new();
        loop {
            while listings.len() < FOLDERS_AT_ONCE
                && let Some(index) = waiting.pop_front()
            {
                let (path, size) = (self.source.path(&items[index].path), items[index].source.size);
                listings.push(async move { (index, self.source.side.list(&path, size).await) });
            }
            let Some((index, listing)) = listings.next().await else { break };
            let folder = items[index].path.clone();
            let Some(listing) = self.settle(&folder, listing)? else {
                unreadable.insert(folder);
                continue;
            };
            if items.len() + listing.len() > MOST_ENTRIES {
                return Err(too_many_entries());
            }
            for item in self.vet(&folder, listing) {
                if item.source.kind == Kind::Folder {
                    waiting.push_back(items.len());
                }
                items.push(item);
            }
        }
        drop_below(&mut items, &unreadable);
        Ok(items)
    }

    /// Keeps the entries of a listing that name one place each, inside `folder`.
    fn vet(
        &self,
        folder: &[u8],
        mut listing: Vec<(Vec<u8>, Metadata)>,
    ) -> impl Iterator<Item = Item> {
        listing.sort_by(|(first, _), (second, _)| first.cmp(second));
        // A folder that changes while it is read may show a name twice.
        listing.dedup_by(|(first, _), (second, _)| first == second);
        listing.into_iter().filter_map(move |(entry, source)| {
            let path = name::join(folder, &entry);
            let why = if name::is_partial(&entry) {
                lock(&self.outcome).partials_left_out += 1;
                return None;
            } else if !name::is_plain(&entry) {
                "this is not a file name that can be used here"
            } else if path.len() > LONGEST_PATH {
                "the path is too long"
            } else {
                return Some(Item { path: path.into(), source, target: None, is_current: false });
            };
            self.fail(&path, Error::Unsuitable(why.into()));
            None
        })
    }

    /// Fills in the item's target. Returns its path if it cannot be copied.
    async fn look_at_target(&self, item: &mut Item) -> Result<Option<Box<[u8]>>, Error> {
        let look = async {
            if self.target.root.metadata.is_some() {
                item.target = self.target.side.metadata(&self.target.path(&item.path)).await?;
            }
            item.conflict().map_or(Ok(()), |why| Err(Error::Unsuitable(why)))
        };
        let looked = look.await;
        Ok(self.settle(&item.path, looked)?.is_none().then(|| item.path.clone()))
    }

    /// Finds out whether the target has the item's content already.
    async fn compare(&self, item: &mut Item) -> Result<(), Error> {
        let Some(there) = item.target.filter(|there| there.kind == item.source.kind) else {
            return Ok(());
        };
        let (here, source, target) = (item.source, &self.source.side, &self.target.side);
        let (from, to) = (self.source.path(&item.path), self.target.path(&item.path));
        item.is_current = match here.kind {
            Kind::Link => match tokio::try_join!(source.read_link(&from), target.read_link(&to)) {
                Err(error) if error.ends_link() => return Err(error),
                destinations => destinations.is_ok_and(|(here, there)| here == there),
            },
            Kind::File if here.size != there.size => false,
            Kind::File if self.pace.settings.verify => {
                let _turn = self.turn(here.size).await;
                let digests = tokio::try_join!(
                    source.digest(&from, here.size),
                    target.digest(&to, here.size)
                );
                let same = digests.ok().filter(|(here, there)| here == there);
                same.inspect(|(digest, _)| lock(&self.outcome).digest = Some(*digest)).is_some()
            }
            Kind::File => {
                let modified = here.attributes.modified;
                modified.is_some() && modified == there.attributes.modified
            }
            Kind::Folder | Kind::Special => false,
        };
        if item.is_current && here.kind == Kind::File {
            self.pace.meter.add_spared(here.size);
        }
        Ok(())
    }
}

/// Removes the items at and below the `blocked` paths.
pub(super) fn drop_below(items: &mut Vec<Item>, blocked: &HashSet<Box<[u8]>>) {
    if !blocked.is_empty() {
        items.retain(|item| !name::ancestors(&item.path).any(|path| blocked.contains(path)));
    }
}
