//! What a job works with, and the steps that must know which of its ends is remote.

use std::sync::Arc;

use futures_util::future::try_join_all;

use crate::channels::Channels;
use crate::delta::{self, Guess, SAMPLE_LENGTH, Sample};
use crate::error::optional;
use crate::exclude::Exclusions;
use crate::metadata::{Kind, Metadata};
use crate::meter::Meter;
use crate::side::{Local, Reader, Remote, Root, Side, open_at};
use crate::versions::Versions;
use crate::{Change, ChangeKind, Direction, Error, Settings, Transfer, name};

const SHORTEST_PIECE: u32 = 1 << 10;

/// One machine, and the file or tree on it.
pub(crate) struct Endpoint<S> {
    pub side: S,
    pub root: Root,
}

impl<S> Endpoint<S> {
    /// The absolute path of `relative`, whose names are plain.
    pub fn path(&self, relative: &[u8]) -> Vec<u8> {
        name::join(&self.root.path, relative)
    }
}

/// What a job works with, whichever way it copies.
pub(crate) struct Context<'a> {
    pub transfer: &'a Transfer,
    pub settings: &'a Settings,
    /// The remote files that were downloaded, as they were then.
    pub downloads: &'a Versions,
    pub exclusions: Exclusions,
    pub meter: Arc<Meter>,
    pub local: Endpoint<Local>,
    pub remote: Endpoint<Remote>,
}

impl Context<'_> {
    pub fn is_upload(&self) -> bool {
        self.transfer.direction == Direction::Upload
    }

    pub fn channels(&self) -> &Channels {
        &self.remote.side.channels
    }

    /// How many bytes one request reads or writes.
    pub async fn piece_length(&self) -> Result<u32, Error> {
        let longest = self.channels().main.longest_piece().await;
        let longest = longest.map_err(|error| error.into_error("find", b"/"))?;
        let asked = self.settings.chunk_size.and_then(|size| u32::try_from(size).ok());
        Ok(asked.map_or(longest, |size| size.max(SHORTEST_PIECE).min(longest)))
    }

    /// Describes a change to the entry of kind `subject` at the relative `path`.
    pub fn change(&self, kind: ChangeKind, path: &[u8], subject: Kind) -> Change {
        let slash = if subject == Kind::Folder { "/" } else { "" };
        Change {
            kind,
            path: name::show(path) + slash,
            local: name::to_local(&self.local.path(path)),
            remote: name::show(&self.remote.path(path)),
            is_symlink: subject == Kind::Link,
        }
    }

    /// Guesses what a `source` file shares with an `old` one on the target's machine. Each comes
    /// with its metadata. If they cannot be compared, the guess is empty.
    pub async fn guess(
        &self,
        source: (&[u8], Metadata),
        old: (&[u8], Metadata),
    ) -> Result<Guess, Error> {
        let ((local, _), (remote, Metadata { size, .. })) =
            if self.is_upload() { (source, old) } else { (old, source) };
        Ok(optional(self.search(local, remote, size).await)?.unwrap_or_default())
    }

    async fn search(&self, local: &[u8], remote: &[u8], size: u64) -> Result<Guess, Error> {
        // Samples are tiny, so one channel will do.
        let reader = self.remote.side.open(remote, 0).await?;
        let reads = delta::sample_offsets(size).map(|offset| reader.read(offset, SAMPLE_LENGTH));
        let replies = try_join_all(reads).await?;
        let samples: Vec<Sample> = replies.iter().map_while(|it| it[..].try_into().ok()).collect();
        let direction = self.transfer.direction;
        let searched = self.local.side.reading(local, move |path| {
            delta::guess(open_at(path, 0)?, &samples, delta::block_length(size), direction)
        });
        searched.await
    }
}
