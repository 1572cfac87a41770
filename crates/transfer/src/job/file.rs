//! Copies one file: write beside the target, verify, then rename.

use std::ops::Range;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::OptionFuture;
use tokio::sync::{Semaphore, mpsc};

use super::{Item, Job};
use crate::Error;
use crate::digest::{Digest, Unhashed};
use crate::metadata::{Attributes, Kind, Metadata};
use crate::side::{Blocks, Reader, Side, Start, Writer, cut};
use crate::task::lock;

/// How often a source that changes under the copy is tried.
const ATTEMPTS: usize = 3;
/// What a partial file's owner needs in order to hash and resume it.
const OWNER_ACCESS: u32 = 0o600;
/// The most requests in flight for one file, however small its pieces are.
const MOST_REQUESTS: usize = 4096;

/// One try at copying a file.
struct Attempt<'a, S: Side, T: Side> {
    job: &'a Job<'a, S, T>,
    from: &'a S::Path,
    partial: &'a T::Path,
    /// The source, as it was seen before this try.
    source: Metadata,
    wanted: Attributes,
    piece: u32,
}

/// How a try ended, short of an error.
enum Staged {
    /// The partial file is whole, and this is what verifying it gave.
    Whole { kept: u64, attributes_kept: bool, digest: Option<Result<Digest, Unhashed>> },
    /// The source is now like this.
    Changed(Metadata),
}

impl<S: Side, T: Side> Job<'_, S, T> {
    pub(super) async fn copy_file(
        &self,
        item: &Item,
        from: &S::Path,
        to: &T::Path,
        piece: u32,
    ) -> Result<(), Error> {
        let _turn = self.turn(item.source.size).await;
        let partial = T::partial(to);
        let (source, wanted) = (item.source, item.wanted());
        let attempt = Attempt { job: self, from, partial: &partial, source, wanted, piece };
        let copied = attempt.copy_to(to).await;
        // What a lost link left is worth resuming. What filled a disk or failed its check is not.
        if copied.as_ref().is_err_and(|error| !error.ends_link()) {
            let _ = self.target.side.remove(&partial).await;
        }
        copied
    }
}

