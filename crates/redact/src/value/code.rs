//! Unquoted values that are expressions or types.

use super::{Syntax, is_random, speaks_of_secret};
use crate::bytes::{ByteSet, Bytes};
use crate::words::{WordSet, words};

/// Last words of the name of a type.
static TYPE_WORDS: WordSet = WordSet::new("key secret string str bytes type token array");

static PATH_BYTES: ByteSet = ByteSet::alphanumeric_and(b"_.:?!");

/// Whether an unquoted `value` reads as an expression or a type.
pub(crate) fn is_code(value: &[u8], syntax: Syntax) -> bool {
    let is_bare_word = value.iter().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit());
    if is_bare_word && syntax != Syntax::Code && value.iter().any(u8::is_ascii_digit) {
        return syntax != Syntax::Data && is_number(value);
    }
    let start = value.skip(0, |byte| matches!(byte, b'&' | b'*' | b'!' | b'@' | b'-' | b':'));
    let end = value.skip(start, |byte| PATH_BYTES.has(byte));
    let path = &value[start..end];
    let rest = &value[end..];
    let has_digit = path.iter().any(u8::is_ascii_digit);
    let opens_bracket = b"([{<".contains(&rest.at(0));
    let is_whole = rest.iter().all(|byte| b"):,".contains(byte));
    let is_dotted = is_whole && path.contains(&b'.');
    let names_secret = || !has_digit && speaks_of_secret(path);
    if syntax == Syntax::Data {
        let is_call =
            opens_bracket && (!has_digit || b")]}>([{<;,?".contains(&rest.before(rest.len())));
        return is_call || (is_dotted && names_secret());
    }
    if opens_bracket
        || is_number(value)
        || value.array_windows().any(|it| matches!(it, b"::" | b"->"))
    {
        return true;
    }
    if !is_whole {
        return false;
    }
    let may_be_name = match syntax {
        Syntax::Code => true,
        Syntax::Prose => path.contains(&b'_'),
        Syntax::Data | Syntax::Setting => false,
    };
    let is_reference = start > 0;
    let may_be_member = is_dotted && !has_digit;
    (is_dotted && speaks_of_secret(path))
        || is_type(path)
        || (syntax != Syntax::Prose && names_secret())
        || ((may_be_name || is_reference || may_be_member) && !is_random(path))
}

fn is_number(value: &[u8]) -> bool {
    value.starts_with(b"0x") && value.len() < 32
}

fn is_type(path: &[u8]) -> bool {
    path.iter().any(u8::is_ascii_uppercase)
        && words(path).last().is_some_and(|it| it.at(0).is_ascii_uppercase() && TYPE_WORDS.has(it))
}
