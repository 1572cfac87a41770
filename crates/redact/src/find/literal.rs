//! Where a value ends.

use crate::bytes::{Bytes, Span, is_quote, is_word};
use crate::name::Name;
use crate::value::{self, SAMPLE, Syntax};

/// The inside of the string that opens at `start`: `"…"`, `'…'`, `b"…"`, `"""…"""`, or `\"…\"` within JSON.
pub(super) fn quoted(line: &[u8], start: usize) -> Option<Span> {
    let prefix = usize::from(b"brfuN@".contains(&line.at(start)));
    let escapes = line.head(start + 8).skip(start + prefix, |byte| byte == b'\\') - start - prefix;
    let open = start + prefix + escapes;
    let quote = Some(line.at(open)).filter(|&byte| matches!(byte, b'"' | b'\''))?;
    let inside = open + if line.rest(open).starts_with(&[quote; 3]) { 3 } else { 1 };
    let backslashes = |index| index - line.skip_back(index, |byte| byte == b'\\');
    let close = memchr::memchr_iter(quote, line.rest(inside))
        .map(|offset| inside + offset)
        .find(|&index| backslashes(index) % (2 * escapes + 2) <= escapes);
    Some(match close {
        Some(index) => inside..index - backslashes(index).min(escapes),
        // The line was cut, or this quote closes some other string.
        None => inside..bare_end(line.head(inside + SAMPLE), inside, b",;)"),
    })
}

/// The end of the unquoted value at `start`: a space, a quote, an escape such as `\n`, or one of `stops`.
pub(super) fn bare_end(line: &[u8], start: usize, stops: &[u8]) -> usize {
    let ends_at = |&index: &usize| match line[index] {
        b'\\' => matches!(line.at(index + 1), b'n' | b'r' | b't' | b'"' | b'\'' | b'\\' | 0),
        byte if is_word(byte) => false,
        byte => byte <= b' ' || is_quote(byte) || stops.contains(&byte),
    };
    (start..line.len()).find(ends_at).unwrap_or(line.len().max(start))
}

/// The unquoted value at `start` if `accept` likes it. A long one is read to its end only then.
pub(super) fn bare_if(
    line: &[u8],
    start: usize,
    stops: &[u8],
    accept: impl FnOnce(&[u8]) -> bool,
) -> Option<Span> {
    let end = bare_end(line.head(start + SAMPLE), start, stops);
    accept(line.get(start..end)?).then(|| start..bare_end(line, end, stops))
}

/// `span`, if it holds a password rather than a placeholder. Only data can stand there.
pub(super) fn password(line: &[u8], span: Span) -> Option<Span> {
    value::is_secret(&line[span.clone()], Name::Password, Syntax::Data).then_some(span)
}

/// The shell word at `start`, without its quotes, if it is a secret.
pub(super) fn secret_word(line: &[u8], start: usize, name: Name, syntax: Syntax) -> Option<Span> {
    match quoted(line, start) {
        Some(span) => value::is_secret(&line[span.clone()], name, syntax).then_some(span),
        None => bare_if(line, start, b";", |word| {
            word.at(0) != b'-' && value::is_secret(word, name, syntax)
        }),
    }
}
