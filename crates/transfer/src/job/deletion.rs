//! What the target has and the source does not: finding it, and deleting it.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use futures_util::TryStreamExt;
use handrail_ssh::lock;

use super::walk::{Folder, check_name, walk};
use super::{Item, Job, Work, is_below_any};
use crate::metadata::{Kind, Metadata};
use crate::side::{Listing, MOST_ENTRIES, Side, too_many_entries};
use crate::task::{PIPELINE_DEPTH, pipelined};
use crate::{Error, name};

/// An entry of the target that is to be deleted.
#[derive(Debug)]
pub(super) struct Extra {
    pub path: Box<[u8]>,
    pub kind: Kind,
    size: u64,
    /// Whether the source needs the place, so that this must go before the copying.
    pub is_in_the_way: bool,
}

impl Work {
    /// The extras, without the folders that hold something that stays.
    pub(super) fn removable(&self) -> Vec<&Extra> {
        let needed: HashSet<_> = self.kept.iter().flat_map(|it| name::ancestors(it)).collect();
        self.extras.iter().filter(|extra| !needed.contains(&*extra.path)).collect()
    }
}

impl<S: Side, T: Side> Job<'_, S, T> {
    /// The item's target, if it is a file or folder that `delete` may take out of the way.
    pub(super) fn obstacle(&self, item: &Item) -> Option<Extra> {
        let Metadata { kind, size, .. } = item.target?;
        let may_go = self.context.transfer.delete
            && item.source.kind != Kind::Special
            && matches!(kind, Kind::File | Kind::Folder)
            && !self.context.exclusions.covers(&item.path, kind);
        may_go.then(|| Extra { path: item.path.clone(), kind, size, is_in_the_way: true })
    }

    /// Adds to the extras whatever the target's folders have that the source
    /// does not, and everything below the extras.
    pub(super) async fn find_extras(&self, work: &mut Work) -> Result<(), Error> {
        let obstacles: HashSet<_> = work.extras.iter().map(|extra| extra.path.clone()).collect();
        let items = std::mem::take(&mut work.items);
        let mut children: HashMap<&[u8], Vec<&Item>> = HashMap::new();
        for item in &items[1..] {
            children.entry(name::split(&item.path).0).or_default().push(item);
        }
        let mut listings = std::mem::take(&mut work.target_listings);
        listings.sort_by(|(first, _), (second, _)| first.cmp(second));
        for (folder, listing) in listings {
            let Some(listing) = self.settle(&folder, listing)? else { continue };
            if listing.len() > MOST_ENTRIES {
                return Err(too_many_entries());
            }
            let items = children.get(&*folder).map_or(&[][..], Vec::as_slice);
            let mut listing = without_items(listing, items);
            listing.retain(|(name, _)| !work.passed_over.contains(&*name::join(&folder, name)));
            self.add_extras(work, &folder, listing, false);
        }
        work.items = items;

        let start = folders_of(&work.extras);
        let visit = |folder: &[u8], listing| {
            let before = work.extras.len();
            match self.settle(folder, listing)? {
                Some(listing) => {
                    self.add_extras(work, folder, listing, is_below_any(folder, &obstacles))
                }
                None => work.kept.push(folder.into()),
            }
            Ok(folders_of(&work.extras[before..]))
        };
        walk(self.target, start, std::future::pending(), visit).await
    }

    /// Marks each entry of a folder's `listing` as one to delete or one to keep.
    fn add_extras(&self, work: &mut Work, folder: &[u8], listing: Listing, is_in_the_way: bool) {
        for (name, Metadata { kind, size, .. }) in listing {
            let path: Box<[u8]> = name::join(folder, &name).into();
            if self.context.exclusions.covers(&path, kind) {
                work.kept.push(path);
            } else if let Err(error) = check_name(&name, &path) {
                self.fail(&path, error);
                work.kept.push(folder.into());
            } else if kind == Kind::Special {
                // A running program is probably listening there.
                self.leave_out(name::show(&path), format!("not deleted: a {}", kind.name()));
                work.kept.push(path);
            } else {
                work.extras.push(Extra { path, kind, size, is_in_the_way });
            }
        }
    }

    /// Deletes the extras that were in no copy's way. After a failed copy they all stay, since that
    /// file may have been meant to replace one of them.
    pub(super) async fn delete_rest(&self, work: &Work) -> Result<(), Error> {
        let is_left = |extra: &Extra| !extra.is_in_the_way;
        if lock(&self.outcome).has_errors() {
            let spared = work.removable().into_iter().filter(|extra| is_left(extra)).count();
            lock(&self.outcome).deletions_skipped = spared;
            return Ok(());
        }
        self.delete(work, is_left).await
    }

    /// Deletes the `chosen` extras: all files at once, then the folders from the inside out.
    pub(super) async fn delete(
        &self,
        work: &Work,
        chosen: impl Fn(&Extra) -> bool,
    ) -> Result<(), Error> {
        let round = |extra: &Extra| {
            (extra.kind == Kind::Folder).then(|| Reverse(name::ancestors(&extra.path).count()))
        };
        let mut extras = work.removable();
        extras.retain(|extra| chosen(extra));
        extras.sort_by_cached_key(|extra| round(extra));
        let mut occupied: HashSet<&[u8]> = HashSet::new();
        for batch in extras.chunk_by(|first, second| round(first) == round(second)) {
            let empty = batch.iter().filter(|extra| !occupied.contains(&*extra.path));
            let removals: Vec<_> = empty.map(|extra| self.remove_extra(extra)).collect();
            let stayed: Vec<_> =
                pipelined(PIPELINE_DEPTH, removals.into_iter()).try_collect().await?;
            occupied.extend(stayed.into_iter().flatten().flat_map(name::ancestors));
        }
        Ok(())
    }

    /// Returns the extra's path if it is still there.
    async fn remove_extra<'e>(&self, extra: &'e Extra) -> Result<Option<&'e [u8]>, Error> {
        let (target, path) = (&self.target.side, self.target.path(&extra.path));
        let mut removed = match extra.kind {
            Kind::Folder => target.remove_folder(&path).await,
            _ => target.remove(&path).await,
        };
        if removed.is_err() && matches!(target.metadata(&path).await, Ok(None)) {
            removed = Ok(());
        }
        if self.settle(&extra.path, removed)?.is_none() {
            return Ok(Some(&extra.path));
        }
        let slash = if extra.kind == Kind::Folder { "/" } else { "" };
        lock(&self.outcome).report.deleted.push(name::show(&extra.path) + slash);
        Ok(None)
    }
}

