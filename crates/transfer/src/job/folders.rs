//! Folders: made before their content, and given their modes and times after it.

use std::collections::HashSet;
use std::future::ready;

use futures_util::{StreamExt, TryStreamExt};

use super::{Item, Job, Work, is_below_any};
use crate::metadata::Kind;
use crate::side::Side;
use crate::task::{PIPELINE_DEPTH, pipelined};
use crate::{Error, name};

/// What a folder's owner needs in order to fill it.
const OWNER_ACCESS: u32 = 0o700;
const OWNER_ENTERS: u32 = 0o100;

impl<S: Side, T: Side> Job<'_, S, T> {
    /// Makes the missing folders, and drops the items below those that cannot be made.
    pub(super) async fn make_folders(&self, work: &mut Work) -> Result<(), Error> {
        for parent in &self.target.root.missing_parents {
            self.ensure_folder(parent, 0o777).await?;
        }
        // Parents are asked for first, which nearly always makes them first too.
        let missing = work.items.iter().filter(|item| item.is_folder() && item.target.is_none());
        let attempts = missing.map(|item| async move {
            let made =
                self.target.side.make_folder(&self.target.path(&item.path), open_mode(item)).await;
            made.is_err().then_some(item)
        });
        let mut unmade: Vec<_> =
            pipelined(PIPELINE_DEPTH, attempts).filter_map(ready).collect().await;
        unmade.sort_by_key(|item| depth(item));

        let mut blocked = HashSet::new();
        for level in unmade.chunk_by(|first, second| depth(first) == depth(second)) {
            let reachable = level.iter().filter(|item| !is_below_any(&item.path, &blocked));
            let attempts = reachable.map(|item| async move {
                let made = self.ensure_folder(&self.target.path(&item.path), open_mode(item)).await;
                Ok::<_, Error>(self.settle(&item.path, made)?.is_none().then(|| item.path.clone()))
            });
            let failed: Vec<_> = pipelined(PIPELINE_DEPTH, attempts).try_collect().await?;
            blocked.extend(failed.into_iter().flatten());
        }
        work.pass_over(blocked);
        Ok(())
    }

    /// Sets the folders' modes and times. A root that was there before stays as it is.
    pub(super) async fn finish_folders(&self, work: &Work) -> Result<(), Error> {
        let changed = work.items.iter().filter(|item| item.target.is_none() || !item.is_folder());
        let changed = changed.filter(|item| !item.is_current()).map(|item| &item.path);
        let deleted = work.extras.iter().map(|extra| &extra.path);
        let touched: HashSet<_> = changed.chain(deleted).map(|path| name::split(path).0).collect();
        let leftovers = self.leftovers.get();
        let is_due = |item: &&Item| {
            if !item.is_folder() || item.target.is_none() {
                return item.is_folder();
            }
            let is_outdated = touched.contains(&*item.path)
                || leftovers.is_some_and(|all| all.are_in(&self.target.path(&item.path)))
                || !item.has(item.wanted());
            is_outdated && !item.path.is_empty()
        };
        let (open, closing): (Vec<_>, Vec<_>) =
            work.items.iter().filter(is_due).partition(|item| allows(item, OWNER_ENTERS));
        let set = async |item: &Item| {
            self.try_to_set(item, &self.target.path(&item.path), item.wanted()).await
        };
        pipelined(PIPELINE_DEPTH, open.into_iter().map(set)).try_collect::<()>().await?;
        // Nothing can be reached through these once they are done, so the innermost go first.
        pipelined(1, closing.into_iter().rev().map(set)).try_collect().await
    }

    async fn ensure_folder(&self, path: &[u8], mode: u32) -> Result<(), Error> {
        let Err(error) = self.target.side.make_folder(path, mode).await else { return Ok(()) };
        match self.target.side.metadata(path).await {
            Ok(Some(there)) if there.kind == Kind::Folder => Ok(()),
            _ => Err(error),
        }
    }
}

/// Whether every folder can still be written to once it has its mode.
pub(super) fn stay_writable(items: &[Item]) -> bool {
    items.iter().all(|item| !item.is_folder() || allows(item, OWNER_ACCESS))
}

fn allows(item: &Item, access: u32) -> bool {
    item.wanted().mode.is_some_and(|mode| mode & access == access)
}

fn depth(item: &Item) -> usize {
    name::ancestors(&item.path).count()
}

/// The folder's mode while it is being filled.
fn open_mode(item: &Item) -> u32 {
    item.wanted().mode.unwrap_or_default() | OWNER_ACCESS
}
