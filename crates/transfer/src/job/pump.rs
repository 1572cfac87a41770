//! Moves bytes from a reader to a writer without waiting between pieces.

use std::ops::Range;
use std::sync::Arc;

use tokio::sync::{Semaphore, mpsc};

use super::Context;
use crate::Error;
use crate::side::{Reader, Writer, pieces};

/// The most requests in flight for one file, however small its pieces are.
const MOST_REQUESTS: usize = 4096;

/// Moves the `ranges`, reading ahead as far as the window allows.
/// Returns false if the source ends early.
pub(super) async fn pump(
    context: &Context<'_>,
    reader: &impl Reader,
    writer: &mut impl Writer,
    ranges: Vec<Range<u64>>,
    piece_length: u32,
) -> Result<bool, Error> {
    let requests = context.settings.requests_per_file.unwrap_or(MOST_REQUESTS);
    let turns = Arc::new(Semaphore::new(requests.clamp(1, MOST_REQUESTS)));
    let channels = context.channels();
    let window = if context.is_upload() { &channels.upward } else { &channels.downward };
    let (started, mut under_way) = mpsc::unbounded_channel();
    let read_ahead = async move {
        for (offset, length) in ranges.into_iter().flat_map(|range| pieces(range, piece_length)) {
            let permit = window.admit(length, &turns, &context.meter).await;
            let data = Box::pin(reader.read(offset, length));
            let _ = started.send((offset, length, data, permit));
        }
        drop(started);
        std::future::pending().await
    };
    let write = async {
        while let Some((offset, length, data, permit)) = under_way.recv().await {
            let data = data.await?;
            if data.len() < length as usize {
                return Ok(false);
            }
            writer.write(offset, data, permit).await?;
        }
        Ok(true)
    };
    tokio::select! { biased; never = read_ahead => never, written = write => written }
}
