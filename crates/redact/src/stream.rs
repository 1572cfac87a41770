//! Masking of input that arrives in pieces.

use std::fmt;

use crate::{
    known::KnownSecrets,
    scan::{LOOK_AHEAD, LOOK_BEHIND, Scanner},
};

/// Gives what [`Redactor::bytes`](crate::Redactor::bytes) gives for the whole input, in constant memory.
///
/// It holds back only the unfinished last line, and of a very long one only the end.
pub struct Stream {
    known: KnownSecrets,
    scanner: Scanner,
    buffer: Vec<u8>,
    masks: usize,
}

impl Stream {
    pub(crate) fn new(known: KnownSecrets) -> Self {
        Self { known, scanner: Scanner::default(), buffer: Vec::new(), masks: 0 }
    }

    /// Takes more input, and appends to `output` what no later input can change.
    pub fn push(&mut self, input: &[u8], output: &mut Vec<u8>) {
        for piece in input.chunks(LOOK_AHEAD) {
            let start = self.buffer.len();
            self.buffer.extend_from_slice(piece);
            if let Some(newline) = memchr::memrchr(b'\n', piece) {
                self.advance(start + newline + 1, 0, output);
            } else if self.buffer.len() - self.scanner.scanned() >= 2 * LOOK_AHEAD {
                // In the middle of a line, a later anchor can still claim bytes before itself.
                self.advance(self.buffer.len() - LOOK_AHEAD, LOOK_BEHIND, output);
            }
        }
    }

    /// Ends the input and appends the rest to `output`. Returns the number of masks in the whole stream.
    pub fn finish(mut self, output: &mut Vec<u8>) -> usize {
        self.advance(self.buffer.len(), 0, output);
        self.masks
    }

    fn advance(&mut self, until: usize, hold_back: usize, output: &mut Vec<u8>) {
        self.scanner.scan(&self.buffer, until, &self.known);
        self.masks += self.scanner.write(&self.buffer, until - hold_back, output);
        self.buffer.drain(..self.scanner.forget());
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Stream").field("masks", &self.masks).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_does_not_grow_with_the_input() {
        for unit in ["no line ever ends ", "DB_PASSWORD=hunter2pass ", "a short line\n"] {
            let (mut stream, piece) = (Stream::new(KnownSecrets::default()), unit.repeat(1000));
            for _ in 0..100 {
                stream.push(piece.as_bytes(), &mut Vec::new());
                assert!(stream.buffer.len() <= 3 * LOOK_AHEAD + LOOK_BEHIND, "{unit}");
            }
        }
    }
}
