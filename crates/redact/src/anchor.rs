//! Finds the places worth a closer look, with a hash table of three-byte prefixes made at compile time.

use std::hint::black_box;

use crate::{
    bytes::{self, Bytes, Span},
    find::{
        command::{PROGRAMS, Program},
        shapes::SHAPES,
        token::Shape,
    },
    name::{LABELS, Name},
};

/// What an anchor may be the sign of.
#[derive(Clone, Copy)]
pub(crate) enum Anchor {
    Token(&'static Shape),
    Command(&'static Program),
    SecretName,
    /// A name in another language, of this length.
    Label(Name, usize),
    ValueField,
    /// A function that takes a password or a key.
    Login,
    DataMap,
    /// Keywords of this length, before a table's name.
    Sql(usize),
    Dsn,
    /// `-p` of any program.
    PasswordOption,
    PipedPassword,
    Bearer,
    Basic,
    Url,
    Pgpass,
    KeyHeader,
    KeyFooter,
}

impl Anchor {
    /// Whether it can lead to a token or a private key.
    pub(crate) fn shows_more_than_a_guess(self) -> bool {
        matches!(self, Self::Token(_) | Self::KeyHeader | Self::KeyFooter)
    }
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
    ("identified with", Anchor::SecretName),
    ("pw ", Anchor::SecretName),
    ("pw=", Anchor::SecretName),
    ("pw:", Anchor::SecretName),
    ("pw,", Anchor::SecretName),
    ("pw\"", Anchor::SecretName),
    ("pw'", Anchor::SecretName),
    ("_sk", Anchor::SecretName),
    ("sk =", Anchor::SecretName),
    ("sk=", Anchor::SecretName),
    ("sk：", Anchor::SecretName),
    ("sk:", Anchor::SecretName),
    ("sk\":", Anchor::SecretName),
    ("_pat=", Anchor::SecretName),
    ("salt", Anchor::SecretName),
    ("pepper", Anchor::SecretName),
    ("sessid", Anchor::SecretName),
    ("session", Anchor::SecretName),
    ("appid=", Anchor::SecretName),
    ("mnemonic", Anchor::SecretName),
    ("_phrase", Anchor::SecretName),
    ("dphrase", Anchor::SecretName),
    ("totp", Anchor::SecretName),
    ("jwt", Anchor::SecretName),
    (" -p", Anchor::PasswordOption),
    ("\"-p", Anchor::PasswordOption),
    ("'-p", Anchor::PasswordOption),
    (" /p:", Anchor::PasswordOption),
    ("value", Anchor::ValueField),
    ("result\":", Anchor::ValueField),
    ("default =", Anchor::ValueField),
    ("default  ", Anchor::ValueField),
    ("default\":", Anchor::ValueField),
    ("default:", Anchor::ValueField),
    ("connect", Anchor::Login),
    ("login", Anchor::Login),
    ("auth", Anchor::Login),
    ("credential", Anchor::Login),
    ("hmac", Anchor::Login),
    ("keyspec(", Anchor::Login),
    ("store.load(", Anchor::Login),
    ("fernet(", Anchor::Login),
    ("encrypt(", Anchor::Login),
    ("decrypt(", Anchor::Login),
    ("client(", Anchor::Login),
    ("wifi", Anchor::Login),
    ("signin", Anchor::Login),
    ("sign_in", Anchor::Login),
    ("bind(", Anchor::Login),
    ("bind_s(", Anchor::Login),
    ("pdo(", Anchor::Login),
    ("mysqli(", Anchor::Login),
    ("jwt.sign(", Anchor::Login),
    ("jwt.verify(", Anchor::Login),
    ("jwt.encode(", Anchor::Login),
    ("jwt.decode(", Anchor::Login),
    ("data:", Anchor::DataMap),
    ("data\":", Anchor::DataMap),
    ("data':", Anchor::DataMap),
    sql("insert into "),
    sql("insert ignore into "),
    sql("replace into "),
    sql("insert ["),
    sql("create table "),
    sql("copy "),
    ("@tcp(", Anchor::Dsn),
    ("@unix(", Anchor::Dsn),
    ("sudo -S", Anchor::PipedPassword),
    ("chpasswd", Anchor::PipedPassword),
    ("--password-stdin", Anchor::PipedPassword),
    ("--with-token", Anchor::PipedPassword),
    ("secret set", Anchor::PipedPassword),
    ("secret create", Anchor::PipedPassword),
    ("keyring set", Anchor::PipedPassword),
    ("bearer", Anchor::SecretName),
    ("bearer ", Anchor::Bearer),
    ("basic ", Anchor::Basic),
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

const fn sql(keywords: &'static str) -> (&'static str, Anchor) {
    (keywords, Anchor::Sql(keywords.len()))
}

const COUNT: usize = KEYWORDS.len() + LABELS.len() + PROGRAMS.len() + SHAPES.len();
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
        let text = anchor_at(number as usize - 1).0.as_bytes();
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
    let mut anchors = [KEYWORDS[0]; COUNT];
    let mut index = 0;
    while index < COUNT {
        anchors[index] = anchor_at(index);
        index += 1;
    }
    anchors
};

const fn anchor_at(index: usize) -> (&'static str, Anchor) {
    if index < KEYWORDS.len() {
        return KEYWORDS[index];
    }
    let index = index - KEYWORDS.len();
    if index < LABELS.len() {
        let (label, name) = LABELS[index];
        return (label, Anchor::Label(name, label.len()));
    }
    let index = index - LABELS.len();
    if index < PROGRAMS.len() {
        return (PROGRAMS[index].name, Anchor::Command(&PROGRAMS[index]));
    }
    let shape = &SHAPES[index - PROGRAMS.len()];
    (shape.anchor, Anchor::Token(shape))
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
pub(crate) fn each(text: &[u8], range: &Span, mut visit: impl FnMut(Span, Anchor)) {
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
fn confirm(text: &[u8], at: usize, number: u16, visit: &mut impl FnMut(Span, Anchor)) {
    let (prefix, anchor) = ANCHORS[usize::from(number) - 1];
    let matches = match anchor {
        Anchor::Token(_) | Anchor::Command(_) => text[at..].starts_with(prefix.as_bytes()),
        _ => text[at..].starts_like(prefix),
    };
    if matches {
        visit(at..at + prefix.len(), anchor);
    }
}
