//! Replies, read from bytes that the server controls.

use bytes::{Buf, Bytes};

use super::flag;
use crate::Error;
use crate::metadata::{Attributes, Kind, Metadata};
use crate::name::show;

/// The status codes that are told apart.
pub(crate) mod code {
    pub const OK: u32 = 0;
    pub const END_OF_FILE: u32 = 1;
    pub const NO_SUCH_FILE: u32 = 2;
    pub const PERMISSION_DENIED: u32 = 3;
    pub const FAILURE: u32 = 4;
}

/// Why a request has no good reply.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum SftpError {
    /// The server turned it down.
    Status(u32, String),
    /// The channel ended.
    Lost,
    /// The server broke the protocol.
    Protocol(&'static str),
}

impl SftpError {
    pub fn is(&self, wanted: u32) -> bool {
        matches!(self, Self::Status(code, _) if *code == wanted)
    }

    /// The error for failing to `action` the file at `path`.
    pub fn into_error(self, action: &'static str, path: &[u8]) -> Error {
        let (code, message) = match self {
            Self::Status(code, message) => (code, message),
            Self::Lost => return Error::ConnectionLost,
            Self::Protocol(why) => return Error::Protocol(why.to_owned()),
        };
        let reason = match code {
            code::NO_SUCH_FILE => "no such file or folder".to_owned(),
            code::PERMISSION_DENIED => "permission denied".to_owned(),
            // Version 3 has no codes for these, and OpenSSH says only "Failure".
            code::FAILURE if matches!(action, "write" | "create") => {
                format!("{message} (is the disk full or read-only, or a quota reached?)")
            }
            _ => message,
        };
        Error::Remote { action, path: show(path), reason, code }
    }
}

const MALFORMED: SftpError = SftpError::Protocol("it sent a malformed reply");

/// One packet from the server, after its length.
#[derive(Debug)]
pub(crate) struct Reply {
    kind: u8,
    /// The id of the request, or the version in the first packet.
    pub(super) id: u32,
    body: Bytes,
}

impl Reply {
    pub(super) fn parse(mut body: Bytes) -> Result<Self, SftpError> {
        let kind = body.try_get_u8().or(Err(MALFORMED))?;
        Ok(Self { kind, id: body.try_get_u32().or(Err(MALFORMED))?, body })
    }

    /// The names of the extensions in the server's first packet.
    pub(super) fn extensions(mut self) -> Result<Vec<Bytes>, SftpError> {
        if (self.kind, self.id) != (2, 3) {
            return Err(SftpError::Protocol("it does not offer version 3"));
        }
        let mut names = Vec::new();
        while !self.body.is_empty() {
            names.push(self.string()?);
            self.string()?;
        }
        Ok(names)
    }

    /// The longest read or write, and the most open handles. Zero stands for no limit.
    pub(super) fn limits(self) -> Result<(u64, u64), SftpError> {
        let mut reply = self.of_kind(201)?;
        let (_packet, read, write) = (reply.u64()?, reply.u64()?, reply.u64()?);
        Ok((read.min(write), reply.u64()?))
    }

    pub fn done(mut self) -> Result<(), SftpError> {
        match self.refusal()? {
            error if error.is(code::OK) => Ok(()),
            error => Err(error),
        }
    }

    pub(super) fn handle(self) -> Result<Vec<u8>, SftpError> {
        Ok(self.of_kind(102)?.string()?.to_vec())
    }

    /// The bytes read; none at the end of the file.
    pub fn data(self) -> Result<Bytes, SftpError> {
        match self.of_kind(103) {
            Err(error) if error.is(code::END_OF_FILE) => Ok(Bytes::new()),
            reply => reply?.string(),
        }
    }

    pub fn names(self) -> Result<Vec<(Vec<u8>, Metadata)>, SftpError> {
        let mut reply = self.of_kind(104)?;
        let entry = |reply: &mut Self| {
            let (name, _long_form) = (reply.string()?, reply.string()?);
            Ok((name.to_vec(), reply.attribute_block()?))
        };
        (0..reply.u32()?).map(|_| entry(&mut reply)).collect()
    }

