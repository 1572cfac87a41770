//! Unquoted values that are expressions or types.

use super::{Syntax, is_random, speaks_of_secret};
use crate::{
    bytes::{Bytes, is_word},
    words::{WordSet, words},
};

/// Last words of the name of a type.
static TYPE_WORDS: WordSet = WordSet::new("key secret string str bytes type token array");

/// Whether an unquoted `value` reads as an expression or a type.
pub(crate) fn is_code(value: &[u8], syntax: Syntax) -> bool {
    let start = value.skip(0, |byte| b"&*!@-:".contains(&byte));
    let end = value.skip(start, |byte| is_word(byte) || b".:?!".contains(&byte));
    let path = &value[start..end];
    let rest = &value[end..];
    let has_digit = path.iter().any(u8::is_ascii_digit);
    let opens_bracket = b"([{<".contains(&rest.at(0));
    let is_whole = rest.iter().all(|byte| b"):,".contains(byte));
    let is_dotted = is_whole && path.contains(&b'.');
    let names_secret = !has_digit && speaks_of_secret(path);
    if syntax == Syntax::Data {
        let is_call =
            opens_bracket && (!has_digit || b")]}>([{<;,?".contains(&rest.before(rest.len())));
        return is_call || (is_dotted && names_secret);
    }
    let is_member = is_dotted && (speaks_of_secret(path) || (!has_digit && !is_random(path)));
    let is_type = words(path)
        .last()
        .is_some_and(|word| word.at(0).is_ascii_uppercase() && TYPE_WORDS.has(word));
    let is_variable = match syntax {
        Syntax::Code => names_secret || !is_random(path),
        Syntax::Prose => path.contains(&b'_') && !is_random(path),
        Syntax::Data | Syntax::Setting => names_secret,
    };
    let is_reference = start > 0 && !is_random(path);
    let is_identifier = is_whole && (is_type || is_variable || is_reference);
    let is_number = value.starts_with(b"0x") && value.len() < 32;
    opens_bracket || is_member || is_identifier || is_number || value.has("::") || value.has("->")
}
