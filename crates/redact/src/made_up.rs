//! Values that nobody would guard: `password123`, `postgres`, `dev-secret-key`.

use crate::bytes::Bytes;
use crate::value;
use crate::words::{WordSet, words};

/// Words that mark a value as an example, whatever else is in it.
static MARKERS: WordSet = WordSet::new(
    "test testing tests example dummy fake sample mock placeholder changeme changeit wrong invalid incorrect \
     insecure your",
);
/// Words that examples and development defaults are put together from.
static STOCK_WORDS: WordSet = WordSet::new(
    "password passwords passwd passphrase pass pwd pw word secret secrets token key api auth access refresh client \
     session jwt app application db database user username name admin administrator root guest login account \
     test testing example dummy fake sample mock demo dev development local localhost default debug ci temp \
     my your our the a an some any other another new old current first second not no very super top really so \
     wrong bad good right correct valid invalid incorrect different strong weak secure insecure long short random \
     change changed me this it in is for only here production prod please replace value string plain text \
     foo bar baz qux abc abcd abcde abcdef xyz asdf qwerty hello world \
     postgres postgresql mysql mariadb mongo mongodb redis rabbitmq minio elastic oracle docker",
);
/// A value that counts up for this long, as `abcdefgh` does, was typed as an example.
const COUNTING_RUN: usize = 8;

/// Whether `value` is plainly an example or a stock default.
pub(crate) fn is_made_up(value: &[u8]) -> bool {
    let has_word = value.array_windows::<4>().any(|it| it.iter().all(u8::is_ascii_alphabetic));
    let is_marked =
        has_word && words(value).any(|word| MARKERS.has(word)) && !value::is_random(value);
    is_marked || is_stock(value) || is_example_token(value)
}

/// Whether something in a token's form is an example of that form.
pub(crate) fn is_example_token(token: &[u8]) -> bool {
    let mut run = 1;
    for pair in token.windows(2) {
        run = if pair[0].wrapping_add(1) == pair[1] { run + 1 } else { 1 };
        if run == COUNTING_RUN {
            return true;
        }
    }
    token.ends_with(b"EXAMPLE") || token.ends_with(b"EXAMPLEKEY")
}

pub(crate) fn is_stock_word(word: &[u8]) -> bool {
    STOCK_WORDS.has(word)
}

/// Whether `value` has only stock words, trivial numbers and separators.
fn is_stock(value: &[u8]) -> bool {
    let value = value.strip_suffix(b"!").unwrap_or(value);
    let mut at = 0;
    loop {
        let letters = value.skip(at, |byte| b"-_. ".contains(&byte));
        let digits = value.skip(letters, |byte| byte.is_ascii_alphabetic());
        let end = value.skip(digits, |byte| byte.is_ascii_digit());
        if end == at {
            return at == value.len();
        }
        if !is_trivial_number(&value[digits..end]) || !is_stock_words(&value[letters..digits]) {
            return false;
        }
        at = end;
    }
}

/// One digit, one digit repeated, or a count such as `123` or `456`.
fn is_trivial_number(digits: &[u8]) -> bool {
    digits.windows(2).all(|pair| pair[0] == pair[1])
        || (digits.len() >= 3 && digits.windows(2).all(|pair| pair[0] + 1 == pair[1]))
}

/// Whether `letters` can be cut into stock words, as `mysecretpassword` can.
fn is_stock_words(letters: &[u8]) -> bool {
    if STOCK_WORDS.has(letters) {
        return true;
    }
    if letters.len() >= u64::BITS as usize {
        return false;
    }
    // Bit `n` says that the first `n` letters can.
    let mut cuts = 1_u64;
    for start in 0..letters.len() {
        if cuts & (1 << start) != 0 {
            cuts |= u64::from(STOCK_WORDS.starts_of(&letters[start..])) << start;
        }
    }
    cuts & (1 << letters.len()) != 0
}
