//! Reads part of one remote file, and edits it by exact replacement.

mod lines;
mod replace;
mod sudo;

use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::{StreamExt, TryFutureExt, TryStreamExt, stream};
use handrail_core::TextEdit;
use handrail_ssh::Caller;
use tokio::sync::Semaphore;

pub use lines::{Excerpt, Lines};
pub use replace::Edit;

use crate::digest::Digest;
use crate::job::leftovers::{self, Leftovers};
use crate::metadata::{Attributes, Kind, Metadata};
use crate::rules::RemotePath;
use crate::side::{Finished, Reader, Remote, RemoteReader, Side, Start, Step, Writer, pieces};
use crate::versions::Version;
use crate::{Error, Transfers, name};

/// The largest file that can be edited. It is held in memory, and crosses the link four times.
const LARGEST_EDITED: u64 = 16 << 20;
/// How many pieces are in flight.
const IN_FLIGHT: usize = 128;
/// What every server can send in one reply, so that its limits need not be awaited.
const PIECE: u32 = 32 << 10;

/// Who opens a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum User {
    /// The account that logs in.
    Account,
    /// Root, through `sudo`, which is given the host's sudo password if it asks.
    Root,
}

/// A regular remote file that has passed the path rules.
pub struct RemoteFile<'a> {
    connection: Connection<'a>,
    path: Vec<u8>,
    metadata: Metadata,
}

/// The channels that one file is reached through.
struct Connection<'a> {
    transfers: &'a Transfers,
    caller: &'a Caller,
    remote: Remote,
    user: User,
}

impl Transfers {
    /// Finds the remote file at `path`, following symlinks. Nothing is read yet.
    pub async fn open<'a>(
        &'a self,
        path: &str,
        user: User,
        caller: &'a Caller,
    ) -> Result<RemoteFile<'a>, Error> {
        let path = RemotePath::new(path, self.settings.remote_roots.as_deref())?;
        let channels = match user {
            User::Account => self.channels(caller).await?,
            User::Root => Arc::new(sudo::connect(&self.host, caller).await?),
        };
        let connection =
            Connection { transfers: self, caller, remote: Remote::new(channels), user };
        let root = connection.watch(path.resolve(&connection.remote, false)).await?;
        let metadata = root.metadata.ok_or_else(|| Error::missing(&root.path))?;
        if metadata.kind != Kind::File {
            let (path, kind) = (name::show(&root.path), metadata.kind.name());
            return Err(Error::Unsuitable(format!("{path} is a {kind}, not a file")));
        }
        Ok(RemoteFile { connection, path: root.path, metadata })
    }
}

impl Connection<'_> {
    /// Runs `step` until it ends, stalls or is cancelled.
    async fn watch<T>(&self, step: impl Step<T>) -> Result<T, Error> {
        let watched =
            self.remote.meter.watch(self.transfers.settings.stall_timeout, |_| {}, Box::pin(step));
        let result =
            self.caller.cancel.run_until_cancelled(watched).await.ok_or(Error::Cancelled)?;
        if self.user == User::Account && !result.as_ref().is_err_and(Error::ends_transfer) {
            self.transfers.keep_warm(&self.remote.channels);
        }
        result
    }

    /// The bytes in `range`, or as many of them as the file has.
    async fn read(&self, reader: &RemoteReader, range: Range<u64>) -> Result<Vec<u8>, Error> {
        let reads = pieces(range, PIECE).map(|(offset, length)| reader.read(offset, length));
        let mut replies = stream::iter(reads).buffered(IN_FLIGHT).boxed();
        let mut bytes = Vec::new();
        while let Some(piece) = replies.try_next().await? {
            self.remote.meter.note_activity();
            bytes.extend_from_slice(&piece);
            if piece.len() < PIECE as usize {
                break;
            }
        }
        Ok(bytes)
    }

    async fn create(
        &self,
        path: &[u8],
        content: &[u8],
        attributes: Attributes,
    ) -> Result<Finished, Error> {
        let mut writer = self.remote.create(path, content.len() as u64, Start::New).await?;
        let turns = Arc::new(Semaphore::new(IN_FLIGHT));
        for (offset, piece) in (0..).step_by(PIECE as usize).zip(content.chunks(PIECE as usize)) {
            let length = u32::try_from(piece.len()).unwrap_or(PIECE);
            let permit =
                self.remote.channels.upward.admit(length, &turns, &self.remote.meter).await;
            writer.write(offset, Bytes::copy_from_slice(piece), permit).await?;
        }
        writer.finish(attributes, false).await
    }

    /// The content of a file of `size` bytes, and one byte more if it has grown.
    async fn read_whole(&self, path: &[u8], size: u64) -> Result<Vec<u8>, Error> {
        self.read(&self.remote.open(path, 0).await?, 0..size + 1).await
    }
}

