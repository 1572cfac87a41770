//! Why a piece of text is taken for a secret.

use std::fmt;

use crate::bytes::Span;

/// A secret that is no guess.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Known {
    /// A value from a credential file or the environment.
    Value(Origin),
    /// A token in a provider's own form.
    Token,
    /// Part of a private key.
    PrivateKey,
}

/// Where a known value comes from.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Origin {
    /// Its variable or field, such as `DB_PASSWORD`.
    pub name: String,
    /// What holds it, such as `.env` or `the environment`.
    pub source: String,
}

impl fmt::Display for Known {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Value(Origin { name, source }) => write!(formatter, "{name} from {source}"),
            Self::Token => formatter.write_str("an access token"),
            Self::PrivateKey => formatter.write_str("a private key"),
        }
    }
}

/// What was masked in one text, stream or JSON value.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Tally {
    /// How many masks were put in.
    pub masks: usize,
    /// One of the secrets that were no guess, by preference one with a name.
    pub known: Option<Known>,
}

impl Tally {
    pub(crate) fn add(&mut self, other: Self) {
        self.masks += other.masks;
        if other.known.is_some() && !matches!(self.known, Some(Known::Value(_))) {
            self.known = other.known;
        }
    }
}

/// The grounds for one match, from the weakest to the strongest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Evidence {
    Guess,
    Token,
    PrivateKey,
    /// The known value with this number.
    Value(usize),
}

/// A secret's place in a text.
#[derive(Debug, Clone)]
pub(crate) struct Match {
    pub(crate) span: Span,
    pub(crate) evidence: Evidence,
}

impl Match {
    pub(crate) fn guess(span: Span) -> Self {
        Self { span, evidence: Evidence::Guess }
    }

    /// The same match, counted from `offset` bytes earlier.
    pub(crate) fn shifted(self, offset: usize) -> Self {
        Self { span: self.span.start + offset..self.span.end + offset, ..self }
    }
}
