//! Turns a remote program's bytes into text that is safe to show, however the bytes are split.

use std::fmt::Write;

use handrail_redact::{Redactor, Stream};
use handrail_ssh::whole_characters;

const ESCAPE: u8 = 0x1b;
const BELL: u8 = 0x07;

/// Removes terminal codes, ends lines with LF, masks secrets and spells out invalid UTF-8, in that order.
pub struct Filter {
    terminal: Terminal,
    secrets: Option<Stream>,
    escape_invalid: bool,
    /// Bytes on their way to being text. Between calls, at most the start of one character.
    undecoded: Vec<u8>,
    saw_invalid: bool,
}

struct Terminal {
    strip: bool,
    state: State,
}

/// Where in a line end or an ECMA-48 escape sequence the last byte left us.
#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Text,
    AfterReturn,
    Escape,
    ControlSequence,
    /// A title or a link, which runs to BEL or to the next escape.
    ControlString,
}

impl Filter {
    pub fn new(strip_ansi: bool, escape_invalid: bool, redactor: Option<&Redactor>) -> Self {
        Self {
            terminal: Terminal { strip: strip_ansi, state: State::Text },
            secrets: redactor.map(Redactor::stream),
            escape_invalid,
            undecoded: Vec::new(),
            saw_invalid: false,
        }
    }

    /// Appends to `text` what is settled.
    pub fn push(&mut self, bytes: &[u8], text: &mut String) {
        if let Some(secrets) = &mut self.secrets {
            let mut plain = Vec::with_capacity(bytes.len());
            self.terminal.push(bytes, &mut plain);
            secrets.push(&plain, &mut self.undecoded);
        } else {
            self.terminal.push(bytes, &mut self.undecoded);
        }
        self.decode(whole_characters(&self.undecoded).len(), text);
    }

    /// Appends the rest, and says whether any byte was not UTF-8. Output that `is_cut` may end
    /// in the start of a secret.
    pub fn finish(mut self, is_cut: bool, text: &mut String) -> bool {
        match self.secrets.take() {
            Some(secrets) if is_cut => _ = secrets.finish_cut(&mut self.undecoded),
            Some(secrets) => _ = secrets.finish(&mut self.undecoded),
            None => {}
        }
        self.decode(self.undecoded.len(), text);
        self.saw_invalid
    }

    /// The text of `bytes`, which are all that there is.
    pub fn apply(mut self, bytes: &[u8], is_cut: bool) -> String {
        let mut text = String::new();
        self.push(bytes, &mut text);
        self.finish(is_cut, &mut text);
        text
    }

    fn decode(&mut self, length: usize, text: &mut String) {
        let bytes = &self.undecoded[..length];
        // Validating all at once is several times quicker than walking the chunks.
        if let Ok(valid) = str::from_utf8(bytes) {
            text.push_str(valid);
        } else if self.escape_invalid {
            self.saw_invalid = true;
            for chunk in bytes.utf8_chunks() {
                text.push_str(chunk.valid());
                for byte in chunk.invalid() {
                    let _ = write!(text, "\\x{byte:02x}");
                }
            }
        } else {
            self.saw_invalid = true;
            text.push_str(&String::from_utf8_lossy(bytes));
        }
        self.undecoded.drain(..length);
    }
}

impl Terminal {
    fn push(&mut self, mut bytes: &[u8], plain: &mut Vec<u8>) {
        loop {
            if self.state == State::Text {
                let (text, rest) =
                    bytes.split_at(memchr::memchr2(ESCAPE, b'\r', bytes).unwrap_or(bytes.len()));
                plain.extend_from_slice(text);
                bytes = rest;
            }
            let Some((&byte, rest)) = bytes.split_first() else { return };
            bytes = rest;
            self.state = self.step(byte, plain);
        }
    }

    fn step(&self, byte: u8, plain: &mut Vec<u8>) -> State {
        match (self.state, byte) {
            (_, ESCAPE) if self.strip => State::Escape,
            (State::AfterReturn, b'\r') => State::AfterReturn,
            (_, b'\r') => {
                plain.push(b'\n');
                State::AfterReturn
            }
            (State::Escape, b'[') | (State::ControlSequence, 0x20..=0x3f) => State::ControlSequence,
            (State::Escape, b']') => State::ControlString,
            (State::Escape, 0x20..=0x2f) => State::Escape,
            (State::AfterReturn, b'\n')
            | (State::Escape | State::ControlSequence, 0x30..=0x7e)
            | (State::ControlString, BELL) => State::Text,
            // A string that is never closed swallows one line at most.
            (State::ControlString, _) if byte != b'\n' => State::ControlString,
            _ => {
                plain.push(byte);
                State::Text
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn filter<'a>(pieces: impl Iterator<Item = &'a [u8]>) -> (String, bool) {
        let (mut filter, mut text) =
            (Filter::new(true, true, Some(&Redactor::new())), String::new());
        pieces.for_each(|piece| filter.push(piece, &mut text));
        let invalid = filter.finish(false, &mut text);
        (text, invalid)
    }

    #[test]
    fn codes_go_and_text_stays() {
        let cases: [(&[u8], &str, bool); 6] = [
            (b"\x1b[1;31mred\x1b[0m \x1b(Bok", "red ok", false),
            (b"\x1b]0;title\x07a\x1b]8;;link\x1b\\b", "ab", false),
            (b"\x1b]never closed\nnext", "\nnext", false),
            (b"a\r\nb\rc\r\r\nd", "a\nb\nc\nd", false),
            ("中文".as_bytes(), "中文", false),
            (b"\xd6\xd0 \xe4\xb8", "\\xd6\\xd0 \\xe4\\xb8", true),
        ];
        for (bytes, text, invalid) in cases {
            assert_eq!(filter([bytes].into_iter()), (text.to_owned(), invalid));
        }
    }

    #[test]
    fn the_text_does_not_depend_on_how_bytes_arrive() {
        let alphabet = b"\x1b[]0;m\x07\r\n a\xe4\xb8\xad\xf0\x9f";
        let mut random = fastrand::Rng::with_seed(6);
        for _ in 0..2000 {
            let bytes: Vec<u8> =
                (0..24).map(|_| alphabet[random.usize(..alphabet.len())]).collect();
            assert_eq!(
                filter(bytes.chunks(random.usize(1..5))),
                filter([&bytes[..]].into_iter()),
                "{bytes:?}"
            );
        }
    }
}
