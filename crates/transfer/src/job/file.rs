//! Copies one file: write a new file beside the target, verify it, then rename it.

use std::ops::Range;

use futures_util::FutureExt;
use futures_util::future::OptionFuture;
use handrail_ssh::lock;

use super::base::{Base, REUSE_FROM};
use super::leftovers::{self, Leftover};
use super::pump::pump;
use super::{Finishing, Item, Job};
use crate::delta::{gaps, length};
use crate::digest::{Digest, Unhashed};
use crate::metadata::{Attributes, Kind, Metadata};
use crate::side::{Finished, Reader, Side, Start, Writer};
use crate::{Error, name};

/// How often a source that changes under the copy is tried.
const ATTEMPTS: usize = 3;
/// What a partial file's owner needs in order to hash and read it.
const OWNER_ACCESS: u32 = 0o600;

/// One try at copying a file, into a partial file that no other try ever opens for writing.
pub(super) struct Attempt<'a, S: Side, T: Side> {
    pub job: &'a Job<'a, S, T>,
    pub item: &'a Item,
    pub from: &'a [u8],
    pub to: &'a [u8],
    pub partial: Vec<u8>,
    /// The source, as it was seen before this try.
    pub source: Metadata,
    pub piece: u32,
    /// The old file that parts are taken from. By default there is none.
    base: Base,
}

/// How a try ended, short of an error.
enum Staged {
    Whole(Whole),
    /// The source is now like this.
    Changed(Metadata),
}

/// A partial file that has all of its source.
struct Whole {
    /// How many bytes came from the base.
    reused: u64,
    finished: Finished,
    /// What verifying it gave, if that was tried.
    digest: Option<Result<Digest, Unhashed>>,
}

impl<S: Side, T: Side> Job<'_, S, T> {
    /// Copies `item` to the path `to`, and starts again if its source changes meanwhile.
    pub(super) async fn copy_file(
        &self,
        item: &Item,
        to: &[u8],
        finishing: Finishing<'_>,
    ) -> Result<(), Error> {
        let piece = self.context.piece_length().await?;
        let _room = self.room_for(item.source.size).await;
        let from = &self.source.path(&item.path);
        let mut source = item.source;
        let mut last_try = None;
        for _ in 0..ATTEMPTS {
            let partial = name::new_partial(to);
            let base = Base::default();
            let mut attempt = Attempt { job: self, item, from, to, partial, source, piece, base };
            match attempt.stage(last_try.take()).await {
                Ok(Staged::Whole(whole)) => return attempt.put_in_place(whole, finishing).await,
                Ok(Staged::Changed(now)) => {
                    last_try = Some(Leftover { path: attempt.partial, metadata: source });
                    source = now;
                }
                Err(error) => return Err(attempt.abandon(error).await),
            }
        }
        leftovers::remove(&self.target.side, last_try.as_slice()).await?;
        Err(Error::SourceChanged(name::show(from)))
    }
}

