//! The remote machine's files.

use std::future::Future;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;

use super::remote_file::{RemoteReader, RemoteWriter};
use super::{Blocks, MOST_ENTRIES, Root, Side, Start, Step, too_many_entries};
use crate::digest::{Digest, Unhashed};
use crate::hasher::Hasher;
use crate::link::Link;
use crate::metadata::{Attributes, Kind, Metadata};
use crate::meter::Meter;
use crate::sftp::{Fault, Reply, Request, code};
use crate::{Error, name};

/// From this size hashing may take long enough to look like a stall.
const SLOW_HASH_FROM: u64 = 8 << 20;
/// From this size a file is hashed by a shell of its own.
const PRIVATE_HASH_FROM: u64 = 512 << 20;
/// Hashing that is slower than this many bytes a second counts as stalled.
const SLOWEST_HASHING: u64 = 2 << 20;
/// How many parts of a listing are asked for at once.
const MOST_BATCHES: u64 = 64;
const HEARTBEAT: Duration = Duration::from_millis(250);

/// The remote end of one transfer.
pub(crate) struct Remote<'a> {
    pub link: &'a Link,
    pub meter: &'a Meter,
}

impl Remote<'_> {
    /// Follows the symlinks in the clean, absolute `path`, of which any tail may be missing.
    pub async fn resolve(&self, path: &[u8]) -> Result<Root<Vec<u8>>, Error> {
        let lane = &self.link.main;
        let asked: Vec<_> = name::ancestors(path)
            .map(|known| {
                (known, lane.send(Request::Stat(known)), lane.send(Request::RealPath(known)))
            })
            .collect();
        let failed = |fault: Fault| fault.into_error("find", path);
        for (known, metadata, resolved) in asked {
            let Some(found) = metadata.await.and_then(Reply::metadata).map_err(failed)? else {
                continue;
            };
            let mut resolved = resolved.await.and_then(Reply::path).map_err(failed)?;
            if !resolved.starts_with(b"/") {
                return Err(failed(Fault::Protocol("it resolved a path to a relative one")));
            }
            let mut missing_parents = Vec::new();
            for name in path[known.len()..].split(|&byte| byte == b'/').filter(|it| !it.is_empty())
            {
                resolved = name::join(&resolved, name);
                missing_parents.push(resolved.clone());
            }
            let metadata = missing_parents.pop().is_none().then_some(found);
            self.meter.note_activity();
            return Ok(Root { path: resolved, metadata, missing_parents });
        }
        Err(Error::Protocol("it has no root folder".into()))
    }

    /// Sends `request` at once; `read` makes sense of the reply.
    fn ask<T>(
        &self,
        (action, path): (&'static str, &[u8]),
        request: Request<'_>,
        read: fn(Reply) -> Result<T, Fault>,
    ) -> impl Step<T> {
        let reply = self.link.main.send(request);
        async move {
            let reply = reply.await;
            self.meter.note_activity();
            reply.and_then(read).map_err(|fault| fault.into_error(action, path))
        }
    }

    async fn read_folder(&self, path: &[u8], size: u64) -> Result<Vec<(Vec<u8>, Metadata)>, Fault> {
        let folder = self.link.main.open(Request::OpenDir(path)).await?;
        let mut entries = Vec::new();
        // A batch holds up to 100 names, and most file systems spend 20 bytes or more on each.
        let mut batches = (2 + size / 2000).min(MOST_BATCHES);
        while entries.len() <= MOST_ENTRIES {
            let asked: Vec<_> = (0..batches).map(|_| folder.send(Request::ReadDir)).collect();
            for batch in asked {
                match batch.await?.names() {
                    Err(fault) if fault.is(code::END_OF_FILE) => return Ok(entries),
                    Ok(names) if names.is_empty() => return Ok(entries),
                    names => entries.extend(names?),
                }
                self.meter.note_activity();
            }
            batches = MOST_BATCHES;
        }
        Ok(entries)
    }

    /// Learns the order of the symlink request's paths, with two that are harmless either way.
    async fn takes_destination_first(&self, beside: &Vec<u8>) -> Result<bool, Error> {
        let first = Self::partial(beside);
        let second = Self::partial(&first);
        let clear = || join_all([self.remove(&first), self.remove(&second)]);
        clear().await;
        self.ask(("create", beside), Request::Symlink(&first, &second), Reply::done).await?;
        let made = self.metadata(&second).await?;
        clear().await;
        Ok(made.is_some_and(|made| made.kind == Kind::Link))
    }

    /// Runs a job that hashes `size` bytes. While it is silent, a live link counts as progress.
    async fn hashing<T, F>(
        &self,
        size: u64,
        job: impl FnOnce(Arc<Hasher>) -> F,
    ) -> Result<T, Unhashed>
    where
        F: Future<Output = Result<T, Unhashed>>,
    {
        let hasher = if size < PRIVATE_HASH_FROM {
            self.link.hasher().await?
        } else {
            self.link.private_hasher().await?
        };
        let heartbeat = async {
            let patience = if size < SLOW_HASH_FROM { 0 } else { size / SLOWEST_HASHING };
            let beat = async {
                loop {
                    tokio::time::sleep(HEARTBEAT).await;
                    let _ = self.metadata(&b"/".to_vec()).await;
                }
            };
            if patience > 0 {
                let _ = tokio::time::timeout(Duration::from_secs(patience), Box::pin(beat)).await;
            }
            std::future::pending().await
        };
        let result = tokio::select! { result = job(hasher) => result, never = heartbeat => never };
        self.meter.note_activity();
        result
    }
}

