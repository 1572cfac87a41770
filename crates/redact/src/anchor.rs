//! Finds the places worth a closer look, with a hash table of three-byte prefixes made at compile time.

use std::hint::black_box;

use crate::bytes::{self, Bytes, Span};
use crate::find::command::{self, PROGRAMS, Program};
use crate::find::shapes::SHAPES;
use crate::find::token::Shape;
use crate::find::{call, header, url};
use crate::name::{LABELS, Name};
use crate::words::Rows;

/// What an anchor may be the sign of.
#[derive(Clone, Copy)]
pub(crate) enum Anchor {
    Token(&'static Shape),
    Command(&'static Program),
    SecretName,
    /// A name in another language.
    Label(Name),
    ValueField,
    DataMap,
    /// The keywords before a table's name.
    Sql,
    /// `-p` of any program.
    PasswordOption,
    /// A guess that this matcher finds, given the line and the anchor's place in it.
    Guess(fn(&[u8], usize) -> Option<Span>),
    KeyHeader,
    KeyFooter,
}

impl Anchor {
    /// Whether it can lead to a token or a private key.
    pub(crate) fn shows_more_than_a_guess(self) -> bool {
        matches!(self, Self::Token(_) | Self::KeyHeader | Self::KeyFooter)
    }
}

/// Anchors that match in any case. Of two that start at one place, the later here is examined first.
const KEYWORDS: Rows<Anchor> = &[
    (Anchor::SecretName, &["pass", "secret", "token", "key", "auth", "cred", "psk", "bearer"]),
    (Anchor::SecretName, &["cookie", "sessid", "session", "jwt", "totp", "salt", "pepper"]),
    (Anchor::SecretName, &["mnemonic", "_phrase", "dphrase"]),
    (Anchor::SecretName, &["pwd", "_pw", "pw ", "pw=", "pw:", "pw,", "pw\"", "pw'"]),
    (Anchor::SecretName, &["_sk", "sk =", "sk=", "sk：", "sk:", "sk\":", "_pat="]),
    (Anchor::SecretName, &["sig=", "-signature=", "appid="]),
    (Anchor::SecretName, &["identified by", "identified with"]),
    (Anchor::PasswordOption, &[" -p", "\"-p", "'-p", " /p:"]),
    (Anchor::ValueField, &["value", "result\":"]),
    (Anchor::ValueField, &["default =", "default  ", "default\":", "default:"]),
    (CALL, &["connect", "login", "auth", "credential", "signin", "sign_in", "wifi"]),
    (CALL, &["client(", "bind(", "bind_s(", "pdo(", "mysqli("]),
    (CALL, &["hmac", "keyspec(", "store.load(", "fernet(", "encrypt(", "decrypt("]),
    (CALL, &["jwt.sign(", "jwt.verify(", "jwt.encode(", "jwt.decode("]),
    (Anchor::DataMap, &["data:", "data\":", "data':"]),
    (Anchor::Sql, &["insert into ", "insert ignore into ", "replace into ", "insert ["]),
    (Anchor::Sql, &["create table ", "copy "]),
    (Anchor::Guess(url::before_address), &["@tcp(", "@unix("]),
    (Anchor::Guess(command::piped), &["sudo -S", "chpasswd", "--password-stdin", "--with-token"]),
    (Anchor::Guess(command::piped), &["secret set", "secret create", "keyring set"]),
    (Anchor::Guess(header::bearer), &["bearer "]),
    (Anchor::Guess(header::basic), &["basic "]),
    (Anchor::Guess(url::password), &["://", ":\\/\\/"]),
    (Anchor::Guess(url::pgpass), &[":*:", ":54", ":64", ":65"]),
    (Anchor::KeyHeader, &["begin ", "private-lines:"]),
    (Anchor::KeyFooter, &["-end "]),
];
/// A function that takes a password or a key.
const CALL: Anchor = Anchor::Guess(call::argument);

const COUNT: usize = text_count(KEYWORDS) + text_count(LABELS) + PROGRAMS.len() + SHAPES.len();
const HASH_BITS: u32 = 14;
const CHAINS: usize = 2048;

/// Chains of anchors with one hash. Anchors are numbered from 1, and 0 ends a chain.
struct Table {
    first: [u16; CHAINS],
    /// The fourth byte of the anchors with each hash, with its case folded. It is 0 if there is none, and `ANY` if they differ.
    fourth: [u8; 1 << HASH_BITS],
    links: [Link; COUNT + 1],
}

/// Enough of an anchor to turn down nearly every text that only shares its hash.
#[derive(Clone, Copy)]
struct Link {
    /// Its first bytes, with `FOLD_CASE` set.
    start: u64,
    /// The bits of `start` that it is long enough for.
    mask: u64,
    next: u16,
}

const ANY: u8 = 1;
const FOLD_CASE: u64 = 0x2020_2020_2020_2020;

static TABLE: Table = {
    let mut table =
        Table { first: [0; _], fourth: [0; _], links: [Link { start: 0, mask: 0, next: 0 }; _] };
    let mut number = 0_u16;
    while (number as usize) < COUNT {
        number += 1;
        let text = ANCHORS[number as usize - 1].0.as_bytes();
        let mut start = [0; 8];
        let mut mask = [0; 8];
        let mut index = 0;
        while index < text.len() && index < 8 {
            start[index] = text[index] | 0x20;
            mask[index] = 0xff;
            index += 1;
        }
        let slot = hash(start[0], start[1], start[2]) as usize;
        let is_alike = table.fourth[slot] == 0 || table.fourth[slot] == start[3];
        table.fourth[slot] = if text.len() > 3 && is_alike { start[3] } else { ANY };
        let start = u64::from_le_bytes(start);
        table.links[number as usize] =
            Link { start, mask: u64::from_le_bytes(mask), next: table.first[slot % CHAINS] };
        table.first[slot % CHAINS] = number;
    }
    table
};

static ANCHORS: [(&str, Anchor); COUNT] = {
    let mut anchors = [anchor_at(0); COUNT];
    let mut index = 0;
    while index < COUNT {
        anchors[index] = anchor_at(index);
        index += 1;
    }
    anchors
};

const fn anchor_at(index: usize) -> (&'static str, Anchor) {
    if index < text_count(KEYWORDS) {
        return text_at(KEYWORDS, index);
    }
    let index = index - text_count(KEYWORDS);
    if index < text_count(LABELS) {
        let (label, name) = text_at(LABELS, index);
        return (label, Anchor::Label(name));
    }
    let index = index - text_count(LABELS);
    if index < PROGRAMS.len() {
        return (PROGRAMS[index].name, Anchor::Command(&PROGRAMS[index]));
    }
    let shape = &SHAPES[index - PROGRAMS.len()];
    (shape.anchor, Anchor::Token(shape))
}

const fn text_count<T>(rows: Rows<T>) -> usize {
    let [(_, texts), rest @ ..] = rows else { return 0 };
    texts.len() + text_count(rest)
}

const fn text_at<T: Copy>(rows: Rows<T>, index: usize) -> (&'static str, T) {
    let [(meaning, texts), rest @ ..] = rows else { panic!("no such text") };
    if index < texts.len() { (texts[index], *meaning) } else { text_at(rest, index - texts.len()) }
}

/// Hashes three bytes in any case. In 16 bits, the compiler can work out eight hashes at once.
const fn hash(first: u8, second: u8, third: u8) -> u16 {
    const fn term(byte: u8, factor: u16) -> u16 {
        ((byte | 0x20) as u16).wrapping_mul(factor)
    }
    let sum =
        term(first, 0x9e37).wrapping_add(term(second, 0x79b9)).wrapping_add(term(third, 0x7f4b));
    sum >> (16 - HASH_BITS)
}

/// How many positions are hashed at a time. The text is read 8 bytes past the last.
const BATCH: usize = 64;
type Batch = [u8; BATCH + 8];

/// Calls `visit` with each anchor that starts in `range`, in order.
pub(crate) fn each(text: &[u8], range: &Span, mut visit: impl FnMut(Span, &'static Anchor)) {
    let mut padded: Batch = [0; _];
    for start in range.clone().step_by(BATCH) {
        let batch = if let Some(batch) = text[start..].first_chunk() {
            batch
        } else {
            padded.fill(0);
            padded[..text.len() - start].copy_from_slice(&text[start..]);
            &padded
        };
        let in_range = u64::MAX >> BATCH.saturating_sub(range.end - start);
        for offset in bytes::positions(hits_in(batch) & in_range) {
            let bytes: [u8; 8] = batch[offset..].first_chunk().copied().unwrap_or_default();
            let mut number = TABLE.first[usize::from(hash(bytes[0], bytes[1], bytes[2])) % CHAINS];
            while number != 0 {
                let link = &TABLE.links[usize::from(number)];
                if (u64::from_le_bytes(bytes) | FOLD_CASE) & link.mask == link.start {
                    confirm(text, start + offset, number, &mut visit);
                }
                number = link.next;
            }
        }
    }
}

/// A bit for each position that may start an anchor. Each step is a loop of its own without a branch, so
/// that all but the look-ups become vector instructions. `black_box` keeps the compiler from merging them.
#[expect(clippy::needless_bitwise_bool, reason = "a branch would be mispredicted")]
fn hits_in(batch: &Batch) -> u64 {
    let mut hashes = [0; BATCH];
    for (offset, slot) in hashes.iter_mut().enumerate() {
        *slot = hash(batch[offset], batch[offset + 1], batch[offset + 2]);
    }
    let mut wanted = [0; BATCH];
    for (slot, &hash) in wanted.iter_mut().zip(black_box(&hashes)) {
        *slot = TABLE.fourth[usize::from(hash) % TABLE.fourth.len()];
    }
    let wanted = black_box(&wanted);
    bytes::bits(|offset| (wanted[offset] == batch[offset + 3] | 0x20) | (wanted[offset] == ANY))
}

// Kept out of the loop above, which then runs in registers.
#[inline(never)]
fn confirm(text: &[u8], at: usize, number: u16, visit: &mut impl FnMut(Span, &'static Anchor)) {
    let (prefix, anchor) = &ANCHORS[usize::from(number) - 1];
    let matches = match anchor {
        Anchor::Token(_) | Anchor::Command(_) => text[at..].starts_with(prefix.as_bytes()),
        _ => text[at..].starts_like(prefix),
    };
    if matches {
        visit(at..at + prefix.len(), anchor);
    }
}
