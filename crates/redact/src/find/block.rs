//! Secrets of several lines: private keys and YAML block scalars.
//!
//! Each line of the body gets its own mask. Whatever surrounds it (a line number, quotes, `\n`) stays,
//! and the first line that cannot be body ends the block, so a missing footer costs nothing.

use crate::{
    bytes::{Bytes, Span, is_base64, is_blank},
    name::Name,
    scan::LOOK_AHEAD,
    value::{self, Syntax},
};

/// A run of base64 this long is key material wherever in a line it stands.
const FULL_LINE: usize = 40;
/// A line of a key that is shorter than this is its last.
const SHORT_LINE: usize = 16;

#[derive(Clone, Copy)]
pub(crate) enum Kind {
    PrivateKey,
    Scalar(Name),
}

/// A block being read.
pub(crate) struct Block {
    kind: Kind,
    /// Where its next line starts.
    pub(crate) cursor: usize,
    has_body: bool,
}

enum Line {
    Body(Span),
    /// Blank, or a field such as `Proc-Type:`.
    Filler,
    Other,
}

/// The end of the private key header at `at`: PEM, OpenSSH, PGP, SSH2 or PPK.
pub(super) fn key_header(line: &[u8], at: usize) -> Option<usize> {
    if line[at..].starts_with(b"Private-Lines: ") {
        return Some(line.skip(at + "Private-Lines: ".len(), |byte| byte.is_ascii_digit()));
    }
    let end = line
        .head(at + 64)
        .skip(at, |byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b' ');
    let is_header = line[at..end].has("PRIVATE KEY") && line.rest(end).starts_with(b"----");
    is_header.then(|| line.head(end + 5).skip(end, |byte| byte == b'-'))
}

impl Block {
    pub(crate) fn new(kind: Kind, cursor: usize) -> Self {
        Self { kind, cursor, has_body: false }
    }

    /// Adds the body in the lines that start before `until`. Returns the block if it goes on.
    pub(crate) fn follow(
        mut self,
        text: &[u8],
        until: usize,
        spans: &mut Vec<Span>,
    ) -> Option<Self> {
        while self.cursor < until {
            let window = text[self.cursor..].head(LOOK_AHEAD);
            let (length, line_break) = split_line(window);
            let is_last = window[length..].starts_with(b"----");
            let line = match self.kind {
                Kind::PrivateKey => self.key_line(&window[..length], is_last),
                Kind::Scalar(name) => scalar_line(&window[..length], name),
            };
            match line {
                Line::Body(span) => {
                    spans.push(self.cursor + span.start..self.cursor + span.end);
                    if span.len() < SHORT_LINE && self.has_body {
                        return None;
                    }
                    self.has_body = true;
                }
                Line::Filler => {}
                Line::Other => return None,
            }
            if is_last {
                return None;
            }
            self.cursor += length + line_break;
        }
        Some(self)
    }

    fn key_line(&self, line: &[u8], is_last: bool) -> Line {
        // Some JSON writers escape slashes.
        let is_body_byte = |byte| is_base64(byte) || byte == b'\\';
        let mut end = line.skip_back(line.len(), |byte| b" \t\r\"'`,;.\\".contains(&byte));
        if line[..end].ends_with(b" +") {
            end = line.skip_back(end - 1, |byte| b" \"'".contains(&byte));
        }
        let start = line.skip_back(end, is_body_byte);
        let last_run = &line[start..end];
        if let Some(span) = full_lines(line, is_body_byte) {
            return Line::Body(span.start..if is_last { end.max(span.end) } else { span.end });
        }
        let is_word = last_run.iter().all(u8::is_ascii_alphabetic) && !value::is_random(last_run);
        let is_body = self.has_body
            || last_run.starts_with(b"MII")
            || !is_word && end == line.trim_ascii_end().len();
        if is_margin(&line[..end])
            && (last_run.len() < 4 || last_run.iter().all(u8::is_ascii_digit))
            || ["Proc-Type:", "DEK-Info:", "Version:", "Comment:"]
                .iter()
                .any(|field| line.has(field))
        {
            Line::Filler
        } else if is_body && is_margin(&line[..start]) && !value::is_blanked(last_run) {
            Line::Body(start..end)
        } else {
            Line::Other
        }
    }
}

/// The length of the first line of `text`, and of the line break, real or escaped, after it. Dashes end a line too.
fn split_line(text: &[u8]) -> (usize, usize) {
    let found =
        memchr::memchr3_iter(b'\n', b'\\', b'-', text).find_map(|index| match text[index..] {
            [b'\n', ..] => Some((index, 1)),
            [b'\\', b'n' | b'r', ..] => Some((index, 2)),
            [b'-', b'-', b'-', b'-', ..] => Some((index, 0)),
            _ => None,
        });
    found.unwrap_or((text.len(), 0))
}

/// From the first to the last long, random run in `line`.
fn full_lines(line: &[u8], is_body_byte: impl Fn(u8) -> bool + Copy) -> Option<Span> {
    let (mut found, mut start): (Option<Span>, _) = (None, 0);
    while start < line.len() {
        let end = line.skip(start, is_body_byte);
        if end - start >= FULL_LINE && value::is_random(&line[start..end]) {
            found = Some(
                found.map_or(start, |first| first.start)..line.skip_back(end, |byte| byte == b'\\'),
            );
        }
        start = end + 1;
    }
    found
}

/// Whether `text` is what precedes a quoted or listed line: marks, a line number, or grep's `file:` or `file-3-`.
fn is_margin(text: &[u8]) -> bool {
    let end = text.skip_back(text.len(), |byte| {
        is_blank(byte) || !byte.is_ascii() || b"\"'`+#>*/|".contains(&byte)
    });
    let is_field_name = text[end..] == *b" " && matches!(text[..end], [.., b'A'..=b'z', b':']);
    matches!(text[..end], [] | [.., b'0'..=b'9' | b':' | b'-']) && !is_field_name
}

fn scalar_line(line: &[u8], name: Name) -> Line {
    let end = line.trim_ascii_end().len();
    let start = line.skip_back(end, |byte| !is_blank(byte));
    let (margin, word) = (line[..start].trim_ascii_end(), &line[start..end]);
    // Unlike the next field or list item, a line of the value is one indented word.
    let is_alone =
        start > 0 && is_margin(margin) && !margin.ends_with(b":") && !margin.ends_with(b" -");
    if line.is_empty() {
        Line::Filler
    } else if is_alone && !word.ends_with(b":") && value::is_secret(word, name, Syntax::Setting) {
        Line::Body(start..end)
    } else {
        Line::Other
    }
}
