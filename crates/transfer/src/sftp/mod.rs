//! A pipelining client for SFTP version 3 (draft-ietf-secsh-filexfer-02) with OpenSSH's extensions.
//!
//! Names are bytes throughout, and a request is sent when it is made, not when it is awaited.

mod reply;
mod request;
mod session;

pub(crate) use reply::{Reply, SftpError, code};
pub(crate) use request::{Open, SftpRequest};
pub(crate) use session::{Handle, Pending, Role, Session};

/// Which fields an attribute block holds.
mod flag {
    pub const SIZE: u32 = 0x1;
    pub const OWNER: u32 = 0x2;
    pub const MODE: u32 = 0x4;
    pub const TIMES: u32 = 0x8;
    pub const EXTENDED: u32 = 0x8000_0000;
}

/// The names of the extensions that are used if the server offers them.
pub(crate) mod extension {
    /// Renames onto an existing file.
    pub const POSIX_RENAME: &[u8] = b"posix-rename@openssh.com";
    /// Copies between two of the server's files.
    pub const COPY_DATA: &[u8] = b"copy-data";
    pub const HARDLINK: &[u8] = b"hardlink@openssh.com";
    pub const LIMITS: &[u8] = b"limits@openssh.com";
}
