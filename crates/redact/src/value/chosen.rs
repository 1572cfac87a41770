//! Passwords as people choose them.

use super::random::is_unlike_words;
use super::speaks_of_secret;
use crate::bytes::Bytes;
use crate::made_up::is_stock_word;
use crate::words::{WordSet, words};

/// Symbols that no name in code has.
const LOUD_SYMBOLS: &[u8] = b"!@#$%^&*?+~";
/// Numbers in the names of types and algorithms.
static SIZES: WordSet = WordSet::new("16 32 64 128 224 256 384 512 1024 2048 4096 8859 25519");
/// Words that a sentence or a caption has, and a passphrase rarely.
static LINKING_WORDS: WordSet = WordSet::new(
    "a an the is are was be been to of for not must should can cannot will too no or and if when with from in on \
     at by as has have does do did this that it you your please enter least characters required used none string \
     expired reset again de del la le du der die das",
);

/// Whether `value` is a word or a few, with a number, a symbol or digits for letters: `Tulip.1987`, `H3lm3t!Badger`.
pub(crate) fn is_chosen(value: &[u8]) -> bool {
    if !value.iter().any(u8::is_ascii_digit) {
        return false;
    }
    let is_symbol = |byte| LOUD_SYMBOLS.contains(&byte) || b"._-".contains(&byte);
    let end = value.skip_back(value.len(), is_symbol);
    let number = &value[value.skip_back(end, |byte| byte.is_ascii_digit())..end];
    let stem = &value[..value.skip_back(end - number.len(), is_symbol)];
    let small_letters = stem.iter().filter(|byte| byte.is_ascii_lowercase()).count();
    if small_letters < 3 || !stem[0].is_ascii_alphabetic() {
        return false;
    }
    let is_part = |part: &[u8]| !part.is_empty() && part.iter().all(u8::is_ascii_alphanumeric);
    let mut parts = stem.split(|&byte| is_symbol(byte));
    if !parts.by_ref().take(3).all(is_part) || parts.next().is_some() {
        return false;
    }
    let has_number = (2..=8).contains(&number.len()) && !SIZES.has(number);
    let has_digit_for_letter = stem.array_windows().any(|[before, digit, after]| {
        before.is_ascii_alphabetic() && b"013457".contains(digit) && after.is_ascii_lowercase()
    });
    let is_capitalised = stem[0].is_ascii_uppercase();
    let is_address = value.contains(&b'@') && value.contains(&b'.') && number.is_empty();
    let is_loud = value.has_any(LOUD_SYMBOLS) && !is_address;
    has_number || is_loud || (is_capitalised && has_digit_for_letter && !stem.has("18n"))
}

/// Whether `value` is several words, none of which a sentence about a password would use.
pub(crate) fn is_passphrase(value: &[u8]) -> bool {
    let value = value.strip_suffix(b"!").unwrap_or(value);
    let parts = || value.split(|&byte| byte == b' ');
    let is_word = |part: &[u8]| {
        part.at(0).is_ascii_alphanumeric()
            && part[1..].iter().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
    };
    // A sentence has one capital.
    let is_sentence = value.at(0).is_ascii_uppercase()
        && !value[1..].iter().any(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit());
    let has_words = parts().all(is_word) && parts().count() >= 3 && !is_sentence;
    (has_words && !words(value).any(|word| LINKING_WORDS.has(word))) || is_in_groups(value)
}

/// Whether `value` is written in groups of four, as the passwords for one application are.
pub(crate) fn is_in_groups(value: &[u8]) -> bool {
    let is_group = |part: &[u8]| part.len() == 4 && part.iter().all(u8::is_ascii_alphanumeric);
    value.len() >= 19 && value.split(|&byte| byte == b' ').all(is_group) && is_unlike_words(value)
}

/// The same, where the text could as well describe a password.
pub(crate) fn is_evident_passphrase(value: &[u8]) -> bool {
    let is_of_rare_words = || {
        words(value).count() >= 3
            && words(value).all(|word| word.len() >= 3 && !is_stock_word(word))
    };
    is_passphrase(value)
        && (is_in_groups(value) || (is_of_rare_words() && !speaks_of_secret(value)))
}
