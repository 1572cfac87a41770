//! Masking of input that arrives in pieces.

use std::fmt;

use crate::Redactor;
use crate::anchor::{self, Anchor};
use crate::bytes::{Bytes, is_base64};
use crate::evidence::{Match, Tally};
use crate::find::key;
use crate::scan::{LOOK_AHEAD, LOOK_BEHIND, Scanner};
use crate::value::{self, SAMPLE};
use crate::write::Writer;

/// Past this many bytes, terminal codes no longer wait for the text that they belong to.
const MAX_WAITING_CODES: usize = 1 << 20;
/// What an unfinished line is continued with, to learn whether it ends in the start of a secret.
const CONTINUATION: &[u8] = b"x9Kq2mZ7vR4tLw8BnH3d@host";

/// Gives what [`Redactor::bytes`] gives for the whole input, in constant memory.
///
/// It holds back the unfinished last line (of a very long one only the end), and a last line that could
/// belong to a private key. [`Stream::pause`] lets go of them.
pub struct Stream {
    redactor: Redactor,
    scanner: Scanner,
    writer: Writer,
    /// Recent input, without terminal codes.
    buffer: Vec<u8>,
    /// Secrets found and not yet written.
    matches: Vec<Match>,
}

impl Stream {
    pub(crate) fn new(redactor: Redactor) -> Self {
        Self {
            redactor,
            scanner: Scanner::default(),
            writer: Writer::default(),
            buffer: Vec::new(),
            matches: Vec::new(),
        }
    }

    /// Takes more input, and appends to `output` what no later input can change.
    pub fn push(&mut self, input: &[u8], output: &mut Vec<u8>) {
        for piece in input.chunks(LOOK_AHEAD) {
            let start = self.buffer.len();
            self.writer.colours.strip(piece, &mut self.buffer);
            if let Some(newline) = memchr::memrchr(b'\n', &self.buffer[start..]) {
                let until = start + newline + 1;
                let possible_key = key::fragment_before(&self.buffer, until);
                self.advance(until, possible_key.map_or(until, |span| span.start), output);
            } else if self.buffer.len() - self.scanner.scanned() >= 2 * LOOK_AHEAD {
                // In the middle of a line, a later anchor can still claim bytes before itself.
                let until = self.buffer.len() - LOOK_AHEAD;
                self.advance(until, until - LOOK_BEHIND, output);
            }
            if self.writer.colours.len() > MAX_WAITING_CODES {
                self.writer.colours.flush(output);
            }
        }
    }

    /// Appends what is held back, such as a prompt. Call it when the writer has been quiet for a moment.
    ///
    /// Only an end that may be the start of a secret stays held. The line is still judged as a whole
    /// once it is complete, so a secret that arrives after its name is masked.
    pub fn pause(&mut self, output: &mut Vec<u8>) {
        if self.writer.written() < self.buffer.len() || self.writer.colours.len() > 0 {
            self.release(output);
        }
    }

    /// Ends the input and appends the rest to `output`.
    pub fn finish(mut self, output: &mut Vec<u8>) -> Tally {
        self.writer.colours.finish(&mut self.buffer);
        self.advance(self.buffer.len(), self.buffer.len(), output);
        self.writer.tally(&self.redactor.known)
    }

    /// As [`Self::finish`], for input that was cut short by a limit: the start of a secret is masked too.
    pub fn finish_cut(mut self, output: &mut Vec<u8>) -> Tally {
        let held = self.release(output)..self.buffer.len();
        if !held.is_empty() {
            self.matches.push(Match::guess(held));
        }
        self.finish(output)
    }

    /// Searches the buffer up to `until`, and writes it up to `settled`.
    fn advance(&mut self, until: usize, settled: usize, output: &mut Vec<u8>) {
        let found = self.redactor.scan(&mut self.scanner, &self.buffer, until);
        self.matches.extend(found);
        self.writer.write(&self.buffer, settled, &mut self.matches, output);

        let unneeded = until.saturating_sub(2 * LOOK_BEHIND).min(self.writer.written());
        self.buffer.drain(..unneeded);
        let spans = self.matches.iter_mut().flat_map(|it| [&mut it.span.start, &mut it.span.end]);
        for position in spans.chain(self.scanner.positions()).chain(self.writer.positions()) {
            *position = position.saturating_sub(unneeded);
        }
    }

    /// Writes the buffer up to the start of an unfinished secret, and returns where it stopped.
    fn release(&mut self, output: &mut Vec<u8>) -> usize {
        let end = self.buffer.len();
        // The scanner itself stays where it is, and reads the line again when it is complete.
        let found = self.redactor.scan(&mut self.scanner.clone(), &self.buffer, end);
        let open_ended = found.iter().filter(|it| it.span.end == end).map(|it| it.span.start);
        let settled = open_ended.chain(self.unfinished_secret()).min().unwrap_or(end);
        self.matches.extend(found.into_iter().filter(|it| it.span.start < settled));
        self.writer.write(&self.buffer, settled, &mut self.matches, output);
        settled
    }

    /// Where the buffer's end starts to look like the beginning of a secret.
    fn unfinished_secret(&self) -> Option<usize> {
        let text = self.buffer.as_slice();
        let end = text.len();

        let continued = [text, CONTINUATION].concat();
        let matches = self.scanner.clone().scan(&continued, continued.len(), &self.redactor.known);
        // The port of `http://localhost:3000` could as well be the start of a password.
        let is_port = |start: usize| {
            text.before(start) == b':' && text[start..].iter().all(u8::is_ascii_digit)
        };
        let named = matches
            .iter()
            .filter(|it| it.span.start < end && it.span.end > end && !is_port(it.span.start));

        let word = text.skip_back(end, |byte| is_base64(byte) || b"_-.".contains(&byte));
        let mut token = None;
        anchor::each(text, &(word..end), |span, anchor| {
            if matches!(anchor, Anchor::Token(_)) && text.starts_word(span.start) {
                token = token.or(Some(span.start));
            }
        });
        let random = value::has_random_run(text[word..].head(SAMPLE), 12).then_some(word);

        let known = self.redactor.known.unfinished(text);
        named.map(|it| it.span.start).chain(token).chain(random).chain(known).min()
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Stream").finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_does_not_grow_with_the_input() {
        for unit in [
            "no line ever ends ",
            "DB_PASSWORD=hunter2pass ",
            "a short line\n",
            "\x1b[38;5;100;1;4m",
        ] {
            let mut stream = Redactor::new().stream();
            let piece = unit.repeat(1000);
            for _ in 0..100 {
                stream.push(piece.as_bytes(), &mut Vec::new());
                assert!(stream.buffer.len() <= 3 * LOOK_AHEAD + 2 * LOOK_BEHIND, "{unit}");
                assert!(stream.writer.colours.len() <= MAX_WAITING_CODES, "{unit}");
            }
        }
    }
}
