//! The partial files of earlier attempts.
//!
//! An earlier attempt may not be over: a stalled link can deliver its writes, and even its rename,
//! minutes later. So a leftover is only ever read, and it is removed before its target is replaced.

use std::collections::HashMap;

use futures_util::future::join_all;

use super::walk::{Listed, USUAL_SIZE};
use super::{Item, Job};
use crate::metadata::Metadata;
use crate::side::Side;
use crate::{Error, name};

/// How far a folder is read when it is listed only to find leftovers.
pub(super) const MOST_LISTED: usize = 20_000;

/// A partial file beside its target.
#[derive(Debug, Clone)]
pub(crate) struct Leftover {
    pub name: Vec<u8>,
    pub metadata: Metadata,
}

/// The leftovers in a tree, by their folder and the start of their name.
#[derive(Debug, Default)]
pub(super) struct Leftovers(HashMap<Vec<u8>, Vec<Leftover>>);

impl Leftovers {
    pub fn in_listings(listings: &[Listed]) -> Self {
        let mut leftovers = Self::default();
        for (folder, listing) in listings {
            for (name, metadata) in listing.iter().flatten() {
                if let Some(prefix) = name::prefix_of_partial(name)
                    && name::is_plain(name)
                {
                    let leftover = Leftover { name: name.clone(), metadata: *metadata };
                    leftovers.0.entry(name::join(folder, prefix)).or_default().push(leftover);
                }
            }
        }
        leftovers
    }

    pub fn are_in(&self, folder: &[u8]) -> bool {
        self.0.keys().any(|key| name::split(key).0 == folder)
    }

    fn of(&self, path: &[u8]) -> Vec<Leftover> {
        if self.0.is_empty() {
            return Vec::new();
        }
        let (folder, name) = name::split(path);
        let key = name::join(folder, name::partial_prefix(name).as_bytes());
        self.0.get(&key).cloned().unwrap_or_default()
    }
}

impl<S: Side, T: Side> Job<'_, S, T> {
    pub(super) async fn find_leftovers(
        &self,
        item: &Item,
        in_tree: &Leftovers,
    ) -> Result<Vec<Leftover>, Error> {
        if item.path.is_empty() {
            Box::pin(self.leftovers_of_root()).await.cloned()
        } else {
            Ok(in_tree.of(&item.path))
        }
    }

    pub(super) async fn remove_leftovers(
        &self,
        file: &T::Path,
        leftovers: &[Leftover],
    ) -> Result<(), Error> {
        remove(&self.target.side, file, leftovers).await
    }

    pub(super) async fn leftovers_of_root(&self) -> Result<&Vec<Leftover>, Error> {
        self.root_leftovers
            .get_or_try_init(|| beside(&self.target.side, &self.target.root.path))
            .await
    }
}

/// The leftovers of one file. If its folder cannot be listed, there are none.
pub(crate) async fn beside<T: Side>(side: &T, file: &T::Path) -> Result<Vec<Leftover>, Error> {
    let (folder, name) = T::split(file);
    match side.list(&folder, USUAL_SIZE, MOST_LISTED).await {
        Err(error) if error.ends_transfer() => Err(error),
        listing => Ok(Leftovers::in_listings(&[(Box::default(), listing)]).of(name)),
    }
}

/// Removes the `leftovers` of `file`. One that stays does not fail the copy.
pub(crate) async fn remove<T: Side>(
    side: &T,
    file: &T::Path,
    leftovers: &[Leftover],
) -> Result<(), Error> {
    let paths: Vec<_> = leftovers.iter().map(|it| T::beside(file, &it.name)).collect();
    let removed = join_all(paths.iter().map(|path| side.remove(path))).await;
    removed.into_iter().filter_map(Result::err).find(Error::ends_transfer).map_or(Ok(()), Err)
}
