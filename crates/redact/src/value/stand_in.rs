//! Values that only point at a secret, or show where one goes.

use super::{is_random, is_scrambled};
use crate::bytes::{Bytes, is_base64, is_name_byte, is_word};
use crate::words::WordSet;

/// Whole values that stand for a secret, for its absence or for its type.
static STAND_INS: WordSet = WordSet::new(
    "password passwd passphrase pass pwd token apikey true false none null nil undefined empty blank yes off \
     enabled disabled required optional default unset unknown hidden masked string text bytes boolean bool \
     integer number object unicode varchar value test testing prompt stdin include always never auto inherit \
     write read latest bytes32 too_short too_long too_weak invalid incorrect mismatch missing expired",
);
static EXTENSIONS: WordSet = WordSet::new("pem key json txt p12 p8 pfx der pk8 crt yml yaml html");

pub(crate) fn is_stand_in(value: &[u8]) -> bool {
    if STAND_INS.has(value) {
        return true;
    }
    // Without capitals, symbols or the `x` of a blank, it can be nothing else.
    if value.iter().all(|&byte| matches!(byte, b'0'..=b'9' | b'a'..=b'w' | b'y' | b'z')) {
        return value.is_empty();
    }
    if is_blanked(value) || is_version(value) {
        return true;
    }
    if value.iter().all(|&byte| is_name_byte(byte)) && value.at(0).is_ascii_alphanumeric() {
        return value.has("a-z") || has_extension(value);
    }
    let has_symbols = value.has_any(b"!#%&*?@^");
    (is_template(value) || is_location(value) || is_rule_list(value))
        && !(has_symbols && is_scrambled(value))
}

/// Whether the secret has been struck out already.
pub(crate) fn is_blanked(value: &[u8]) -> bool {
    let is_filler = |byte: u8| !byte.is_ascii_alphanumeric() || matches!(byte, b'x' | b'X');
    let starts_filler = |(at, byte): (usize, &u8)| {
        let filler = match byte {
            b'*' => "***",
            b'x' => "xxxxxx",
            b'X' => "XXXXXX",
            b'.' => "...",
            0xe2 => "…",
            b'R' => "REDACTED",
            _ => return false,
        };
        value[at..].starts_with(filler.as_bytes())
    };
    value.iter().all(|&byte| is_filler(byte)) || value.iter().enumerate().any(starts_filler)
}

fn is_template(value: &[u8]) -> bool {
    let is_enclosed = matches!(
        value,
        [b'<', .., b'>']
            | [b'{', .., b'}']
            | [b'[', .., b']']
            | [b'(', .., b')']
            | [b'%', .., b'%']
            | [b'@', .., b'@']
            | [b'_', b'_', .., b'_', b'_']
    );
    let opens_field = |at: usize| match value[at..] {
        [b'$' | b'%', b'{' | b'(', ..]
        | [b'{', b'{' | b'%', ..]
        | [b'#', b'{', ..]
        | [b'%', b'Y' | b'H', b'-' | b':', b'%', ..]
        | [b'<', b'%', ..]
        | [b'\\', b'x' | b'0' | b'u', ..]
        | [b'a', b'-', b'z', ..] => true,
        [b'{', ..] => value.at(value.skip(at + 1, |byte| is_word(byte) || byte == b'.')) == b'}',
        _ => false,
    };
    let references = ["%s", "-----", "ENC[", "env(", "env:", "vault:", "file:", "arn:"];
    is_enclosed
        || (0..value.len()).any(opens_field)
        || value.strip_prefix(b"$").is_some_and(is_variable_name)
        || references.iter().any(|it| value.starts_with(it.as_bytes()))
}

/// What a manifest gives a dependency whose name speaks of a secret: `^1.7.1`, `workspace:*`.
fn is_version(value: &[u8]) -> bool {
    const STAGES: [&str; 10] = [
        "alpha",
        "beta",
        "rc",
        "next",
        "canary",
        "dev",
        "pre",
        "nightly",
        "experimental",
        "snapshot",
    ];
    let start = value.skip(0, |byte| b"^~>=".contains(&byte));
    let end = value.skip(start, |byte| byte.is_ascii_digit() || byte == b'.');
    let is_number = |part: &[u8]| matches!(part, [_] | [b'1'..=b'9', _] | [b'1'..=b'9', _, _]);
    let is_stage = |rest: &[u8]| {
        let word = &rest[..rest.skip(0, |byte| byte.is_ascii_alphabetic())];
        start > 0
            || value.starts_with(b"0.0.0")
            || STAGES.iter().any(|it| word.eq_ignore_ascii_case(it.as_bytes()))
    };
    let is_numbered = value[start..end].split(|&byte| byte == b'.').map(is_number).eq([true; 3])
        && (end == value.len() || value[end..].strip_prefix(b"-").is_some_and(is_stage));
    is_numbered
        || ["workspace:", "catalog:", "npm:"].iter().any(|it| value.starts_with(it.as_bytes()))
}

/// Rules of validation: `required|min:8`.
fn is_rule_list(value: &[u8]) -> bool {
    value.contains(&b'|') && value.split(|&byte| byte == b'|').any(|rule| STAND_INS.has(rule))
}

fn is_variable_name(name: &[u8]) -> bool {
    let is_one_case =
        !name.iter().any(u8::is_ascii_lowercase) || !name.iter().any(u8::is_ascii_digit);
    let is_wordy = !is_random(name) && name.iter().all(|&byte| is_word(byte));
    name.len() == 1 || (!name.at(0).is_ascii_digit() && (is_one_case || is_wordy))
}

/// A URL or a path. Base64 can start with a slash too.
fn is_location(value: &[u8]) -> bool {
    let is_encoded = || {
        (value.len() >= 32 || value.has_any(b"+="))
            && value.iter().all(|&byte| is_base64(byte))
            && is_random(value)
    };
    matches!(value, [b'.' | b'~', b'/', ..] | [b'.', b'.', b'/', ..] | [_, b':', b'\\', ..])
        || (value.at(0) == b'/' && !is_encoded())
        || value.has("://")
        || has_extension(value)
}

fn has_extension(value: &[u8]) -> bool {
    let extension = value.trailing(|byte| byte.is_ascii_alphanumeric());
    value.before(value.len() - extension.len()) == b'.' && EXTENSIONS.has(extension)
}
