//! The partial files of earlier attempts.
//!
//! An earlier attempt may not be over: a stalled link can deliver its writes, and even its rename,
//! minutes later. So a leftover is only ever read, and it is removed before its target is replaced.

use std::collections::HashMap;

use futures_util::future::join_all;

use super::Job;
use super::walk::USUAL_SIZE;
use crate::error::optional;
use crate::metadata::Metadata;
use crate::side::Side;
use crate::{Error, name};

/// How far a folder is read when it is listed only to find leftovers.
pub(super) const MOST_LISTED: usize = 20_000;

/// A partial file beside its target.
#[derive(Debug, Clone)]
pub(crate) struct Leftover {
    pub path: Vec<u8>,
    pub metadata: Metadata,
}

/// Leftovers by their folder, and then by the start of their name.
#[derive(Debug, Default)]
pub(crate) struct Leftovers(HashMap<Vec<u8>, HashMap<Vec<u8>, Vec<Leftover>>>);

impl Leftovers {
    /// Those in the folder that holds `file`. If it cannot be listed, there are none.
    pub async fn beside(side: &impl Side, file: &[u8]) -> Result<Self, Error> {
        let folder = name::folder_of(file);
        let listing = optional(side.list(folder, USUAL_SIZE, MOST_LISTED).await)?;
        let mut leftovers = Self::default();
        leftovers.add(folder, &listing.unwrap_or_default());
        Ok(leftovers)
    }

    pub fn add(&mut self, folder: &[u8], listing: &[(Vec<u8>, Metadata)]) {
        for (name, metadata) in listing {
            if let Some(prefix) = name::prefix_of_partial(name)
                && name::is_plain(name)
            {
                let leftover = Leftover { path: name::join(folder, name), metadata: *metadata };
                let in_folder = self.0.entry(name::split(&leftover.path).0.to_vec()).or_default();
                in_folder.entry(prefix.to_vec()).or_default().push(leftover);
            }
        }
    }

    pub fn are_in(&self, folder: &[u8]) -> bool {
        self.0.contains_key(folder)
    }

    pub fn of(&self, file: &[u8]) -> Vec<Leftover> {
        let (folder, name) = name::split(file);
        let Some(in_folder) = self.0.get(folder) else { return Vec::new() };
        in_folder.get(name::partial_prefix(name).as_bytes()).cloned().unwrap_or_default()
    }
}

impl<S: Side, T: Side> Job<'_, S, T> {
    /// The target's leftovers. A tree's are known from its plan, and a single file's are listed here.
    pub(super) async fn leftovers(&self) -> Result<&Leftovers, Error> {
        let list = || Box::pin(Leftovers::beside(&self.target.side, &self.target.root.path));
        self.leftovers.get_or_try_init(list).await
    }
}

/// Removes the `leftovers`. One that stays does not fail the copy.
pub(crate) async fn remove(side: &impl Side, leftovers: &[Leftover]) -> Result<(), Error> {
    let removed = join_all(leftovers.iter().map(|leftover| side.remove(&leftover.path))).await;
    removed.into_iter().try_for_each(|result| optional(result).map(drop))
}
