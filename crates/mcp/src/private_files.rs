//! Files and folders that only this user can read.

use std::fs::DirBuilder;
use std::io;
use std::path::Path;

use tempfile::NamedTempFile;

/// Creates `folder` and its parents.
pub fn create_folder(folder: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

/// A new file in `folder` that is removed on drop, unless it is given a name with `persist`.
pub fn draft(folder: &Path) -> io::Result<NamedTempFile> {
    create_folder(folder)?;
    NamedTempFile::new_in(folder)
}
