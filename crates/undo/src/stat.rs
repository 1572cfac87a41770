//! What the file system says about a path, at the least cost for each path.

use std::io::{self, ErrorKind};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::key::Key;

/// The kinds of thing that can be saved.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    /// A regular file.
    File,
    /// A symbolic link, whose content is its target.
    Link,
    /// A folder.
    Folder,
}

/// A digest of a path's metadata, which differs after any write to it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Stamp(#[serde(with = "postcard::fixint::le")] u64);

impl Stamp {
    #[must_use]
    pub fn and(self, other: Self) -> Self {
        let mixed = (self.0 ^ other.0).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        Self(mixed ^ (mixed >> 29))
    }
}

/// A path's metadata. Times are since 1970.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Stat {
    pub kind: Kind,
    pub mode: u16,
    pub size: u64,
    pub modified: Duration,
    /// When the inode last changed, which no program can set back. Windows has no such time.
    pub changed: Option<Duration>,
    inode: u64,
}

impl Stat {
    /// `None` if nothing is there, or only a socket, a pipe or a device.
    pub fn of(key: &Key) -> io::Result<Option<Self>> {
        absent_as_none(system::stat(key))
    }

    pub fn stamp(&self) -> Stamp {
        let changed = self.changed.unwrap_or_default();
        let fields = [
            self.inode,
            self.size,
            self.mode.into(),
            self.modified.as_secs(),
            self.modified.subsec_nanos().into(),
            changed.as_secs(),
            changed.subsec_nanos().into(),
        ];
        fields.into_iter().map(Stamp).fold(Stamp::default(), Stamp::and)
    }

    /// Whether the file system's clock may not have ticked since the last write, so that another
    /// write could leave the stamp as it is.
    pub fn is_recent(&self) -> bool {
        now().abs_diff(self.written()) <= self.tick()
    }

    /// Whether it may have been written to at `time` or later.
    pub fn is_written_since(&self, time: Duration) -> bool {
        self.written() + self.tick() >= time
    }

    fn written(&self) -> Duration {
        self.changed.unwrap_or(self.modified)
    }

    /// Some file systems count only seconds.
    fn tick(&self) -> Duration {
        Duration::from_millis(if self.written().subsec_nanos() == 0 { 2000 } else { 20 })
    }
}

/// The time since 1970.
pub(crate) fn now() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

pub(crate) fn since_1970(time: SystemTime) -> Option<Duration> {
    time.duration_since(SystemTime::UNIX_EPOCH).ok()
}

fn absent_as_none(result: io::Result<Option<Stat>>) -> io::Result<Option<Stat>> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        result => result,
    }
}

pub(crate) use system::{Siblings, free_space, make_link, set_mode};

#[cfg(unix)]
mod system {
    use std::os::fd::OwnedFd;
    use std::os::unix::fs::PermissionsExt;
    use std::path::Path;
    use std::time::Duration;
    use std::{fs, io};

    use rustix::fs::{AtFlags, FileType, Mode, OFlags};

    use super::{Kind, Stat, absent_as_none};
    use crate::key::Key;

