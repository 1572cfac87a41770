//! Tells a secret from a placeholder, a reference or a piece of code.

use crate::{
    bytes::{Bytes, is_base64, is_word},
    made_up::is_made_up,
    name::Name,
    words::words,
};

/// A value is judged by this many bytes, so that turning one down takes constant time.
pub(crate) const SAMPLE: usize = 200;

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

const SECRET_WORDS: &str = "password passwords passwd passphrase pass pwd pw secret secrets token key credential credentials auth";
/// Last words of the name of a type.
const TYPE_WORDS: &str = "key secret string str bytes type token array";
/// Whole values that stand for a secret, for its absence or for its type.
const STAND_INS: &str = "password passwd passphrase pass pwd token apikey true false none null nil undefined empty blank \
    yes off enabled disabled required optional default unset unknown hidden masked string text bytes boolean bool \
    integer number object unicode varchar value test testing prompt stdin include always never auto inherit write read";
/// Words of a value that the reader is meant to replace.
const PLACEHOLDER_WORDS: &str = "your yours yourpassword example placeholder changeme change replace replaceme insert \
    here dummy fake sample todo tbd redacted foo bar foobar";

/// Whether `value`, given to such a `name` in such `syntax`, is to be masked.
pub(crate) fn is_secret(value: &[u8], name: Name, syntax: Syntax) -> bool {
    let value = value.head(SAMPLE);
    let (least, min_length) = match (name, syntax) {
        (Name::Password, Syntax::Data) => (Look::Label, 4),
        (Name::Password, Syntax::Setting) => (Look::Plain, 6),
        (Name::Password, Syntax::Prose) => (Look::Mixed, 6),
        (Name::Secret, Syntax::Data) => (Look::Label, 6),
        (Name::Secret, Syntax::Setting | Syntax::Prose)
        | (Name::Authorization, _)
        | (_, Syntax::Data) => (Look::Mixed, 8),
        (_, Syntax::Code) => (Look::Random, 16),
        (Name::Token | Name::Cookie, Syntax::Setting | Syntax::Prose) => (Look::Random, 12),
    };
    // Under a name that is often something else, `build-v2` is no secret.
    let is_slug = matches!(name, Name::Token | Name::Cookie) && value.has_any(b"-_:.");
    let least = if is_slug { Look::Random } else { least };
    let may_have_spaces =
        name == Name::Password && (syntax == Syntax::Data || is_passphrase(value));
    value.len() >= min_length
        && (may_have_spaces || !value.has_any(b" \t\n"))
        && look(value).is_some_and(|it| it >= least)
        && !is_made_up(value)
}

/// Whether `value` looks random, and is no path, URL or reference.
pub(crate) fn is_random_literal(value: &[u8]) -> bool {
    let value = value.head(SAMPLE);
    !value.has_any(b" \t") && !is_stand_in(value) && is_random(value)
}

/// Whether `text` has a random run of at least `length` bytes between its separators.
pub(crate) fn has_random_run(text: &[u8], length: usize) -> bool {
    text.split(|byte| b"_-.: ".contains(byte)).any(|run| run.len() >= length && is_random(run))
}

fn look(value: &[u8]) -> Option<Look> {
    if is_stand_in(value) {
        None
    } else if value.len() >= 12 && is_random(value) {
        Some(Look::Random)
    } else if words(value).any(|word| word.is_one_of(PLACEHOLDER_WORDS))
        && !value.iter().any(u8::is_ascii_digit)
    {
        None
    } else if is_mixed(value) && !is_constant(value) {
        Some(Look::Mixed)
    } else if speaks_of_secret(value) || is_title(value) {
        Some(Look::Label)
    } else {
        Some(Look::Plain)
    }
}

/// Several words in lower case, none of which a sentence about a password would use.
fn is_passphrase(value: &[u8]) -> bool {
    value.iter().all(|&byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b' ')
        && words(value).count() >= 3
        && !words(value)
            .any(|word| word.is_one_of("a an the is be to of for not must too no or de"))
}

/// A capitalised word, or a word in another script: a type, or a caption in some language.
fn is_title(value: &[u8]) -> bool {
    !value.is_ascii() || value.at(0).is_ascii_uppercase()
}

/// The name of a constant or variable: `TRAFFIC_SECRET_0`.
fn is_constant(value: &[u8]) -> bool {
    value.has("_")
        && value.iter().all(|&byte| is_word(byte) && !byte.is_ascii_lowercase())
        && speaks_of_secret(value)
}

fn speaks_of_secret(value: &[u8]) -> bool {
    words(value).any(|word| word.is_one_of(SECRET_WORDS))
}

pub(crate) fn is_mixed(value: &[u8]) -> bool {
    let has_digit_or_symbol = value.iter().any(u8::is_ascii_digit) || value.has_any(b"!@#$%^&*+=~");
    // `password2` is the second of two fields.
    let is_numbered_label =
        matches!(value, [label @ .., b'0'..=b'9'] if label.is_one_of(SECRET_WORDS));
    has_digit_or_symbol && value.iter().any(u8::is_ascii_alphabetic) && !is_numbered_label
}

/// Whether `text` is unlike words and numbers.
pub(crate) fn is_random(text: &[u8]) -> bool {
    let longest_run =
        text.split(|byte| b"_-.: ".contains(byte)).max_by_key(|run| run.len()).unwrap_or_default();
    if longest_run.len() < 8 || !text.iter().any(u8::is_ascii_alphabetic) {
        return false;
    }
    let is_hex = text.iter().any(u8::is_ascii_digit)
        && text.iter().all(|&byte| byte.is_ascii_hexdigit() || byte == b'-');
    let letters_after_digits =
        text.windows(2).filter(|pair| pair[0].is_ascii_digit() && pair[1].is_ascii_alphabetic());
    is_hex
        || letters_after_digits.count() >= 3
        || is_choppy(longest_run)
        || is_mostly_unpronounceable(text)
}

