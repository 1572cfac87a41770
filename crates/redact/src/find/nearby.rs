//! Values that follow their name in a syntax that no other matcher knows.
//!
//! Setters, defaults, markup, two-column tables and sentences all put a name first and its value soon
//! after. With the syntax unknown, the value must look like a secret by itself, and the more so the
//! farther away it is.

use super::{Found, block::Block, literal};
use crate::{
    bytes::{Bytes, Span, is_quote, is_word},
    made_up::is_made_up,
    name::{self, Name},
    value::{self, SAMPLE, Syntax},
    words::WordSet,
};

/// How many bytes after a name its value may start.
const REACH: usize = 120;
/// How many words may stand between them.
const MAX_WORDS: usize = 8;
/// Nothing shorter looks like a secret by itself.
const MIN_LENGTH: usize = 8;

/// Words that only lead from a name to its value.
static LEADING_WORDS: WordSet = WordSet::new(
    "is was to as or by be now set value default defaultvalue string str text byte bytes from new some key name \
     td code b u r f 0 provided content",
);

/// What follows a name on its line.
enum After {
    Secret(Span),
    /// Only punctuation and leading words.
    Nothing,
    Other,
}

/// The secret that follows the name at `span`, on its line or alone on the next.
pub(super) fn find(line: &[u8], span: Span, name: Name) -> Option<Found> {
    let end = span.end;
    let is_option = line[span.start] == b'-';
    let ending = line.trim_ascii_end();
    let announces = ending.ends_with(b":") || ending.ends_with("：".as_bytes());
    let continues = match read(line, span, name) {
        After::Secret(span) => return Some(Found::guess(span)),
        After::Nothing => is_option || announces || b">=(".contains(&ending.before(ending.len())),
        // As in "The password for this account is:".
        After::Other => announces && name == Name::Password && line.len() - end < REACH,
    };
    continues.then_some(Found::Block(Block::NextLine { name, blanks: 0 }, line.len()))
}

/// The secret that `line` consists of, apart from its number, punctuation and leading words.
pub(super) fn alone(line: &[u8], name: Name) -> Option<Span> {
    let After::Secret(span) = read(line, 0..0, name) else { return None };
    let is_first = crate::words::words(&line[..span.start]).all(|word| LEADING_WORDS.has(word));
    let is_field_name = line.rest(span.end).trim_ascii().has_any(b":=");
    (is_first && !is_field_name).then_some(span)
}

fn read(line: &[u8], name_span: Span, name: Name) -> After {
    let start = name_span.end;
    let name_text = &line[name_span];
    let mut words = 0;
    let mut at = start;
    let mut previous: &[u8] = b"";
    while at < line.len() {
        if at > start + REACH || words > MAX_WORDS {
            return After::Other;
        }
        // Where the name comes again, that anchor takes over.
        if line[at] == name_text.at(0)
            && !name_text.is_empty()
            && line[at..].starts_with(name_text)
            && !is_word(line.at(at + name_text.len()))
            && line.before(at) != b'/'
        {
            return After::Other;
        }
        if let Some(span) = candidate(line, at, name, words == 0) {
            let is_about_something_else = words > 0 && name::is_attribute(previous);
            return if is_about_something_else { After::Other } else { After::Secret(span) };
        }
        let end = line.head(at + SAMPLE).skip(at, is_word);
        let word = &line[at..end];
        if word.is_empty() {
            // An escaped line break, the end of a statement, or a path.
            if matches!(line[at..], [b'\\', b'n', ..] | [b';' | b'}', ..] | [b':', b'/', ..]) {
                return After::Other;
            }
            at += 1;
            continue;
        }
        let is_closing_tag = line[..at].ends_with(b"</");
        if !is_closing_tag && value::speaks_of_secret(word) {
            return After::Other;
        }
        let is_number = word.len() <= 6 && word.iter().all(u8::is_ascii_digit);
        if !is_closing_tag && !is_number && !LEADING_WORDS.has(word) {
            words += 1;
        }
        previous = word;
        at = end;
    }
    if words == 0 { After::Nothing } else { After::Other }
}

/// The string or the word that starts at `at`, if it is a secret.
fn candidate(line: &[u8], at: usize, name: Name, is_next: bool) -> Option<Span> {
    let before = line.before(at);
    // Most words are too short, which this shows without reading them.
    let first = line[at..].first_chunk::<MIN_LENGTH>()?;
    if first.iter().fold(false, |has_blank, &byte| has_blank | (byte <= b' ')) {
        return None;
    }
    if is_quote(line[at]) {
        let opens = !is_word(before) || b"bru".contains(&before);
        let span =
            literal::quoted(line.head(at + SAMPLE), at).filter(|span| line.at(span.end) != 0);
        return span.filter(|span| opens && is_secret(&line[span.clone()], name, is_next));
    }
    let starts_value = before <= b' '
        || !before.is_ascii()
        || is_quote(before)
        || b">|=:".contains(&before)
        || line[..at].ends_with(b":-");
    if !starts_value || !line[at].is_ascii_graphic() {
        return None;
    }
    // Between blanks, a generated password may hold any symbol.
    if is_next && name == Name::Password && before <= b' ' {
        let end = literal::bare_end(line.head(at + SAMPLE), at, b"");
        let word = &line[at..end];
        if value::is_scrambled(word) && line.at(end) <= b' ' && !word.has_any(b"/.,") {
            return Some(at..end);
        }
    }
    if !line[at].is_ascii_alphanumeric() {
        return None;
    }
    let end_in = |line: &[u8]| {
        let end = line.skip(at, |byte| is_word(byte) || b"+/=-.!@#$%^*~".contains(&byte));
        line.skip_back(end, |byte| byte == b'.')
    };
    let end = end_in(line.head(at + SAMPLE));
    let word = &line[at..end];
    let is_code = b"([".contains(&line.at(end))
        || word.iter().rev().skip_while(|&&it| it == b'=').any(|&it| it == b'=');
    let is_part_of_word = (0xc3..=0xc5).contains(&line.at(end));
    (!is_code && !is_part_of_word && is_secret(word, name, is_next)).then(|| at..end_in(line))
}

fn is_secret(text: &[u8], name: Name, is_next: bool) -> bool {
    if text.len() < MIN_LENGTH || text.has_any(b" \t") || value::speaks_of_secret(text) {
        return false;
    }
    let is_long_hex = text.len() >= 32 && value::is_hex(text);
    let looks_secret = match name {
        Name::Password | Name::Secret if is_next => is_long_hex || value::is_evident_password(text),
        Name::Password => text.len() >= 12 && value::is_generated(text),
        Name::Token if is_next && is_long_hex => true,
        Name::Key if !is_next => false,
        Name::Key => text.len() >= 20 && value::is_secret(text, name, Syntax::Code),
        _ => text.len() >= 16 && value::is_generated(text),
    };
    looks_secret && !value::is_stand_in(text) && !is_made_up(text)
}

/// A password among the strings of the call whose name is around `at`: `connect(host, "app", "SECRET")`.
pub(super) fn argument(line: &[u8], at: usize) -> Option<Span> {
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
            let is_positional = line[..at].trim_ascii_end().ends_with(b",");
            if is_positional && value::is_evident_password(&line[span.clone()]) {
                return Some(span);
            }
            at = span.end;
        }
        at += 1;
    }
    None
}
