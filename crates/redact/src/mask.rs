//! Tells a mask that is taken for the secret from one that is talked about.

use crate::MASK;
use crate::bytes::Bytes;
use crate::scan::{self, LOOK_BEHIND};

/// Put in a mask's place, to learn whether a secret would be found there.
const PROBE: &[u8] = b"x9Kq2mZ7vR4tLw8BnH3d";

/// Whether `at` is in the middle of a mask, which reads like a user and a password.
pub(crate) fn is_inside(text: &[u8], at: usize) -> bool {
    text[..at].ends_with(b"[REDACTED:") && text[at..].starts_with(b"credential")
}

pub(crate) fn is_used_as_value(text: &str) -> bool {
    let text = text.as_bytes();
    memchr::memmem::find_iter(text, MASK).any(|at| {
        let before = text[at.saturating_sub(LOOK_BEHIND)..at].trailing(|byte| byte != b'\n');
        let after = text.rest(at + MASK.len()).head(LOOK_BEHIND);
        is_value(before, after.leading(|byte| byte != b'\n'))
    })
}

/// Whether a mask between these parts of its line is a value.
fn is_value(before: &[u8], after: &[u8]) -> bool {
    if before.ends_with(b"`") && after.starts_with(b"`") {
        return false;
    }
    let lead = before.head(before.skip_back(before.len(), |byte| b" \t\"'\\".contains(&byte)));
    let has_words = |text: &[u8]| text.iter().any(u8::is_ascii_alphabetic);
    let is_alone = !has_words(before) && !has_words(after);
    if is_alone || b"=:".contains(&lead.before(lead.len())) {
        return true;
    }
    // As in "the token is shown as".
    let last_word = lead.trailing(|byte| byte != b' ');
    let is_in_sentence =
        before.ends_with(b" ") && last_word.is_one_of("as by with to is becomes shows prints");
    let line = [before, PROBE, after].concat();
    !is_in_sentence && scan::find_all(&line).iter().any(|found| found.span.contains(&before.len()))
}
