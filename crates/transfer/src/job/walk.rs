//! Lists a tree, many folders at once.

use std::collections::{HashMap, HashSet, VecDeque};
use std::pin::pin;

use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};

use super::Endpoint;
use crate::side::{Listing, MOST_ENTRIES, Side, too_many_entries};
use crate::{Error, name};

pub(super) const FOLDERS_AT_ONCE: usize = 512;
/// No system takes longer paths, so a deeper tree is a loop.
const LONGEST_PATH: usize = 4096;
/// The size that a small folder has on most file systems.
pub(super) const USUAL_SIZE: u64 = 4096;

/// A folder to list.
#[derive(Debug)]
pub(super) struct Folder {
    pub path: Box<[u8]>,
    /// Its own size, which hints at how many entries it has.
    pub size: u64,
}

/// Lists the `start` folders, and each folder that `visit` returns for a listing.
///
/// A listing takes two round trips, so a deep tree would take long level by level. The `guesses`
/// are listed ahead of their turn, but `visit` sees only the folders that it asked for.
pub(super) async fn walk<S: Side>(
    end: &Endpoint<S>,
    start: Vec<Folder>,
    guesses: impl Future<Output = Vec<Vec<u8>>>,
    mut visit: impl FnMut(&[u8], Result<Listing, Error>) -> Result<Vec<Folder>, Error>,
) -> Result<(), Error> {
    let mut guesses = pin!(guesses.fuse());
    let mut wanted: HashSet<_> = start.iter().map(|folder| folder.path.clone()).collect();
    let mut asked = wanted.clone();
    let mut waiting = VecDeque::from(start);
    let mut listings = FuturesUnordered::new();
    let mut listed = HashMap::new();
    let mut entries = 0;
    while !wanted.is_empty() {
        while listings.len() < FOLDERS_AT_ONCE
            && let Some(folder) = waiting.pop_front()
        {
            listings.push(async move {
                let path = end.path(&folder.path);
                (folder.path, end.side.list(&path, folder.size, MOST_ENTRIES).await)
            });
        }
        let (path, listing) = tokio::select! {
            Some(answer) = listings.next() => answer,
            paths = &mut guesses => {
                for path in paths {
                    let is_inside = path.split(|&byte| byte == b'/').all(name::is_plain);
                    if is_inside && asked.insert(path.clone().into()) {
                        waiting.push_back(Folder { path: path.into(), size: USUAL_SIZE });
                    }
                }
                continue;
            }
        };
        let mut ready = Vec::from_iter(wanted.contains(&path).then(|| path.clone()));
        listed.insert(path, listing);
        while let Some(path) = ready.pop() {
            wanted.remove(&path);
            let listing = listed.remove(&path).expect("only listed folders are ready");
            entries += listing.as_ref().map_or(0, Vec::len);
            if entries > MOST_ENTRIES {
                return Err(too_many_entries());
            }
            for folder in visit(&path, listing.map(without_repeats))? {
                wanted.insert(folder.path.clone());
                if listed.contains_key(&folder.path) {
                    ready.push(folder.path);
                } else if asked.insert(folder.path.clone()) {
                    waiting.push_back(folder);
                }
            }
        }
    }
    Ok(())
}

/// Sorts a listing. A folder that changes while it is read may show a name twice.
pub(super) fn without_repeats(mut listing: Listing) -> Listing {
    listing.sort_by(|(first, _), (second, _)| first.cmp(second));
    listing.dedup_by(|(first, _), (second, _)| first == second);
    listing
}

/// Checks that the listed `name`, whose path is `path`, is one place inside its folder.
pub(super) fn check_name(name: &[u8], path: &[u8]) -> Result<(), Error> {
    if !name::is_plain(name) {
        return Err(Error::Unsuitable("this is not a file name that can be used here".into()));
    }
    if path.len() > LONGEST_PATH {
        return Err(Error::Unsuitable("the path is too long".into()));
    }
    Ok(())
}
