//! What both ends can say about a file.

/// The type of a folder entry.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    File,
    Folder,
    Link,
    /// A device, socket or pipe.
    Special,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::File => "file",
            Self::Folder => "folder",
            Self::Link => "symlink",
            Self::Special => "device, socket or pipe",
        }
    }
}

/// The part of a file's metadata that can be set. `None` is unknown, or to be left alone.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Attributes {
    /// Permission bits.
    pub mode: Option<u32>,
    /// Whole seconds since 1970, which is all that SFTP version 3 carries.
    pub modified: Option<u32>,
    /// User and group.
    pub owner: Option<(u32, u32)>,
}

impl Attributes {
    /// Whether setting these on a file that has `current` would change its mode.
    pub fn changes_mode(self, current: Self) -> bool {
        self.mode.zip(current.mode).is_some_and(|(wanted, current)| wanted != current)
    }
}

/// A file's metadata. Two readings are equal unless the file changed in between.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Metadata {
    pub kind: Kind,
    pub size: u64,
    pub attributes: Attributes,
    /// Tells apart changes within one second, where the system allows; otherwise zero.
    pub revision: i64,
}
