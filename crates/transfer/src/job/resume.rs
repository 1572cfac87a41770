//! Finds out how much of a partial file can be kept.

use std::ops::Range;

use futures_util::{StreamExt, TryStreamExt, stream};

use super::Job;
use crate::Error;
use crate::digest::{Digest, Hashing};
use crate::side::{Blocks, Reader, Side, cut};

/// How many pieces are in flight while a partial file is read back.
const READ_AHEAD: usize = 16;

impl<S: Side, T: Side> Job<'_, S, T> {
    /// The blocks in which `partial` differs from the source, or `None` if that cannot be told.
    pub(super) async fn differing(
        &self,
        from: &S::Path,
        partial: &T::Path,
        blocks: Blocks,
        piece: u32,
    ) -> Option<Vec<Range<u64>>> {
        let wanted = async { self.source.side.block_digests(from, blocks).await.or(Err(())) };
        let found = async {
            match self.target.side.block_digests(partial, blocks).await {
                Ok(digests) => Ok(digests),
                // Most links receive faster than they send, so this still beats starting again.
                Err(_) => self.read_back(partial, blocks, piece).await.or(Err(())),
            }
        };
        let (wanted, found) = tokio::try_join!(wanted, found).ok()?;
        let compared = blocks.ranges().zip(wanted.into_iter().zip(found));
        Some(
            compared
                .filter(|(_, (wanted, found))| wanted != found)
                .map(|(block, _)| block)
                .collect(),
        )
    }

    async fn read_back(
        &self,
        partial: &T::Path,
        blocks: Blocks,
        piece: u32,
    ) -> Result<Vec<Digest>, Error> {
        let reader = &self.target.side.open(partial, blocks.length).await?;
        let reads = blocks.ranges().flat_map(move |block| {
            cut(block.clone(), piece.into()).map(move |part| async move {
                let length = u32::try_from(part.end - part.start).unwrap_or(piece);
                Ok::<_, Error>((reader.read(part.start, length).await?, part.end == block.end))
            })
        });
        let mut pieces = stream::iter(reads).buffered(READ_AHEAD).boxed();
        let (mut digests, mut hashing) = (Vec::new(), Hashing::default());
        while let Some((data, ends_block)) = pieces.try_next().await? {
            self.pace.meter.note_activity();
            hashing.update(&data);
            if ends_block {
                digests.push(std::mem::take(&mut hashing).finish());
            }
        }
        Ok(digests)
    }
}
