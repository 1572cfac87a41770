//! Copies one file: write a new file beside the target, verify it, then rename it.

use std::ops::Range;

use futures_util::FutureExt;
use futures_util::future::OptionFuture;
use handrail_ssh::lock;

use super::base::{Base, REUSE_FROM};
use super::leftovers::{Leftover, Leftovers};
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
    item: &'a Item,
    pub from: &'a S::Path,
    to: &'a T::Path,
    partial_name: Vec<u8>,
    pub partial: T::Path,
    /// The source, as it was seen before this try.
    pub source: Metadata,
    pub piece: u32,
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
    pub(super) async fn copy_file(
        &self,
        item: &Item,
        to: &T::Path,
        in_tree: &Leftovers,
        piece: u32,
        finishing: Finishing<'_>,
    ) -> Result<(), Error> {
        let _turn = self.turn(item.source.size).await;
        let from = &self.source.path(&item.path);
        let mut source = item.source;
        let mut leftovers = None;
        for earlier_tries in 0..ATTEMPTS {
            let partial_name = name::new_partial(T::split(to).1);
            let partial = T::beside(to, &partial_name);
            let attempt =
                Attempt { job: self, item, from, to, partial_name, partial, source, piece };
            let (base, staged) = match attempt.stage(in_tree, leftovers.take()).await {
                Ok(staged) => staged,
                Err(error) => return Err(attempt.abandon(error).await),
            };
            match staged {
                Staged::Whole(whole) => {
                    if let Err(error) = attempt.put_in_place(&whole, finishing).await {
                        return Err(attempt.abandon(error).await);
                    }
                    attempt.record(whole, base.is_leftover && earlier_tries == 0);
                    return Ok(());
                }
                Staged::Changed(now) => {
                    leftovers =
                        Some(vec![Leftover { name: attempt.partial_name, metadata: source }]);
                    source = now;
                }
            }
        }
        self.remove_leftovers(to, &leftovers.unwrap_or_default()).await?;
        Err(Error::SourceChanged(S::show(from)))
    }
}

