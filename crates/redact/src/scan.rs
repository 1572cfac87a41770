//! Collects the secrets of a text, in as many steps as the caller likes.

use crate::{
    anchor::{self, Anchor},
    bytes::{ByteSet, Bytes, Span},
    evidence::{Evidence, Match},
    find::{
        self, Found,
        block::{Block, Blocks},
        key::HeadlessKeys,
        table::Table,
    },
    known::KnownValues,
};

/// How far a matcher sees back from its anchor.
pub(crate) const LOOK_BEHIND: usize = 256;
/// How far a matcher sees ahead, if the line is that long.
pub(crate) const LOOK_AHEAD: usize = 64 << 10;

/// The secrets that the matchers find in `text`, in no order.
pub(crate) fn find_all(text: &[u8]) -> Vec<Match> {
    let mut matches = Vec::new();
    Scanner::default().scan(text, text.len(), &KnownValues::default(), &mut matches);
    matches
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
    chain: NameChain,
    blocks: Blocks,
    headless_keys: HeadlessKeys,
}

/// Names that follow each other with no separator between them, as in `key=key=key=`. Each would have all
/// the others read again as its value, so only the first few are examined.
#[derive(Clone, Default)]
struct NameChain {
    end: usize,
    names: usize,
}

impl NameChain {
    const MAX_NAMES: usize = 3;

    /// Counts the name at `at`, and says whether to examine it.
    fn admits(&mut self, text: &[u8], at: usize) -> bool {
        static LINKS: ByteSet = ByteSet::alphanumeric_and(b"_-.=:");
        if at >= self.end {
            *self = Self {
                end: text.head(at + LOOK_BEHIND * 2).skip(at, |byte| LINKS.has(byte)),
                names: 0,
            };
        }
        self.names += 1;
        self.names <= Self::MAX_NAMES
    }
}

impl Scanner {
    pub(crate) fn scanned(&self) -> usize {
        self.scanned
    }

    /// Adds the secrets whose anchors lie before `until`, in no order and maybe overlapping. `until` must be
    /// the start of a line, the end of all input, or at least `LOOK_AHEAD` before the end of `text`.
    pub(crate) fn scan(
        &mut self,
        text: &[u8],
        until: usize,
        known: &KnownValues,
        matches: &mut Vec<Match>,
    ) {
        let range = self.scanned..until;
        let mut line_end = 0;
        let mut named_line_end = 0;
        anchor::each(text, &range, |at, anchor| {
            if self.is_settled(at, anchor) {
                return;
            }
            let is_first_name = matches!(anchor, Anchor::SecretName) && named_line_end <= at;
            if line_end <= at {
                line_end =
                    memchr::memchr(b'\n', &text[at..]).map_or(text.len(), |length| at + length);
            }
            let start = at.saturating_sub(LOOK_BEHIND);
            let window = &text[start..line_end.min(at + LOOK_AHEAD)];
            if matches!(anchor, Anchor::SecretName) {
                self.name_end = start + find::name_end(window, at - start);
                if !self.chain.admits(text, at) {
                    return;
                }
            }
            if is_first_name {
                named_line_end = line_end;
                if let Some(table) = Table::with_header(window, at - start) {
                    self.blocks.open(Block::Table(table), line_end, &text[..at], matches);
                }
            }
            match find::at_anchor(anchor, window, at - start) {
                Some(Found::Secret(found)) => matches.push(self.cover(found.shifted(start))),
                Some(Found::Block(block, opening_end)) => {
                    self.blocks.open(block, start + opening_end, &text[..at], matches);
                }
                None => {}
            }
        });
        self.blocks.follow(text, until, matches);
        find::line::find(text, &range, &mut self.headless_keys, matches);
        known.find(text, &range, matches);
        self.scanned = until;
    }

    /// Whether the anchor at `at` can add nothing to what has been found.
    fn is_settled(&self, at: usize, anchor: Anchor) -> bool {
        match anchor {
            Anchor::KeyHeader | Anchor::KeyFooter => false,
            Anchor::Token(_) => at < self.token_end,
            Anchor::SecretName => at < self.name_end || self.covered.contains(&at),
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

    /// Every position that it holds, for a caller that drops the start of the text.
    pub(crate) fn positions(&mut self) -> impl Iterator<Item = &mut usize> {
        let Self { scanned, covered, token_end, name_end, chain, blocks, headless_keys } = self;
        [scanned, &mut covered.start, &mut covered.end, token_end, name_end, &mut chain.end]
            .into_iter()
            .chain(blocks.positions())
            .chain(headless_keys.positions())
    }
}
