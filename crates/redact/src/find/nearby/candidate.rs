//! Walks along the words after a name, to the strings and words that could be its value.

use super::REACH;
use crate::bytes::{ByteSet, Bytes, Span, is_blank, is_quote, is_word};
use crate::find::literal;
use crate::name::{self, Name};
use crate::value::{self, MIN_NEARBY_LENGTH, SAMPLE};
use crate::words::{WordSet, words};

/// How many words may stand between a name and its value.
const MAX_WORDS: usize = 8;

/// Words that only lead from a name to its value.
static LEADING_WORDS: WordSet = WordSet::new(
    "is was to as or by be now set value default defaultvalue string str text byte bytes from new some key name \
     td code b u r f n 0 provided content",
);

/// Symbols that neither end a statement nor stand before a value.
static SYMBOLS: ByteSet = ByteSet::new(b"!#$%&*+.^~?@()]");
static VALUE_BYTES: ByteSet = ByteSet::alphanumeric_and(b"_+/=-.!@#$%^*~&?");

/// What follows a name on its line.
pub(super) enum After {
    Secret(Span),
    /// Only punctuation and leading words.
    Nothing,
    Other,
}

/// The secret that `line` consists of, apart from its number, punctuation and leading words.
pub(crate) fn alone(line: &[u8], name: Name) -> Option<Span> {
    let After::Secret(span) = read(line, 0..0, name) else { return None };
    let is_first = words(&line[..span.start]).all(|word| LEADING_WORDS.has(word));
    let is_field_name = line.rest(span.end).trim_ascii().has_any(b":=");
    (is_first && !is_field_name).then_some(span)
}

/// What follows the name at `name_span`.
pub(super) fn read(line: &[u8], name_span: Span, name: Name) -> After {
    let start = name_span.end;
    let name_text = &line[name_span];
    // In words, not counting numbers and leading words.
    let mut distance = 0;
    let mut at = start;
    let mut previous: &[u8] = b"";
    while at < line.len() {
        if at > start + REACH || distance > MAX_WORDS {
            return After::Other;
        }
        if is_blank(line[at]) || (SYMBOLS.has(line[at]) && SYMBOLS.has(line.before(at))) {
            at += 1;
            continue;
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
        // The content of an element belongs to its name, whatever attributes stand between them.
        let is_content = line.before(at) == b'>' && is_content(line, at);
        // As in `auth admin:SECRET`.
        let follows_user = distance == 1
            && matches!(line.before(at), b':' | b'/')
            && is_word(line.before(at - 1))
            && line[start] != b'/';
        let is_next = distance == 0 || is_content || follows_user;
        let is_cell = (at == start + 1 && b",;".contains(&line[start])) || follows_user;
        let name = if follows_user && name == Name::Token { Name::Password } else { name };
        if let Some(span) = secret_at(line, at, name, is_next, is_cell) {
            let is_about_something_else =
                distance > 0 && !is_content && name::is_attribute(previous);
            return if is_about_something_else { After::Other } else { After::Secret(span) };
        }
        let end = line.head(at + SAMPLE).skip(at, is_word);
        let word = &line[at..end];
        if word.is_empty() {
            // An escaped line break, the end of a statement, or a path. A `;` right after the name may end a cell.
            if matches!(line[at..], [b'\\', b'n', ..] | [b';' | b'}', ..] | [b':', b'/', ..])
                && !(at == start && line.at(at + 1) > b' ' && line[at] == b';')
            {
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
            distance += 1;
        }
        previous = word;
        at = end;
    }
    if distance == 0 { After::Nothing } else { After::Other }
}

/// The string or the word that starts at `at`, if it is a secret.
fn secret_at(line: &[u8], at: usize, name: Name, is_next: bool, is_cell: bool) -> Option<Span> {
    let is_secret = |span: &Span| value::is_secret_nearby(&line[span.clone()], name, is_next);
    if is_quote(line[at]) {
        return string(line, at).filter(is_secret);
    }
    if !line[at].is_ascii_graphic()
        || !(is_cell || starts_value(line, at))
        || is_short_or_plain(line, at)
    {
        return None;
    }
    if (name == Name::Password || (is_next && name == Name::Secret))
        && let Some(span) = scrambled(line, at)
    {
        return Some(span);
    }
    // A long word is read to its end only once its start has been judged.
    is_secret(&word(line, at)?).then(|| at..word_end(line, at))
}

/// The inside of the string that opens at `at`, unless the quote is an apostrophe or is never closed.
fn string(line: &[u8], at: usize) -> Option<Span> {
    let before = line.before(at);
    if is_word(before) && !b"bruN".contains(&before) {
        return None;
    }
    literal::quoted(line.head(at + SAMPLE), at).filter(|span| line.at(span.end) != 0)
}

fn starts_value(line: &[u8], at: usize) -> bool {
    let before = line.before(at);
    matches!(before, 0..=b' ' | 0x80.. | b'>' | b'|' | b'=' | b':')
        || is_quote(before)
        || line[..at].ends_with(b":-")
        || line[..at].ends_with(b"CDATA[")
}

/// A quick test that turns down most words without reading them whole.
fn is_short_or_plain(line: &[u8], at: usize) -> bool {
    let Some(first) = line[at..].first_chunk::<MIN_NEARBY_LENGTH>() else { return true };
    first.iter().min().is_some_and(|&least| least <= b' ')
        || line.at(line.head(at + 11).skip(at + 1, |byte| byte.is_ascii_lowercase())) <= b' '
}

/// The start of the word at `at`, unless it is code or part of something longer.
fn word(line: &[u8], at: usize) -> Option<Span> {
    if !line[at].is_ascii_alphanumeric() {
        return None;
    }
    let end = word_end(line.head(at + SAMPLE), at);
    let is_code = b"([".contains(&line.at(end))
        || line[at..end].iter().rev().skip_while(|&&it| it == b'=').any(|&it| it == b'=');
    // These bytes start the Latin letters with accents.
    let is_part_of_word = (0xc3..=0xc5).contains(&line.at(end));
    // It has just been judged as a string.
    let before = line.before(at);
    let is_whole_string =
        b"\"'".contains(&before) && line.at(end) == before && !is_word(line.before(at - 1));
    (!is_code && !is_part_of_word && !is_whole_string).then_some(at..end)
}

fn word_end(line: &[u8], at: usize) -> usize {
    line.skip_back(line.skip(at, |byte| VALUE_BYTES.has(byte)), |byte| byte == b'.')
}

/// The generated password at `at`. Between blanks, tags, commas or backticks, it may hold any symbol.
fn scrambled(line: &[u8], at: usize) -> Option<Span> {
    let before = line.before(at);
    let stops: &[u8] = match before {
        b'>' => b"<",
        b',' => b",",
        b'`' | ..=b' ' => b"",
        _ => return None,
    };
    let end = literal::bare_end(line.head(at + SAMPLE), at, stops);
    let word = &line[at..end];
    let is_delimited = if before == b'`' { line.at(end) == b'`' } else { !is_quote(line.at(end)) };
    let is_code = || word.has_any(b"/,") || (word.contains(&b'.') && word.has_any(b"(["));
    let has_symbol = word.has_any(b"!#%&*+=?@^~()[]{}<>$");
    (is_delimited && has_symbol && !is_code() && value::is_scrambled(word)).then_some(at..end)
}

/// Whether the word at `at` is all that stands before a closing tag.
fn is_content(line: &[u8], at: usize) -> bool {
    let end = line.head(at + SAMPLE).skip(at, |byte| byte > b' ' && !b"<>".contains(&byte));
    line.rest(end).starts_with(b"</")
}