impl<S: Side, T: Side> Attempt<'_, S, T> {
    /// Fills and checks the partial file, and removes that of the `last_try` or of earlier transfers.
    async fn stage(&mut self, last_try: Option<Leftover>) -> Result<Staged, Error> {
        if self.source.size < REUSE_FROM || self.job.context.transfer.force {
            // Nothing is reused, so the copy need not wait for the leftovers to be listed.
            let target = &self.job.target.side;
            let cleared =
                async { leftovers::remove(target, &self.leftovers(last_try).await?).await };
            let (cleared, staged) = tokio::join!(cleared, self.fill_and_check(&[]));
            return cleared.and(staged);
        }
        let is_first_try = last_try.is_none();
        let leftovers = self.leftovers(last_try).await?;
        self.base = Box::pin(self.choose_base(&leftovers)).await?;
        self.base.is_resumed &= is_first_try;
        self.fill_and_check(&leftovers).await
    }

    async fn leftovers(&self, last_try: Option<Leftover>) -> Result<Vec<Leftover>, Error> {
        let mut leftovers = match last_try {
            Some(leftover) => vec![leftover],
            None => self.job.leftovers().await?.of(self.to),
        };
        leftovers.retain(|leftover| leftover.path != self.partial);
        Ok(leftovers)
    }

    /// What was only guessed is verified whatever the settings say.
    fn verifies(&self) -> bool {
        self.job.context.settings.verify || !self.base.guess.ranges.is_empty()
    }

    /// Fills the partial file while the source is hashed, and repairs it if it was wrongly guessed.
    async fn fill_and_check(&self, leftovers: &[Leftover]) -> Result<Staged, Error> {
        let (source, size) = (&self.job.source.side, self.source.size);
        // Matching digests prove a copy of one piece. A longer one may have been torn by a change.
        let is_long = size > self.piece.into();
        let expected = OptionFuture::from(self.verifies().then(|| source.digest(self.from, size)));
        let written = async {
            let mut whole = self.fill(leftovers).await?;
            let hashed = OptionFuture::from(whole.as_mut().map(|whole| self.hash_if_useful(whole)));
            let change = OptionFuture::from(is_long.then(|| self.changed_source()));
            let (_, change) = tokio::join!(hashed, change);
            Ok::<_, Error>((whole, change.transpose()?.flatten()))
        };
        let (expected, (mut whole, mut change)) = tokio::try_join!(expected.map(Ok), written)?;
        let matches = |whole: &Option<Whole>| match (&expected, &whole.as_ref()?.digest) {
            (Some(Ok(expected)), Some(Ok(actual))) => Some(expected == actual),
            _ => None,
        };
        // Without digests, the look at the source that a long file has had is all there is to do.
        let is_checked = matches(&whole) == Some(true) || (is_long && !self.verifies());
        if change.is_none() && !is_checked {
            if let Some(guessed) = whole.take_if(|whole| whole.reused > 0) {
                whole = Box::pin(self.repair(guessed)).await?;
            }
            change = self.changed_source().await?;
        }

        if let Some(now) = change {
            return Ok(Staged::Changed(now));
        }
        if matches(&whole) == Some(false) {
            return Err(Error::ChecksumMismatch(name::show(self.to)));
        }
        let Some(mut whole) = whole else {
            let why =
                "is not as long as it claims; if it is under /proc or /sys, read it with a command";
            return Err(Error::Unsuitable(format!("{} {why}", name::show(self.from))));
        };
        if let Some(Err(why)) = expected {
            whole.digest = Some(Err(why));
        }
        Ok(Staged::Whole(whole))
    }

    async fn hash_if_useful(&self, whole: &mut Whole) {
        let is_known_wrong = whole.reused > 0 && self.base.needs_repair;
        if self.verifies() && whole.digest.is_none() && !is_known_wrong {
            self.hash(whole).await;
        }
    }

    async fn hash(&self, whole: &mut Whole) {
        whole.digest = Some(self.job.target.side.digest(&self.partial, self.source.size).await);
    }

    /// The source's metadata, if it is no longer what this try started from.
    async fn changed_source(&self) -> Result<Option<Metadata>, Error> {
        match self.job.source.side.metadata(self.from).await? {
            Some(now) if now == self.source => Ok(None),
            Some(now) if now.kind == Kind::File => Ok(Some(now)),
            _ => Err(Error::SourceChanged(name::show(self.from))),
        }
    }

    /// Writes the partial file. `None` means that the source turned out to have another length.
    async fn fill(&self, leftovers: &[Leftover]) -> Result<Option<Whole>, Error> {
        let Self { job, base, .. } = self;
        let size = self.source.size;
        let target = &job.target.side;
        let to_send = size - base.guess.length();
        let created = async {
            if base.guess.ranges.is_empty() {
                return Ok((target.create(&self.partial, size, Start::New).await?, false));
            }
            let ranges = &base.guess.ranges;
            Box::pin(target.create_from(&self.partial, to_send, &base.path, ranges)).await
        };
        let (reader, created) = tokio::join!(job.source.side.open(self.from, to_send), created);
        let (reader, (writer, has_copied)) = (reader?, created?);
        leftovers::remove(target, leftovers).await?;
        // Generated files, such as those of /proc, claim to be empty.
        if size == 0 && !reader.read(0, 1).await?.is_empty() {
            return Ok(None);
        }
        let copied = if has_copied { &base.guess.ranges[..] } else { &[] };
        let missing = gaps(copied.iter().map(|range| range.range()), size);
        let reused = size - length(&missing);
        job.context.meter.add_spared(reused);
        let finished = self.send(reader, writer, missing, self.verifies()).await?;
        Ok(finished.map(|finished| Whole { reused, finished, digest: finished.digest.map(Ok) }))
    }

    /// Sends the ranges that were guessed wrongly, and hashes the file again.
    async fn repair(&self, guessed: Whole) -> Result<Option<Whole>, Error> {
        let Self { job, from, .. } = *self;
        let wrong = self.wrong_ranges(&self.base.guess.ranges).await;
        let to_send = length(&wrong);
        let (reader, writer) = tokio::try_join!(
            job.source.side.open(from, to_send),
            job.target.side.create(&self.partial, to_send, Start::Existing)
        )?;
        let finished = self.send(reader, writer, wrong, false).await?;
        let Some(finished) = finished else { return Ok(None) };
        let reused = guessed.reused.saturating_sub(to_send);
        let mut whole = Whole { reused, finished, digest: None };
        self.hash(&mut whole).await;
        Ok(Some(whole))
    }

    /// Sends the `ranges` and closes both files. `None` means that the source ended early.
    async fn send(
        &self,
        reader: S::Reader,
        mut writer: T::Writer,
        ranges: Vec<Range<u64>>,
        hash: bool,
    ) -> Result<Option<Finished>, Error> {
        if !pump(self.job.context, &reader, &mut writer, ranges, self.piece).await? {
            return Ok(None);
        }
        drop(reader);
        writer.finish(self.while_partial(), hash).await.map(Some)
    }

    async fn put_in_place(&self, whole: Whole, finishing: Finishing<'_>) -> Result<(), Error> {
        if whole.finished.has_mode_and_time && self.wanted() != self.while_partial() {
            self.job.try_to_set(self.item, &self.partial, self.wanted()).await?;
        }
        let renamed = self.job.target.side.rename(&self.partial, self.to);
        if T::KEEPS_ORDER {
            drop(finishing);
        }
        if let Err(error) = renamed.await {
            return Err(self.abandon(error).await);
        }
        self.record(whole);
        Ok(())
    }

    /// Removes the partial file after `error`, unless the link was lost: then it is worth resuming.
    async fn abandon(&self, error: Error) -> Error {
        if !error.ends_transfer() {
            let _ = self.job.target.side.remove(&self.partial).await;
        }
        error
    }

    fn record(&self, whole: Whole) {
        let digest = whole.digest.clone().and_then(Result::ok);
        self.job.note_in_place(self.item, self.source, digest);
        let shown = || self.job.show(&self.item.path);
        let mut outcome = lock(&self.job.outcome);
        if self.base.is_resumed && whole.reused > 0 {
            outcome.report.resumed_from += whole.reused;
            outcome.report.resumed_files += 1;
        } else {
            outcome.report.reused += whole.reused;
        }
        if !whole.finished.has_mode_and_time {
            outcome.attributes_lost.push(shown());
        }
        if !whole.finished.has_owner {
            outcome.owners_lost.push(shown());
        }
        if let Some(Err(why)) = whole.digest {
            outcome.unhashed.get_or_insert(why);
        }
    }

    fn wanted(&self) -> Attributes {
        Attributes { modified: self.source.attributes.modified, ..self.item.wanted() }
    }

    fn while_partial(&self) -> Attributes {
        let wanted = self.wanted();
        Attributes { mode: wanted.mode.map(|mode| mode | OWNER_ACCESS), ..wanted }
    }
}
