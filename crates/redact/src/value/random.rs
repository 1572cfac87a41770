//! Whether a text was made by a machine rather than from words.

use crate::bytes::{ByteSet, Bytes, is_base64};
use crate::words::words;

fn is_separator(byte: u8) -> bool {
    matches!(byte, b'_' | b'-' | b'.' | b':' | b' ')
}

/// Whether `text` is unlike words and numbers.
pub(crate) fn is_random(text: &[u8]) -> bool {
    let longest_run =
        text.split(|&byte| is_separator(byte)).max_by_key(|run| run.len()).unwrap_or_default();
    if longest_run.len() < 8 || !text.is_ascii() || !text.iter().any(u8::is_ascii_alphabetic) {
        return false;
    }
    let letters_after_digits =
        text.windows(2).filter(|pair| pair[0].is_ascii_digit() && pair[1].is_ascii_alphabetic());
    is_hex(text)
        || letters_after_digits.count() >= 3
        || is_choppy(longest_run)
        || is_mostly_unpronounceable(text)
}

/// Whether `text` has a random run of at least `length` bytes between its separators.
pub(crate) fn has_random_run(text: &[u8], length: usize) -> bool {
    text.split(|&byte| is_separator(byte)).any(|run| run.len() >= length && is_random(run))
}

/// Whether `text` has letters, of which less than half could be English words.
pub(crate) fn is_unlike_words(text: &[u8]) -> bool {
    text.iter().any(u8::is_ascii_alphabetic) && 2 * letters_in_english(text) < text.len()
}

/// Whether `text` is a hash or a UUID.
pub(crate) fn is_hex(text: &[u8]) -> bool {
    text.iter().all(|&byte| byte.is_ascii_hexdigit() || byte == b'-')
        && text.iter().any(u8::is_ascii_digit)
}

/// Whether `text` is hex of the length that keys have.
pub(crate) fn is_long_hex(text: &[u8]) -> bool {
    text.len() >= 32 && is_hex(text)
}

/// Whether `text` is random beyond doubt. Hashes, ids and names in code are not: they have one case, or real words.
pub(crate) fn is_generated(text: &[u8]) -> bool {
    let is_token = text.iter().all(|&byte| is_base64(byte) || matches!(byte, b'_' | b'-' | b'.'));
    if is_token { text.len() >= 10 && is_shuffled(text) } else { is_scrambled(text) }
}

/// Whether `text` is a generated password with symbols, which can look like a call or a template by chance.
pub(crate) fn is_scrambled(text: &[u8]) -> bool {
    text.len() >= 10
        && text.is_ascii()
        && text.has_any(b"0123456789!#%&*+=?@^~")
        && !has_syntax(text)
        && is_shuffled(text)
}

/// Whether `text` has a piece of a template, a pattern, a URL or a date's format.
fn has_syntax(text: &[u8]) -> bool {
    (0..text.len()).any(|at| {
        matches!(
            text[at..],
            [b'$', b'{' | b'(', ..]
                | [b'{', b'{', ..]
                | [b'a', b'-', b'z', ..]
                | [b':', b'/', b'/', ..]
                | [b'\\', ..]
                | [b'%', b'H', b':', ..]
                | [b'%', b'm', b'-', ..]
        )
    })
}

/// Whether both cases are mixed through `text`, and little of it could be words.
pub(crate) fn is_shuffled(text: &[u8]) -> bool {
    let capitals = text.iter().filter(|byte| byte.is_ascii_uppercase()).count();
    let small = text.iter().filter(|byte| byte.is_ascii_lowercase()).count();
    if capitals < 2 || small < 2 || 3 * (capitals + small) < text.len() {
        return false;
    }
    let count = words(text).count();
    let letters = capitals + small;
    if count < 3 || letters > 5 * count {
        return false;
    }
    let in_words = letters_in_english(text);
    // Random words have 2.6 letters on average. The longer they are, the fewer of them may read well.
    let is_choppy = 3 * letters <= 10 * count && 3 * in_words <= 2 * letters;
    is_choppy || 5 * in_words <= 2 * letters
}

/// For each letter, those that often follow it in the English words of source code.
const FOLLOWERS: [u32; 26] = letter_sets(&[
    "bcdefgiklmnprstuvwy",
    "abcdeijlmoprstuy",
    "acdefhiklmorstuvwy",
    "abcdeilmnoprstuvxy",
    "abcdefghijlmnopqrstuvwxy",
    "aefilorstuy",
    "aeghilmnorsu",
    "aeilmorstuy",
    "abcdefgklmnoprstvxz",
    "eosu",
    "aeilsuv",
    "abcdefilmopstuvy",
    "abeilmopsuy",
    "abcdefghiklmnopstuvy",
    "abcdefgijklmnoprstuvwxy",
    "abcdeghiklnoprstuy",
    "lu",
    "abcdefgiklmnoprstuvwy",
    "acefghiklmnopqrstuwy",
    "abcdefghilmnoprstuwxy",
    "abcdefgilmnoprst",
    "aceios",
    "acdehimnors",
    "abcdefiptx",
    "ceilmnopstw",
    "aeio",
]);

const fn letter_sets(lists: &[&str; 26]) -> [u32; 26] {
    let mut sets = [0; 26];
    let mut letter = 0;
    while letter < 26 {
        let mut list = lists[letter].as_bytes();
        while let [follower, rest @ ..] = list {
            sets[letter] |= 1 << (*follower - b'a');
            list = rest;
        }
        letter += 1;
    }
    sets
}

/// How many letters of `text` are in words that could be English.
fn letters_in_english(text: &[u8]) -> usize {
    words(text).filter(|word| word.len() >= 3 && is_spelt_like_english(word)).map(<[u8]>::len).sum()
}

fn is_spelt_like_english(word: &[u8]) -> bool {
    let number = |letter: u8| letter.to_ascii_lowercase() - b'a';
    let is_rare =
        |pair: &&[u8]| FOLLOWERS[usize::from(number(pair[0]))] & (1 << number(pair[1])) == 0;
    word.windows(2).filter(is_rare).count() <= word.len() / 5
}

/// Whether the case changes more often than it does in a camel-case name.
fn is_choppy(run: &[u8]) -> bool {
    let (count, letters) =
        words(run).fold((0, 0), |(count, letters), word| (count + 1, letters + word.len()));
    count >= 5 && 2 * letters <= 7 * count && 10 * letters_in_english(run) <= 7 * letters
}

fn is_mostly_unpronounceable(text: &[u8]) -> bool {
    let pronounceable: usize =
        words(text).filter(|word| is_pronounceable(word)).map(<[u8]>::len).sum();
    5 * pronounceable < 3 * text.iter().filter(|byte| byte.is_ascii_alphanumeric()).count()
}

fn is_pronounceable(word: &[u8]) -> bool {
    static VOWELS: ByteSet = ByteSet::new(b"aeiouyAEIOUY");
    let is_vowel = |byte: &u8| VOWELS.has(*byte);
    let has_syllables = word.split(is_vowel).all(|consonants| consonants.len() < word.len().min(5));
    word.len() >= 3 && (has_syllables || word.starts_like("http") || word.starts_like("passphrase"))
}
