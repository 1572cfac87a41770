//! The store's own files: private, versioned, and replaced in one step.
//!
//! Nothing is flushed to disk, which would cost more than all the rest of a hook. After a power
//! cut a file may be damaged: then it reads as missing, and a damaged object fails its checksum.

use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Error;

const MAGIC: &[u8; 14] = b"handrail undo\0";
const VERSION: u8 = 1;
const LONGEST_NAP: Duration = Duration::from_millis(4);

/// `None` if the file is missing or damaged.
pub(crate) fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, Error> {
    let bytes = match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        result => result.map_err(Error::at(path))?,
    };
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
        open_private(&draft, true)?.write_all(&bytes)?;
        fs::rename(&draft, path)?;
        Ok(bytes.len() as u64)
    };
    let written = replace();
    if written.is_err() {
        fs::remove_file(&draft).ok();
    }
    written.map_err(Error::at(path))
}

/// Locks a file until it is closed, which the system also does for a killed process.
pub(crate) fn lock(path: &Path, patience: Duration) -> Result<File, Error> {
    let start = Instant::now();
    let mut nap = Duration::from_micros(100);
    loop {
        let file = open_private(path, false).map_err(Error::at(path))?;
        match file.try_lock() {
            Ok(()) if !is_deleted(&file) => return Ok(file),
            Err(TryLockError::Error(cause)) => return Err(Error::at(path)(cause)),
            _ if start.elapsed() >= patience => {
                return Err(Error::at(path)(io::Error::other("another process keeps it locked")));
            }
            _ => thread::sleep(nap),
        }
        nap = LONGEST_NAP.min(nap * 2);
    }
}

/// The last holder of a lock may have removed its whole project.
#[cfg(unix)]
fn is_deleted(file: &File) -> bool {
    file.metadata().is_ok_and(|metadata| std::os::unix::fs::MetadataExt::nlink(&metadata) == 0)
}

#[cfg(not(unix))]
fn is_deleted(_file: &File) -> bool {
    false
}

fn open_private(path: &Path, truncate: bool) -> io::Result<File> {
    let mut options = OpenOptions::new();
    options.write(true).create(true).truncate(truncate);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    match (options.open(path), path.parent()) {
        (Err(error), Some(folder)) if error.kind() == ErrorKind::NotFound => {
            create_private_folder(folder)?;
            options.open(path)
        }
        (opened, _) => opened,
    }
}

pub(crate) fn create_private_folder(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// The paths in a folder, or none if it cannot be read.
pub(crate) fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|child| child.path())
}

/// The room that a file of this size takes on a usual disk.
pub(crate) fn on_disk(size: u64) -> u64 {
    size.max(1).next_multiple_of(4096)
}

/// The room that `path` takes, with all that is in it. Counting stops once it passes `enough`.
pub(crate) fn measure(path: &Path, enough: u64) -> u64 {
    let mut total = 0;
    let mut pending = vec![path.to_owned()];
    while total <= enough
        && let Some(path) = pending.pop()
    {
        match fs::symlink_metadata(&path) {
            Ok(metadata) if metadata.is_dir() => pending.extend(children(&path)),
            Ok(metadata) => total += on_disk(metadata.len()),
            Err(_) => {}
        }
    }
    total
}
