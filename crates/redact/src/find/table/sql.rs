//! The columns that an SQL statement lists, and the rows that follow.

use super::{Columns, cells};
use crate::bytes::{Bytes, Span, is_name_byte, is_word};
use crate::find::block::Block;
use crate::find::{Found, literal};
use crate::name::Name;

/// How many lines may stand between a table's definition and its rows, as in a dump.
const MAX_GAP: usize = 12;
/// A list with more columns, or with more brackets open, is something else.
const MAX_COLUMNS: usize = 200;
const MAX_DEPTH: usize = 3;

/// A list of columns in SQL, and the rows that follow it. `CREATE TABLE`, `INSERT` and `COPY` all start
/// each item of the list with the column's name.
#[derive(Clone)]
pub(crate) struct Sql {
    columns: Columns,
    /// What the table's name says about a column that is only called `key` or `value`.
    table_name: Option<Name>,
    /// The bracket that opens the list has been read.
    has_list: bool,
    /// How many brackets are open, while the list is being read.
    depth: usize,
    expects_name: bool,
    lines_without_row: usize,
}

impl Sql {
    /// Opens the statement whose keywords end at `at`.
    pub(crate) fn after_keywords(line: &[u8], at: usize) -> Option<Found> {
        const CONDITION: &str = "if not exists ";
        let at = if line.rest(at).starts_like(CONDITION) { at + CONDITION.len() } else { at };
        let name_end =
            line.head(at + 128).skip(at, |byte| is_name_byte(byte) || b"\"`[]".contains(&byte));
        let open = name_end + usize::from(line.at(name_end) == b' ');
        // Without its quotes, its plural and its schema.
        let table_end = line.skip_back(name_end, |byte| b"s\"`]".contains(&byte));
        let table = line[..table_end].trailing(is_word);
        let sql = Self {
            table_name: Name::of(table),
            columns: Columns::default(),
            has_list: false,
            depth: 1,
            expects_name: true,
            lines_without_row: 0,
        };
        let may_have_list = line.at(open) == b'(' || line.rest(open).trim_ascii().is_empty();
        (name_end > at && may_have_list).then_some(Found::Block(Block::Sql(sql), name_end))
    }

    pub(crate) fn read(&mut self, line: &[u8], add: &mut impl FnMut(Span)) -> bool {
        let mut start = 0;
        if !self.has_list {
            start = line.skip(0, |byte| byte.is_ascii_whitespace()) + 1;
            self.has_list = line.before(start) == b'(';
            if !self.has_list {
                self.lines_without_row += 1;
                // The list may open on the next line.
                return start > line.len() && self.lines_without_row < 2;
            }
        }
        let start = self.read_columns(line, start);
        if self.depth > 0 {
            return self.depth <= MAX_DEPTH && self.columns.count <= MAX_COLUMNS;
        }
        if !self.columns.hold_secrets() {
            return false;
        }
        let is_row =
            self.columns.read(line, cells(line, "\t"), add) || self.read_tuples(line, start, add);
        self.lines_without_row = if is_row { 0 } else { self.lines_without_row + 1 };
        self.lines_without_row <= MAX_GAP
    }

    /// Reads as much of the list as `line` has from `at` on, and returns where that ends.
    fn read_columns(&mut self, line: &[u8], mut at: usize) -> usize {
        while at < line.len() && (1..=MAX_DEPTH).contains(&self.depth) {
            match line[at] {
                b'(' => self.depth += 1,
                b')' => self.depth -= 1,
                b',' if self.depth == 1 => self.expects_name = true,
                byte if self.expects_name && byte.is_ascii_alphabetic() => {
                    let word = line[at..].leading(is_word);
                    self.add_column(word);
                    self.expects_name = false;
                    at += word.len() - 1;
                }
                _ => {}
            }
            at += 1;
        }
        at
    }

    /// Notes the item of the list that starts with `word`, unless it is a constraint.
    fn add_column(&mut self, word: &[u8]) {
        if word != b"KEY" && !word.is_one_of("primary unique constraint foreign index check") {
            let of_table = if word.is_one_of("key value") { self.table_name } else { None };
            self.columns.push(of_table.or_else(|| Name::of(word)));
        }
    }

    /// Adds the secrets of each `(…, …)` from `at` on, and says whether one was a row.
    fn read_tuples(&self, line: &[u8], mut at: usize, add: &mut impl FnMut(Span)) -> bool {
        let mut has_row = false;
        let mut cells = Vec::new();
        let mut depth = 0_usize;
        let mut cell_start = 0;
        while at < line.len() {
            match line[at] {
                b'\'' | b'"' if depth > 0 => {
                    at = literal::quoted(line, at).map_or(at, |span| span.end)
                }
                b'(' => {
                    depth += 1;
                    if depth == 1 {
                        cell_start = at + 1;
                    }
                }
                b',' | b')' if depth == 1 => {
                    cells.push(cell_start..at);
                    cell_start = at + 1;
                    if line[at] == b')' {
                        has_row |= self.columns.read(line, cells.drain(..), add);
                        depth = 0;
                    }
                }
                b')' => depth = depth.saturating_sub(1),
                _ => {}
            }
            at += 1;
        }
        has_row
    }
}
