//! SHA-256 digests.

use std::{fmt, io};

use data_encoding::{HEXLOWER, HEXLOWER_PERMISSIVE};
use ring::digest::{Context, SHA256};

/// The SHA-256 digest of a file, or of a range of one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Digest([u8; 32]);

/// Why one end could not compute a digest.
#[derive(Debug, Clone)]
pub(crate) struct Unhashed(pub String);

impl Digest {
    pub fn of(bytes: &[u8]) -> Self {
        let mut hashing = Hashing::default();
        hashing.update(bytes);
        hashing.finish()
    }

    /// Reads the digest that starts a line of `sha256sum`'s output.
    pub fn parse(line: &[u8]) -> Option<Self> {
        let bytes = HEXLOWER_PERMISSIVE.decode(line.get(..64)?).ok()?;
        bytes.try_into().ok().map(Self)
    }
}

/// A digest in the making.
pub(crate) struct Hashing(Context);

impl Default for Hashing {
    fn default() -> Self {
        Self(Context::new(&SHA256))
    }
}

impl Hashing {
    pub fn update(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    pub fn finish(self) -> Digest {
        Digest(self.0.finish().as_ref().try_into().expect("SHA-256 has 32 bytes"))
    }
}

impl io::Write for Hashing {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        HEXLOWER.encode_write(&self.0, f)
    }
}