/// Whether the case changes more often than it does in a camel-case name.
fn is_choppy(run: &[u8]) -> bool {
    let (count, letters) =
        words(run).fold((0, 0), |(count, letters), word| (count + 1, letters + word.len()));
    count >= 5 && 2 * letters <= 7 * count
}

fn is_mostly_unpronounceable(text: &[u8]) -> bool {
    let pronounceable: usize =
        words(text).filter(|word| is_pronounceable(word)).map(<[u8]>::len).sum();
    5 * pronounceable < 3 * text.iter().filter(|byte| byte.is_ascii_alphanumeric()).count()
}

fn is_pronounceable(word: &[u8]) -> bool {
    let is_vowel = |byte: &u8| b"aeiouy".contains(&byte.to_ascii_lowercase());
    word.len() >= 3 && word.split(is_vowel).all(|consonants| consonants.len() < word.len().min(5))
        || word.is_one_of("passphrase http https")
}

/// Whether `value` only points at a secret, or shows where one goes.
pub(crate) fn is_stand_in(value: &[u8]) -> bool {
    value.is_one_of(STAND_INS) || is_blanked(value) || is_template(value) || is_location(value)
}

/// Whether the secret has been struck out already.
pub(crate) fn is_blanked(value: &[u8]) -> bool {
    !value.iter().any(|&byte| byte.is_ascii_alphanumeric() && !b"xX".contains(&byte))
        || ["***", "xxxxxx", "XXXXXX", "...", "…", "REDACTED"]
            .iter()
            .any(|filler| value.has(filler))
}

fn is_template(value: &[u8]) -> bool {
    let is_name = |name: &[u8]| {
        let is_one_case =
            !name.iter().any(u8::is_ascii_lowercase) || !name.iter().any(u8::is_ascii_digit);
        !name.at(0).is_ascii_digit()
            && (is_one_case || !is_random(name) && name.iter().all(|&byte| is_word(byte)))
    };
    let is_enclosed =
        matches!(value, [b'<', .., b'>'] | [b'{', .., b'}'] | [b'[', .., b']'] | [b'(', .., b')'])
            || matches!(value, [b'%', .., b'%'] | [b'@', .., b'@'] | [b'_', b'_', .., b'_', b'_']);
    let has_field = value.windows(2).enumerate().any(|(index, pair)| {
        pair[0] == b'{'
            && value.at(value.skip(index + 1, |byte| is_word(byte) || byte == b'.')) == b'}'
    });
    is_enclosed
        || has_field
        || value.has("a-z")
        || matches!(value, [b'$', name @ ..] if is_name(name) || name.len() == 1)
        || ["${", "$(", "{{", "{%", "#{", "%(", "%{", "<%", "\\x", "\\0", "\\u"]
            .iter()
            .any(|opener| value.has(opener))
        || ["%s", "-----", "ENC[", "env(", "env:", "vault:", "file:", "arn:"]
            .iter()
            .any(|it| value.starts_with(it.as_bytes()))
}

/// A URL or a path. Base64 can start with a slash too.
fn is_location(value: &[u8]) -> bool {
    let is_encoded = || {
        (value.len() >= 32 || value.has_any(b"+="))
            && value.iter().all(|&byte| is_base64(byte))
            && is_random(value)
    };
    let extension = value.rest(value.skip_back(value.len(), |byte| byte != b'.'));
    matches!(value, [b'.' | b'~', b'/', ..] | [b'.', b'.', b'/', ..] | [_, b':', b'\\', ..])
        || value.at(0) == b'/' && !is_encoded()
        || value.has("://")
        || extension.len() < value.len()
            && extension.is_one_of("pem key json txt p12 p8 pfx der pk8 crt yml yaml html")
}

/// Whether an unquoted `value` reads as an expression or a type.
pub(crate) fn is_code(value: &[u8], syntax: Syntax) -> bool {
    let start = value.skip(0, |byte| b"&*!@-:".contains(&byte));
    let end = value.skip(start, |byte| is_word(byte) || b".:?!".contains(&byte));
    let (path, rest) = (&value[start..end], &value[end..]);
    let has_digit = path.iter().any(u8::is_ascii_digit);
    let opens_bracket = b"([{<".contains(&rest.at(0));
    let is_call =
        opens_bracket && (!has_digit || b")]}>([{<;,?".contains(&rest.before(rest.len())));
    let is_type = words(path)
        .last()
        .is_some_and(|word| word.at(0).is_ascii_uppercase() && word.is_one_of(TYPE_WORDS));
    let is_member = rest.is_empty() && path.has(".");
    if syntax == Syntax::Data {
        return is_call || is_member && !has_digit && speaks_of_secret(path);
    }
    let is_member = is_member && (speaks_of_secret(path) || !has_digit && !is_random(path));
    let is_variable = match syntax {
        Syntax::Code => !has_digit && speaks_of_secret(path) || !is_random(path),
        Syntax::Prose => path.has("_") && !is_random(path),
        Syntax::Data | Syntax::Setting => !has_digit && speaks_of_secret(path),
    };
    let is_identifier =
        rest.is_empty() && (is_type || is_variable || start > 0 && !is_random(path));
    let is_number = value.starts_with(b"0x") && value.len() < 32;
    opens_bracket || is_member || is_identifier || is_number || value.has("::") || value.has("->")
}
