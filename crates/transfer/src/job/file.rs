//! Copies one file: write a new file beside the target, verify it, then rename it.

use std::ops::Range;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::OptionFuture;
use tokio::sync::{Semaphore, mpsc};

use super::leftovers::{Leftover, Leftovers};
use super::repair::{Pair, length};
use super::{Content, Finishing, Item, Job};
use crate::delta::{Guess, gaps};
use crate::digest::{Digest, Unhashed};
use crate::metadata::{Attributes, Kind, Metadata};
use crate::side::{Applied, Reader, Side, Start, Writer, cut};
use crate::task::lock;
use crate::{Direction, Error, name};

/// How often a source that changes under the copy is tried.
const ATTEMPTS: usize = 3;
/// What a partial file's owner needs in order to hash and read it.
const OWNER_ACCESS: u32 = 0o600;
/// The most requests in flight for one file, however small its pieces are.
const MOST_REQUESTS: usize = 4096;
/// A smaller file is sent whole: looking for parts to reuse takes three round trips.
const REUSE_FROM: u64 = 1 << 20;

/// One try at copying a file, into a partial file that no other try ever opens for writing.
struct Attempt<'a, S: Side, T: Side> {
    job: &'a Job<'a, S, T>,
    item: &'a Item,
    from: &'a S::Path,
    to: &'a T::Path,
    partial_name: Vec<u8>,
    partial: T::Path,
    /// The source, as it was seen before this try.
    source: Metadata,
    piece: u32,
}

