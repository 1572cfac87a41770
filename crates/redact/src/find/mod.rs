//! The matchers. Each gets a window that ends with the anchor's line, and the anchor's place in it.

pub(crate) mod assignment;
pub(crate) mod block;
pub(crate) mod call;
pub(crate) mod command;
pub(crate) mod header;
pub(crate) mod key;
pub(crate) mod line;
mod literal;
mod map;
mod named;
mod nearby;
pub(crate) mod pair;
pub(crate) mod shapes;
mod sibling;
pub(crate) mod table;
pub(crate) mod token;
pub(crate) mod url;

use self::block::Block;
pub(crate) use self::named::name_end;
use self::table::Sql;
use crate::anchor::Anchor;
use crate::bytes::Span;
use crate::evidence::{Evidence, Match};

/// What a matcher makes of an anchor.
pub(crate) enum Found {
    Secret(Match),
    /// A block starts at this position.
    Block(Block, usize),
}

impl Found {
    fn guess(span: Span) -> Self {
        Self::Secret(Match::guess(span))
    }
}

pub(crate) fn at_anchor(anchor: &Anchor, line: &[u8], span: Span) -> Option<Found> {
    let at = span.start;
    match *anchor {
        Anchor::SecretName => named::find(line, at),
        Anchor::ValueField => sibling::by_label(line, at),
        Anchor::Label(name) => nearby::find(line, span, name),
        Anchor::DataMap => map::data(line, at),
        Anchor::Sql => Sql::after_keywords(line, span.end),
        Anchor::PasswordOption => command::any_program(line, at),
        Anchor::KeyHeader => key::header(line, at)
            .map(|end| Found::Block(Block::PrivateKey { has_body: false }, end)),
        Anchor::KeyFooter => key::before_footer(line, at)
            .map(|span| Found::Secret(Match { span, evidence: Evidence::PrivateKey })),
        Anchor::Token(shape) => shape.find(line, at).map(Found::Secret),
        Anchor::Command(program) => program.find(line, at).map(Found::guess),
        Anchor::Guess(matcher) => matcher(line, at).map(Found::guess),
    }
}
