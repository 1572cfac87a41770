//! Finds where a partial file that was built on guesses differs from its source.

use std::ops::Range;

use futures_util::{StreamExt, TryStreamExt, stream};

use super::Job;
use crate::Error;
use crate::delta::{Reuse, UNIT};
use crate::digest::{Digest, Hashing};
use crate::side::{Reader, Side, cut};

/// Into how many parts each round cuts a range that differs.
const FAN_OUT: u64 = 16;
/// The most parts in one round. Each costs two remote processes.
const MOST_PARTS: u64 = 512;
/// Sending this much takes no longer than another round.
const NARROW_ENOUGH: u64 = 512 << 10;
/// How many pieces are in flight while a partial file is read back.
const READ_AHEAD: usize = 16;

/// A source and its partial file, both `size` bytes long.
pub(super) struct Pair<'a, S: Side, T: Side> {
    pub from: &'a S::Path,
    pub partial: &'a T::Path,
    pub size: u64,
    pub piece: u32,
}

impl<S: Side, T: Side> Job<'_, S, T> {
    /// The parts of the `reused` ranges that are wrong, or that cannot be shown to be right.
    pub(super) async fn wrong_ranges(
        &self,
        pair: &Pair<'_, S, T>,
        reused: &[Reuse],
    ) -> Vec<Range<u64>> {
        let mut suspects = aligned(reused, pair.size);
        // Reading back costs the same however finely it is compared, so it is done once.
        let has_shell = self.context.ends.remote.side.channels.shell().await.is_ok();
        let mut count = if has_shell { FAN_OUT } else { MOST_PARTS };
        loop {
            let part_length = length(&suspects).div_ceil(count).next_multiple_of(UNIT).max(UNIT);
            let parts: Vec<_> =
                suspects.iter().flat_map(|it| cut(it.clone(), part_length)).collect();
            let Some(wrong) = self.differing(pair, &parts).await else { return suspects };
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
    async fn differing(
        &self,
        pair: &Pair<'_, S, T>,
        parts: &[Range<u64>],
    ) -> Option<Vec<Range<u64>>> {
        let wanted = async { self.source.side.range_digests(pair.from, parts).await.or(Err(())) };
        let found = async {
            match self.target.side.range_digests(pair.partial, parts).await {
                Ok(digests) => Ok(digests),
                // Most links receive faster than they send, so this still beats starting again.
                Err(_) => self.read_back(pair, parts).await.or(Err(())),
            }
        };
        let (wanted, found) = tokio::try_join!(wanted, found).ok()?;
        let wrong = (0..parts.len()).filter(|&index| wanted[index] != found[index]);
        Some(wrong.map(|index| parts[index].clone()).collect())
    }

    async fn read_back(
        &self,
        pair: &Pair<'_, S, T>,
        parts: &[Range<u64>],
    ) -> Result<Vec<Digest>, Error> {
        let reader = &self.target.side.open(pair.partial, pair.size).await?;
        let reads = parts.iter().flat_map(move |part| {
            cut(part.clone(), pair.piece.into()).map(move |piece| async move {
                let length = u32::try_from(piece.end - piece.start).unwrap_or(pair.piece);
                Ok::<_, Error>((reader.read(piece.start, length).await?, piece.end == part.end))
            })
        });
        let mut pieces = stream::iter(reads).buffered(READ_AHEAD).boxed();
        let mut digests = Vec::new();
        let mut hashing = Hashing::default();
        while let Some((data, ends_part)) = pieces.try_next().await? {
            self.context.meter.note_activity();
            hashing.update(&data);
            if ends_part {
                digests.push(std::mem::take(&mut hashing).finish());
            }
        }
        Ok(digests)
    }
}

pub(super) fn length(ranges: &[Range<u64>]) -> u64 {
    ranges.iter().map(|range| range.end - range.start).sum()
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
