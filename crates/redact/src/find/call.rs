//! Secrets among the arguments of a function that signs in, signs or encrypts.

use super::literal;
use crate::bytes::{Bytes, Span, is_quote, is_word};
use crate::made_up::is_made_up;
use crate::value::{self, SAMPLE};

/// The secret among the strings of the call whose name is around `at`: `connect(host, "app", "SECRET")`.
pub(crate) fn argument(line: &[u8], at: usize) -> Option<Span> {
    let line = line.head(at + SAMPLE);
    let name_end = line.head(at + 24).skip(at, |byte| is_word(byte) || byte == b'.');
    let open = name_end + usize::from(line.at(name_end) == b'=');
    if line.at(open) != b'(' {
        return None;
    }
    let mut at = open + 1;
    while at < line.len() && !b"()".contains(&line[at]) {
        if is_quote(line[at])
            && let Some(span) = literal::quoted(line, at)
        {
            let before = line[..at].strip_suffix(b"b").unwrap_or(&line[..at]).trim_ascii_end();
            let text = &line[span.clone()];
            // The first argument is more often a user or a host.
            let is_secret = match before.last() {
                Some(b',') => value::is_evident_password(text) || is_key(text),
                Some(b'(') => value::is_generated(text) && value::is_evident_password(text),
                _ => false,
            };
            if is_secret {
                return Some(span);
            }
            at = span.end;
        }
        at += 1;
    }
    None
}

fn is_key(text: &[u8]) -> bool {
    text.len() == 32 && value::is_hex(text) && !is_made_up(text)
}
