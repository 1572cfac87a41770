//! The remote machine's files.

use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::join_all;
use handrail_ssh::lock;

use super::remote_file::{RemoteReader, RemoteWriter};
use super::{Listing, READ_BACK_UP_TO, Root, Side, Start, Step};
use crate::channels::Channels;
use crate::delta::{self, Reuse};
use crate::digest::{Digest, Unhashed};
use crate::metadata::{Attributes, Kind, Metadata};
use crate::meter::Meter;
use crate::sftp::{Handle, Open, Reply, SftpError, SftpRequest, code, extension};
use crate::shell::Shell;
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
pub(crate) struct Remote {
    pub channels: Arc<Channels>,
    pub meter: Arc<Meter>,
    /// A folder that was opened before it was known to be one, and its path.
    opened_ahead: Mutex<Option<(Vec<u8>, Handle)>>,
}

impl Remote {
    pub fn new(channels: Arc<Channels>) -> Self {
        Self { channels, meter: Arc::default(), opened_ahead: Mutex::default() }
    }

    /// Opens `path` if it is a folder, which saves a round trip when it is listed.
    pub async fn open_ahead(&self, path: &[u8]) {
        let opened = self.channels.main.open(SftpRequest::OpenDir(path)).await;
        *lock(&self.opened_ahead) = opened.ok().map(|folder| (path.to_vec(), folder));
    }

    /// Follows the symlinks in the clean, absolute `path`, of which any tail may be missing.
    pub async fn resolve(&self, path: &[u8]) -> Result<Root, Error> {
        let session = &self.channels.main;
        let ask = |known| {
            let metadata = session.send(SftpRequest::Stat(known));
            (known, metadata, session.send(SftpRequest::RealPath(known)))
        };
        let asked: Vec<_> = name::ancestors(path).map(ask).collect();
        let failed = |error: SftpError| error.into_error("find", path);
        for (known, metadata, resolved) in asked {
            let Some(found) = metadata.await.and_then(Reply::metadata).map_err(failed)? else {
                continue;
            };
            let resolved = resolved.await.and_then(Reply::path).map_err(failed)?;
            if !resolved.starts_with(b"/") {
                return Err(failed(SftpError::Protocol("it resolved a path to a relative one")));
            }
            self.meter.note_activity();
            let missing = path[known.len()..].split(|&byte| byte == b'/');
            return Ok(Root::new(resolved, Some(found), missing.filter(|name| !name.is_empty())));
        }
        Err(Error::Protocol("it has no root folder".into()))
    }

    /// The account's home folder, where an SFTP session starts.
    pub async fn home(&self) -> Result<Vec<u8>, Error> {
        self.ask(("find", b"~"), SftpRequest::RealPath(b"."), Reply::path).await
    }

    /// Sends `request`, which is to `action` the file at `path`, at once. `read` decodes the reply.
    fn ask<'a, 'p, T>(
        &'a self,
        (action, path): (&'static str, &'p [u8]),
        request: SftpRequest<'_>,
        read: fn(Reply) -> Result<T, SftpError>,
    ) -> impl Step<T> + use<'a, 'p, T> {
        let reply = self.channels.main.send(request);
        reply.map(move |reply| self.answered(action, path, reply.and_then(read)))
    }

    /// Counts the server's answer as progress, and puts a refusal into words.
    fn answered<T>(
        &self,
        action: &'static str,
        path: &[u8],
        result: Result<T, SftpError>,
    ) -> Result<T, Error> {
        self.meter.note_activity();
        result.map_err(|error| error.into_error(action, path))
    }

