//! The matchers. Each gets a window that ends with the anchor's line, and the anchor's place in it.

pub(crate) mod assignment;
pub(crate) mod block;
pub(crate) mod command;
mod header;
mod literal;
pub(crate) mod shapes;
pub(crate) mod token;
mod url;

use crate::{anchor::Anchor, bytes::Span};

/// What a matcher makes of an anchor.
pub(crate) enum Found {
    Secret(Span),
    /// A secret of several lines follows this position.
    Block(block::Kind, usize),
}

pub(crate) fn at_anchor(anchor: Anchor, line: &[u8], at: usize) -> Option<Found> {
    let secret = match anchor {
        Anchor::SecretName => return assignment::by_name(line, at),
        Anchor::KeyHeader => {
            return block::key_header(line, at)
                .map(|end| Found::Block(block::Kind::PrivateKey, end));
        }
        Anchor::ValueField => return assignment::by_label(line, at),
        Anchor::Token(shape) => shape.find(line, at),
        Anchor::Command(program) => program.find(line, at),
        Anchor::Bearer => header::bearer(line, at),
        Anchor::Url => url::password(line, at),
        Anchor::Pgpass => url::pgpass(line, at),
    };
    secret.map(Found::Secret)
}
