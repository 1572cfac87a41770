//! Finds where a partial file that was built on guesses differs from its source.

use std::ops::Range;

use futures_util::{StreamExt, TryStreamExt, stream};

use super::file::Attempt;
use crate::Error;
use crate::delta::{Reuse, UNIT, length};
use crate::digest::{Digest, Hashing};
use crate::side::{Reader, Side, cut, pieces};

/// Into how many parts each round cuts a range that differs.
const FAN_OUT: u64 = 16;
/// The most parts in one round. Each costs two remote processes.
const MOST_PARTS: u64 = 512;
/// Sending this much takes no longer than another round.
const NARROW_ENOUGH: u64 = 512 << 10;
/// How many pieces are in flight while a partial file is read back.
const READ_AHEAD: usize = 16;

impl<S: Side, T: Side> Attempt<'_, S, T> {
    /// The parts of the `reused` ranges that are wrong, or that cannot be shown to be right.
    pub(super) async fn wrong_ranges(&self, reused: &[Reuse]) -> Vec<Range<u64>> {
        let mut suspects = aligned(reused, self.source.size);
        // Without a shell the file is read back. That costs the same however small the parts are,
        // so there is only one round.
        let has_shell = self.job.context.channels().shell().await.is_ok();
        let mut count = if has_shell { FAN_OUT } else { MOST_PARTS };
        loop {
            let part_length = length(&suspects).div_ceil(count).next_multiple_of(UNIT).max(UNIT);
            let parts: Vec<_> =
                suspects.iter().flat_map(|it| cut(it.clone(), part_length)).collect();
            let Some(wrong) = self.differing(&parts).await else { return suspects };
            let is_mostly_wrong = count > FAN_OUT && wrong.len() * 4 > parts.len() * 3;
            suspects = wrong;
            count = (suspects.len() as u64 * FAN_OUT).min(MOST_PARTS);
            let can_narrow = part_length > UNIT && count >= suspects.len() as u64 * 4;
            if length(&suspects) <= NARROW_ENOUGH || is_mostly_wrong || !can_narrow || !has_shell {
                return suspects;
            }
        }
    }

    /// Those of the `parts` whose digests differ, or `None` if that cannot be told.
    async fn differing(&self, parts: &[Range<u64>]) -> Option<Vec<Range<u64>>> {
        let source = &self.job.source.side;
        let wanted = async { source.range_digests(self.from, parts).await.or(Err(())) };
        let found = async {
            match self.job.target.side.range_digests(&self.partial, parts).await {
                Ok(digests) => Ok(digests),
                // Most links receive faster than they send, so this still beats starting again.
                Err(_) => self.read_back(parts).await.or(Err(())),
            }
        };
        let (wanted, found) = tokio::try_join!(wanted, found).ok()?;
        let wrong = (0..parts.len()).filter(|&index| wanted[index] != found[index]);
        Some(wrong.map(|index| parts[index].clone()).collect())
    }

    async fn read_back(&self, parts: &[Range<u64>]) -> Result<Vec<Digest>, Error> {
        let reader = &self.job.target.side.open(&self.partial, self.source.size).await?;
        let reads = parts.iter().flat_map(move |part| {
            pieces(part.clone(), self.piece).map(move |(offset, length)| async move {
                let ends_part = offset + u64::from(length) == part.end;
                Ok::<_, Error>((reader.read(offset, length).await?, ends_part))
            })
        });
        let mut replies = stream::iter(reads).buffered(READ_AHEAD).boxed();
        let mut digests = Vec::new();
        let mut hashing = Hashing::default();
        while let Some((data, ends_part)) = replies.try_next().await? {
            self.job.context.meter.note_activity();
            hashing.update(&data);
            if ends_part {
                digests.push(std::mem::take(&mut hashing).finish());
            }
        }
        Ok(digests)
    }
}

/// The ranges' places in the new file, widened to whole units and joined where they then meet.
fn aligned(ranges: &[Reuse], size: u64) -> Vec<Range<u64>> {
    let mut joined: Vec<Range<u64>> = Vec::new();
    for range in ranges.iter().map(|range| range.range()) {
        let start = range.start - range.start % UNIT;
        let end = range.end.next_multiple_of(UNIT).min(size);
        match joined.last_mut() {
            Some(last) if start <= last.end => last.end = end,
            _ => joined.push(start..end),
        }
    }
    joined
}
