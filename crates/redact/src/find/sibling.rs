//! Values whose name is in another field of the same record, as in Kubernetes, Terraform and XML settings.

use super::{
    Found, assignment,
    block::{Block, Line},
};
use crate::{
    bytes::{Bytes, Span, is_base64, is_blank, is_name_byte, is_quote},
    name::{self, Name},
    value::{self, SAMPLE},
    words::{WordSet, words},
};

/// Last words of the fields that name their record.
static NAMING_FIELDS: WordSet = WordSet::new("name key label id variable");
/// Those of them that hold nothing else.
static NAME_FIELDS: WordSet = WordSet::new("name key");
/// How many words before a value its name is looked for.
const MAX_WORDS: usize = 14;

/// The secret in the `value` or `default` field at `at`.
pub(super) fn by_label(line: &[u8], at: usize) -> Option<Found> {
    let starts_field = line.starts_word(at) || line[at].is_ascii_uppercase();
    if !starts_field || line[..at].ends_with(b"</") {
        return None;
    }
    // Most of these fields hold nothing that any name would make a secret.
    let as_password = assignment::given(line, at, Name::Password)?;
    // Terraform keeps what it has generated here.
    if line[at..].starts_with(b"result") {
        let is_mentioned =
            |text: &&str| memchr::memmem::find(&line[..at], text.as_bytes()).is_some();
        let is_password = ["random_password", "special\"", "\"min_"].iter().any(is_mentioned);
        return is_password.then_some(as_password);
    }
    let start = line.skip_back(at, is_name_byte);
    let field = &line[start..assignment::name_end(line, at)];
    let after = line.rest(at).head(2 * SAMPLE);
    // Without a name, which may be on a later line that a stream cannot wait for, it must be generated.
    let name = match label(&line[..start], field).or_else(|| label_after(after)) {
        Some(Label::Secret(name)) => name,
        Some(Label::Harmless) => return None,
        None => Name::Key,
    };
    assignment::given(line, at, name)
}

/// What the other fields of a record say about its value.
enum Label {
    Secret(Name),
    /// It is an id, a checksum or the like.
    Harmless,
}

impl Label {
    fn of(name: &[u8]) -> Option<Self> {
        let is_harmless = || name::is_attribute(name) || name::guards_nothing(name);
        Name::of(name).map(Self::Secret).or_else(|| is_harmless().then_some(Self::Harmless))
    }
}

/// What the later fields of a record on one line say about the value that it starts with.
fn label_after(record: &[u8]) -> Option<Label> {
    let record = record.head(memchr::memchr2(b'}', b'>', record).unwrap_or(record.len()));
    let mut later =
        record.split(|&byte| !is_name_byte(byte) && byte != b'/').filter(|word| !word.is_empty());
    let mut field = later.next()?;
    for word in later.take(MAX_WORDS) {
        if word.ends_like("value") || is_value_field(word) {
            return None;
        }
        if word == b"SecureString" || (field == b"sensitive" && word == b"true") {
            return Some(Label::Secret(Name::Password));
        }
        if words(field).last().is_some_and(|last| NAME_FIELDS.has(last)) {
            return Label::of(word);
        }
        field = word;
    }
    None
}

/// What the fields `before` a value say about it, back to the last one that is also called `value_field`.
fn label(before: &[u8], value_field: &[u8]) -> Option<Label> {
    let record = before.rest(memchr::memrchr(b'}', before).map_or(0, |end| end + 1));
    let offset = |word: &[u8]| word.as_ptr().addr() - record.as_ptr().addr();
    let mut earlier = record
        .rsplit(|&byte| !is_name_byte(byte))
        .filter(|word| word.iter().any(u8::is_ascii_alphabetic))
        .filter(|word| !record[..offset(word)].ends_with(b"</"))
        .take(MAX_WORDS)
        .peekable();
    let mut follower: &[u8] = b"";
    while let Some(word) = earlier.next() {
        if word == b"SecureString" || (word == b"sensitive" && follower == b"true") {
            return Some(Label::Secret(Name::Password));
        }
        if is_value_field(word) || word == value_field {
            return None;
        }
        let end = offset(word) + word.len();
        let is_parent = record.at(record.skip(end, |byte| b"\\\"': =".contains(&byte))) == b'{';
        let opens_block = matches!(record.rest(end), [b':', b'\r' | b'\n', ..]);
        if opens_block && let Some(name) = Name::of(word) {
            return Some(Label::Secret(name));
        }
        let field = earlier.peek().and_then(|field| words(field).last());
        let is_named = field.is_some_and(|field| NAMING_FIELDS.has(field));
        let is_sure = is_parent || earlier.peek().is_some_and(|it| NAME_FIELDS.has(it));
        if is_sure || (is_named && Name::of(word).is_some()) {
            return Label::of(word);
        }
        follower = word;
    }
    None
}