fn folders_of(extras: &[Extra]) -> Vec<Folder> {
    let folders = extras.iter().filter(|extra| extra.kind == Kind::Folder);
    folders.map(|extra| Folder { path: extra.path.clone(), size: extra.size }).collect()
}

/// The entries of a sorted listing that are neither the target nor a partial file of one of `items`.
fn without_items(mut listing: Listing, items: &[&Item]) -> Listing {
    let names: HashSet<_> = items.iter().map(|item| name::split(&item.path).1).collect();
    // A file system that ignores case or Unicode form lists a target under another spelling.
    let is_listed = |name: &[u8]| listing.binary_search_by(|(it, _)| it[..].cmp(name)).is_ok();
    let unlisted = items.iter().filter(|item| !is_listed(name::split(&item.path).1));
    let respelt: Vec<Metadata> = unlisted.filter_map(|item| item.target).collect();
    listing.retain(|(name, metadata)| !names.contains(&name[..]) && !respelt.contains(metadata));

    if listing.iter().any(|(name, _)| name::prefix_of_partial(name).is_some()) {
        let prefixes: HashSet<_> =
            names.iter().map(|name| name::partial_prefix(name).into_bytes()).collect();
        listing.retain(|(name, _)| {
            name::prefix_of_partial(name).is_none_or(|it| !prefixes.contains(it))
        });
    }
    listing
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::metadata::Attributes;

    #[test]
    fn a_target_that_is_listed_in_another_case_is_no_extra() {
        let file = |size| Metadata {
            kind: Kind::File,
            size,
            attributes: Attributes::default(),
            revision: 0,
        };
        let item = Item { target: Some(file(7)), ..Item::new(*b"docs/Readme.md", file(9)) };
        let listing = vec![(b"README.md".to_vec(), file(7)), (b"old.md".to_vec(), file(3))];
        assert_eq!(without_items(listing, &[&item]), [(b"old.md".to_vec(), file(3))]);
    }
}
