//! This machine's files.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::TryFutureExt;

use super::disk::Disk;
use super::{
    Finished, Listing, READ_BACK_UP_TO, Reader, Root, Side, Start, Step, Writer, platform,
};
use crate::delta::Reuse;
use crate::digest::{Digest, Hashing, Unhashed};
use crate::metadata::{Attributes, Metadata};
use crate::meter::Meter;
use crate::window::Permit;
use crate::{Error, name};

/// How much is hashed or copied before other jobs get a turn.
const STEP: u64 = 8 << 20;

/// The local end of one transfer.
#[derive(Clone)]
pub(crate) struct Local(Disk);

/// A local file. It is opened anew for each piece, so a tree needs few descriptors.
pub(crate) struct LocalFile {
    local: Local,
    path: Vec<u8>,
}

impl Local {
    pub fn new(meter: Arc<Meter>) -> Self {
        Self(Disk::new(meter))
    }

    /// Follows the symlinks in the absolute `path`, of which any tail may be missing. Blocks.
    pub fn resolve(path: &Path) -> Result<Root, Error> {
        let failed = |source| Error::LocalRead { path: name::show_path(path), source };
        let mut missing = Vec::new();
        let mut known = path;
        let existing = loop {
            match (dunce::canonicalize(known), known.parent().zip(known.file_name())) {
                (Ok(resolved), _) => break resolved,
                (Err(error), Some((parent, name))) if is_absent(&error) => {
                    missing.push(name.as_encoded_bytes());
                    known = parent;
                }
                (Err(error), _) => return Err(failed(error)),
            }
        };
        let root = Root::new(name::from_local(existing), None, missing.into_iter().rev());
        // What counted as missing may be a symlink that leads nowhere.
        Ok(Root { metadata: metadata(&name::to_local(&root.path)).map_err(failed)?, ..root })
    }

    /// Runs a blocking job that reads the file at `path`.
    pub fn reading<T: Send + 'static>(
        &self,
        path: &[u8],
        job: impl FnOnce(&Path) -> io::Result<T> + Send + 'static,
    ) -> impl Step<T> {
        let local = name::to_local(path);
        let failed = |source| Error::LocalRead { path: name::show_local(path), source };
        self.0.run(move || job(&local)).map_err(failed)
    }

    fn writing<T: Send + 'static>(
        &self,
        path: &[u8],
        job: impl FnOnce(&Path) -> io::Result<T> + Send + 'static,
    ) -> impl Step<T> {
        let local = name::to_local(path);
        let failed = |source| Error::LocalWrite { path: name::show_local(path), source };
        self.0.run(move || job(&local)).map_err(failed)
    }

    /// The digest of `range`, or of as much of it as the file has.
    async fn hash(&self, path: &[u8], range: Range<u64>) -> Result<Digest, Unhashed> {
        let mut hashing = Hashing::default();
        for step in super::cut(range, STEP) {
            let advanced = self.reading(path, move |path| {
                let mut file = open_at(path, step.start)?.take(step.end - step.start);
                io::copy(&mut io::BufReader::with_capacity(64 << 10, &mut file), &mut hashing)?;
                Ok((hashing, file.limit() > 0))
            });
            let ended;
            (hashing, ended) = advanced.await.map_err(|error| Unhashed(error.to_string()))?;
            if ended {
                break;
            }
        }
        Ok(hashing.finish())
    }

    fn file(&self, path: &[u8]) -> LocalFile {
        LocalFile { local: self.clone(), path: path.into() }
    }
}

impl Side for Local {
    type Reader = LocalFile;
    type Writer = LocalFile;

    const KEEPS_ORDER: bool = false;

    fn metadata(&self, path: &[u8]) -> impl Step<Option<Metadata>> {
        self.reading(path, metadata)
    }

    fn list(&self, path: &[u8], _: u64, limit: usize) -> impl Step<Listing> {
        self.reading(path, move |path| {
            let mut entries = Vec::new();
            for entry in fs::read_dir(path)?.take(limit + 1) {
                let entry = entry?;
                // An entry may have been deleted since it was listed.
                if let Some(metadata) = describe(entry.metadata())? {
                    entries.push((entry.file_name().into_encoded_bytes(), metadata));
                }
            }
            Ok(entries)
        })
    }

    fn read_link(&self, path: &[u8]) -> impl Step<Vec<u8>> {
        self.reading(path, |path| Ok(name::from_local(fs::read_link(path)?)))
    }

    fn make_folder(&self, path: &[u8], mode: u32) -> impl Step<()> {
        self.writing(path, move |path| platform::make_folder(path, mode))
    }

    fn make_link(&self, path: &[u8], destination: &[u8]) -> impl Step<()> {
        let destination = name::to_local(destination);
        self.writing(path, move |path| platform::make_link(path, &destination))
    }

