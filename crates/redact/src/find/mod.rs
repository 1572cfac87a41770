//! The matchers. Each gets a window that ends with the anchor's line, and the anchor's place in it.

pub(crate) mod assignment;
pub(crate) mod block;
mod call;
pub(crate) mod command;
mod header;
pub(crate) mod key;
pub(crate) mod line;
mod literal;
mod nearby;
pub(crate) mod pair;
pub(crate) mod shapes;
mod sibling;
pub(crate) mod table;
pub(crate) mod token;
mod url;

pub(crate) use self::assignment::name_end;
use self::{block::Block, table::Sql};
use crate::{
    anchor::Anchor,
    bytes::Span,
    evidence::{Evidence, Match},
};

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

pub(crate) fn at_anchor(anchor: Anchor, line: &[u8], at: usize) -> Option<Found> {
    match anchor {
        Anchor::SecretName => assignment::by_name(line, at),
        Anchor::ValueField => sibling::by_label(line, at),
        Anchor::Label(name, length) => nearby::find(line, at..at + length, name),
        Anchor::Login => call::argument(line, at).map(Found::guess),
        Anchor::DataMap => sibling::data_map(line, at),
        Anchor::Sql(length) => Sql::after_keywords(line, at + length)
            .map(|(sql, start)| Found::Block(Block::Sql(sql), start)),
        Anchor::PasswordOption => command::any_program(line, at),
        Anchor::Dsn => url::before_address(line, at).map(Found::guess),
        Anchor::PipedPassword => command::piped(line, at).map(Found::guess),
        Anchor::KeyHeader => key::header(line, at)
            .map(|end| Found::Block(Block::PrivateKey { has_body: false }, end)),
        Anchor::KeyFooter => key::before_footer(line, at)
            .map(|span| Found::Secret(Match { span, evidence: Evidence::PrivateKey })),
        Anchor::Token(shape) => shape.find(line, at).map(Found::Secret),
        Anchor::Command(program) => program.find(line, at).map(Found::guess),
        Anchor::Bearer => header::bearer(line, at).map(Found::guess),
        Anchor::Basic => header::basic(line, at).map(Found::guess),
        Anchor::Url => url::password(line, at).map(Found::guess),
        Anchor::Pgpass => url::pgpass(line, at).map(Found::guess),
    }
}
