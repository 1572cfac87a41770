//! Collects the spans to mask and writes the result, in as many steps as the caller likes.

use crate::{
    MASK,
    anchor::{self, Anchor},
    bytes::{Bytes, Span},
    find::{self, Found, block::Block},
    known::KnownSecrets,
};

/// How far a matcher sees back from its anchor.
pub(crate) const LOOK_BEHIND: usize = 256;
/// How far a matcher sees ahead, if the line is that long.
pub(crate) const LOOK_AHEAD: usize = 64 << 10;

/// Progress through one text, which may grow at its end between steps.
#[derive(Default)]
pub(crate) struct Scanner {
    scanned: usize,
    written: usize,
    /// Secrets found and not yet written, in no order, and maybe overlapping.
    spans: Vec<Span>,
    /// The found secret that ends last. Anchors inside it are skipped.
    covered: Span,
    block: Option<Block>,
}

impl Scanner {
    pub(crate) fn scanned(&self) -> usize {
        self.scanned
    }

    pub(crate) fn found_nothing(&self) -> bool {
        self.spans.is_empty()
    }

    /// Examines the anchors before `until`, which must be the start of a line, the end of all input,
    /// or at least `LOOK_AHEAD` before the end of `text`.
    pub(crate) fn scan(&mut self, text: &[u8], until: usize, known: &KnownSecrets) {
        let mut line_end = 0;
        anchor::each(text, self.scanned, until, |at, anchor| {
            if self.covered.contains(&at) && !matches!(anchor, Anchor::KeyHeader) {
                return;
            }
            if line_end <= at {
                line_end =
                    memchr::memchr(b'\n', &text[at..]).map_or(text.len(), |length| at + length);
            }
            let start = at.saturating_sub(LOOK_BEHIND);
            match find::at_anchor(anchor, &text[start..line_end.min(at + LOOK_AHEAD)], at - start) {
                Some(Found::Secret(span)) => self.add(start + span.start..start + span.end),
                Some(Found::Block(kind, opening_end)) => {
                    self.follow_block(text, at);
                    self.block = Some(Block::new(kind, start + opening_end));
                }
                None => {}
            }
        });
        self.follow_block(text, until);
        known.find(text, self.scanned..until, &mut self.spans);
        self.scanned = until;
    }

    fn add(&mut self, span: Span) {
        if span.end > self.covered.end {
            self.covered = span.clone();
        }
        self.spans.push(span);
    }

    fn follow_block(&mut self, text: &[u8], until: usize) {
        self.block = self.block.take().and_then(|block| block.follow(text, until, &mut self.spans));
    }

    /// Appends the text before `until`, masked, and returns the number of masks.
    /// No later scan may find a secret that starts before `until`.
    pub(crate) fn write(&mut self, text: &[u8], until: usize, output: &mut Vec<u8>) -> usize {
        self.spans.sort_unstable_by_key(|span| span.start);
        let due = self.spans.partition_point(|span| span.start < until);
        let mut masks = 0;
        for span in self.spans.drain(..due) {
            if span.start >= self.written {
                output.extend_from_slice(&text[self.written..span.start]);
                output.extend_from_slice(MASK.as_bytes());
                masks += 1;
            }
            self.written = self.written.max(span.end);
        }
        output.extend_from_slice(text.head(until).rest(self.written));
        self.written = self.written.max(until);
        masks
    }

    /// Says how many bytes at the start of the text are no longer needed, and counts from there on.
    pub(crate) fn forget(&mut self) -> usize {
        let length = self.scanned.saturating_sub(LOOK_BEHIND).min(self.written);
        let cursor = self.block.as_mut().map(|block| &mut block.cursor);
        let ends = self
            .spans
            .iter_mut()
            .chain([&mut self.covered])
            .flat_map(|span| [&mut span.start, &mut span.end]);
        for position in ends.chain([&mut self.scanned, &mut self.written]).chain(cursor) {
            *position = position.saturating_sub(length);
        }
        length
    }
}
