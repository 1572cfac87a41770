//! Values that follow their name in a syntax that no other matcher knows.
//!
//! Setters, defaults, markup, two-column tables and sentences all put a name first and its value soon
//! after. With the syntax unknown, the value must look like a secret by itself, and the more so the
//! farther away it is.

use super::{Found, block::Block, literal};
use crate::{
    bytes::{ByteSet, Bytes, Span, is_blank, is_quote, is_word},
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
     td code b u r f n 0 provided content",
);

/// Symbols that neither end a statement nor stand before a value.
static SYMBOLS: ByteSet = ByteSet::new(b"!#$%&*+.^~?@()]");
static VALUE_BYTES: ByteSet = ByteSet::alphanumeric_and(b"_+/=-.!@#$%^*~&?");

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
    if let Some(span) = labelled(line, end, name).or_else(|| last_on_line(ending, end, name)) {
        return Some(Found::guess(span));
    }
    if opens_list(ending, span.clone()) {
        return Some(Found::Block(Block::Members { lines: 0 }, line.len()));
    }
    let is_alone = matches!(name, Name::Password | Name::Secret)
        && ending.len() <= end + 2
        && matches!(line[..span.start], [.., b' ' | b'\n', b'"' | b'\''] | [.., b'\n'] | []);
    let announces = ending.ends_with(b":") || ending.ends_with("：".as_bytes());
    let continues = match read(line, span, name) {
        After::Secret(span) => return Some(Found::guess(span)),
        After::Nothing => {
            is_option || announces || is_alone || b">=(".contains(&ending.before(ending.len()))
        }
        // As in "The password for this account is:".
        After::Other => announces && name == Name::Password && line.len() - end < REACH,
    };
    continues.then_some(Found::Block(Block::NextLine { name, blanks: 0 }, line.len()))
}

/// Whether a name such as `secrets` or `api_keys` is all that stands before a block.
fn opens_list(line: &[u8], name: Span) -> bool {
    let rest = line.rest(name.end);
    line.before(name.end) | 0x20 == b's'
        && (1..=6).contains(&rest.len())
        && rest.iter().all(|byte| b"\"': ={[".contains(byte))
        && b":{[".contains(&rest.before(rest.len()))
}

/// A password that a mere space parts from its name, as in the settings of mail programs and routers.
fn last_on_line(line: &[u8], name_end: usize, name: Name) -> Option<Span> {
    let text = line.rest(name_end + 1);
    if line.at(name_end) != b' ' || !(MIN_LENGTH..32).contains(&text.len()) {
        return None;
    }
    let is_password = match name {
        Name::Password => value::is_in_groups(text),
        Name::Key => text[0].is_ascii_uppercase() && value::is_evident_password(text),
        _ => false,
    };
    is_password.then_some(name_end + 1..line.len())
}

/// A value that is all there is after `NAME:`, up to the end of the line or to text in another script.
fn labelled(line: &[u8], name_end: usize, name: Name) -> Option<Span> {
    let operator = line.head(name_end + REACH).skip(name_end, is_blank);
    let is_foreign = !line.before(name_end).is_ascii();
    if !matches!(name, Name::Password | Name::Secret) {
        return None;
    }
    let operator = match line.rest(operator) {
        [b':', b' ', ..] => operator + 1,
        [b':' | b'=', ..] if is_foreign => operator + 1,
        _ => {
            operator
                + ["：", "是", "为", "為"]
                    .iter()
                    .find(|it| line.rest(operator).starts_like(it))?
                    .len()
        }
    };
    let start = line.skip(operator, is_blank);
    let is_text = |byte: u8| match byte {
        b'!'..=b'~' if is_foreign => true,
        _ => byte.is_ascii_alphanumeric() || b" !".contains(&byte),
    };
    let end = line.head(start + SAMPLE).skip(start, is_text);
    if line.at(end).is_ascii_graphic() || end == start + SAMPLE {
        return None;
    }
    let text = line[start..end].trim_ascii_end();
    let is_secret = if text.contains(&b' ') {
        !line[..name_end].ends_with(b"passwd")
            && line.at(end).is_ascii()
            && value::is_evident_passphrase(text)
    } else {
        is_foreign
            && !text.has_any(b"\"'`")
            && !text.ends_with(b",")
            && value::is_secret(text, name, Syntax::Prose)
            && (!value::is_code(text, Syntax::Data) || value::is_evident_password(text))
    };
    is_secret.then(|| start..start + text.len())
}