    pub fn path(self) -> Result<Vec<u8>, SftpError> {
        self.names()?.pop().map(|(path, _)| path).ok_or(MALFORMED)
    }

    /// The file's metadata, or `None` if there is no such file.
    pub fn metadata(self) -> Result<Option<Metadata>, SftpError> {
        match self.of_kind(105) {
            Err(error) if error.is(code::NO_SUCH_FILE) => Ok(None),
            reply => reply?.attribute_block().map(Some),
        }
    }

    fn of_kind(mut self, kind: u8) -> Result<Self, SftpError> {
        if self.kind == kind { Ok(self) } else { Err(self.refusal()?) }
    }

    fn refusal(&mut self) -> Result<SftpError, SftpError> {
        if self.kind != 101 {
            return Err(MALFORMED);
        }
        let code = self.u32()?;
        // Some servers end the packet here.
        let message = self.string().unwrap_or_default();
        Ok(SftpError::Status(code, show(&message[..message.len().min(200)])))
    }

    fn attribute_block(&mut self) -> Result<Metadata, SftpError> {
        let flags = self.u32()?;
        let has = |flag: u32| flags & flag != 0;
        let size = if has(flag::SIZE) { self.u64()? } else { 0 };
        let owner = has(flag::OWNER).then(|| self.pair()).transpose()?;
        let mode = has(flag::MODE).then(|| self.u32()).transpose()?;
        let times = has(flag::TIMES).then(|| self.pair()).transpose()?;
        if has(flag::EXTENDED) {
            for _ in 0..self.u32()? {
                let (_name, _value) = (self.string()?, self.string()?);
            }
        }
        let kind = match mode.unwrap_or(0) & 0o170_000 {
            0 | 0o100_000 => Kind::File,
            0o040_000 => Kind::Folder,
            0o120_000 => Kind::Link,
            _ => Kind::Special,
        };
        let (mode, modified) = (mode.map(|mode| mode & 0o7777), times.map(|times| times.1));
        Ok(Metadata { kind, size, attributes: Attributes { mode, modified, owner }, revision: 0 })
    }

    fn u32(&mut self) -> Result<u32, SftpError> {
        self.body.try_get_u32().or(Err(MALFORMED))
    }

    fn u64(&mut self) -> Result<u64, SftpError> {
        self.body.try_get_u64().or(Err(MALFORMED))
    }

    fn pair(&mut self) -> Result<(u32, u32), SftpError> {
        Ok((self.u32()?, self.u32()?))
    }

    fn string(&mut self) -> Result<Bytes, SftpError> {
        let length = self.u32()? as usize;
        if length > self.body.len() { Err(MALFORMED) } else { Ok(self.body.split_to(length)) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LISTING: &[u8] = b"\x68\0\0\0\x07\0\0\0\x01\0\0\0\x02a\xff\0\0\0\0\0\0\0\x05\
        \0\0\0\0\0\0\0\x09\0\0\x81\xa4";

    fn names(packet: &[u8]) -> Result<Vec<(Vec<u8>, Metadata)>, SftpError> {
        Reply::parse(Bytes::copy_from_slice(packet))?.names()
    }

    #[test]
    fn a_listing_keeps_names_as_bytes() {
        let attributes = Attributes { mode: Some(0o644), ..Attributes::default() };
        let metadata = Metadata { kind: Kind::File, size: 9, attributes, revision: 0 };
        assert_eq!(names(LISTING), Ok(vec![(b"a\xff".to_vec(), metadata)]));
    }

    #[test]
    fn every_shortened_listing_is_malformed() {
        for length in 0..LISTING.len() {
            assert_eq!(names(&LISTING[..length]), Err(MALFORMED), "{length}");
        }
    }
}
