//! This machine's files.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
use futures_util::TryFutureExt;

use super::{Blocks, Disk, MOST_ENTRIES, Reader, Root, Side, Start, Step, Writer, platform};
use crate::digest::{Digest, Hashing, Unhashed};
use crate::metadata::{Attributes, Metadata};
use crate::window::Ticket;
use crate::{Error, name};

/// How much is hashed before other jobs get a turn.
const HASHING_STEP: u64 = 8 << 20;

/// The local end of one transfer.
#[derive(Clone)]
pub(crate) struct Local(pub Disk);

/// A local file. It is opened anew for each piece, so a tree needs few descriptors.
pub(crate) struct LocalFile {
    local: Local,
    path: Arc<Path>,
}

impl Local {
    /// Follows the symlinks in the absolute `path`, of which any tail may be missing. Blocks.
    pub fn resolve(path: &Path) -> Result<Root<PathBuf>, Error> {
        let failed = |source| Error::LocalRead { path: name::show_path(path), source };
        let mut missing = Vec::new();
        let mut known = path;
        let mut path = loop {
            match (dunce::canonicalize(known), known.parent().zip(known.file_name())) {
                (Ok(resolved), _) => break resolved,
                (Err(error), Some((parent, name))) if is_absent(&error) => {
                    missing.push(name);
                    known = parent;
                }
                (Err(error), _) => return Err(failed(error)),
            }
        };
        let mut missing_parents = Vec::new();
        for name in missing.iter().rev() {
            path.push(name);
            missing_parents.push(path.clone());
        }
        missing_parents.pop();
        Ok(Root { metadata: metadata(&path).map_err(failed)?, path, missing_parents })
    }

    fn reading<T, F>(&self, path: impl Into<Arc<Path>>, job: F) -> impl Step<T>
    where
        T: Send + 'static,
        F: FnOnce(&Path) -> io::Result<T> + Send + 'static,
    {
        self.queue(path.into(), job, |path, source| Error::LocalRead { path, source })
    }

    fn writing<T, F>(&self, path: impl Into<Arc<Path>>, job: F) -> impl Step<T>
    where
        T: Send + 'static,
        F: FnOnce(&Path) -> io::Result<T> + Send + 'static,
    {
        self.queue(path.into(), job, |path, source| Error::LocalWrite { path, source })
    }

    fn queue<T, F>(
        &self,
        path: Arc<Path>,
        job: F,
        error: fn(String, io::Error) -> Error,
    ) -> impl Step<T>
    where
        T: Send + 'static,
        F: FnOnce(&Path) -> io::Result<T> + Send + 'static,
    {
        let subject = Arc::clone(&path);
        self.0
            .run(move || job(&subject))
            .map_err(move |source| error(name::show_path(&path), source))
    }

