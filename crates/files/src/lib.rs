//! Files and folders that only their owner can read.
//!
//! On Unix they get the modes 0600 and 0700. On Windows they inherit the access of the user's profile.

use std::fs::{DirBuilder, File, Metadata, OpenOptions, TryLockError};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use tempfile::NamedTempFile;

const FIRST_NAP: Duration = Duration::from_micros(50);
const LONGEST_NAP: Duration = Duration::from_millis(4);

/// Makes a private folder, and any that are missing above it.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Opens a file with `options`. If it or its folders are missing, private ones are made.
pub fn open_private(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    options.create(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(options, 0o600);
    creating_folder(path.parent().unwrap_or(path), || options.open(path))
}

/// A new private file in `folder`. It is removed on drop, unless `persist` gives it a name.
pub fn private_draft(folder: &Path) -> io::Result<NamedTempFile> {
    creating_folder(folder, || NamedTempFile::new_in(folder))
}

/// The folder is nearly always there, so it is made only after a failure.
fn creating_folder<T>(folder: &Path, make: impl Fn() -> io::Result<T>) -> io::Result<T> {
    if let Some(made) = if_present(make())? {
        return Ok(made);
    }
    create_private_folder(folder)?;
    make()
}

/// Opens a private file to read and write, and locks it until it is closed, which the system also
/// does for a killed process.
pub fn open_locked(path: &Path, patience: Duration) -> io::Result<File> {
    let start = Instant::now();
    let mut nap = FIRST_NAP;
    loop {
        let file = open_private(path, File::options().read(true).write(true))?;
        match file.try_lock() {
            // The last holder may have removed the file.
            Ok(()) if name_count(&file.metadata()?) > 0 => return Ok(file),
            Err(TryLockError::Error(cause)) => return Err(cause),
            _ if start.elapsed() >= patience => {
                return Err(io::Error::other("another process keeps it locked"));
            }
            _ => thread::sleep(nap),
        }
        nap = LONGEST_NAP.min(nap * 2);
    }
}

/// How many names a file has.
#[cfg(unix)]
pub fn name_count(metadata: &Metadata) -> u64 {
    std::os::unix::fs::MetadataExt::nlink(metadata)
}

/// How many names a file has, which only Unix tells.
#[cfg(not(unix))]
pub fn name_count(_metadata: &Metadata) -> u64 {
    1
}

/// Treats a missing file as nothing rather than as an error.
pub fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[cfg(unix)]
    #[test]
    fn new_files_and_their_folders_are_private() {
        use std::os::unix::fs::MetadataExt;

        let top = tempfile::tempdir().unwrap();
        let mode = |path: &Path| top.path().join(path).metadata().unwrap().mode() & 0o777;
        open_private(&top.path().join("a/b/file"), File::options().append(true)).unwrap();
        let draft = private_draft(&top.path().join("c")).unwrap();

        assert_eq!(["a", "a/b", "c"].map(|folder| mode(Path::new(folder))), [0o700; 3]);
        assert_eq!([Path::new("a/b/file"), draft.path()].map(mode), [0o600; 2]);
    }

    #[test]
    fn a_lock_is_refused_until_its_holder_closes_it() {
        let top = tempfile::tempdir().unwrap();
        let lock = || open_locked(&top.path().join("lock"), Duration::from_millis(5));
        let held = lock().unwrap();
        assert_eq!(lock().unwrap_err().to_string(), "another process keeps it locked");
        drop(held);
        assert!(lock().is_ok());
    }
}
