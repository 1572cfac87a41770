//! The ways in which programs write a value.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};

use crate::bytes::{Bytes, Span};
use crate::evidence::Evidence;
use crate::value;

/// What every URL encoder escapes, at most.
const STRICT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
/// What JavaScript's `encodeURIComponent` escapes.
const COMPONENT: &AsciiSet =
    &STRICT.remove(b'!').remove(b'*').remove(b'\'').remove(b'(').remove(b')');
/// What Python's `quote` escapes.
const PATH: &AsciiSet = &STRICT.remove(b'/');
/// Base64 that is shorter than this turns up by chance.
const MIN_ENCODED: usize = 8;

/// One way of writing a known value.
#[derive(Clone)]
pub(super) struct Spelling {
    pub(super) text: Vec<u8>,
    /// The part of which even a piece gives the secret away. It is empty if the value is made of words.
    pub(super) random: Span,
    /// What a match of it shows.
    pub(super) evidence: Evidence,
}

/// `value` as it is, escaped, URL-encoded and in base64.
pub(super) fn spellings(value: &[u8], evidence: Evidence) -> Vec<Spelling> {
    let random = random_part(value);
    let mut all = vec![Spelling { text: value.to_vec(), random: random.clone(), evidence }];
    let mut add = |text: Vec<u8>, random: Span| {
        if all.iter().all(|spelling| spelling.text != text) {
            all.push(Spelling { text, random, evidence });
        }
    };
    if !value.iter().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(byte)) {
        for escape in ESCAPES {
            let position = |index: usize| escape(&value[..index]).len();
            add(escape(value), position(random.start)..position(random.end));
        }
    }
    // Base64 writes a value in one of three ways, by how many bytes precede it.
    for lead in 0..3 {
        let encoded = STANDARD_NO_PAD.encode([&[0; 2][..lead], value].concat()).into_bytes();
        // The characters at both ends also hold bits of the neighbours.
        let own = &encoded[(lead * 4).div_ceil(3)..(lead + value.len()) * 4 / 3];
        if own.len() >= MIN_ENCODED {
            let random = random.start * 4 / 3..own.len().min(random.end * 4 / 3);
            if own.has_any(b"+/") {
                add(replace(own, &[(b'+', "-"), (b'/', "_")]), random.clone());
            }
            add(own.to_vec(), random);
        }
    }
    all
}

type Escape = fn(&[u8]) -> Vec<u8>;

const ESCAPES: [Escape; 9] = [
    |value| url_encode(value, STRICT),
    |value| url_encode(value, COMPONENT),
    |value| url_encode(value, PATH),
    |value| replace(&url_encode(value, &STRICT_BUT_SPACE), &[(b' ', "+")]),
    |value| replace(value, &[(b'\\', r"\\"), (b'"', r#"\""#)]),
    |value| replace(value, &[(b'\\', r"\\"), (b'"', r#"\""#), (b'/', r"\/")]),
    |value| replace(value, &[(b'\\', r"\\"), (b'"', r#"\""#), (b'$', r"\$"), (b'`', r"\`")]),
    |value| replace(value, &[(b'\'', r"'\''")]),
    |value| replace(value, &[(b'&', "&amp;"), (b'<', "&lt;"), (b'>', "&gt;"), (b'"', "&quot;")]),
];

/// A form writes a space as `+`.
static STRICT_BUT_SPACE: AsciiSet = STRICT.remove(b' ');

fn url_encode(value: &[u8], escaped: &'static AsciiSet) -> Vec<u8> {
    percent_encode(value, escaped).flat_map(str::bytes).collect()
}

fn replace(value: &[u8], replacements: &[(u8, &str)]) -> Vec<u8> {
    let mut text = Vec::with_capacity(value.len());
    for &byte in value {
        match replacements.iter().find(|(from, _)| *from == byte) {
            Some((_, to)) => text.extend_from_slice(to.as_bytes()),
            None => text.push(byte),
        }
    }
    text
}

/// `value` without what it shares with others of its kind, such as `sk-ant-api03-`.
fn random_part(value: &[u8]) -> Span {
    let length = value.len();
    if value.starts_with(b"eyJ") && value.has(".") {
        // Of a JSON Web Token, only the signature.
        return value.skip_back(length, |byte| byte != b'.')..length;
    }
    if value.starts_with(b"LS0tLS1") && length > 160 {
        // Base64 of PEM starts and ends as that of a certificate does.
        return 96..length - 64;
    }
    if value.starts_with(b"MII") {
        // A key's first bytes name its algorithm.
        return length.min(48)..length;
    }
    let mut start = 0;
    for part in value.split(|byte| b"_-.: ".contains(byte)) {
        let is_word = part.iter().all(u8::is_ascii_lowercase) || part.len() <= 5;
        if !is_word {
            break;
        }
        start += part.len() + 1;
    }
    if value::is_random(value.rest(start).head(value::SAMPLE)) { start..length } else { 0..0 }
}