impl<S: Side, T: Side> Attempt<'_, S, T> {
    async fn copy_to(mut self, to: &T::Path) -> Result<(), Error> {
        let (job, target) = (self.job, &self.job.target.side);
        let mut resumed = None;
        for _ in 0..ATTEMPTS {
            let (kept, attributes_kept, digest) = match self.stage(to).await? {
                Staged::Whole { kept, attributes_kept, digest } => (kept, attributes_kept, digest),
                Staged::Changed(now) => {
                    (self.source, self.wanted.modified) = (now, now.attributes.modified);
                    // From here on, what is kept was sent by this very transfer.
                    resumed = Some(0);
                    continue;
                }
            };
            if attributes_kept && self.wanted != self.while_partial() {
                job.try_to_set(target.set_attributes(self.partial, self.wanted)).await?;
            }
            target.rename(self.partial, to).await?;

            let (mut outcome, resumed) = (lock(&job.outcome), resumed.unwrap_or(kept));
            outcome.resumed_bytes += resumed;
            outcome.resumed_files += u64::from(resumed > 0);
            outcome.attributes_lost += u64::from(!attributes_kept);
            match digest {
                Some(Ok(digest)) => outcome.digest = Some(digest),
                Some(Err(why)) => drop(outcome.unhashed.get_or_insert(why)),
                None => {}
            }
            return Ok(());
        }
        Err(Error::SourceChanged(S::show(self.from)))
    }

    /// Fills the partial file and checks it. The source is hashed while it is being sent.
    async fn stage(&self, to: &T::Path) -> Result<Staged, Error> {
        let (source, target, size) =
            (&self.job.source.side, &self.job.target.side, self.source.size);
        let verify = self.job.pace.settings.verify;
        let expected = OptionFuture::from(verify.then(|| source.digest(self.from, size))).map(Ok);
        let written = async {
            let filled = self.fill().await?;
            let check = verify && filled.is_some();
            let actual = OptionFuture::from(check.then(|| target.digest(self.partial, size))).await;
            Ok::<_, Error>((filled, actual))
        };
        let (expected, (filled, actual)) = tokio::try_join!(expected, written)?;
        let digests = expected.zip(actual).map(|(expected, actual)| Ok((expected?, actual?)));
        let matched =
            digests.as_ref().and_then(|it| it.as_ref().ok()).map(|(ours, theirs)| ours == theirs);

        // Matching digests prove a copy of one piece, and spare it a round trip.
        if matched != Some(true) || size > self.piece.into() {
            match source.metadata(self.from).await? {
                Some(now) if now == self.source => {}
                Some(now) if now.kind == Kind::File => return Ok(Staged::Changed(now)),
                _ => return Err(Error::SourceChanged(S::show(self.from))),
            }
        }
        let Some((kept, attributes_kept)) = filled else {
            let why =
                "is not as long as it claims; if it is under /proc or /sys, read it with a command";
            return Err(Error::Unsuitable(format!("{} {why}", S::show(self.from))));
        };
        if matched == Some(false) {
            return Err(Error::ChecksumMismatch(T::show(to)));
        }
        let digest = digests.map(|digests| digests.map(|(digest, _)| digest));
        Ok(Staged::Whole { kept, attributes_kept, digest })
    }

    /// Returns how many bytes were kept and whether the attributes were, or `None` if the
    /// source turned out to have another length.
    async fn fill(&self) -> Result<Option<(u64, bool)>, Error> {
        let (reader, opened) = tokio::join!(
            self.job.source.side.open(self.from, self.source.size),
            self.open_partial()
        );
        let (reader, (mut writer, missing)) = (reader?, opened?);
        let kept =
            self.source.size - missing.iter().map(|range| range.end - range.start).sum::<u64>();
        self.job.pace.meter.add_spared(kept);
        // Generated files, such as those of /proc, claim to be empty.
        let hides_content = self.source.size == 0 && !reader.read(0, 1).await?.is_empty();
        if hides_content || !self.pump(&reader, &mut writer, missing).await? {
            return Ok(None);
        }
        drop(reader);
        Ok(Some((kept, writer.finish(self.while_partial()).await?)))
    }

    /// Opens the partial file, and says which ranges it lacks.
    async fn open_partial(&self) -> Result<(T::Writer, Vec<Range<u64>>), Error> {
        let (target, size) = (&self.job.target.side, self.source.size);
        let everything = || Vec::from_iter(Some(0..size));
        let error = match target.create(self.partial, size, Start::New).await {
            Ok(writer) => return Ok((writer, everything())),
            Err(error) => error,
        };
        let Ok(Some(left)) = target.metadata(self.partial).await else { return Err(error) };
        if left.kind == Kind::File
            && !self.job.pace.force
            && let Some(resumed) = Box::pin(self.resume(left.size)).await?
        {
            return Ok(resumed);
        }
        target.remove(self.partial).await?;
        Ok((target.create(self.partial, size, Start::New).await?, everything()))
    }

    /// Takes up a partial file of `length` bytes, keeping the blocks whose digests match.
    async fn resume(&self, length: u64) -> Result<Option<(T::Writer, Vec<Range<u64>>)>, Error> {
        let (target, size) = (&self.job.target.side, self.source.size);
        let blocks = Blocks::within(length.min(size));
        if blocks.length == 0 {
            return Ok(None);
        }
        let Some(mut missing) =
            self.job.differing(self.from, self.partial, blocks, self.piece).await
        else {
            // If that was because the link is gone, this fails, and the partial file is spared.
            return self.job.source.side.metadata(self.from).await.map(|_| None);
        };
        missing.push(blocks.length..size);
        let writer = target.create(self.partial, size, Start::Keeping(blocks.length)).await;
        Ok(writer.ok().map(|writer| (writer, missing)))
    }

    /// Moves the `missing` ranges, reading ahead as far as the window allows.
    /// Returns false if the source ends early.
    async fn pump(
        &self,
        reader: &S::Reader,
        writer: &mut T::Writer,
        missing: Vec<Range<u64>>,
    ) -> Result<bool, Error> {
        let pace = &self.job.pace;
        let requests = pace.settings.requests_per_file.unwrap_or(MOST_REQUESTS);
        let turns = Arc::new(Semaphore::new(requests.clamp(1, MOST_REQUESTS)));
        let (started, mut under_way) = mpsc::unbounded_channel();
        let read_ahead = async move {
            for range in missing {
                for piece in cut(range, self.piece.into()) {
                    let length = u32::try_from(piece.end - piece.start).unwrap_or(self.piece);
                    let ticket = pace.window.admit(length, &turns, pace.meter).await;
                    let data = Box::pin(reader.read(piece.start, length));
                    let _ = started.send((piece.start, length, data, ticket));
                }
            }
            drop(started);
            std::future::pending().await
        };
        let write = async {
            while let Some((offset, length, data, ticket)) = under_way.recv().await {
                let data = data.await?;
                if data.len() < length as usize {
                    return Ok(false);
                }
                writer.write(offset, data, ticket).await?;
            }
            Ok(true)
        };
        tokio::select! { biased; never = read_ahead => never, written = write => written }
    }

    fn while_partial(&self) -> Attributes {
        Attributes { mode: self.wanted.mode.map(|mode| mode | OWNER_ACCESS), ..self.wanted }
    }
}
