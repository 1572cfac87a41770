//! The store's own files: private, versioned, and replaced in one step.
//!
//! Nothing is flushed to disk, which would cost more than all the rest of a hook. After a power
//! cut a file may be damaged: then it reads as missing, and a damaged object fails its checksum.

use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use handrail_files::{if_present, name_count, open_private};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Error;

const MAGIC: &[u8; 14] = b"handrail undo\0";
const VERSION: u8 = 1;

/// `None` if the file is missing or damaged.
pub(crate) fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, Error> {
    let bytes = if_present(fs::read(path)).map_err(Error::at(path))?.unwrap_or_default();
    match bytes.strip_prefix(MAGIC) {
        Some([VERSION, body @ ..]) => Ok(postcard::from_bytes(body).ok()),
        Some([version, ..]) if *version > VERSION => Err(Error::NewerFormat(path.to_owned())),
        _ => Ok(None),
    }
}

/// Replaces a file, and returns its size. The caller holds the lock that covers it.
pub(crate) fn write(path: &Path, value: &impl Serialize) -> Result<u64, Error> {
    let draft = path.with_extension("new");
    let replace = || {
        let bytes = postcard::to_allocvec(&(MAGIC, VERSION, value));
        let bytes = bytes.map_err(|error| io::Error::other(error.to_string()))?;
        open_private(&draft, File::options().write(true).truncate(true))?.write_all(&bytes)?;
        fs::rename(&draft, path)?;
        Ok(bytes.len() as u64)
    };
    let written = replace();
    if written.is_err() {
        fs::remove_file(&draft).ok();
    }
    written.map_err(Error::at(path))
}

/// The paths in a folder, or none if it cannot be read.
pub(crate) fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|child| child.path())
}

/// The room that a file of this size takes on a usual disk.
pub(crate) fn on_disk(size: u64) -> u64 {
    size.max(1).next_multiple_of(4096)
}

/// `path` and the wanted paths in it, each after its folder. No link is followed.
pub(crate) fn walk(
    path: &Path,
    is_wanted: impl Fn(&Path) -> bool,
) -> impl Iterator<Item = (PathBuf, Metadata)> {
    let mut pending = vec![path.to_owned()];
    std::iter::from_fn(move || {
        loop {
            let path = pending.pop()?;
            let Ok(metadata) = path.symlink_metadata() else { continue };
            if metadata.is_dir() {
                pending.extend(children(&path).filter(|child| is_wanted(child)));
            }
            return Some((path, metadata));
        }
    })
}

/// Whether `path` takes at most `limit` bytes, with all that is in it.
pub(crate) fn fits(path: &Path, limit: u64) -> bool {
    all_fit(walk(path, |_| true), limit)
}

/// Stops at the first file that is over the limit.
pub(crate) fn all_fit(paths: impl Iterator<Item = (PathBuf, Metadata)>, limit: u64) -> bool {
    let mut files = paths.filter(|(_, metadata)| !metadata.is_dir());
    files.try_fold(limit, |left, (_, file)| left.checked_sub(on_disk(file.len()))).is_some()
}

/// The room that deleting `folder` would free, which a file with a second name does not.
pub(crate) fn own_size(folder: &Path) -> u64 {
    let own = walk(folder, |_| true).filter(|(_, it)| !it.is_dir() && name_count(it) == 1);
    own.map(|(_, file)| on_disk(file.len())).sum()
}
