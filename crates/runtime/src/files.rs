//! Files that only their owner can read.

use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use tempfile::NamedTempFile;

use crate::Error;

/// A lock is held for microseconds, so only a stopped process makes anyone wait this long.
const LOCK_PATIENCE: Duration = Duration::from_secs(8);
const LONGEST_NAP: Duration = Duration::from_millis(4);

/// Creates a folder and its parents with mode 0700.
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// A new file with mode 0600 in a private `folder`. It is removed on drop, unless `persist` gives it a name.
pub fn private_draft(folder: &Path) -> io::Result<NamedTempFile> {
    create_private_dir(folder)?;
    NamedTempFile::new_in(folder)
}

/// Replaces a file atomically, with mode 0600, creating its folders. A link is followed, not replaced.
pub fn write_private(path: &Path, content: &[u8]) -> Result<(), Error> {
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let folder = target.parent().unwrap_or(Path::new("."));
    let replace = || {
        let mut file = private_draft(folder)?;
        file.write_all(content)?;
        file.as_file().sync_all()?;
        file.persist(&target).map(drop).map_err(io::Error::from)
    };
    replace().map_err(Error::at(path))
}

/// Opens a file to read and write, creating it and its folders if need be.
pub(crate) fn open_private(path: &Path) -> Result<File, Error> {
    let mut options = OpenOptions::new();
    options.read(true).write(true).create(true).truncate(false);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    match (options.open(path), path.parent()) {
        (Err(error), Some(folder)) if error.kind() == ErrorKind::NotFound => {
            create_private_dir(folder).and_then(|()| options.open(path))
        }
        (opened, _) => opened,
    }
    .map_err(Error::at(path))
}

/// Opens a file and locks it until it is closed, which the system also does for a killed process.
pub(crate) fn open_locked(path: &Path) -> Result<File, Error> {
    let file = open_private(path)?;
    let (start, mut nap) = (Instant::now(), Duration::from_micros(50));
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::WouldBlock) if start.elapsed() < LOCK_PATIENCE => thread::sleep(nap),
            Err(TryLockError::WouldBlock) => {
                return Err(Error::at(path)(io::Error::other("another process keeps it locked")));
            }
            Err(TryLockError::Error(cause)) => return Err(Error::at(path)(cause)),
        }
        nap = LONGEST_NAP.min(nap * 2);
    }
}

/// Treats a missing file as nothing rather than as an error.
pub(crate) fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}

/// Seconds since 1970.
pub fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}