    fn set_attributes(&self, path: &[u8], attributes: Attributes) -> impl Step<()> {
        self.writing(path, move |path| {
            platform::set_attributes(&platform::attribute_options().open(path)?, attributes)
        })
    }

    fn rename(&self, from: &[u8], to: &[u8]) -> impl Step<()> {
        let from = name::to_local(from);
        self.writing(to, move |to| fs::rename(from, to))
    }

    fn remove(&self, path: &[u8]) -> impl Step<()> {
        self.writing(path, |path| fs::remove_file(path))
    }

    fn remove_folder(&self, path: &[u8]) -> impl Step<()> {
        self.writing(path, |path| fs::remove_dir(path))
    }

    fn open(&self, path: &[u8], _: u64) -> impl Step<LocalFile> {
        std::future::ready(Ok(self.file(path)))
    }

    fn create(&self, path: &[u8], _: u64, start: Start) -> impl Step<LocalFile> {
        let created = self.writing(path, move |path| match start {
            Start::New => platform::options().write(true).create_new(true).open(path).map(drop),
            Start::Existing => Ok(()),
        });
        created.map_ok(|()| self.file(path))
    }

    async fn create_from(
        &self,
        path: &[u8],
        size: u64,
        old: &[u8],
        ranges: &[Reuse],
    ) -> Result<(LocalFile, bool), Error> {
        let file = self.create(path, size, Start::New).await?;
        for part in ranges.iter().flat_map(|range| range.cut(STEP)) {
            let old = name::to_local(old);
            let copied = self.writing(path, move |path| {
                let mut into = open_to_write(path)?;
                into.seek(SeekFrom::Start(part.to))?;
                io::copy(&mut open_at(&old, part.from)?.take(part.length), &mut into)
            });
            if copied.await.is_err() {
                return Ok((file, false));
            }
        }
        Ok((file, true))
    }

    async fn digest(&self, path: &[u8], _: u64) -> Result<Digest, Unhashed> {
        self.hash(path, 0..u64::MAX).await
    }

    async fn range_digests(
        &self,
        path: &[u8],
        ranges: &[Range<u64>],
    ) -> Result<Vec<Digest>, Unhashed> {
        let mut digests = Vec::new();
        for range in ranges {
            digests.push(self.hash(path, range.clone()).await?);
        }
        Ok(digests)
    }
}

impl Reader for LocalFile {
    fn read(&self, offset: u64, length: u32) -> impl Step<Bytes> {
        self.local.reading(&self.path, move |path| {
            let mut data = Vec::with_capacity(length as usize);
            open_at(path, offset)?.take(length.into()).read_to_end(&mut data)?;
            Ok(data.into())
        })
    }
}

impl Writer for LocalFile {
    fn write(&mut self, offset: u64, data: Bytes, permit: Permit) -> impl Step<()> {
        self.local.writing(&self.path, move |path| {
            let mut file = open_to_write(path)?;
            file.seek(SeekFrom::Start(offset))?;
            file.write_all(&data).map(|()| permit.arrived())
        })
    }

    async fn finish(self, attributes: Attributes, hash: bool) -> Result<Finished, Error> {
        let finished = self.local.writing(&self.path, move |path| {
            let file = platform::options().read(true).write(true).open(path)?;
            let digest = if hash { digest_of_small(&file)? } else { None };
            let has_owner =
                attributes.owner.is_none_or(|owner| platform::set_owner(&file, owner).is_ok());
            let has_mode_and_time = platform::set_attributes(&file, attributes).is_ok();
            Ok(Finished { has_mode_and_time, has_owner, digest })
        });
        finished.await
    }
}

pub(crate) fn open_at(path: &Path, offset: u64) -> io::Result<File> {
    let mut file = platform::options().read(true).open(path)?;
    if offset > 0 {
        file.seek(SeekFrom::Start(offset))?;
    }
    Ok(file)
}

/// The digest of the rest of `file`, unless that is long.
fn digest_of_small(file: &File) -> io::Result<Option<Digest>> {
    let mut content = Vec::with_capacity(READ_BACK_UP_TO as usize + 1);
    let mut rest = file.take(u64::from(READ_BACK_UP_TO) + 1);
    rest.read_to_end(&mut content)?;
    Ok((rest.limit() > 0).then(|| Digest::of(&content)))
}

fn open_to_write(path: &Path) -> io::Result<File> {
    platform::options().write(true).open(path)
}

fn metadata(path: &Path) -> io::Result<Option<Metadata>> {
    describe(fs::symlink_metadata(path))
}

fn describe(found: io::Result<fs::Metadata>) -> io::Result<Option<Metadata>> {
    match found {
        Err(error) if is_absent(&error) => Ok(None),
        found => Ok(Some(platform::describe(&found?))),
    }
}

fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}
