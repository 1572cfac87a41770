//! Collects the secrets of a text, in as many steps as the caller likes.

use crate::anchor::{self, Anchor};
use crate::bytes::{Bytes, Span};
use crate::crowd::Crowd;
use crate::evidence::{Evidence, Match};
use crate::find::block::{Block, Blocks};
use crate::find::key::HeadlessKeys;
use crate::find::table::Table;
use crate::find::{self, Found};
use crate::known::KnownValues;
use crate::mask;

/// How far a matcher sees back from its anchor.
pub(crate) const LOOK_BEHIND: usize = 256;
/// How far a matcher sees ahead, if the line is that long.
pub(crate) const LOOK_AHEAD: usize = 64 << 10;

/// The secrets that the matchers find in `text`, in no order.
pub(crate) fn find_all(text: &[u8]) -> Vec<Match> {
    Scanner::default().scan(text, text.len(), &KnownValues::default())
}

/// Progress through one text, which may grow at its end between steps.
#[derive(Clone, Default)]
pub(crate) struct Scanner {
    scanned: usize,
    /// The found secret that ends last. In it, only an anchor that could show more than a guess is examined.
    covered: Span,
    /// Where the last token ends. In a token, no other is looked for.
    token_end: usize,
    /// Where the last name that was examined ends. A name can hold several anchors.
    name_end: usize,
    /// Where the line of the last anchor ends, and that of the last name.
    line_end: usize,
    named_line_end: usize,
    crowd: Crowd,
    blocks: Blocks,
    headless_keys: HeadlessKeys,
}

impl Scanner {
    pub(crate) fn scanned(&self) -> usize {
        self.scanned
    }

    /// The secrets whose anchors lie before `until`, in no order and maybe overlapping. `until` must be
    /// the start of a line, the end of all input, or at least `LOOK_AHEAD` before the end of `text`.
    pub(crate) fn scan(&mut self, text: &[u8], until: usize, known: &KnownValues) -> Vec<Match> {
        let mut found = Vec::new();
        let matches = &mut found;
        let range = self.scanned..until;
        self.line_end = 0;
        self.named_line_end = 0;
        // An anchor waits for the next, which may show that it has no room for a value.
        let mut waiting = None;
        let is_inside_line = until < text.len() && text.before(until) != b'\n';
        let seen_end = if is_inside_line { text.len().min(until + LOOK_BEHIND) } else { until };
        anchor::each(text, &(range.start..seen_end), |span, anchor| {
            let at = span.start;
            let is_name = matches!(anchor, Anchor::SecretName);
            if is_name && at < self.name_end {
                return;
            }
            if let Some((last, last_anchor)) = waiting.take()
                && !self.crowd.leaves_no_room(at)
            {
                self.examine(text, last, last_anchor, matches);
            }
            if at >= until {
                return;
            }
            if anchor.shows_more_than_a_guess() {
                return self.examine(text, span, anchor, matches);
            }
            if is_name {
                self.name_end = find::name_end(text, at);
            }
            self.crowd.count(at, span.end.max(self.name_end));
            waiting = Some((span, anchor));
        });
        if let Some((span, anchor)) = waiting {
            self.examine(text, span, anchor, matches);
        }
        self.blocks.follow(text, until, matches);
        find::line::find(text, &range, &mut self.headless_keys, matches);
        find::pair::find(text, &range, matches);
        known.find(text, &range, matches);
        self.scanned = until;
        found
    }

    /// Hands the anchor at `span` to its matcher.
    fn examine(&mut self, text: &[u8], span: Span, anchor: &Anchor, matches: &mut Vec<Match>) {
        let at = span.start;
        if self.is_settled(at, anchor) {
            return;
        }
        let is_name = matches!(anchor, Anchor::SecretName | Anchor::Label(..) | Anchor::ValueField);
        if is_name && self.crowd.is_chained(text, at) {
            return;
        }
        if self.line_end <= at {
            let length = memchr::memchr(b'\n', &text[at..]);
            self.line_end = length.map_or(text.len(), |length| at + length);
        }
        let start = at.saturating_sub(LOOK_BEHIND);
        let window = &text[start..self.line_end.min(at + LOOK_AHEAD)];
        if matches!(anchor, Anchor::SecretName | Anchor::Label(..)) && self.named_line_end <= at {
            self.named_line_end = self.line_end;
            if let Some(table) = Table::with_header(window, at - start) {
                self.blocks.open(Block::Table(table), self.line_end, &text[..at], matches);
            }
        }
        match find::at_anchor(anchor, window, at - start..span.end - start) {
            Some(Found::Secret(found)) if mask::is_inside(window, found.span.start) => {}
            Some(Found::Secret(found)) => matches.push(self.cover(found.shifted(start))),
            Some(Found::Block(block, opening_end)) => {
                self.blocks.open(block, start + opening_end, &text[..at], matches);
            }
            None => {}
        }
    }

    /// Whether the anchor at `at` can add nothing to what has been found.
    fn is_settled(&self, at: usize, anchor: &Anchor) -> bool {
        match anchor {
            Anchor::KeyHeader | Anchor::KeyFooter => false,
            Anchor::Token(_) => at < self.token_end,
            _ => self.covered.contains(&at),
        }
    }

    fn cover(&mut self, found: Match) -> Match {
        if found.span.end > self.covered.end {
            self.covered = found.span.clone();
        }
        if found.evidence == Evidence::Token {
            self.token_end = found.span.end;
        }
        found
    }

    /// Every position that it keeps between steps, for a caller that drops the start of the text.
    pub(crate) fn positions(&mut self) -> impl Iterator<Item = &mut usize> {
        let Self { scanned, covered, token_end, name_end, crowd, blocks, headless_keys, .. } = self;
        [scanned, &mut covered.start, &mut covered.end, token_end, name_end]
            .into_iter()
            .chain(crowd.positions())
            .chain(blocks.positions())
            .chain(headless_keys.positions())
    }
}
