//! Requests, and their form on the wire.

use super::extension::{COPY_DATA, LIMITS, POSIX_RENAME};
use super::flag;
use crate::delta::Reuse;
use crate::metadata::Attributes;

/// The packet that opens a session and asks for version 3.
pub(super) const INIT: [u8; 9] = [0, 0, 0, 5, 1, 0, 0, 0, 3];

/// How to open a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Open {
    Read,
    /// Write to a file that exists.
    Write,
    /// Write to a new, private file. Fails if the name is taken, even by a symlink.
    Create,
    /// The same, and read it too.
    CreateReadable,
}

/// What the client can ask. The first field is a path or a handle.
#[derive(Debug, Clone, Copy)]
pub(crate) enum SftpRequest<'a> {
    Open(&'a [u8], Open),
    Close(&'a [u8]),
    Read {
        handle: &'a [u8],
        offset: u64,
        length: u32,
    },
    Write {
        handle: &'a [u8],
        offset: u64,
        data: &'a [u8],
    },
    Lstat(&'a [u8]),
    Stat(&'a [u8]),
    SetStat(&'a [u8], Attributes),
    FSetStat(&'a [u8], Attributes),
    /// Copies a range between two open files, on the server.
    CopyData {
        from: &'a [u8],
        to: &'a [u8],
        range: Reuse,
    },
    OpenDir(&'a [u8]),
    ReadDir(&'a [u8]),
    Remove(&'a [u8]),
    MkDir(&'a [u8], Attributes),
    RmDir(&'a [u8]),
    RealPath(&'a [u8]),
    Rename(&'a [u8], &'a [u8]),
    PosixRename(&'a [u8], &'a [u8]),
    ReadLink(&'a [u8]),
    /// Servers disagree on which of the two paths is the link.
    Symlink(&'a [u8], &'a [u8]),
    Limits,
}

impl SftpRequest<'_> {
    /// The whole packet, length included.
    pub(super) fn encode(self, id: u32) -> Vec<u8> {
        let start = |kind: u8, first: &[u8]| Packet::new(kind, id).string(first);
        let packet = match self {
            Self::Open(path, how) => {
                let (flags, mode) = match how {
                    Open::Read => (0x01, None),
                    Open::Write => (0x02, None),
                    Open::Create => (0x02 | 0x08 | 0x20, Some(0o600)),
                    Open::CreateReadable => (0x01 | 0x02 | 0x08 | 0x20, Some(0o600)),
                };
                start(3, path).u32(flags).attributes(Attributes { mode, ..Attributes::default() })
            }
            Self::Close(handle) => start(4, handle),
            Self::Read { handle, offset, length } => start(5, handle).u64(offset).u32(length),
            Self::Write { handle, offset, data } => start(6, handle).u64(offset).string(data),
            Self::Lstat(path) => start(7, path),
            Self::SetStat(path, attributes) => start(9, path).attributes(attributes),
            Self::FSetStat(handle, attributes) => start(10, handle).attributes(attributes),
            Self::CopyData { from, to, range } => {
                let source = start(200, COPY_DATA).string(from).u64(range.from).u64(range.length);
                source.string(to).u64(range.to)
            }
            Self::OpenDir(path) => start(11, path),
            Self::ReadDir(handle) => start(12, handle),
            Self::Remove(path) => start(13, path),
            Self::MkDir(path, attributes) => start(14, path).attributes(attributes),
            Self::RmDir(path) => start(15, path),
            Self::RealPath(path) => start(16, path),
            Self::Stat(path) => start(17, path),
            Self::Rename(from, to) => start(18, from).string(to),
            Self::ReadLink(path) => start(19, path),
            Self::Symlink(first, second) => start(20, first).string(second),
            Self::PosixRename(from, to) => start(200, POSIX_RENAME).string(from).string(to),
            Self::Limits => start(200, LIMITS),
        };
        packet.finish()
    }
}

struct Packet(Vec<u8>);

impl Packet {
    fn new(kind: u8, id: u32) -> Self {
        let mut bytes = Vec::with_capacity(256);
        bytes.extend([0, 0, 0, 0, kind]);
        Self(bytes).u32(id)
    }

    fn u32(mut self, value: u32) -> Self {
        self.0.extend(value.to_be_bytes());
        self
    }

    fn u64(mut self, value: u64) -> Self {
        self.0.extend(value.to_be_bytes());
        self
    }

    fn string(self, bytes: &[u8]) -> Self {
        let mut packet = self.u32(length(bytes));
        packet.0.extend_from_slice(bytes);
        packet
    }

    fn attributes(self, Attributes { mode, modified, owner }: Attributes) -> Self {
        let flags = owner.map_or(0, |_| flag::OWNER)
            | mode.map_or(0, |_| flag::MODE)
            | modified.map_or(0, |_| flag::TIMES);
        // The access time cannot be left out, so it is set to the same value.
        let fields = [owner.map(|it| it.0), owner.map(|it| it.1), mode, modified, modified];
        fields.into_iter().flatten().fold(self.u32(flags), Self::u32)
    }

    fn finish(mut self) -> Vec<u8> {
        let length = length(&self.0[4..]);
        self.0[..4].copy_from_slice(&length.to_be_bytes());
        self.0
    }
}

fn length(bytes: &[u8]) -> u32 {
    u32::try_from(bytes.len()).expect("paths and pieces are far below 4 GiB")
}