    /// The digest of `range`, or of as much of it as the file has.
    async fn hash(&self, path: &Path, range: Range<u64>) -> Result<Digest, Unhashed> {
        let mut hashing = Hashing::default();
        for step in super::cut(range, HASHING_STEP) {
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

    fn file(&self, path: &Path) -> LocalFile {
        LocalFile { local: self.clone(), path: path.into() }
    }
}

impl Side for Local {
    type Path = PathBuf;
    type Reader = LocalFile;
    type Writer = LocalFile;

    fn locate(root: &PathBuf, relative: &[u8]) -> PathBuf {
        if relative.is_empty() { root.clone() } else { root.join(name::to_local(relative)) }
    }

    fn partial(path: &PathBuf) -> PathBuf {
        let partial = name::partial(path.file_name().unwrap_or_default().as_encoded_bytes());
        path.with_file_name(name::to_local(&partial))
    }

    fn show(path: &PathBuf) -> String {
        name::show_path(path)
    }

    fn metadata(&self, path: &PathBuf) -> impl Step<Option<Metadata>> {
        self.reading(path.as_path(), metadata)
    }

    fn list(&self, path: &PathBuf, _: u64) -> impl Step<Vec<(Vec<u8>, Metadata)>> {
        self.reading(path.as_path(), |path| {
            let mut entries = Vec::new();
            for entry in fs::read_dir(path)?.take(MOST_ENTRIES + 1) {
                let entry = entry?;
                // An entry may have been deleted since it was listed.
                if let Some(metadata) = describe(entry.metadata())? {
                    entries.push((entry.file_name().into_encoded_bytes(), metadata));
                }
            }
            Ok(entries)
        })
    }

    fn read_link(&self, path: &PathBuf) -> impl Step<Vec<u8>> {
        self.reading(path.as_path(), |path| Ok(name::from_local(fs::read_link(path)?)))
    }

    fn make_folder(&self, path: &PathBuf, mode: u32) -> impl Step<()> {
        self.writing(path.as_path(), move |path| platform::make_folder(path, mode))
    }

    fn make_link(&self, path: &PathBuf, destination: &[u8]) -> impl Step<()> {
        let destination = name::to_local(destination);
        self.writing(path.as_path(), move |path| platform::make_link(path, &destination))
    }

    fn set_attributes(&self, path: &PathBuf, attributes: Attributes) -> impl Step<()> {
        self.writing(path.as_path(), move |path| {
            platform::set_attributes(&platform::open_for_attributes(path)?, attributes)
        })
    }

    fn rename(&self, from: &PathBuf, to: &PathBuf) -> impl Step<()> {
        let from = from.clone();
        self.writing(to.as_path(), move |to| fs::rename(from, to))
    }

    fn remove(&self, path: &PathBuf) -> impl Step<()> {
        self.writing(path.as_path(), |path| fs::remove_file(path))
    }

    fn open(&self, path: &PathBuf, _: u64) -> impl Step<LocalFile> {
        std::future::ready(Ok(self.file(path)))
    }

    fn create(&self, path: &PathBuf, _: u64, start: Start) -> impl Step<LocalFile> {
        let created = self.writing(path.as_path(), move |path| match start {
            Start::New => platform::options().write(true).create_new(true).open(path).map(drop),
            Start::Keeping(length) => open_to_write(path)?.set_len(length),
        });
        created.map_ok(|()| self.file(path))
    }

    async fn digest(&self, path: &PathBuf, _: u64) -> Result<Digest, Unhashed> {
        self.hash(path, 0..u64::MAX).await
    }

    async fn block_digests(&self, path: &PathBuf, blocks: Blocks) -> Result<Vec<Digest>, Unhashed> {
        let mut digests = Vec::new();
        for block in blocks.ranges() {
            digests.push(self.hash(path, block).await?);
        }
        Ok(digests)
    }
}

impl Reader for LocalFile {
    fn read(&self, offset: u64, length: u32) -> impl Step<Bytes> {
        self.local.reading(Arc::clone(&self.path), move |path| {
            let mut data = Vec::with_capacity(length as usize);
            open_at(path, offset)?.take(length.into()).read_to_end(&mut data)?;
            Ok(data.into())
        })
    }
}

impl Writer for LocalFile {
    fn write(&mut self, offset: u64, data: Bytes, ticket: Ticket) -> impl Step<()> {
        self.local.writing(Arc::clone(&self.path), move |path| {
            let mut file = open_to_write(path)?;
            file.seek(SeekFrom::Start(offset))?;
            file.write_all(&data).map(|()| ticket.arrived())
        })
    }

    async fn finish(self, attributes: Attributes) -> Result<bool, Error> {
        let finished = self.local.writing(self.path, move |path| {
            let file = open_to_write(path)?;
            // Only a privileged user can keep another's ownership.
            let _ = attributes.owner.map(|owner| platform::set_owner(&file, owner));
            Ok(platform::set_attributes(&file, attributes).is_ok())
        });
        finished.await
    }
}

fn open_at(path: &Path, offset: u64) -> io::Result<File> {
    let mut file = platform::options().read(true).open(path)?;
    file.seek(SeekFrom::Start(offset))?;
    Ok(file)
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