impl<S: Side, T: Side> Attempt<'_, S, T> {
    /// Fills and checks the partial file, and removes the leftovers, which may be `known` already.
    async fn stage(
        &self,
        in_tree: &Leftovers,
        known: Option<Vec<Leftover>>,
    ) -> Result<(Base, Staged), Error> {
        let job = self.job;
        let leftovers = async {
            let mut leftovers = match known {
                Some(known) => known,
                None => job.find_leftovers(self.item, in_tree).await?,
            };
            leftovers.retain(|leftover| leftover.name != self.partial_name);
            Ok::<_, Error>(leftovers)
        };
        if self.source.size < REUSE_FROM || job.context.transfer.force {
            let base = Base::default();
            let cleared = async { job.remove_leftovers(self.to, &leftovers.await?).await };
            let (cleared, staged) = tokio::join!(cleared, self.fill_and_check(&base, &[]));
            return cleared.and(staged).map(|staged| (base, staged));
        }
        let with_base = async {
            let leftovers = leftovers.await?;
            let base = job.choose_base(self.item, self.source, &leftovers).await?;
            let staged = self.fill_and_check(&base, &leftovers).await?;
            Ok((base, staged))
        };
        Box::pin(with_base).await
    }

    /// The source is hashed while it is being sent.
    async fn fill_and_check(&self, base: &Base, leftovers: &[Leftover]) -> Result<Staged, Error> {
        let (source, size) = (&self.job.source.side, self.source.size);
        // What was only guessed is verified whatever the settings say.
        let verify = self.job.context.settings.verify || !base.guess.ranges.is_empty();
        // Matching digests prove a copy of one piece. A longer one may have been torn by a change.
        let is_long = size > self.piece.into();
        let expected = OptionFuture::from(verify.then(|| source.digest(self.from, size))).map(Ok);
        let written = async {
            let mut whole = self.fill(base, leftovers, verify).await?;
            let hashed = async {
                if let Some(whole) = &mut whole
                    && verify
                    && whole.digest.is_none()
                    && (whole.reused == 0 || !base.needs_repair)
                {
                    self.hash(whole).await;
                }
            };
            let change = OptionFuture::from(is_long.then(|| self.changed_source()));
            let ((), change) = tokio::join!(hashed, change);
            Ok::<_, Error>((whole, change.transpose()?.flatten()))
        };
        let (expected, (mut whole, mut change)) = tokio::try_join!(expected, written)?;
        let matches = |whole: &Option<Whole>| match (&expected, &whole.as_ref()?.digest) {
            (Some(Ok(expected)), Some(Ok(actual))) => Some(expected == actual),
            _ => None,
        };
        if change.is_none() && matches(&whole) != Some(true) && (verify || !is_long) {
            if let Some(guessed) = whole.take_if(|whole| whole.reused > 0) {
                whole = Box::pin(self.repair(base, guessed)).await?;
            }
            change = self.changed_source().await?;
        }

        if let Some(now) = change {
            return Ok(Staged::Changed(now));
        }
        if matches(&whole) == Some(false) {
            return Err(Error::ChecksumMismatch(T::show(self.to)));
        }
        let Some(mut whole) = whole else {
            let why =
                "is not as long as it claims; if it is under /proc or /sys, read it with a command";
            return Err(Error::Unsuitable(format!("{} {why}", S::show(self.from))));
        };
        if let Some(Err(why)) = expected {
            whole.digest = Some(Err(why));
        }
        Ok(Staged::Whole(whole))
    }

    async fn hash(&self, whole: &mut Whole) {
        whole.digest = Some(self.job.target.side.digest(&self.partial, self.source.size).await);
    }

    /// The source's metadata, if it is no longer what this try started from.
    async fn changed_source(&self) -> Result<Option<Metadata>, Error> {
        match self.job.source.side.metadata(self.from).await? {
            Some(now) if now == self.source => Ok(None),
            Some(now) if now.kind == Kind::File => Ok(Some(now)),
            _ => Err(Error::SourceChanged(S::show(self.from))),
        }
    }

    /// Writes the partial file. `None` means that the source turned out to have another length.
    async fn fill(
        &self,
        base: &Base,
        leftovers: &[Leftover],
        verify: bool,
    ) -> Result<Option<Whole>, Error> {
        let (job, size) = (self.job, self.source.size);
        let to_send = size - base.guess.length();
        let created = async {
            if base.guess.ranges.is_empty() {
                return Ok((job.target.side.create(&self.partial, size, Start::New).await?, false));
            }
            let old = T::beside(self.to, &base.name);
            Box::pin(job.target.side.create_from(&self.partial, to_send, &old, &base.guess.ranges))
                .await
        };
        let (reader, created) = tokio::join!(job.source.side.open(self.from, to_send), created);
        let (reader, (writer, has_copied)) = (reader?, created?);
        job.remove_leftovers(self.to, leftovers).await?;
        // Generated files, such as those of /proc, claim to be empty.
        if size == 0 && !reader.read(0, 1).await?.is_empty() {
            return Ok(None);
        }
        let copied = if has_copied { &base.guess.ranges[..] } else { &[] };
        let missing = gaps(copied.iter().map(|range| range.range()), size);
        let reused = size - length(&missing);
        job.context.meter.add_spared(reused);
        let finished = self.send(reader, writer, missing, verify).await?;
        Ok(finished.map(|finished| Whole { reused, finished, digest: finished.digest.map(Ok) }))
    }

    /// Sends the ranges that were guessed wrongly, and hashes the file again.
    async fn repair(&self, base: &Base, guessed: Whole) -> Result<Option<Whole>, Error> {
        let Self { job, from, .. } = *self;
        let wrong = self.wrong_ranges(&base.guess.ranges).await;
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

    async fn put_in_place(&self, whole: &Whole, finishing: Finishing<'_>) -> Result<(), Error> {
        let target = &self.job.target.side;
        if whole.finished.has_mode_and_time && self.wanted() != self.while_partial() {
            let setting = target.set_attributes(&self.partial, self.wanted());
            self.job.try_to_set(&self.item.path, setting).await?;
        }
        let renamed = target.rename(&self.partial, self.to);
        if T::KEEPS_ORDER {
            drop(finishing);
        }
        renamed.await
    }

    /// What a lost link left is worth resuming. What filled a disk or failed its check is not.
    async fn abandon(&self, error: Error) -> Error {
        if !error.ends_transfer() {
            let _ = self.job.target.side.remove(&self.partial).await;
        }
        error
    }

    fn record(&self, whole: Whole, is_resumed: bool) {
        let digest = whole.digest.clone().and_then(Result::ok);
        self.job.note_in_place(self.item, self.source, digest);
        let shown = || self.job.show(&self.item.path);
        let mut outcome = lock(&self.job.outcome);
        if is_resumed && whole.reused > 0 {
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
