//! Secrets that an earlier line announces, such as the body of a key or a YAML block scalar.

use std::mem;

use super::table::{Sql, Table};
use super::{key, map, nearby};
use crate::bytes::{Bytes, Span, is_blank};
use crate::evidence::{Evidence, Match};
use crate::name::Name;
use crate::scan::LOOK_AHEAD;
use crate::value::{self, Syntax};

/// The end of a list is not always plain to see, so no more of its lines are read.
const MAX_MEMBERS: usize = 24;
/// How many blank lines may stand between a name and its value.
const MAX_BLANKS: usize = 3;

/// What the lines that follow are.
#[derive(Clone)]
pub(crate) enum Block {
    PrivateKey {
        has_body: bool,
    },
    Scalar(Name),
    /// A value that stands alone under its name, maybe after some blank lines.
    NextLine(Name),
    /// The `data` of a Kubernetes Secret.
    EncodedMap {
        /// How many of its lines had something else.
        others: usize,
    },
    /// The entries of a list or map of secrets.
    Members,
    Table(Table),
    Sql(Sql),
}

/// A block that is being read.
#[derive(Clone)]
struct OpenBlock {
    block: Block,
    /// Where its next line starts.
    cursor: usize,
    lines_read: usize,
}

/// The blocks being read, at most one of each kind.
#[derive(Clone, Default)]
pub(crate) struct Blocks(Vec<OpenBlock>);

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
        if let Some(index) = self.0.iter().position(|it| mem::discriminant(&it.block) == kind) {
            self.0.swap_remove(index).follow(before, before.len(), matches);
        }
        self.0.push(OpenBlock { block, cursor, lines_read: 0 });
    }

    /// Adds the secrets in the lines that start before `until`, and closes the blocks that end there.
    pub(crate) fn follow(&mut self, text: &[u8], until: usize, matches: &mut Vec<Match>) {
        self.0.retain_mut(|open| open.follow(text, until, matches));
    }

    pub(crate) fn positions(&mut self) -> impl Iterator<Item = &mut usize> {
        self.0.iter_mut().map(|open| &mut open.cursor)
    }
}

impl OpenBlock {
    /// Reads the lines that start before `until`, and says whether the block goes on.
    fn follow(&mut self, text: &[u8], until: usize, matches: &mut Vec<Match>) -> bool {
        while self.cursor < until {
            if !self.read_line(text, matches) {
                return false;
            }
        }
        true
    }

    /// Adds the secrets of the next line, and says whether the block goes on. So does each kind's reader.
    fn read_line(&mut self, text: &[u8], matches: &mut Vec<Match>) -> bool {
        let start = self.cursor;
        let window = text[start..].head(LOOK_AHEAD);
        let is_key = matches!(self.block, Block::PrivateKey { .. });
        let (length, line_break) = split_line(window, is_key);
        let line = &window[..length];
        self.cursor += length + line_break;
        self.lines_read += 1;
        let evidence = if is_key { Evidence::PrivateKey } else { Evidence::Guess };
        let add = &mut |span: Span| matches.push(Match { span, evidence }.shifted(start));
        match &mut self.block {
            Block::PrivateKey { has_body } => {
                let precedes_footer = window[length..].starts_with(b"----");
                key::body_line(line, has_body, precedes_footer, add) && !precedes_footer
            }
            Block::Scalar(name) => scalar_line(line, *name, add),
            Block::NextLine(name) if line.iter().any(u8::is_ascii_graphic) => {
                if let Some(span) = nearby::alone(line, *name) {
                    add(span);
                }
                false
            }
            Block::NextLine(_) => self.lines_read <= MAX_BLANKS,
            Block::EncodedMap { others } => map::encoded_line(line, others, add),
            Block::Members => self.lines_read <= MAX_MEMBERS && map::member(line, add),
            Block::Table(table) => table.read(line, add),
            Block::Sql(sql) => sql.read(line, add),
        }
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

fn scalar_line(line: &[u8], name: Name, add: &mut impl FnMut(Span)) -> bool {
    let end = line.trim_ascii_end().len();
    let start = line.skip_back(end, |byte| !is_blank(byte));
    let margin = line[..start].trim_ascii_end();
    let word = &line[start..end];
    // Unlike the next field or list item, a line of the value is one indented word.
    let is_alone =
        start > 0 && is_margin(margin) && !margin.ends_with(b":") && !margin.ends_with(b" -");
    let is_secret =
        is_alone && !word.ends_with(b":") && value::is_secret(word, name, Syntax::Setting);
    if is_secret {
        add(start..end);
    }
    is_secret || line.is_empty()
}
