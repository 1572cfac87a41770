//! Picks the old file that a new one takes most of its content from.

use super::leftovers::Leftover;
use super::{Content, Item, Job};
use crate::delta::Guess;
use crate::metadata::{Kind, Metadata};
use crate::side::Side;
use crate::{Direction, Error};

/// A smaller file is sent whole: looking for parts to reuse takes two round trips.
pub(super) const REUSE_FROM: u64 = 1 << 20;

/// A file beside the target that probably has parts of the source.
#[derive(Default)]
pub(super) struct Base {
    pub name: Vec<u8>,
    pub guess: Guess,
    pub is_leftover: bool,
    /// It is known to differ from the source although every sample matches, so the guess is wrong.
    pub needs_repair: bool,
}

impl<S: Side, T: Side> Job<'_, S, T> {
    /// The longest leftover or the old target, whichever has more of the `source`.
    pub(super) async fn choose_base(
        &self,
        item: &Item,
        source: Metadata,
        leftovers: &[Leftover],
    ) -> Result<Base, Error> {
        let ends = self.context.ends;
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
            best.name = T::split(&self.target.path(&item.path)).1.to_vec();
            best.guess = match &item.content {
                Content::Similar(guess) if source == item.source => Guess::clone(guess),
                _ => ends.guess(&item.path, source, &best.name, old).await?,
            };
            let was_hashed = matches!(item.content, Content::Similar(_)) && old.size == source.size;
            best.needs_repair = was_hashed && !best.guess.differs;
        }
        if (has_shell || ends.direction == Direction::Upload)
            && let Some(Leftover { name, metadata }) = leftover
        {
            let guess = ends.guess(&item.path, source, name, *metadata).await?;
            if guess.length() > best.guess.length() {
                best = Base { name: name.clone(), guess, is_leftover: true, needs_repair: false };
            }
        }
        // A file that has grown since it was looked at may have matches past the expected end.
        best.guess.ranges.retain(|range| range.range().end <= source.size);
        Ok(best)
    }
}
