//! Finds the places worth a closer look, with a hash table of three-byte prefixes made at compile time.

use crate::{
    bytes::{Bytes, Span},
    find::{
        command::{PROGRAMS, Program},
        shapes::SHAPES,
        token::Shape,
    },
};

/// What an anchor may be the sign of.
#[derive(Clone, Copy)]
pub(crate) enum Anchor {
    Token(&'static Shape),
    Command(&'static Program),
    SecretName,
    ValueField,
    Bearer,
    Url,
    Pgpass,
    KeyHeader,
    KeyFooter,
}

/// Anchors that match in any case.
const KEYWORDS: &[(&str, Anchor)] = &[
    ("pass", Anchor::SecretName),
    ("pwd", Anchor::SecretName),
    ("_pw", Anchor::SecretName),
    ("secret", Anchor::SecretName),
    ("token", Anchor::SecretName),
    ("key", Anchor::SecretName),
    ("auth", Anchor::SecretName),
    ("cred", Anchor::SecretName),
    ("cookie", Anchor::SecretName),
    ("psk", Anchor::SecretName),
    ("sig=", Anchor::SecretName),
    ("-signature=", Anchor::SecretName),
    ("identified by", Anchor::SecretName),
    ("value", Anchor::ValueField),
    ("bearer ", Anchor::Bearer),
    ("://", Anchor::Url),
    (":\\/\\/", Anchor::Url),
    (":*:", Anchor::Pgpass),
    (":54", Anchor::Pgpass),
    (":64", Anchor::Pgpass),
    (":65", Anchor::Pgpass),
    ("begin ", Anchor::KeyHeader),
    ("-end ", Anchor::KeyFooter),
    ("private-lines:", Anchor::KeyHeader),
];

const COUNT: usize = KEYWORDS.len() + PROGRAMS.len() + SHAPES.len();
const HASH_BITS: u32 = 14;

/// Chains of anchors with one hash. Anchors are numbered from 1, and 0 ends a chain.
struct Table {
    first: [u8; 1 << HASH_BITS],
    next: [u8; COUNT + 1],
}

static TABLE: Table = {
    let mut table = Table { first: [0; _], next: [0; _] };
    let mut number = 0_u8;
    while (number as usize) < COUNT {
        number += 1;
        let text = numbered(number).0.as_bytes();
        let slot = hash(u32::from_be_bytes([0, text[0], text[1], text[2]]));
        table.next[number as usize] = table.first[slot];
        table.first[slot] = number;
    }
    table
};

const fn numbered(number: u8) -> (&'static str, Anchor) {
    let index = number as usize - 1;
    if index < KEYWORDS.len() {
        KEYWORDS[index]
    } else if index < KEYWORDS.len() + PROGRAMS.len() {
        let program = &PROGRAMS[index - KEYWORDS.len()];
        (program.name, Anchor::Command(program))
    } else {
        let shape = &SHAPES[index - KEYWORDS.len() - PROGRAMS.len()];
        (shape.anchor, Anchor::Token(shape))
    }
}

/// Hashes the low three bytes, ignoring case.
const fn hash(recent: u32) -> usize {
    const GOLDEN_RATIO: u32 = 0x9e37_79b1;
    ((recent | 0x0020_2020).wrapping_mul(GOLDEN_RATIO << 8) >> (32 - HASH_BITS)) as usize
}

/// Calls `visit` with each anchor that starts in `range`, in order.
pub(crate) fn each(text: &[u8], range: &Span, mut visit: impl FnMut(usize, Anchor)) {
    let Span { start: from, end: until } = *range;
    let mut recent = u32::from_be_bytes([0, 0, text.at(from), text.at(from + 1)]);
    for (offset, &byte) in text.head(until + 2).rest(from + 2).iter().enumerate() {
        recent = recent << 8 | u32::from(byte);
        let chain = TABLE.first[hash(recent)];
        if chain != 0 {
            visit_chain(text, from + offset, chain, &mut visit);
        }
    }
}

// Kept out of the loop above, which then runs in registers.
#[inline(never)]
fn visit_chain(text: &[u8], at: usize, mut number: u8, visit: &mut impl FnMut(usize, Anchor)) {
    while number != 0 {
        let (prefix, anchor) = numbered(number);
        let matches = match anchor {
            Anchor::Token(_) | Anchor::Command(_) => text[at..].starts_with(prefix.as_bytes()),
            _ => text[at..].starts_like(prefix),
        };
        if matches {
            visit(at, anchor);
        }
        number = TABLE.next[usize::from(number)];
    }
}
