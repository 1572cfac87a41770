//! Secrets whose very text is known.

use std::{ffi::OsStr, fmt};

use crate::{
    MASK,
    bytes::{Bytes, Span},
    name::Name,
    scan::LOOK_AHEAD,
    value,
};

/// Anything shorter turns up by chance, and its mask would give it away.
const MIN_LENGTH: usize = 8;
/// The same for a secret that mixes letters with something else.
const MIN_MIXED_LENGTH: usize = 6;

/// Each is one line, and fits a matcher's window.
#[derive(Clone, Default)]
pub(crate) struct KnownSecrets(Vec<Box<[u8]>>);

impl KnownSecrets {
    pub(crate) fn add_variable(&mut self, name: &OsStr, value: &OsStr) {
        let Some(value) = value.to_str().filter(|value| value.len() >= MIN_LENGTH) else { return };
        if Name::of(name.as_encoded_bytes()).is_some() {
            let is_random =
                |line: &&str| line.len() >= MIN_LENGTH && value::is_random_literal(line.as_bytes());
            value.lines().map(str::trim).filter(is_random).for_each(|line| self.add_line(line));
        }
    }

    pub(crate) fn add_secret(&mut self, secret: &str) {
        for line in secret.lines().map(str::trim) {
            let is_mixed =
                line.contains(char::is_alphabetic) && !line.chars().all(char::is_alphabetic);
            if line.len() >= if is_mixed { MIN_MIXED_LENGTH } else { MIN_LENGTH } {
                self.add_line(line);
            }
        }
    }

    fn add_line(&mut self, line: &str) {
        self.add_form(line);
        if line.contains(['"', '\\']) {
            self.add_form(&line.replace('\\', "\\\\").replace('"', "\\\""));
        }
    }

    fn add_form(&mut self, form: &str) {
        if !MASK.contains(form) {
            self.0.extend(
                form.as_bytes()
                    .chunks(LOOK_AHEAD)
                    .filter(|it| it.len() >= MIN_MIXED_LENGTH)
                    .map(Box::from),
            );
        }
    }

    /// Adds each occurrence that starts in `range`, overlapping ones too, so that the range's ends do not matter.
    pub(crate) fn find(&self, text: &[u8], range: Span, spans: &mut Vec<Span>) {
        for secret in self.0.iter().filter(|secret| secret.len() <= text.len()) {
            let finder = memchr::memmem::Finder::new(secret);
            let (text, mut from) = (text.head(range.end + secret.len() - 1), range.start);
            while let Some(offset) = finder.find(text.rest(from)) {
                spans.push(from + offset..from + offset + secret.len());
                from += offset + 1;
            }
        }
    }
}

impl fmt::Debug for KnownSecrets {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} secrets", self.0.len())
    }
}
