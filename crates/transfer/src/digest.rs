//! SHA-256 digests.

use std::fmt;

use ring::digest::SHA256;

/// The SHA-256 digest of a file, or of a range of one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Digest([u8; 32]);

/// Why one end could not compute a digest.
#[derive(Debug, Clone)]
pub(crate) struct Unhashed(pub String);

impl Digest {
    pub fn of(bytes: &[u8]) -> Self {
        ring::digest::digest(&SHA256, bytes).into()
    }

    /// Reads the digest that starts a line of `sha256sum`'s output.
    pub fn parse(line: &[u8]) -> Option<Self> {
        let (pairs, _) = line.first_chunk::<64>()?.as_chunks::<2>();
        let mut bytes = [0; 32];
        for (byte, pair) in bytes.iter_mut().zip(pairs) {
            let [high, low] = pair.map(|digit| char::from(digit).to_digit(16));
            *byte = u8::try_from(high? << 4 | low?).ok()?;
        }
        Some(Self(bytes))
    }
}

impl From<ring::digest::Digest> for Digest {
    fn from(digest: ring::digest::Digest) -> Self {
        Self(digest.as_ref().try_into().expect("only SHA-256 is used"))
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}
