//! Secrets that an earlier line announces, such as the body of a key or a YAML block scalar.

use std::mem;

use super::{
    key, nearby, sibling,
    table::{Sql, Table},
};
use crate::{
    bytes::{Bytes, Span, is_blank},
    evidence::{Evidence, Match},
    name::Name,
    scan::LOOK_AHEAD,
    value::{self, Syntax},
};

/// The end of a list is not always plain to see, so no more of its lines are read.
const MAX_MEMBERS: usize = 24;

/// What the lines that follow are.
#[derive(Clone)]
pub(crate) enum Block {
    PrivateKey {
        has_body: bool,
    },
    Scalar(Name),
    /// A value that stands alone under its name, maybe after some blank lines.
    NextLine {
        name: Name,
        blanks: usize,
    },
    /// The `data` of a Kubernetes Secret.
    EncodedMap {
        /// How many of its lines had something else.
        others: usize,
    },
    /// The entries of a list or map of secrets.
    Members {
        /// How many lines have been read.
        lines: usize,
    },
    Table(Table),
    Sql(Sql),
}

/// What a line is to its block.
pub(super) enum Line {
    Body(Span),
    /// Body, after which the block ends.
    Last(Span),
    /// Part of the block, but no secret.
    Filler,
    /// Not part of the block.
    Other,
}

/// The blocks being read, at most one of each kind, and where the next line of each starts.
#[derive(Clone, Default)]
pub(crate) struct Blocks(Vec<(Block, usize)>);

impl Blocks {
    /// Opens `block` at `cursor`. One of its kind that is still open ends with the text `before` its anchor.
    pub(crate) fn open(
        &mut self,
        block: Block,
        cursor: usize,
        before: &[u8],
        matches: &mut Vec<Match>,
    ) {
        let kind = mem::discriminant(&block);
        if let Some(index) = self.0.iter().position(|(open, _)| mem::discriminant(open) == kind) {
            let (mut open, mut cursor) = self.0.swap_remove(index);
            open.follow(before, &mut cursor, before.len(), matches);
        }
        self.0.push((block, cursor));
    }

    /// Adds the secrets in the lines that start before `until`, and closes the blocks that end there.
    pub(crate) fn follow(&mut self, text: &[u8], until: usize, matches: &mut Vec<Match>) {
        self.0.retain_mut(|(block, cursor)| block.follow(text, cursor, until, matches));
    }

    pub(crate) fn positions(&mut self) -> impl Iterator<Item = &mut usize> {
        self.0.iter_mut().map(|(_, cursor)| cursor)
    }
}

impl Block {
    /// Reads the lines from `cursor` that start before `until`, and says whether the block goes on.
    fn follow(
        &mut self,
        text: &[u8],
        cursor: &mut usize,
        until: usize,
        matches: &mut Vec<Match>,
    ) -> bool {
        while *cursor < until {
            match self.read_line(text, *cursor, matches) {
                Some(next) => *cursor = next,
                None => return false,
            }
        }
        true
    }

    /// Adds the secrets of the line at `start`. Returns where the next line starts, if the block goes on.
    fn read_line(&mut self, text: &[u8], start: usize, matches: &mut Vec<Match>) -> Option<usize> {
        let window = text[start..].head(LOOK_AHEAD);
        let is_key = matches!(self, Self::PrivateKey { .. });
        let (length, line_break) = split_line(window, is_key);
        let line = &window[..length];
        let precedes_footer = is_key && window[length..].starts_with(b"----");
        let evidence = if is_key { Evidence::PrivateKey } else { Evidence::Guess };
        let mut add = |span: Span| matches.push(Match { span, evidence }.shifted(start));
        let kind = match self {
            Self::PrivateKey { has_body } => {
                let kind = key::body_line(line, *has_body, precedes_footer);
                *has_body |= matches!(kind, Line::Body(_));
                kind
            }
            Self::Scalar(name) => scalar_line(line, *name),
            Self::NextLine { blanks, .. }
                if *blanks < 3 && !line.iter().any(u8::is_ascii_graphic) =>
            {
                *blanks += 1;
                Line::Filler
            }
            Self::NextLine { name, .. } => {
                nearby::alone(line, *name).map_or(Line::Other, Line::Last)
            }
            Self::EncodedMap { others } => match sibling::encoded_fields(line, &mut add) {
                Line::Other if *others < 4 && line.starts_with(b"  ") && !line.contains(&b'}') => {
                    *others += 1;
                    Line::Filler
                }
                kind => kind,
            },
            Self::Members { lines } => {
                *lines += 1;
                if *lines > MAX_MEMBERS { Line::Other } else { sibling::member(line) }
            }
            Self::Table(table) => table.read(line, &mut add),
            Self::Sql(sql) => sql.read(line, &mut add),
        };
        match kind {
            Line::Body(span) => add(span),
            Line::Filler => {}
            Line::Last(span) => {
                add(span);
                return None;
            }
            Line::Other => return None,
        }
        (!precedes_footer).then_some(start + length + line_break)
    }
}

/// The length of the first line of `text`, and of the line break, real or escaped, after it.
/// In a key, the footer's dashes end a line too.
fn split_line(text: &[u8], is_key: bool) -> (usize, usize) {
    let dash = if is_key { b'-' } else { b'\n' };
    let found =
        memchr::memchr3_iter(b'\n', b'\\', dash, text).find_map(|index| match text[index..] {
            [b'\n', ..] => Some((index, 1)),
            [b'\\', b'n' | b'r', ..] => Some((index, 2)),
            [b'-', b'-', b'-', b'-', ..] => Some((index, 0)),
            _ => None,
        });
    found.unwrap_or((text.len(), 0))
}

/// Whether `text` is what precedes a quoted or listed line: marks, a line number, or grep's `file:` or `file-3-`.
pub(super) fn is_margin(text: &[u8]) -> bool {
    let end = text.skip_back(text.len(), |byte| {
        is_blank(byte) || !byte.is_ascii() || b"\"'`+#>*/|".contains(&byte)
    });
    let is_field_name = text[end..] == *b" " && matches!(text[..end], [.., b'A'..=b'z', b':']);
    matches!(text[..end], [] | [.., b'0'..=b'9' | b':' | b'-']) && !is_field_name
}

fn scalar_line(line: &[u8], name: Name) -> Line {
    let end = line.trim_ascii_end().len();
    let start = line.skip_back(end, |byte| !is_blank(byte));
    let margin = line[..start].trim_ascii_end();
    let word = &line[start..end];
    // Unlike the next field or list item, a line of the value is one indented word.
    let is_alone =
        start > 0 && is_margin(margin) && !margin.ends_with(b":") && !margin.ends_with(b" -");
    if line.is_empty() {
        Line::Filler
    } else if is_alone && !word.ends_with(b":") && value::is_secret(word, name, Syntax::Setting) {
        Line::Body(start..end)
    } else {
        Line::Other
    }
}
