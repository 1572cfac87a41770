//! Takes terminal codes out of a text while it is searched, and puts them back afterwards.

use std::collections::VecDeque;

use crate::bytes::{Bytes, Span};

pub(crate) const ESCAPE: u8 = 0x1b;
/// Anything longer is not taken for a code.
const MAX_CODE: usize = 48;

/// The codes that have been taken out and not yet put back.
#[derive(Clone, Default)]
pub(crate) struct Colours {
    /// For each code, the position in the plain text that it precedes, and its length.
    places: VecDeque<(usize, usize)>,
    codes: VecDeque<u8>,
    /// The start of a code whose end has yet to arrive.
    unfinished: Vec<u8>,
}

impl Colours {
    /// Appends `input` to `plain`, without its codes.
    pub(crate) fn strip(&mut self, input: &[u8], plain: &mut Vec<u8>) {
        let joined;
        let mut rest = input;
        if !self.unfinished.is_empty() {
            joined = [&std::mem::take(&mut self.unfinished), input].concat();
            rest = &joined;
        }
        while let Some(start) = memchr::memchr(ESCAPE, rest) {
            plain.extend_from_slice(&rest[..start]);
            rest = &rest[start..];
            let is_sequence = rest.at(1) == b'[';
            let last = rest.head(MAX_CODE).skip(2, |byte| (0x20..0x40).contains(&byte));
            if rest.len() == 1 || (is_sequence && last == rest.len()) {
                self.unfinished = rest.to_vec();
                return;
            }
            if is_sequence && (0x40..0x7f).contains(&rest[last]) {
                self.places.push_back((plain.len(), last + 1));
                self.codes.extend(&rest[..=last]);
                rest = &rest[last + 1..];
            } else {
                plain.push(ESCAPE);
                rest = &rest[1..];
            }
        }
        plain.extend_from_slice(rest);
    }

    /// Ends the input. What looked like the start of a code was text.
    pub(crate) fn finish(&mut self, plain: &mut Vec<u8>) {
        plain.append(&mut self.unfinished);
    }

    /// Appends `plain[span]` to `output`, with all the codes up to its end.
    pub(crate) fn restore(&mut self, plain: &[u8], span: Span, output: &mut Vec<u8>) {
        let mut start = span.start;
        while let Some((place, length)) = self.places.pop_front_if(|(place, _)| *place <= span.end)
        {
            output.extend_from_slice(plain.head(place).rest(start));
            output.extend(self.codes.drain(..length));
            start = start.max(place);
        }
        output.extend_from_slice(plain.head(span.end).rest(start));
    }

    /// How many bytes of codes wait to be put back.
    pub(crate) fn len(&self) -> usize {
        self.codes.len()
    }

    /// Appends all the waiting codes, ahead of their text.
    pub(crate) fn flush(&mut self, output: &mut Vec<u8>) {
        self.places.clear();
        output.extend(self.codes.drain(..));
    }

    pub(crate) fn positions(&mut self) -> impl Iterator<Item = &mut usize> {
        self.places.iter_mut().map(|(place, _)| place)
    }
}
