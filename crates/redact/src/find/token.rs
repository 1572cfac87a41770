//! Tokens that are known by their prefix, alphabet and length.

use crate::{
    bytes::{Bytes, is_base64, is_word},
    evidence::{Evidence, Match},
    made_up::is_example_token,
    value::{self, SAMPLE},
};

/// The most bytes of a token's own alphabet that may lead up to it, as in `backup-of-TOKEN`.
const MAX_LEAD: usize = 48;

/// The bytes that the body of a token is made of.
#[derive(Clone, Copy)]
pub(crate) enum Alphabet {
    Hex,
    /// Capitals and digits.
    Upper,
    Alphanumeric,
    /// Also `_` and `-`.
    UrlSafe,
    /// Also `.` between parts.
    Dotted,
    /// Also `/` between parts.
    Path,
    Base64,
}

impl Alphabet {
    fn has(self, byte: u8) -> bool {
        match self {
            Self::Hex => byte.is_ascii_hexdigit(),
            Self::Upper => byte.is_ascii_uppercase() || byte.is_ascii_digit(),
            Self::Alphanumeric => byte.is_ascii_alphanumeric(),
            Self::UrlSafe => is_word(byte) || byte == b'-',
            Self::Dotted => Self::UrlSafe.has(byte) || byte == b'.',
            Self::Path => Self::UrlSafe.has(byte) || byte == b'/',
            Self::Base64 => is_base64(byte),
        }
    }
}

/// What else a token must be, and how it relates to its anchor.
#[derive(Clone, Copy)]
pub(crate) enum Form {
    /// The anchor is a prefix that nothing else uses.
    Distinct,
    /// Ordinary names start so too, so the body must look random.
    Random,
    /// The body has three parts or more, the last a signature.
    Signed,
    /// The anchor is an address, which stays.
    AfterAnchor,
    /// The token starts with at least this many bytes before the anchor.
    Infix(usize),
}

/// One kind of token.
pub(crate) struct Shape {
    pub(crate) anchor: &'static str,
    pub(super) alphabet: Alphabet,
    /// The least and the most bytes after the anchor.
    pub(super) length: (usize, usize),
    pub(super) form: Form,
}

impl Shape {
    /// The token whose anchor is at `at`.
    pub(super) fn find(&self, line: &[u8], at: usize) -> Option<Match> {
        let body_start = at + self.anchor.len();
        let start = match self.form {
            Form::AfterAnchor => body_start,
            Form::Infix(least) => {
                Some(line.word_start(at, is_word)).filter(|start| at - start >= least)?
            }
            Form::Distinct | Form::Random | Form::Signed => {
                Some(at).filter(|&at| line.starts_word(at))?
            }
        };
        // Deep inside a run no token starts, so a run is not read again from each anchor in it.
        if at >= MAX_LEAD
            && line[at - MAX_LEAD..at].iter().rev().all(|&byte| self.alphabet.has(byte))
        {
            return None;
        }
        let run_end = line.skip(body_start, |byte| self.alphabet.has(byte));
        let end = line.skip_back(run_end, |byte| byte == b'.');
        let body = line.get(body_start..end)?;
        let fits =
            (self.length.0..=self.length.1).contains(&body.len()) && !is_word(line.at(run_end));
        // Any server or test can sign a token of its own.
        let evidence =
            if matches!(self.form, Form::Signed) { Evidence::Guess } else { Evidence::Token };
        (fits && self.accepts(body)).then_some(Match { span: start..end, evidence })
    }

    fn accepts(&self, body: &[u8]) -> bool {
        let sample = body.head(SAMPLE);
        let is_name = || {
            sample
                .split(|byte| b"_-./".contains(byte))
                .all(|part| part.len() < 16 && !part.iter().any(u8::is_ascii_digit))
        };
        match self.form {
            _ if value::is_blanked(sample.rest(sample.len().saturating_sub(12))) => false,
            _ if is_example_token(sample) => false,
            Form::Random | Form::Infix(_) => value::is_random(sample),
            Form::Signed => body.split(|&byte| byte == b'.').count() >= 3,
            Form::Distinct | Form::AfterAnchor => !is_name(),
        }
    }
}
