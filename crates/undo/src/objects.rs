//! Saved contents, each in a plain file that is named by its checksum.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, Cursor, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use data_encoding::HEXLOWER;
use serde::{Deserialize, Serialize};
use sha1::{Digest, Sha1};

use crate::key::Key;
use crate::node::Gap;
use crate::stat::Kind;

const CHUNK: u64 = 256 << 10;

/// The name that git gives to a content, so that saved and committed contents can be compared.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct ObjectId(pub [u8; 20]);

impl ObjectId {
    pub fn of(content: &[u8]) -> Self {
        Self(hasher(content.len() as u64).chain_update(content).finalize().into())
    }

    pub fn parse(hex: &[u8]) -> Option<Self> {
        let mut id = [0; 20];
        HEXLOWER.decode_mut(hex.get(..40)?, &mut id).ok()?;
        Some(Self(id))
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        HEXLOWER.encode_write(&self.0, f)
    }
}

/// A short file name for any text.
pub(crate) fn digest(text: impl AsRef<[u8]>) -> String {
    ObjectId::of(text.as_ref()).to_string()[..20].to_owned()
}

fn hasher(size: u64) -> Sha1 {
    Sha1::new_with_prefix(format!("blob {size}\0"))
}

/// The objects of one project.
#[derive(Debug, Clone)]
pub(crate) struct Objects(pub PathBuf);

impl Objects {
    pub fn path(&self, id: ObjectId) -> PathBuf {
        self.0.join(id.to_string())
    }

    pub fn has(&self, id: ObjectId, size: u64) -> bool {
        fs::metadata(self.path(id)).is_ok_and(|metadata| metadata.len() == size)
    }

    /// Copies a file in. The copy gets its name only when it is whole.
    pub fn add(&self, key: &Key, kind: Kind, size: u64) -> Result<ObjectId, Gap> {
        let mut draft = handrail_files::private_draft(&self.0).map_err(|_| Gap::Unwritable)?;
        let id = copy(open(key, kind)?, size, &mut draft)?;
        if !self.has(id, size) {
            draft.persist(self.path(id)).map_err(|_| Gap::Unwritable)?;
        }
        Ok(id)
    }

    /// Copies an object out. It is whole only if this succeeds.
    pub fn read(&self, id: ObjectId, size: u64, out: &mut dyn Write) -> io::Result<()> {
        let file = File::open(self.path(id))
            .map_err(|_| io::Error::other("its saved copy is no longer in the store"))?;
        match copy(file, size, out) {
            Ok(copied) if copied == id => Ok(()),
            Err(Fault::Write(cause)) => Err(cause),
            _ => Err(io::Error::other("its saved copy is damaged")),
        }
    }

    /// The id of the object at `path`, unless it is a draft that a killed process left.
    pub fn id_at(path: &Path) -> Option<ObjectId> {
        ObjectId::parse(path.file_name()?.as_encoded_bytes())
    }
}

/// The id of a file's present content.
pub(crate) fn identify(key: &Key, kind: Kind, size: u64) -> Result<ObjectId, Gap> {
    Ok(copy(open(key, kind)?, size, &mut io::sink())?)
}

/// Whether the first `size` bytes of a file are the content `id`.
pub(crate) fn starts_with(key: &Key, id: ObjectId, size: u64) -> bool {
    let start = File::open(key.path()).map(|file| file.take(size));
    start.is_ok_and(|start| copy(start, size, &mut io::sink()).is_ok_and(|found| found == id))
}

fn open(key: &Key, kind: Kind) -> Result<Box<dyn Read>, Gap> {
    let opened: io::Result<Box<dyn Read>> = if kind == Kind::Link {
        let target = fs::read_link(key.path());
        target.map(|target| Box::new(Cursor::new(Key::new(&target).bytes().to_owned())) as _)
    } else {
        File::open(key.path()).map(|file| Box::new(file) as _)
    };
    opened.map_err(|error| match error.kind() {
        ErrorKind::NotFound => Gap::Busy,
        _ => Gap::Unreadable,
    })
}

enum Fault {
    Read,
    Write(io::Error),
    /// There were more or fewer bytes than expected.
    Size,
}

impl From<Fault> for Gap {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Read => Self::Unreadable,
            Fault::Write(_) => Self::Unwritable,
            Fault::Size => Self::Busy,
        }
    }
}

/// Copies exactly `size` bytes, and returns their id.
fn copy(source: impl Read, size: u64, out: &mut dyn Write) -> Result<ObjectId, Fault> {
    let mut source = source.take(size + 1);
    let mut hasher = hasher(size);
    let mut buffer = vec![0; usize::try_from(CHUNK.min(size + 1)).unwrap_or_default()];
    let mut copied = 0;
    loop {
        let count = source.read(&mut buffer).map_err(|_| Fault::Read)?;
        if count == 0 {
            break;
        }
        hasher.update(&buffer[..count]);
        out.write_all(&buffer[..count]).map_err(Fault::Write)?;
        copied += count as u64;
    }
    if copied == size { Ok(ObjectId(hasher.finalize().into())) } else { Err(Fault::Size) }
}
