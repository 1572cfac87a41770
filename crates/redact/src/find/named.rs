//! Reads the name around an anchor, and picks the matcher for what follows it.

use super::assignment::Assignment;
use super::{Found, literal, nearby};
use crate::bytes::{Bytes, Span, is_base64, is_blank, is_name_byte, is_quote};
use crate::mask;
use crate::name::{self, Name};
use crate::value::{self, SAMPLE, Syntax};

/// Where the name around `at` ends.
pub(crate) fn name_end(line: &[u8], at: usize) -> usize {
    line.head(at + name::MAX_LENGTH).skip(at, is_name_byte)
}

/// The secret given to the name around `at`.
pub(super) fn find(line: &[u8], at: usize) -> Option<Found> {
    if mask::is_inside(line, at) {
        return None;
    }
    if let Some(start) = sql_password(line, at) {
        let span = match literal::quoted(line, start) {
            Some(inside) => literal::password(line, inside),
            None => literal::bare_if(line, start, b";", value::is_evident_password),
        };
        return span.map(Found::guess);
    }
    let span = line.word_start(at, is_name_byte)..name_end(line, at);
    let text = &line[span.clone()];
    let rest = line.rest(span.end);
    if rest.len() <= value::MIN_LENGTH && rest.last().is_some_and(u8::is_ascii_alphanumeric) {
        return None;
    }
    // In `DB_PASSWORD=my-secret `, the second is no name.
    if line.before(span.start) == b'=' && line.at(span.end) == b' ' && text.at(0) != b'-' {
        return None;
    }
    let signs_url = b"?&;".contains(&line.before(span.start))
        && line.at(span.end) == b'='
        && text.is_one_of("key sig appid x-amz-signature x-goog-signature");
    if signs_url {
        let is_signature = |text: &[u8]| value::is_secret(text, Name::Token, Syntax::Code);
        return literal::bare_if(line, span.end + 1, b"&#)>", is_signature).map(Found::guess);
    }
    let Some(name) = name_at(line, span.clone()) else { return by_part_of_name(line, span) };
    if line[..span.start].ends_with(b"checksum/") {
        return None;
    }
    let assignment = Assignment::after(line, span.clone());
    let assigned = assignment.as_ref().and_then(|it| it.secret(name));
    if assigned.is_some() || is_in_path(line, &span) || name == Name::Cookie {
        return assigned;
    }
    if assignment.is_some_and(|it| it.is_complete(name)) {
        return None;
    }
    nearby::find(line, span, name)
}

/// Whether the name at `span` is part of a path, of a file or in code.
fn is_in_path(line: &[u8], span: &Span) -> bool {
    match (&line[..span.start], line.rest(span.end)) {
        (_, [b':', b':', ..]) | ([.., b':'], [b':', ..]) => true,
        // It starts a comment, or ends a cell of a table.
        ([.., b'/', b'/'], _) | (_, [b'\t' | b'|', ..] | [b' ', b' ' | b'|', ..]) => false,
        (before, _) => before.ends_with(b"/"),
    }
}

/// A generated string that is given to a name such as `tokenForDeploys`.
fn by_part_of_name(line: &[u8], name: Span) -> Option<Found> {
    let operator = line.head(name.end + 3).skip(name.end, |byte| byte == b' ' || is_quote(byte));
    let is_argument = line.at(operator) == b',' && is_quote(line.before(operator));
    if !is_argument && !matches!(line.at(operator), b'=' | b':') {
        return None;
    }
    let line = line.head(operator + SAMPLE);
    let start = line.skip(operator + 1, is_blank);
    let span = match literal::quoted(line, start) {
        Some(span) => span,
        None if is_argument => return None,
        None => start..line.skip(start, |byte| is_base64(byte) || b"_-".contains(&byte)),
    };
    if line.at(span.end) > b' ' && !is_quote(line.at(span.end)) {
        return None;
    }
    let name = &line[name];
    let text = &line[span.clone()];
    let is_secret = text.len() >= 12
        && value::is_label(name)
        && !name::is_attribute(name)
        && !name::guards_nothing(name)
        && value::is_generated(text)
        && value::is_evident_password(text);
    is_secret.then(|| Found::guess(span))
}

/// What the name at `span` says, with what stands before it.
fn name_at(line: &[u8], span: Span) -> Option<Name> {
    let text = &line[span.clone()];
    match line.before(span.start) {
        // In a connection string, it is not the working folder.
        b';' if text == b"PWD" => Some(Name::Password),
        // Test runners print `PASS:`, but assign nothing to it.
        _ if (text == b"PASS" || text == b"PW")
            && line.at(line.skip(span.end, is_blank)) == b'=' =>
        {
            Some(Name::Secret)
        }
        // As in `API key`.
        b' ' if text.eq_ignore_ascii_case(b"key") || text.eq_ignore_ascii_case(b"token") => {
            let start = line.skip_back(span.start - 1, |byte| byte.is_ascii_alphabetic());
            match Name::of(&line[start..span.end]) {
                Some(Name::Secret) => Some(Name::Secret),
                _ => Name::of(text),
            }
        }
        _ => Name::of(text),
    }
}

/// Where the password starts, if `at` is SQL's `IDENTIFIED BY`. In lower case that is as often a sentence.
fn sql_password(line: &[u8], at: usize) -> Option<usize> {
    let text = line[at..].head(64);
    if !text.starts_like("identified ") || (text[0] == b'i' && !line[..at].has(" user ")) {
        return None;
    }
    Some(at + text.find(" BY ").or_else(|| text.find(" by "))? + " by ".len())
}
