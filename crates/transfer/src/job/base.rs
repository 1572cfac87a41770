//! Picks the old file that a new one takes most of its content from.

use super::Content;
use super::file::Attempt;
use super::leftovers::Leftover;
use crate::Error;
use crate::delta::Guess;
use crate::metadata::{Kind, Metadata};
use crate::side::Side;

/// A smaller file is sent whole: looking for parts to reuse takes two round trips.
pub(super) const REUSE_FROM: u64 = 1 << 20;

/// The old target, or a file beside it, that probably has parts of the source.
#[derive(Default)]
pub(super) struct Base {
    pub path: Vec<u8>,
    pub guess: Guess,
    /// Whether it is the partial file of an earlier transfer.
    pub is_resumed: bool,
    /// It is known to differ from the source although every sample matches, so the guess is wrong.
    pub needs_repair: bool,
}

impl<S: Side, T: Side> Attempt<'_, S, T> {
    /// The longest leftover or the old target, whichever has more of the source.
    pub(super) async fn choose_base(&self, leftovers: &[Leftover]) -> Result<Base, Error> {
        let Self { item, from, to, source, .. } = *self;
        let context = self.job.context;
        let is_useful = |old: &Metadata| old.kind == Kind::File && old.size >= REUSE_FROM / 4;
        let useful = leftovers.iter().filter(|leftover| is_useful(&leftover.metadata));
        let leftover = useful.max_by_key(|leftover| leftover.metadata.size);
        let target = item.target.filter(is_useful);
        let mut best = Base::default();
        if leftover.is_none() && target.is_none() {
            return Ok(best);
        }
        // Without a shell, a guess is checked by reading it back. That pays only for a resumed upload.
        let has_shell = context.channels().shell().await.is_ok();
        if has_shell && let Some(old) = target {
            best.path = to.to_vec();
            best.guess = match &item.content {
                Content::Similar(guess) if source == item.source => Guess::clone(guess),
                _ => context.guess((from, source), (to, old)).await?,
            };
            let was_hashed = matches!(item.content, Content::Similar(_)) && old.size == source.size;
            best.needs_repair = was_hashed && !best.guess.differs;
        }
        if (has_shell || context.is_upload())
            && let Some(Leftover { path, metadata }) = leftover
        {
            let guess = context.guess((from, source), (path, *metadata)).await?;
            if guess.length() > best.guess.length() {
                best = Base { path: path.clone(), guess, is_resumed: true, needs_repair: false };
            }
        }
        // A file that has grown since it was looked at may have matches past the expected end.
        best.guess.ranges.retain(|range| range.range().end <= source.size);
        Ok(best)
    }
}