fn is_value_field(word: &[u8]) -> bool {
    word.eq_ignore_ascii_case(b"value") || word.eq_ignore_ascii_case(b"default")
}

/// The map that the `data` or `stringData` at `at` opens, as in a Kubernetes Secret.
pub(super) fn data_map(line: &[u8], at: usize) -> Option<Found> {
    let start = line.skip(at + "data".len(), |byte| b"\"': \r".contains(&byte));
    if !matches!(line.rest(start), [] | [b'{', ..] | [b'\\', b'n', ..]) {
        return None;
    }
    if line[..at].ends_with(b"string") || line[..at].ends_with(b"string_") {
        return Some(Found::Block(Block::Members { lines: 0 }, start));
    }
    line.starts_word(at).then_some(Found::Block(Block::EncodedMap { others: 0 }, start))
}

/// What `line` is to a list or map of secrets: `- VALUE`, `"VALUE",` or `name: VALUE`.
pub(super) fn member(line: &[u8]) -> Line {
    let end = line.skip_back(line.len(), |byte| byte <= b' ' || is_quote(byte) || byte == b',');
    if end == 0 || line[..end].ends_with(b"{") {
        return Line::Filler;
    }
    let is_indented = is_blank(line[0]) || line[0] == b'-' || line[0].is_ascii_digit();
    if !is_indented || b"}]".contains(&line[end - 1]) {
        return Line::Other;
    }
    let start = line.skip_back(end, |byte| byte > b' ' && !is_quote(byte));
    let (field, text) = (&line[..start], &line[start..end]);
    // A plain word with a number is more often the name of a secret that is kept elsewhere.
    let is_secret = (text.iter().any(u8::is_ascii_uppercase) || value::is_hex(text))
        && (value::is_evident_password(text) || (text.len() >= 32 && value::is_hex(text)))
        && !value::is_label(text)
        && !name::is_attribute(field)
        && !is_public_field(field);
    if is_secret { Line::Body(start..end) } else { Line::Filler }
}

fn is_public_field(name: &[u8]) -> bool {
    static PUBLIC_FIELDS: WordSet = WordSet::new("crt user username host namespace");
    words(name).any(|word| PUBLIC_FIELDS.has(word))
}

/// Adds the fields of `line` whose values are text in base64. Nothing but a Secret stores text so.
pub(super) fn encoded_fields(line: &[u8], add: &mut impl FnMut(Span)) -> Line {
    let mut at = 0;
    loop {
        let name = line.skip(at, |byte| !byte.is_ascii_alphabetic() && byte != b'}');
        if name == line.len() {
            return Line::Filler;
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
            return Line::Filler;
        }
        let is_field = line[name_end..start].contains(&b':') && end > start;
        if !is_field || (end - start) % 4 != 0 {
            return Line::Other;
        }
        if !is_public_field(&line[name..name_end]) && is_encoded_text(line[start..end].head(SAMPLE))
        {
            add(start..end);
        }
        at = end;
    }
}

fn is_encoded_text(encoded: &[u8]) -> bool {
    use base64::{Engine, engine::general_purpose::STANDARD};
    let is_text = |byte: &u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
    STANDARD.decode(encoded).is_ok_and(|text| text.len() >= 6 && text.iter().all(is_text))
}
