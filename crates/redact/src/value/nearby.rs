//! Judges a value that only stands near a name, in no syntax that ties it to that name.

use super::random::{is_generated, is_hex, is_long_hex, is_shuffled, is_unlike_words};
use super::{Syntax, is_chosen, is_evident_passphrase, is_label, is_real, is_secret};
use crate::bytes::Bytes;
use crate::name::Name;

/// Nothing shorter looks like a secret by itself.
pub(crate) const MIN_NEARBY_LENGTH: usize = 8;

/// Whether `text` looks enough like a secret. Less is asked of it if it `is_next` to its name.
pub(crate) fn is_secret_nearby(text: &[u8], name: Name, is_next: bool) -> bool {
    let is_short_word = text.len() < 12 && text.iter().skip(1).all(u8::is_ascii_lowercase);
    if text.len() < MIN_NEARBY_LENGTH || is_short_word || is_label(text) {
        return false;
    }
    if text.has_any(b" \t") {
        return is_next && name.is_sure() && is_evident_passphrase(text);
    }
    let is_long_hex = is_long_hex(text);
    // Some providers make their passwords of one case.
    let is_random_word = |least: usize| {
        text.len() >= least
            && !is_hex(text)
            && text.iter().all(u8::is_ascii_alphanumeric)
            && is_unlike_words(text)
    };
    let is_loud = text.has_any(b"!@#%^") && !text.contains(&b'.');
    let is_short_and_random =
        || text.len() < 10 && text.iter().any(u8::is_ascii_digit) && is_shuffled(text);
    let looks_secret = match name {
        Name::Password if is_short_and_random() => true,
        Name::Password | Name::Secret if is_next => {
            is_long_hex || is_chosen(text) || is_generated(text) || is_random_word(12)
        }
        Name::Password => is_chosen(text) || is_generated(text),
        Name::Key => is_next && text.len() >= 20 && is_secret(text, name, Syntax::Code),
        Name::Token if is_next => {
            let is_chosen = (text[0].is_ascii_uppercase() || is_loud) && is_chosen(text);
            is_long_hex || is_chosen || is_random_word(20) || is_generated(text)
        }
        Name::Secret if is_long_hex => !text.contains(&b'-'),
        Name::Secret if text.len() >= 12 && is_generated(text) => true,
        _ => (text.len() >= 16 && is_generated(text)) || (is_loud && is_chosen(text)),
    };
    looks_secret && is_real(text)
}