impl Side for Remote<'_> {
    type Path = Vec<u8>;
    type Reader = RemoteReader;
    type Writer = RemoteWriter;

    fn locate(root: &Vec<u8>, relative: &[u8]) -> Vec<u8> {
        name::join(root, relative)
    }

    fn partial(path: &Vec<u8>) -> Vec<u8> {
        let (folder, file) = name::split(path);
        name::join(folder, &name::partial(file))
    }

    fn show(path: &Vec<u8>) -> String {
        name::show(path)
    }

    fn metadata(&self, path: &Vec<u8>) -> impl Step<Option<Metadata>> {
        self.ask(("find", path), Request::Lstat(path), Reply::metadata)
    }

    async fn list(&self, path: &Vec<u8>, size: u64) -> Result<Vec<(Vec<u8>, Metadata)>, Error> {
        let listed = self.read_folder(path, size).await;
        let mut entries = listed.map_err(|fault| fault.into_error("list", path))?;
        if entries.len() > MOST_ENTRIES {
            return Err(too_many_entries());
        }
        entries.retain(|(name, _)| name != b"." && name != b"..");
        Ok(entries)
    }

    fn read_link(&self, path: &Vec<u8>) -> impl Step<Vec<u8>> {
        self.ask(("read", path), Request::ReadLink(path), Reply::path)
    }

    fn make_folder(&self, path: &Vec<u8>, mode: u32) -> impl Step<()> {
        let attributes = Attributes { mode: Some(mode), ..Attributes::default() };
        self.ask(("create", path), Request::MkDir(path, attributes), Reply::done)
    }

    async fn make_link(&self, path: &Vec<u8>, destination: &[u8]) -> Result<(), Error> {
        let learn = || Box::pin(self.takes_destination_first(path));
        let request = if *self.link.destination_first.get_or_try_init(learn).await? {
            Request::Symlink(destination, path)
        } else {
            Request::Symlink(path, destination)
        };
        self.ask(("create", path), request, Reply::done).await
    }

    fn set_attributes(&self, path: &Vec<u8>, attributes: Attributes) -> impl Step<()> {
        let request = Request::SetStat(path, Attributes { owner: None, ..attributes });
        self.ask(("change", path), request, Reply::done)
    }

    async fn rename(&self, from: &Vec<u8>, to: &Vec<u8>) -> Result<(), Error> {
        let abilities = self.link.main.abilities().await;
        if abilities.map_err(|fault| fault.into_error("replace", to))?.posix_rename {
            return self.ask(("replace", to), Request::PosixRename(from, to), Reply::done).await;
        }
        match self.ask(("replace", to), Request::Rename(from, to), Reply::done).await {
            Err(Error::Remote { .. }) if self.metadata(to).await?.is_some() => {
                let why = "the server cannot replace a file in one step; remove it first";
                Err(Error::Unsuitable(format!("{} exists, and {why}", name::show(to))))
            }
            renamed => renamed,
        }
    }

    fn remove(&self, path: &Vec<u8>) -> impl Step<()> {
        self.ask(("remove", path), Request::Remove(path), Reply::done)
    }

    async fn open(&self, path: &Vec<u8>, size: u64) -> Result<RemoteReader, Error> {
        let opened = RemoteReader::open(path, &self.link.lanes_for(size)).await;
        self.meter.note_activity();
        opened.map_err(|fault| fault.into_error("read", path))
    }

    async fn create(&self, path: &Vec<u8>, size: u64, start: Start) -> Result<RemoteWriter, Error> {
        let created = RemoteWriter::open(path, &self.link.lanes_for(size), start).await;
        self.meter.note_activity();
        created.map_err(|fault| fault.into_error("create", path))
    }

    async fn digest(&self, path: &Vec<u8>, size: u64) -> Result<Digest, Unhashed> {
        self.hashing(size, |hasher| async move { hasher.file(path, size).await }).await
    }

    async fn block_digests(&self, path: &Vec<u8>, blocks: Blocks) -> Result<Vec<Digest>, Unhashed> {
        self.hashing(blocks.length, |hasher| async move { hasher.blocks(path, blocks).await }).await
    }
}
