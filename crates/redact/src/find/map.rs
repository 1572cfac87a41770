//! Lists and maps in which every value may be a secret, as in a Kubernetes Secret.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::Found;
use super::block::Block;
use crate::bytes::{Bytes, Span, is_base64, is_blank, is_name_byte, is_quote};
use crate::name;
use crate::value::{self, SAMPLE};
use crate::words::{WordSet, words};

/// How many lines of an encoded map may hold something else.
const MAX_OTHERS: usize = 4;

/// The map that the `data` or `stringData` at `at` opens.
pub(super) fn data(line: &[u8], at: usize) -> Option<Found> {
    let start = line.skip(at + "data".len(), |byte| b"\"': \r".contains(&byte));
    if !matches!(line.rest(start), [] | [b'{', ..] | [b'\\', b'n', ..]) {
        return None;
    }
    if line[..at].ends_with(b"string") || line[..at].ends_with(b"string_") {
        return Some(Found::Block(Block::Members, start));
    }
    line.starts_word(at).then_some(Found::Block(Block::EncodedMap { others: 0 }, start))
}

/// Reads a line of a list or map of secrets: `- VALUE`, `"VALUE",` or `name: VALUE`.
pub(super) fn member(line: &[u8], add: &mut impl FnMut(Span)) -> bool {
    let end = line.skip_back(line.len(), |byte| byte <= b' ' || is_quote(byte) || byte == b',');
    if end == 0 || line[..end].ends_with(b"{") {
        return true;
    }
    let is_indented = is_blank(line[0]) || line[0] == b'-' || line[0].is_ascii_digit();
    if !is_indented || b"}]".contains(&line[end - 1]) {
        return false;
    }
    let start = line.skip_back(end, |byte| byte > b' ' && !is_quote(byte));
    let (field, text) = line[..end].split_at(start);
    // A plain word with a number is more often the name of a secret that is kept elsewhere.
    let is_secret = (text.iter().any(u8::is_ascii_uppercase) || value::is_hex(text))
        && (value::is_evident_password(text) || value::is_long_hex(text))
        && !value::is_label(text)
        && !name::is_attribute(field)
        && !is_public_field(field);
    if is_secret {
        add(start..end);
    }
    true
}

fn is_public_field(name: &[u8]) -> bool {
    static PUBLIC_FIELDS: WordSet = WordSet::new("crt user username host namespace");
    words(name).any(|word| PUBLIC_FIELDS.has(word))
}

/// Reads a line of a Secret's `data`. `others` counts the lines that held something else.
pub(super) fn encoded_line(line: &[u8], others: &mut usize, add: &mut impl FnMut(Span)) -> bool {
    if encoded_fields(line, add) {
        return true;
    }
    *others += 1;
    *others <= MAX_OTHERS && line.starts_with(b"  ") && !line.contains(&b'}')
}

/// Adds the fields of `line` whose values are text in base64, and says whether it has only fields.
/// Nothing but a Secret stores text so.
fn encoded_fields(line: &[u8], add: &mut impl FnMut(Span)) -> bool {
    let mut at = 0;
    loop {
        let name = line.skip(at, |byte| !byte.is_ascii_alphabetic() && byte != b'}');
        if name == line.len() {
            return true;
        }
        let name_end = line.skip(name, is_name_byte);
        let start = line.skip(name_end, |byte| is_blank(byte) || is_quote(byte) || byte == b':');
        let end = line.skip(start, is_base64);
        // A long value may stand alone under its name.
        let is_whole_line = at == 0 && line.skip(name, is_base64) == line.trim_ascii_end().len();
        if is_whole_line && line.starts_with(b"    ") {
            let start = line.skip_back(name, is_base64);
            if is_encoded_text(line[start..].trim_ascii_end().head(SAMPLE)) {
                add(start..line.trim_ascii_end().len());
            }
            return true;
        }
        let is_field = line[name_end..start].contains(&b':') && end > start;
        if !is_field || (end - start) % 4 != 0 {
            return false;
        }
        if !is_public_field(&line[name..name_end]) && is_encoded_text(line[start..end].head(SAMPLE))
        {
            add(start..end);
        }
        at = end;
    }
}

fn is_encoded_text(encoded: &[u8]) -> bool {
    let is_text = |byte: &u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
    STANDARD.decode(encoded).is_ok_and(|text| text.len() >= 6 && text.iter().all(is_text))
}
