//! The file operations that differ between Unix and other systems.

use std::fs::{self, File, OpenOptions};
use std::io;
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

pub(super) use system::{attribute_options, make_folder, make_link, options, set_owner};

use crate::metadata::{Attributes, Kind, Metadata};

pub(super) fn describe(metadata: &fs::Metadata) -> Metadata {
    let kind = match metadata.file_type() {
        kind if kind.is_symlink() => Kind::Link,
        kind if kind.is_dir() => Kind::Folder,
        kind if kind.is_file() => Kind::File,
        _ => Kind::Special,
    };
    let since_1970 = metadata.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    let modified = since_1970.and_then(|time| u32::try_from(time.as_secs()).ok());
    let revision = since_1970.map_or(0, |time| time.subsec_nanos().into());
    let attributes = Attributes { modified, ..system::access(metadata) };
    Metadata { kind, size: metadata.len(), attributes, revision }
}

/// Sets the mode and the time.
pub(super) fn set_attributes(file: &File, attributes: Attributes) -> io::Result<()> {
    let time = attributes.modified.map(|seconds| UNIX_EPOCH + Duration::from_secs(seconds.into()));
    let timed = time.map_or(Ok(()), |time| file.set_modified(time));
    attributes.mode.map_or(Ok(()), |mode| system::set_mode(file, mode)).and(timed)
}

#[cfg(unix)]
mod system {
    use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};

    use super::{Attributes, File, OpenOptions, Path, fs, io};

    /// Options that follow no symlink, never wait for a pipe, and create files private.
    pub fn options() -> OpenOptions {
        let mut options = OpenOptions::new();
        options.custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).mode(0o600);
        options
    }

    /// Options that open a file or folder so that its attributes can be set.
    pub fn attribute_options() -> OpenOptions {
        options().read(true).clone()
    }

    pub fn access(metadata: &fs::Metadata) -> Attributes {
        let owner = Some((metadata.uid(), metadata.gid()));
        Attributes { mode: Some(metadata.mode() & 0o7777), modified: None, owner }
    }

    pub fn set_mode(file: &File, mode: u32) -> io::Result<()> {
        file.set_permissions(fs::Permissions::from_mode(mode))
    }

    pub fn set_owner(file: &File, (user, group): (u32, u32)) -> io::Result<()> {
        // Any member of the group may set it. Only a privileged user may set another owner.
        std::os::unix::fs::fchown(file, None, Some(group))?;
        std::os::unix::fs::fchown(file, Some(user), None)
    }

    pub fn make_folder(path: &Path, mode: u32) -> io::Result<()> {
        fs::DirBuilder::new().mode(mode).create(path)
    }

    pub fn make_link(path: &Path, destination: &Path) -> io::Result<()> {
        std::os::unix::fs::symlink(destination, path)
    }
}

#[cfg(windows)]
#[expect(clippy::unnecessary_wraps, reason = "the signatures are those of Unix")]
mod system {
    use std::os::windows::fs::{OpenOptionsExt, symlink_dir, symlink_file};

    use super::{Attributes, File, OpenOptions, Path, fs, io};

    const FILE_WRITE_ATTRIBUTES: u32 = 0x100;
    /// Without it a folder cannot be opened.
    const FILE_FLAG_BACKUP_SEMANTICS: u32 = 0x0200_0000;

    pub fn options() -> OpenOptions {
        OpenOptions::new()
    }

    pub fn attribute_options() -> OpenOptions {
        options()
            .access_mode(FILE_WRITE_ATTRIBUTES)
            .custom_flags(FILE_FLAG_BACKUP_SEMANTICS)
            .clone()
    }

    pub fn access(_: &fs::Metadata) -> Attributes {
        Attributes::default()
    }

    pub fn set_mode(_: &File, _: u32) -> io::Result<()> {
        Ok(())
    }

    pub fn set_owner(_: &File, _: (u32, u32)) -> io::Result<()> {
        Ok(())
    }

    pub fn make_folder(path: &Path, _: u32) -> io::Result<()> {
        fs::create_dir(path)
    }

    pub fn make_link(path: &Path, destination: &Path) -> io::Result<()> {
        if path.with_file_name(destination).is_dir() {
            symlink_dir(destination, path)
        } else {
            symlink_file(destination, path)
        }
    }
}
