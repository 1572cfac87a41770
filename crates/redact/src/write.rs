//! Writes a text with masks in the place of its secrets.

use crate::MASK;
use crate::colour::Colours;
use crate::evidence::{Evidence, Match, Tally};
use crate::known::KnownValues;

/// Progress through the output of one text.
#[derive(Default)]
pub(crate) struct Writer {
    written: usize,
    /// The output ends in a mask, which a secret that overlaps its text shares.
    ends_in_mask: bool,
    pub(crate) colours: Colours,
    masks: usize,
    strongest: Option<Evidence>,
}

impl Writer {
    pub(crate) fn written(&self) -> usize {
        self.written
    }

    /// Appends the text before `until`, and takes the matches that start there out of `matches`.
    pub(crate) fn write(
        &mut self,
        text: &[u8],
        until: usize,
        matches: &mut Vec<Match>,
        output: &mut Vec<u8>,
    ) {
        matches.sort_unstable_by_key(|found| found.span.start);
        let due = matches.partition_point(|found| found.span.start < until);
        for Match { span, evidence } in matches.drain(..due) {
            self.strongest = self.strongest.max(Some(evidence));
            if span.end <= self.written {
                continue;
            }
            if span.start >= self.written || !self.ends_in_mask {
                self.copy(text, span.start, output);
                output.extend_from_slice(MASK.as_bytes());
                self.masks += 1;
            }
            self.written = span.end;
            self.ends_in_mask = true;
        }
        self.copy(text, until, output);
    }

    fn copy(&mut self, text: &[u8], until: usize, output: &mut Vec<u8>) {
        self.colours.restore(text, self.written..until, output);
        if until > self.written {
            self.written = until;
            self.ends_in_mask = false;
        }
    }

    pub(crate) fn tally(&self, known: &KnownValues) -> Tally {
        Tally { masks: self.masks, known: self.strongest.and_then(|it| known.describe(it)) }
    }

    /// Every position that it holds, for a caller that drops the start of the text.
    pub(crate) fn positions(&mut self) -> impl Iterator<Item = &mut usize> {
        self.colours.positions().chain([&mut self.written])
    }
}