    /// Stats files through their open folder, which spares the kernel most of each path.
    #[derive(Default)]
    pub(crate) struct Siblings<'a> {
        folder: &'a [u8],
        handle: Option<OwnedFd>,
    }

    impl<'a> Siblings<'a> {
        pub fn stat(&mut self, key: &'a Key) -> io::Result<Option<Stat>> {
            let (folder, name) = key.split();
            if folder != self.folder {
                let flags = OFlags::DIRECTORY | OFlags::CLOEXEC;
                #[cfg(target_os = "linux")]
                let flags = flags | OFlags::PATH;
                self.folder = folder;
                self.handle = rustix::fs::open(folder, flags, Mode::empty()).ok();
            }
            let Some(handle) = &self.handle else { return Stat::of(key) };
            let raw = rustix::fs::statat(handle, name, AtFlags::SYMLINK_NOFOLLOW);
            absent_as_none(raw.map(|raw| convert(&raw)).map_err(io::Error::from))
        }
    }

    pub(super) fn stat(key: &Key) -> io::Result<Option<Stat>> {
        Ok(convert(&rustix::fs::lstat(key.bytes())?))
    }

    fn convert(raw: &rustix::fs::Stat) -> Option<Stat> {
        let kind = match FileType::from_raw_mode(raw.st_mode) {
            FileType::RegularFile => Kind::File,
            FileType::Symlink => Kind::Link,
            FileType::Directory => Kind::Folder,
            _ => return None,
        };
        Some(Stat {
            kind,
            mode: number(raw.st_mode & 0o7777),
            size: number(raw.st_size),
            modified: Duration::new(number(raw.st_mtime), number(raw.st_mtime_nsec)),
            changed: Some(Duration::new(number(raw.st_ctime), number(raw.st_ctime_nsec))),
            inode: number(raw.st_ino),
        })
    }

    /// The fields of `stat` have other widths and signs on each system.
    fn number<T: Default>(field: impl TryInto<T>) -> T {
        field.try_into().unwrap_or_default()
    }

    pub(crate) fn free_space(folder: &Path) -> Option<u64> {
        let volume = rustix::fs::statvfs(folder).ok()?;
        Some(volume.f_bavail.saturating_mul(volume.f_frsize))
    }

    pub(crate) fn set_mode(path: &Path, mode: u16) -> io::Result<()> {
        fs::set_permissions(path, fs::Permissions::from_mode(mode.into()))
    }

    pub(crate) fn make_link(target: &Path, link: &Path) -> io::Result<()> {
        std::os::unix::fs::symlink(target, link)
    }
}

#[cfg(windows)]
mod system {
    use std::marker::PhantomData;
    use std::os::windows::fs::{symlink_dir, symlink_file};
    use std::path::Path;
    use std::time::SystemTime;
    use std::{fs, io};

    use super::{Kind, Stat};
    use crate::key::Key;

    const WRITABLE: u16 = 0o200;

    #[derive(Default)]
    pub(crate) struct Siblings<'a>(PhantomData<&'a Key>);

    impl<'a> Siblings<'a> {
        #[expect(clippy::unused_self, reason = "other systems keep a folder open")]
        pub fn stat(&mut self, key: &'a Key) -> io::Result<Option<Stat>> {
            Stat::of(key)
        }
    }

    pub(super) fn stat(key: &Key) -> io::Result<Option<Stat>> {
        let metadata = fs::symlink_metadata(key.path())?;
        let (kind, size) = if metadata.is_symlink() {
            (Kind::Link, Key::new(&fs::read_link(key.path())?).bytes().len() as u64)
        } else if metadata.is_dir() {
            (Kind::Folder, 0)
        } else {
            (Kind::File, metadata.len())
        };
        let modified = metadata.modified()?.duration_since(SystemTime::UNIX_EPOCH);
        Ok(Some(Stat {
            kind,
            mode: if metadata.permissions().readonly() { 0o444 } else { 0o444 | WRITABLE },
            size,
            modified: modified.unwrap_or_default(),
            changed: None,
            inode: 0,
        }))
    }

    pub(crate) fn free_space(_folder: &Path) -> Option<u64> {
        None
    }

    pub(crate) fn set_mode(path: &Path, mode: u16) -> io::Result<()> {
        let mut permissions = fs::metadata(path)?.permissions();
        permissions.set_readonly(mode & WRITABLE == 0);
        fs::set_permissions(path, permissions)
    }

    pub(crate) fn make_link(target: &Path, link: &Path) -> io::Result<()> {
        if link.with_file_name("").join(target).is_dir() {
            symlink_dir(target, link)
        } else {
            symlink_file(target, link)
        }
    }
}
