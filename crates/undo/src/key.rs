//! Paths as the index sorts them.

use std::borrow::Borrow;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

/// An absolute path with no links among its folders, as bytes with `/` between the names.
///
/// Bytes compare much faster than [`Path`]s do, and git's index holds the same spelling.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Key(Vec<u8>);

impl Key {
    pub fn from_bytes(bytes: Vec<u8>) -> Self {
        Self(bytes)
    }

    #[cfg(unix)]
    pub fn new(path: &Path) -> Self {
        Self(path.as_os_str().as_encoded_bytes().to_owned())
    }

    #[cfg(not(unix))]
    pub fn new(path: &Path) -> Self {
        Self(path.to_string_lossy().replace('\\', "/").into_bytes())
    }

    pub fn path(&self) -> PathBuf {
        path_from(&self.0)
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn name(&self) -> &[u8] {
        self.split().1
    }

    /// The bytes before and after the last separator.
    pub fn split(&self) -> (&[u8], &[u8]) {
        match memchr::memrchr(b'/', &self.0) {
            Some(at) => (&self.0[..at], &self.0[at + 1..]),
            None => (&[], &self.0),
        }
    }

    pub fn parent(&self) -> Option<Self> {
        let (folder, _) = self.split();
        (!folder.is_empty()).then(|| Self(folder.to_owned()))
    }

    /// The folders above it, the nearest first.
    pub fn ancestors(&self) -> impl Iterator<Item = Self> + use<> {
        std::iter::successors(self.parent(), Self::parent)
    }

    pub fn with_suffix(&self, suffix: &str) -> Self {
        Self([&self.0, suffix.as_bytes()].concat())
    }

    pub fn without_suffix(&self, suffix: &str) -> Option<Self> {
        self.0.strip_suffix(suffix.as_bytes()).map(|rest| Self(rest.to_owned()))
    }

    /// The rest of this path, if it lies below `folder`.
    pub fn below(&self, folder: &Self) -> Option<&[u8]> {
        self.0.strip_prefix(folder.bytes())?.strip_prefix(b"/")
    }

    /// Whether this is `other`, or lies below it.
    pub fn is_within(&self, other: &Self) -> bool {
        self == other || self.below(other).is_some()
    }

    /// The outermost of the `sorted` keys that this is, or lies below.
    pub fn enclosing<'a>(&self, sorted: &'a [Self]) -> Option<&'a Self> {
        let ends = memchr::memchr_iter(b'/', &self.0).chain([self.0.len()]);
        let find = |end| sorted.binary_search_by(|key| key.bytes().cmp(&self.0[..end])).ok();
        ends.filter_map(find).map(|at| &sorted[at]).next()
    }

    /// The keys of everything below this one. `0` is the byte after `/`.
    pub fn descendants(&self) -> Range<Self> {
        self.with_suffix("/")..self.with_suffix("0")
    }

    /// The `.git` folder that this is or lies in.
    pub fn git_folder(&self) -> Option<Self> {
        const INSIDE: &[u8] = b"/.git/";
        match memchr::memmem::find(&self.0, INSIDE) {
            Some(at) => Some(Self(self.0[..at + INSIDE.len() - 1].to_owned())),
            None => (self.name() == b".git").then(|| self.clone()),
        }
    }
}

impl Borrow<[u8]> for Key {
    fn borrow(&self) -> &[u8] {
        &self.0
    }
}

#[cfg(unix)]
pub(crate) fn path_from(bytes: &[u8]) -> PathBuf {
    <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into()
}

#[cfg(not(unix))]
pub(crate) fn path_from(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).replace('/', "\\").into()
}
