//! The runtime's own files, with errors that name them.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, SystemTime};

use handrail_files::private_draft;

use crate::Error;

/// A lock is held for microseconds, so only a stopped process makes anyone wait this long.
const LOCK_PATIENCE: Duration = Duration::from_secs(8);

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
    handrail_files::open_private(path, File::options().read(true).write(true))
        .map_err(Error::at(path))
}

pub(crate) fn open_locked(path: &Path) -> Result<File, Error> {
    handrail_files::open_locked(path, LOCK_PATIENCE).map_err(Error::at(path))
}

/// Seconds since 1970.
pub fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}