    async fn read_folder(
        &self,
        path: &[u8],
        size: u64,
        limit: usize,
    ) -> Result<Listing, SftpError> {
        let opened = lock(&self.opened_ahead).take_if(|(opened, _)| opened == path);
        let folder = match opened {
            Some((_, folder)) => folder,
            None => self.channels.main.open(SftpRequest::OpenDir(path)).await?,
        };
        let mut entries = Vec::new();
        // A batch holds up to 100 names, and most file systems spend 20 bytes or more on each.
        let mut batches = (2 + size / 2000).min(MOST_BATCHES);
        while entries.len() <= limit {
            let asked: Vec<_> = (0..batches).map(|_| folder.send(SftpRequest::ReadDir)).collect();
            for batch in asked {
                match batch.await?.names() {
                    Err(error) if error.is(code::END_OF_FILE) => return Ok(entries),
                    Ok(names) if names.is_empty() => return Ok(entries),
                    names => {
                        let is_real = |(name, _): &(Vec<u8>, _)| name != b"." && name != b"..";
                        entries.extend(names?.into_iter().filter(is_real));
                    }
                }
                self.meter.note_activity();
            }
            batches = MOST_BATCHES;
        }
        Ok(entries)
    }

    /// Learns the order of a symlink request's paths, by linking two unused names `beside` a target.
    async fn takes_destination_first(&self, beside: &[u8]) -> Result<bool, Error> {
        let first = name::new_partial(beside);
        let second = name::new_partial(beside);
        self.ask(("create", beside), SftpRequest::Symlink(&first, &second), Reply::done).await?;
        let made = self.metadata(&second).await?;
        join_all([self.remove(&first), self.remove(&second)]).await;
        Ok(made.is_some_and(|made| made.kind == Kind::Link))
    }

    /// Runs a shell job that works through `size` bytes. A long one is silent until its end, so
    /// answers to small requests count as its progress, for as long as it can reasonably take.
    async fn in_shell<T, F: Step<T, Unhashed>>(
        &self,
        size: u64,
        job: impl FnOnce(Arc<Shell>) -> F,
    ) -> Result<T, Unhashed> {
        let shell = if size < PRIVATE_HASH_FROM {
            self.channels.shell().await?
        } else {
            self.channels.private_shell().await?
        };
        let heartbeat = async {
            let beat = async {
                loop {
                    tokio::time::sleep(HEARTBEAT).await;
                    let _ = self.metadata(b"/").await;
                }
            };
            if size >= SLOW_HASH_FROM {
                let patience = Duration::from_secs(size / SLOWEST_HASHING);
                let _ = tokio::time::timeout(patience, Box::pin(beat)).await;
            }
            std::future::pending().await
        };
        let result = tokio::select! { result = job(shell) => result, never = heartbeat => never };
        self.meter.note_activity();
        result
    }
}

impl Side for Remote {
    type Reader = RemoteReader;
    type Writer = RemoteWriter;

    const KEEPS_ORDER: bool = true;

    fn metadata(&self, path: &[u8]) -> impl Step<Option<Metadata>> {
        self.ask(("find", path), SftpRequest::Lstat(path), Reply::metadata)
    }

    async fn list(&self, path: &[u8], size: u64, limit: usize) -> Result<Listing, Error> {
        self.read_folder(path, size, limit).await.map_err(|error| error.into_error("list", path))
    }

    async fn guess_folders(&self, root: &[u8], skipped: &[String]) -> Vec<Vec<u8>> {
        // Waiting for the shell's first answer would cost a round trip.
        let Ok(shell) = self.channels.started_shell().await else { return Vec::new() };
        shell.folders_below(root, skipped).await
    }

    fn read_link(&self, path: &[u8]) -> impl Step<Vec<u8>> {
        self.ask(("read", path), SftpRequest::ReadLink(path), Reply::path)
    }

    fn make_folder(&self, path: &[u8], mode: u32) -> impl Step<()> {
        let attributes = Attributes { mode: Some(mode), ..Attributes::default() };
        self.ask(("create", path), SftpRequest::MkDir(path, attributes), Reply::done)
    }