/// A file beside the target that probably has parts of the source.
#[derive(Default)]
struct Base {
    name: Vec<u8>,
    guess: Guess,
    is_leftover: bool,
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
    applied: Applied,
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
            let base = self.choose_base(&leftovers).await?;
            let staged = self.fill_and_check(&base, &leftovers).await?;
            Ok((base, staged))
        };
        Box::pin(with_base).await
    }

    /// The longest leftover or the old target, whichever has more of the source.
    async fn choose_base(&self, leftovers: &[Leftover]) -> Result<Base, Error> {
        let (item, ends) = (self.item, self.job.context.ends);
        let is_useful = |old: &Metadata| old.kind == Kind::File && old.size >= REUSE_FROM / 4;
        let useful = leftovers.iter().filter(|leftover| is_useful(&leftover.metadata));
        let leftover = useful.max_by_key(|leftover| leftover.metadata.size);
        let target = item.target.filter(is_useful);
        let mut best = Base::default();
        if leftover.is_none() && target.is_none() {
            return Ok(best);
        }
        // Without a shell, a guess is checked by reading it back. That pays only for a resumed upload.
        let has_shell = ends.remote.side.channels.shell().await.is_ok();
        if has_shell && let Some(old) = target {
            best.name = T::split(self.to).1.to_vec();
            best.guess = match &item.content {
                Content::Similar(guess) if self.source == item.source => Guess::clone(guess),
                _ => ends.guess(&item.path, self.source, &best.name, old).await?,
            };
        }
        if (has_shell || ends.direction == Direction::Upload)
            && let Some(Leftover { name, metadata }) = leftover
        {
            let guess = ends.guess(&item.path, self.source, name, *metadata).await?;
            if guess.length() > best.guess.length() {
                best = Base { name: name.clone(), guess, is_leftover: true };
            }
        }
        // A file that has grown since it was looked at may have matches past the expected end.
        best.guess.ranges.retain(|range| range.range().end <= self.source.size);
        Ok(best)
    }

    /// The source is hashed while it is being sent.
    async fn fill_and_check(&self, base: &Base, leftovers: &[Leftover]) -> Result<Staged, Error> {
        let (source, size) = (&self.job.source.side, self.source.size);
        // What was only guessed is verified whatever the settings say.
        let verify = self.job.context.settings.verify || !base.guess.ranges.is_empty();
        let expected = OptionFuture::from(verify.then(|| source.digest(self.from, size))).map(Ok);
        let written = async {
            let filled = self.fill(base, leftovers).await?;
            let check = (verify && filled.is_some()).then(|| self.digest());
            Ok::<_, Error>((filled, OptionFuture::from(check).await))
        };
        let (expected, (filled, mut actual)) = tokio::try_join!(expected, written)?;
        let matches = |actual: &Option<Result<Digest, Unhashed>>| match (&expected, actual) {
            (Some(Ok(expected)), Some(Ok(actual))) => Some(expected == actual),
            _ => None,
        };

        let mut whole = filled;
        if matches(&actual) != Some(true)
            && let Some(guessed) = whole.take_if(|whole| whole.reused > 0)
        {
            whole = Box::pin(self.repair(base, guessed)).await?;
            actual = Some(self.digest().await);
        }
        // Matching digests prove a copy of one piece, and spare it a round trip.
        if matches(&actual) != Some(true) || size > self.piece.into() {
            match source.metadata(self.from).await? {
                Some(now) if now == self.source => {}
                Some(now) if now.kind == Kind::File => return Ok(Staged::Changed(now)),
                _ => return Err(Error::SourceChanged(S::show(self.from))),
            }
        }
        let Some(whole) = whole else {
            let why =
                "is not as long as it claims; if it is under /proc or /sys, read it with a command";
            return Err(Error::Unsuitable(format!("{} {why}", S::show(self.from))));
        };
        if matches(&actual) == Some(false) {
            return Err(Error::ChecksumMismatch(T::show(self.to)));
        }
        let digest = expected.zip(actual).map(|(expected, actual)| expected.and(actual));
        Ok(Staged::Whole(Whole { digest, ..whole }))
    }

    async fn digest(&self) -> Result<Digest, Unhashed> {
        self.job.target.side.digest(&self.partial, self.source.size).await
    }

    /// Writes the partial file. `None` means that the source turned out to have another length.
    async fn fill(&self, base: &Base, leftovers: &[Leftover]) -> Result<Option<Whole>, Error> {
        let (job, size) = (self.job, self.source.size);
        let (reader, writer) = self.open(Start::New).await?;
        let mut reused = &base.guess.ranges[..];
        if !reused.is_empty() {
            let old = T::beside(self.to, &base.name);
            match Box::pin(job.target.side.copy_ranges(&old, &self.partial, reused)).await {
                Ok(()) => job.context.meter.add_spared(base.guess.length()),
                Err(error) if error.ends_transfer() => return Err(error),
                Err(_) => reused = &[],
            }
        }
        job.remove_leftovers(self.to, leftovers).await?;
        // Generated files, such as those of /proc, claim to be empty.
        if size == 0 && !reader.read(0, 1).await?.is_empty() {
            return Ok(None);
        }
        let missing = gaps(reused.iter().map(|range| range.range()), size);
        let reused = size - length(&missing);
        let applied = self.send(reader, writer, missing).await?;
        Ok(applied.map(|applied| Whole { reused, applied, digest: None }))
    }

    /// Sends the ranges that were guessed wrongly.
    async fn repair(&self, base: &Base, guessed: Whole) -> Result<Option<Whole>, Error> {
        let Self { from, piece, .. } = *self;
        let pair = Pair { from, partial: &self.partial, size: self.source.size, piece };
        let wrong = self.job.wrong_ranges(&pair, &base.guess.ranges).await;
        let reused = guessed.reused.saturating_sub(length(&wrong));
        let (reader, writer) = self.open(Start::Existing).await?;
        let applied = self.send(reader, writer, wrong).await?;
        Ok(applied.map(|applied| Whole { reused, applied, digest: None }))
    }

    async fn open(&self, start: Start) -> Result<(S::Reader, T::Writer), Error> {
        let (job, size) = (self.job, self.source.size);
        let (reader, writer) = tokio::join!(
            job.source.side.open(self.from, size),
            job.target.side.create(&self.partial, size, start)
        );
        Ok((reader?, writer?))
    }

    /// Moves the `ranges`, reading ahead as far as the window allows, and closes both files.
    /// `None` means that the source ended early.
    async fn send(
        &self,
        reader: S::Reader,
        mut writer: T::Writer,
        ranges: Vec<Range<u64>>,
    ) -> Result<Option<Applied>, Error> {
        let context = &self.job.context;
        let requests = context.settings.requests_per_file.unwrap_or(MOST_REQUESTS);
        let turns = Arc::new(Semaphore::new(requests.clamp(1, MOST_REQUESTS)));
        let is_complete = {
            let (started, mut under_way) = mpsc::unbounded_channel();
            let reader = &reader;
            let read_ahead = async move {
                for range in ranges {
                    for piece in cut(range, self.piece.into()) {
                        let length = u32::try_from(piece.end - piece.start).unwrap_or(self.piece);
                        let permit = context.window.admit(length, &turns, context.meter).await;
                        let data = Box::pin(reader.read(piece.start, length));
                        let _ = started.send((piece.start, length, data, permit));
                    }
                }
                drop(started);
                std::future::pending().await
            };
            let write = async {
                while let Some((offset, length, data, permit)) = under_way.recv().await {
                    let data = data.await?;
                    if data.len() < length as usize {
                        return Ok::<_, Error>(false);
                    }
                    writer.write(offset, data, permit).await?;
                }
                Ok(true)
            };
            tokio::select! { biased; never = read_ahead => never, written = write => written? }
        };
        drop(reader);
        if !is_complete {
            return Ok(None);
        }
        writer.finish(self.while_partial()).await.map(Some)
    }

    async fn put_in_place(&self, whole: &Whole, finishing: Finishing<'_>) -> Result<(), Error> {
        let target = &self.job.target.side;
        if whole.applied.mode_and_time && self.wanted() != self.while_partial() {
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
            outcome.resumed_bytes += whole.reused;
            outcome.resumed_files += 1;
        } else {
            outcome.reused_bytes += whole.reused;
        }
        if !whole.applied.mode_and_time {
            outcome.attributes_lost.push(shown());
        }
        if !whole.applied.owner {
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
