//! Tokens that are known by their prefix, alphabet and length.

use crate::bytes::{BASE64, ByteSet, Bytes, DOTTED, WORD, is_word};
use crate::evidence::{Evidence, Match};
use crate::made_up::is_example_token;
use crate::value::{self, SAMPLE};

/// The most bytes of a token's own alphabet that may lead up to it, as in `backup-of-TOKEN`.
const MAX_LEAD: usize = 48;

/// Less of a token than this gives nothing away.
const MIN_CUT_LENGTH: usize = 10;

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
    /// What a password's hash is written in.
    Crypt,
    /// Also `~`, as in Azure's secrets.
    Unreserved,
}

impl Alphabet {
    fn bytes(self) -> &'static ByteSet {
        match self {
            Self::Hex => const { &ByteSet::new(b"0123456789abcdefABCDEF") },
            Self::Upper => const { &ByteSet::new(b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ") },
            Self::Alphanumeric => const { &ByteSet::alphanumeric_and(b"") },
            Self::UrlSafe => const { &ByteSet::alphanumeric_and(b"_-") },
            Self::Dotted => &DOTTED,
            Self::Path => const { &ByteSet::alphanumeric_and(b"_-/") },
            Self::Base64 => &BASE64,
            Self::Crypt => const { &ByteSet::alphanumeric_and(b"+/=.$,") },
            Self::Unreserved => const { &ByteSet::alphanumeric_and(b"_-.~") },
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
    /// The body is a UUID.
    Uuid,
    /// The body has three parts or more, the last a signature.
    Signed,
    /// A password's hash, from which a weak password can be found.
    Hash,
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
        let alphabet = self.alphabet.bytes();
        let body_start = at + self.anchor.len();
        let start = match self.form {
            Form::AfterAnchor => body_start,
            Form::Infix(least) => {
                if is_deep_in_run(line, at, 2 * MAX_LEAD + 1, &WORD) {
                    return None;
                }
                Some(line.word_start(at, is_word)).filter(|start| at - start >= least)?
            }
            Form::Distinct | Form::Random | Form::Uuid | Form::Signed | Form::Hash => {
                Some(at).filter(|&at| line.starts_word(at))?
            }
        };
        // Deep inside a run no token starts, so a run is not read again from each anchor in it.
        if is_deep_in_run(line, start, MAX_LEAD, alphabet) {
            return None;
        }
        let run_end = line.skip(body_start, |byte| alphabet.has(byte));
        let end = line.skip_back(run_end, |byte| byte == b'.');
        let body = line.get(body_start..end)?;
        let fits =
            (self.length.0..=self.length.1).contains(&body.len()) && !is_word(line.at(run_end));
        // An output limit leaves the start of a token before the end of the line, or before a notice.
        let has_notice = || ["...", "…", "[", "<"].iter().any(|it| line[end..].starts_like(it));
        let may_be_cut = || match self.form {
            Form::Distinct => run_end == line.len() || has_notice(),
            Form::Random => body.len() >= 2 * MIN_CUT_LENGTH && has_notice(),
            _ => false,
        };
        let is_cut = (MIN_CUT_LENGTH..self.length.0).contains(&body.len())
            && may_be_cut()
            && value::is_random(body);
        // Any server or test can sign a token or hash a password.
        let evidence = if matches!(self.form, Form::Signed | Form::Hash) {
            Evidence::Guess
        } else {
            Evidence::Token
        };
        ((fits || is_cut) && self.accepts(body)).then_some(Match { span: start..end, evidence })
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
            Form::Random | Form::Hash | Form::Infix(_) => value::is_random(sample),
            Form::Uuid => value::is_hex(body),
            Form::Signed => body.split(|&byte| byte == b'.').count() >= 3,
            Form::Distinct | Form::AfterAnchor => !is_name(),
        }
    }
}

/// Whether all the `depth` bytes before `at` are in `alphabet`.
fn is_deep_in_run(line: &[u8], at: usize, depth: usize, alphabet: &ByteSet) -> bool {
    at >= depth && line[at - depth..at].iter().rev().all(|&byte| alphabet.has(byte))
}