/// Whether the word at `at` is all that stands before a closing tag.
fn is_content(line: &[u8], at: usize) -> bool {
    let end = line.head(at + SAMPLE).skip(at, |byte| byte > b' ' && !b"<>".contains(&byte));
    line.rest(end).starts_with(b"</")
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
        let follows_user = words == 1
            && matches!(line.before(at), b':' | b'/')
            && is_word(line.before(at - 1))
            && line[start] != b'/';
        let is_next = words == 0 || is_content || follows_user;
        let is_cell = (at == start + 1 && b",;".contains(&line[start])) || follows_user;
        let name = if follows_user && name == Name::Token { Name::Password } else { name };
        if let Some(span) = candidate(line, at, name, is_next, is_cell) {
            let is_about_something_else = words > 0 && !is_content && name::is_attribute(previous);
            return if is_about_something_else { After::Other } else { After::Secret(span) };
        }
        let end = line.head(at + SAMPLE).skip(at, is_word);
        let word = &line[at..end];
        if word.is_empty() {
            // An escaped line break, the end of a statement, or a path.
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
            words += 1;
        }
        previous = word;
        at = end;
    }
    if words == 0 { After::Nothing } else { After::Other }
}

/// The string or the word that starts at `at`, if it is a secret.
fn candidate(line: &[u8], at: usize, name: Name, is_next: bool, is_cell: bool) -> Option<Span> {
    let before = line.before(at);
    if is_quote(line[at]) {
        if is_word(before) && !b"bruN".contains(&before) {
            return None;
        }
        let span =
            literal::quoted(line.head(at + SAMPLE), at).filter(|span| line.at(span.end) != 0);
        return span.filter(|span| is_secret(&line[span.clone()], name, is_next));
    }
    let starts_value = is_cell
        || matches!(before, 0..=b' ' | 0x80.. | b'>' | b'|' | b'=' | b':')
        || is_quote(before)
        || line[..at].ends_with(b":-")
        || line[..at].ends_with(b"CDATA[");
    if !starts_value || !line[at].is_ascii_graphic() {
        return None;
    }
    // Most words are too short, which this shows without reading them.
    let first = line[at..].first_chunk::<MIN_LENGTH>()?;
    if first.iter().min().is_some_and(|&least| least <= b' ') {
        return None;
    }
    // Most of the rest are plain words.
    let letters_end = line.head(at + 11).skip(at + 1, |byte| byte.is_ascii_lowercase());
    if line.at(letters_end) <= b' ' {
        return None;
    }
    if (name == Name::Password || (is_next && name == Name::Secret))
        && let Some(span) = scrambled(line, at)
    {
        return Some(span);
    }
    if !line[at].is_ascii_alphanumeric() {
        return None;
    }
    let end_in = |line: &[u8]| {
        let end = line.skip(at, |byte| VALUE_BYTES.has(byte));
        line.skip_back(end, |byte| byte == b'.')
    };
    let end = end_in(line.head(at + SAMPLE));
    let word = &line[at..end];
    let is_code = b"([".contains(&line.at(end))
        || word.iter().rev().skip_while(|&&it| it == b'=').any(|&it| it == b'=');
    let is_part_of_word = (0xc3..=0xc5).contains(&line.at(end));
    // It has just been judged as a string.
    let is_whole_string =
        b"\"'".contains(&before) && line.at(end) == before && !is_word(line.before(at - 1));
    let is_candidate = !is_code && !is_part_of_word && !is_whole_string;
    (is_candidate && is_secret(word, name, is_next)).then(|| at..end_in(line))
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

fn is_secret(text: &[u8], name: Name, is_next: bool) -> bool {
    let is_short_word = text.len() < 12 && text.iter().skip(1).all(u8::is_ascii_lowercase);
    if text.len() < MIN_LENGTH || is_short_word || value::is_label(text) {
        return false;
    }
    if text.has_any(b" \t") {
        return is_next
            && matches!(name, Name::Password | Name::Secret)
            && value::is_evident_passphrase(text);
    }
    let is_hex = value::is_hex(text);
    let is_long_hex = is_hex && text.len() >= 32;
    // Some providers make their passwords of one case.
    let is_random_word = |least: usize| {
        text.len() >= least
            && !is_hex
            && text.iter().all(u8::is_ascii_alphanumeric)
            && value::is_unlike_words(text)
    };
    let is_loud = text.has_any(b"!@#%^") && !text.contains(&b'.');
    let is_short_and_random =
        || text.len() < 10 && text.iter().any(u8::is_ascii_digit) && value::is_shuffled(text);
    let looks_secret = match name {
        Name::Password if is_short_and_random() => true,
        Name::Password | Name::Secret if is_next => {
            is_long_hex || value::is_chosen(text) || value::is_generated(text) || is_random_word(12)
        }
        Name::Password => value::is_chosen(text) || value::is_generated(text),
        Name::Key => is_next && text.len() >= 20 && value::is_secret(text, name, Syntax::Code),
        Name::Token if is_next => {
            let is_chosen = (text[0].is_ascii_uppercase() || is_loud) && value::is_chosen(text);
            is_long_hex || is_chosen || is_random_word(20) || value::is_generated(text)
        }
        Name::Secret if is_long_hex => !text.contains(&b'-'),
        Name::Secret if text.len() >= 12 && value::is_generated(text) => true,
        _ => (text.len() >= 16 && value::is_generated(text)) || (is_loud && value::is_chosen(text)),
    };
    looks_secret && !value::is_stand_in(text) && !is_made_up(text)
}
