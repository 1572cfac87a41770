//! Tells a secret from a placeholder, a reference or a piece of code.

mod chosen;
mod code;
mod nearby;
mod random;
mod stand_in;

pub(crate) use self::chosen::{is_chosen, is_evident_passphrase, is_in_groups, is_passphrase};
pub(crate) use self::code::is_code;
pub(crate) use self::nearby::{MIN_NEARBY_LENGTH, is_secret_nearby};
pub(crate) use self::random::{
    has_random_run, is_generated, is_hex, is_long_hex, is_random, is_scrambled,
};
pub(crate) use self::stand_in::{is_blanked, is_stand_in};
use crate::bytes::{Bytes, is_word};
use crate::made_up::is_made_up;
use crate::name::Name;
use crate::words::{WordSet, words};

/// A value is judged by this many bytes, so that turning one down takes constant time.
pub(crate) const SAMPLE: usize = 200;

/// No secret is shorter.
pub(crate) const MIN_LENGTH: usize = 4;

/// How sure the surroundings make it that a value is data rather than code.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Syntax {
    /// Only data goes here: `NAME=value`, a URL, an option.
    Data,
    /// A quoted string, or a line of YAML or INI, which may as well be a label or a line of code.
    Setting,
    /// Among other words.
    Prose,
    /// Where code has an expression.
    Code,
}

/// How much a value looks like a secret.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Look {
    /// Words that speak of a secret, as a variable or label would: `new_password`.
    Label,
    /// Other words, or a number.
    Plain,
    /// Letters with digits or symbols.
    Mixed,
    Random,
}

static SECRET_WORDS: WordSet = WordSet::new(
    "password passwords passwd passphrase pass pwd pw secret secrets token key credential credentials auth",
);
/// Words of a value that the reader is meant to replace.
static PLACEHOLDER_WORDS: WordSet = WordSet::new(
    "your yours yourpassword example placeholder changeme change replace replaceme insert here dummy fake sample \
     todo tbd redacted foo bar foobar",
);

/// Whether `value`, given to such a `name` in such `syntax`, is to be masked.
pub(crate) fn is_secret(value: &[u8], name: Name, syntax: Syntax) -> bool {
    let value = value.head(SAMPLE);
    let (least, min_length) = match (name, syntax) {
        (Name::Key, _) => return value.len() >= 16 && is_generated(value) && !is_stand_in(value),
        (Name::Password, Syntax::Data) => (Look::Label, MIN_LENGTH),
        (Name::Password, Syntax::Setting) => (Look::Plain, 6),
        (Name::Password, Syntax::Prose) => (Look::Mixed, 6),
        (Name::Secret, Syntax::Data) => (Look::Label, 6),
        (Name::Secret, Syntax::Setting | Syntax::Prose)
        | (Name::Authorization, _)
        | (_, Syntax::Data) => (Look::Mixed, 8),
        (_, Syntax::Code) => (Look::Random, 16),
        (Name::Token | Name::Cookie, Syntax::Setting | Syntax::Prose) => (Look::Random, 12),
    };
    if value.len() < min_length {
        return false;
    }
    if value.has_any(b" \t\n") {
        let is_phrase = match name {
            Name::Password => syntax == Syntax::Data || is_passphrase(value),
            Name::Secret => is_evident_passphrase(value),
            _ => false,
        };
        let is_salt = value.len() >= 32
            && memchr::memchr_iter(b' ', value).count() <= value.len() / 16
            && is_scrambled(value);
        if !is_phrase && !is_salt {
            return false;
        }
        if is_phrase && is_evident_passphrase(value) {
            return !is_made_up(value);
        }
    }
    // Under a name that is often something else, `build-v2` is no secret.
    let is_slug = matches!(name, Name::Token | Name::Cookie) && value.has_any(b"-_:.");
    let least = if is_slug { Look::Random } else { least };
    looks_like(value, least) && is_real(value)
}

/// The same for a bare word that could as well be an expression.
pub(crate) fn is_secret_word(value: &[u8], name: Name, syntax: Syntax) -> bool {
    is_secret(value, name, syntax) && (!is_code(value, Syntax::Data) || is_evident_password(value))
}

/// Whether `value` is a password by its looks alone: generated, or as people choose them.
pub(crate) fn is_evident_password(value: &[u8]) -> bool {
    let value = value.head(SAMPLE);
    value.len() >= 8 && (is_chosen(value) || is_generated(value)) && is_real(value)
}

/// Whether `value` is neither a placeholder nor an example.
fn is_real(value: &[u8]) -> bool {
    !is_stand_in(value) && !is_made_up(value)
}

/// Whether `value` looks random, and is no path, URL or reference.
pub(crate) fn is_random_literal(value: &[u8]) -> bool {
    let value = value.head(SAMPLE);
    !value.has_any(b" \t") && is_random(value) && !is_stand_in(value)
}

/// Whether `value` looks at least this much like a secret.
fn looks_like(value: &[u8], least: Look) -> bool {
    let is_random = || value.len() >= 12 && (is_random(value) || is_scrambled(value));
    (least < Look::Random && look_of_words(value) >= Some(least)) || is_random()
}

/// How `value` looks if it is not random. A placeholder has no look.
fn look_of_words(value: &[u8]) -> Option<Look> {
    let has_digit = value.iter().any(u8::is_ascii_digit);
    if !has_digit && words(value).any(|word| PLACEHOLDER_WORDS.has(word)) {
        return None;
    }
    let look = if !has_digit && speaks_of_secret(value) {
        Look::Label
    } else if is_mixed(value) && !is_constant(value) {
        Look::Mixed
    } else if speaks_of_secret(value) || is_title(value) {
        Look::Label
    } else {
        Look::Plain
    };
    Some(look)
}

/// A capitalised word, or a word in another script: a type, or a caption in some language.
fn is_title(value: &[u8]) -> bool {
    !value.is_ascii() || value.at(0).is_ascii_uppercase()
}

/// The name of a constant or variable: `TRAFFIC_SECRET_0`.
fn is_constant(value: &[u8]) -> bool {
    value.contains(&b'_')
        && value.iter().all(|&byte| is_word(byte) && !byte.is_ascii_lowercase())
        && speaks_of_secret(value)
}

pub(crate) fn speaks_of_secret(value: &[u8]) -> bool {
    words(value).any(|word| SECRET_WORDS.has(word))
}

/// Whether `value` speaks of a secret, and not by the chance that a random one has a `Pw` in it.
pub(crate) fn is_label(value: &[u8]) -> bool {
    words(value).any(|word| word.len() > 2 && SECRET_WORDS.has(word))
}

/// Whether `value` has letters, and digits or symbols.
pub(crate) fn is_mixed(value: &[u8]) -> bool {
    let has_digit_or_symbol = value.iter().any(u8::is_ascii_digit) || value.has_any(b"!@#$%^&*+=~");
    // `password2` is the second of two fields.
    let is_numbered_label = matches!(value, [label @ .., b'0'..=b'9'] if SECRET_WORDS.has(label));
    has_digit_or_symbol && value.iter().any(u8::is_ascii_alphabetic) && !is_numbered_label
}
