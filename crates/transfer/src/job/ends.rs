//! The two ends of a job, and the work that must know which of them is remote.

use std::path::PathBuf;

use futures_util::future::try_join_all;

use crate::delta::{self, Guess, SAMPLE_LENGTH, Sample};
use crate::metadata::{Kind, Metadata};
use crate::side::{Local, Reader, Remote, Root, Side, open_at};
use crate::{Change, ChangeKind, Direction, Error, name};

/// One machine, and the file or tree on it.
pub(crate) struct Endpoint<S, P = <S as Side>::Path> {
    pub side: S,
    pub root: Root<P>,
}

impl<S: Side> Endpoint<S> {
    pub fn path(&self, relative: &[u8]) -> S::Path {
        S::locate(&self.root.path, relative)
    }
}

pub(crate) struct Ends<'a> {
    pub direction: Direction,
    pub local: Endpoint<Local>,
    pub remote: Endpoint<Remote<'a>, Vec<u8>>,
}

impl Ends<'_> {
    /// Describes a change to the entry of kind `subject` at `path`.
    pub fn change(&self, kind: ChangeKind, path: &[u8], subject: Kind) -> Change {
        let slash = if subject == Kind::Folder { "/" } else { "" };
        Change {
            kind,
            path: name::show(path) + slash,
            local: self.local.path(path),
            remote: name::show(&self.remote.path(path)),
            is_symlink: subject == Kind::Link,
        }
    }

    /// Guesses what the source at `path` shares with the `old` file, which has the name
    /// `old_name` in the target's folder. If they cannot be compared, that is nothing.
    pub async fn guess(
        &self,
        path: &[u8],
        source: Metadata,
        old_name: &[u8],
        old: Metadata,
    ) -> Result<Guess, Error> {
        let (local, remote) = (self.local.path(path), self.remote.path(path));
        let (local, remote, size) = match self.direction {
            Direction::Upload => (local, Remote::beside(&remote, old_name), old.size),
            Direction::Download => (Local::beside(&local, old_name), remote, source.size),
        };
        match self.search(local, &remote, size).await {
            Err(error) if error.ends_transfer() => Err(error),
            guessed => Ok(guessed.unwrap_or_default()),
        }
    }

    async fn search(&self, local: PathBuf, remote: &Vec<u8>, size: u64) -> Result<Guess, Error> {
        // Samples are tiny, so one channel will do.
        let reader = self.remote.side.open(remote, 0).await?;
        let reads = delta::sample_offsets(size).map(|offset| reader.read(offset, SAMPLE_LENGTH));
        let replies = try_join_all(reads).await?;
        let samples: Vec<Sample> = replies.iter().map_while(|it| it[..].try_into().ok()).collect();
        let direction = self.direction;
        let searched = self.local.side.reading(&local, move |path| {
            delta::guess(open_at(path, 0)?, &samples, delta::block_length(size), direction)
        });
        searched.await
    }
}
