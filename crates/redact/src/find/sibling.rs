//! Values whose name is in another field of the same record, as in Kubernetes, Terraform and XML settings.

use super::{Found, assignment, name_end};
use crate::bytes::{Bytes, is_name_byte};
use crate::name::{self, Name};
use crate::value::SAMPLE;
use crate::words::{WordSet, words};

/// Last words of the fields that may hold their record's name, or something else.
static MAY_HOLD_NAME: WordSet = WordSet::new("name key label id variable");
/// Those of them that hold nothing else.
static HOLDS_ONLY_NAME: WordSet = WordSet::new("name key");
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
    let field = &line[start..name_end(line, at)];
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
        if words(field).last().is_some_and(|last| HOLDS_ONLY_NAME.has(last)) {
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
        let is_named = field.is_some_and(|field| MAY_HOLD_NAME.has(field));
        let is_sure = is_parent || earlier.peek().is_some_and(|it| HOLDS_ONLY_NAME.has(it));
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