    async fn make_link(&self, path: &[u8], destination: &[u8]) -> Result<(), Error> {
        let learn = || Box::pin(self.takes_destination_first(path));
        let request = if *self.channels.destination_first.get_or_try_init(learn).await? {
            SftpRequest::Symlink(destination, path)
        } else {
            SftpRequest::Symlink(path, destination)
        };
        self.ask(("create", path), request, Reply::done).await
    }

    fn set_attributes(&self, path: &[u8], attributes: Attributes) -> impl Step<()> {
        let request = SftpRequest::SetStat(path, Attributes { owner: None, ..attributes });
        self.ask(("change", path), request, Reply::done)
    }

    fn rename(&self, from: &[u8], to: &[u8]) -> impl Step<()> {
        let can_replace = self.channels.main.offers(extension::POSIX_RENAME);
        let request = if can_replace {
            SftpRequest::PosixRename(from, to)
        } else {
            SftpRequest::Rename(from, to)
        };
        let renamed = self.ask(("replace", to), request, Reply::done);
        async move {
            match renamed.await {
                Err(Error::Remote { .. }) if !can_replace && self.metadata(to).await?.is_some() => {
                    let why = "the server cannot replace a file in one step; remove it first";
                    Err(Error::Unsuitable(format!("{} exists, and {why}", name::show(to))))
                }
                renamed => renamed,
            }
        }
    }

    fn remove_folder(&self, path: &[u8]) -> impl Step<()> {
        self.ask(("remove", path), SftpRequest::RmDir(path), Reply::done)
    }

    fn remove(&self, path: &[u8]) -> impl Step<()> {
        self.ask(("remove", path), SftpRequest::Remove(path), Reply::done)
    }

    async fn open(&self, path: &[u8], size: u64) -> Result<RemoteReader, Error> {
        let sessions = self.channels.sessions_for(size);
        self.answered("read", path, RemoteReader::open(path, &sessions).await)
    }

    async fn create(&self, path: &[u8], size: u64, start: Start) -> Result<RemoteWriter, Error> {
        // A server with hard links is no object store, so one handle can both write and read.
        let can_read_back = self.channels.main.offers(extension::HARDLINK);
        let how = match start {
            Start::New if can_read_back && size < READ_BACK_UP_TO.into() => Open::CreateReadable,
            Start::New => Open::Create,
            Start::Existing => Open::Write,
        };
        let sessions = self.channels.sessions_for(size);
        self.answered("create", path, RemoteWriter::open(path, &sessions, how, &self.meter).await)
    }

    async fn create_from(
        &self,
        path: &[u8],
        size: u64,
        old: &[u8],
        ranges: &[Reuse],
    ) -> Result<(RemoteWriter, bool), Error> {
        let main = &self.channels.main;
        let sessions = self.channels.main_first_for(size);
        let created = RemoteWriter::open(path, &sessions, Open::Create, &self.meter)
            .map(|opened| self.answered("create", path, opened));
        if main.offers(extension::COPY_DATA) {
            let (writer, old) =
                tokio::join!(created, main.open(SftpRequest::Open(old, Open::Read)));
            let mut writer = writer?;
            if let Ok(old) = &old {
                writer.copy(old, ranges);
            }
            return Ok((writer, old.is_ok()));
        }
        let writer = created.await?;
        let length = ranges.iter().map(|range| range.length).sum();
        let copy =
            |shell: Arc<Shell>| async move { Ok(shell.copy_ranges(old, path, ranges).await) };
        Ok((writer, self.in_shell(length, copy).await.unwrap_or(false)))
    }

    async fn digest(&self, path: &[u8], size: u64) -> Result<Digest, Unhashed> {
        self.in_shell(size, |shell| async move { shell.file(path, size).await }).await
    }

    async fn range_digests(
        &self,
        path: &[u8],
        ranges: &[Range<u64>],
    ) -> Result<Vec<Digest>, Unhashed> {
        let size = delta::length(ranges);
        self.in_shell(size, |shell| async move { shell.ranges(path, ranges).await }).await
    }
}