impl RemoteFile<'_> {
    /// Its path, with symlinks resolved.
    pub fn path(&self) -> String {
        name::show(&self.path)
    }

    /// Its length in bytes when it was found.
    pub fn size(&self) -> u64 {
        self.metadata.size
    }

    /// All of it, unless it is too large to edit.
    pub async fn content(&self) -> Result<Vec<u8>, Error> {
        if self.size() > LARGEST_EDITED {
            let (path, limit) = (self.path(), LARGEST_EDITED >> 20);
            return Err(Error::Unsuitable(format!("{path} is over {limit} MiB; use a command")));
        }
        self.connection.watch(self.connection.read_whole(&self.path, self.size())).await
    }

    /// Works out an edit, without writing it. Refuses once if the file changed since it was read.
    pub async fn prepare(&self, replacement: &TextEdit) -> Result<Edit, Error> {
        let old = self.content().await?;
        let reads = &self.connection.transfers.reads;
        let version = Version::of(self.metadata, Some(Digest::of(&old)));
        if reads.get(&self.path).is_some_and(|read| !read.matches(version)) {
            reads.forget(&self.path);
            return Err(self.changed("since you read it"));
        }
        if old.len() as u64 != self.size() {
            return Err(self.changed("while it was read, or misstates its size"));
        }
        replace::apply(replacement, old)
            .map_err(|why| Error::Invalid(format!("{}: {why}", self.path())))
    }

    /// Replaces the file in one step, unless it changed since [`RemoteFile::prepare`].
    pub async fn write(&self, edit: &Edit) -> Result<(), Error> {
        let Connection { transfers, .. } = self.connection;
        let _claim = transfers.remote_targets.claim(&self.path).await;
        let remote = &self.connection.remote;
        let partial = name::new_partial(&self.path);
        let replaced = async {
            let staged = self.stage(edit, &partial);
            let result = staged.and_then(|()| remote.rename(&partial, &self.path)).await;
            if result.is_err() {
                let _ = remote.remove(&partial).await;
            }
            result
        };
        self.connection.watch(replaced).await?;
        let version = Version::of(self.metadata, Some(Digest::of(&edit.new)));
        transfers.reads.remember(&self.path, version);
        Ok(())
    }

    /// Writes the edited content to `partial`, and checks both that and the old file.
    async fn stage(&self, edit: &Edit, partial: &[u8]) -> Result<(), Error> {
        let connection = &self.connection;
        let remote = &connection.remote;
        let kept = Attributes { modified: None, ..self.metadata.attributes };
        // An earlier edit may still have its rename on the way.
        let cleared = async {
            let mut earlier = Leftovers::beside(remote, &self.path).await?.of(&self.path);
            earlier.retain(|leftover| leftover.path != partial);
            leftovers::remove(remote, &earlier).await
        };
        let (cleared, finished) =
            tokio::join!(cleared, connection.create(partial, &edit.new, kept));
        let finished = cleared.and(finished)?;
        if !finished.has_owner || !finished.has_mode_and_time {
            return Err(Error::OwnerNotKept(self.path()));
        }

        let (written, current, metadata) = tokio::try_join!(
            connection.read_whole(partial, edit.new.len() as u64),
            connection.read_whole(&self.path, self.size()),
            remote.metadata(&self.path)
        )?;
        if written != edit.new {
            return Err(Error::ChecksumMismatch(self.path()));
        }
        let is_alike = metadata.is_some_and(|now| {
            now.kind == Kind::File && Attributes { modified: None, ..now.attributes } == kept
        });
        if current != edit.old || !is_alike {
            return Err(self.changed("during the edit"));
        }
        Ok(())
    }

    fn changed(&self, when: &str) -> Error {
        let path = self.path();
        Error::Conflict(format!("{path} changed {when}, so nothing was written. Read it again"))
    }
}
