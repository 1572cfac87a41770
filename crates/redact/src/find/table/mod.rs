//! Columns with a secret's name: in CSV, in the tables that programs draw, and in SQL.

mod sql;

pub(crate) use self::sql::Sql;
use super::literal;
use crate::MASK;
use crate::bytes::{ByteSet, Bytes, Span, is_quote};
use crate::name::Name;
use crate::value::{self, Syntax};
use crate::words::words;

/// A longer line is no header.
const MAX_HEADER: usize = 1024;
/// A longer cell is a description.
const MAX_TITLE_WORDS: usize = 5;
/// Stands for each upright line of a drawn box.
const BAR: &str = "│";
/// What separates the cells of a row, in the order in which they are tried. Two spaces stand for any more.
const DELIMITERS: [&str; 6] = [BAR, "|", ",", ";", "\t", "  "];
/// How many columns of one table can hold secrets.
const MAX_SECRET_COLUMNS: usize = 8;

/// The columns of a table.
#[derive(Clone, Default)]
struct Columns {
    count: usize,
    /// The number and the name of each column that holds secrets, and then nothing.
    secret: [Option<(u16, Name)>; MAX_SECRET_COLUMNS],
}

impl Columns {
    fn push(&mut self, name: Option<Name>) {
        if let Some(name) = name
            && let Ok(number) = u16::try_from(self.count)
            && let Some(free) = self.secret.iter_mut().find(|column| column.is_none())
        {
            *free = Some((number, name));
        }
        self.count += 1;
    }

    fn hold_secrets(&self) -> bool {
        self.secret[0].is_some()
    }

    /// Adds the secrets among `cells`, if they are a row of this table.
    fn read(
        &self,
        line: &[u8],
        cells: impl Iterator<Item = Span>,
        add: &mut impl FnMut(Span),
    ) -> bool {
        let mut values: [Span; MAX_SECRET_COLUMNS] = Default::default();
        let mut filled = 0;
        let mut count = 0;
        for cell in cells.take(self.count + 1) {
            let next = self.secret.get(filled).copied().flatten();
            if next.is_some_and(|(number, _)| usize::from(number) == count) {
                values[filled] = cell;
                filled += 1;
            }
            count += 1;
        }
        if count != self.count {
            return false;
        }
        for (cell, &(_, name)) in values[..filled].iter().zip(self.secret.iter().flatten()) {
            let cell = trimmed(line, cell.clone());
            if is_secret(&line[cell.clone()], name) {
                add(cell);
            }
        }
        true
    }
}

/// A table whose cells have a delimiter between them.
#[derive(Clone)]
pub(crate) struct Table {
    delimiter: &'static str,
    columns: Columns,
    /// Where spaces separate the cells: the place of the first title with a secret's name.
    aligned: Option<(Span, Name)>,
    /// How many lines in a row were none of its rows.
    misfits: usize,
}

impl Table {
    /// The table that the last line of `window` is the header of.
    pub(crate) fn with_header(window: &[u8], at: usize) -> Option<Self> {
        static TITLE_BYTES: ByteSet =
            ByteSet::alphanumeric_and(b"_-. \t\r|,;\"()[]#*/").and_non_ascii();
        let is_title_byte = |byte| TITLE_BYTES.has(byte);
        let end = window.head(at + MAX_HEADER).skip(at, is_title_byte);
        if end < window.len() {
            return None;
        }
        let start = window.skip_back(at, is_title_byte);
        let line = &window[start..];
        let is_margin = match window[..start] {
            [] | [.., b'\n'] | [b'+'] | [.., b'\n', b'+'] => true,
            // As `grep` writes a file's name and a line's number.
            [.., b':'] => window[..start].rest(start.saturating_sub(12)).has(".csv:"),
            _ => false,
        };
        if !is_margin {
            return None;
        }
        // Only a list in code or in a sentence has these.
        let is_list = line.at(0) <= b' ' && line.has(", ");
        if is_list || b",;.".contains(&line.trim_ascii_end().last().copied()?) {
            return None;
        }
        let titles = without_margin(line);
        let delimiter = delimiter_of(titles).or_else(|| is_row_of_titles(titles).then_some(" "))?;
        if ![BAR, "|"].contains(&delimiter) && is_code_or_comment(titles) {
            return None;
        }
        let mut aligned = None;
        let mut columns = Columns::default();
        for cell in cells(line, delimiter) {
            let cell = trimmed(line, cell);
            let title = &line[cell.clone()];
            if title.len() > 2 * MAX_TITLE_WORDS && words(title).count() > MAX_TITLE_WORDS {
                return None;
            }
            // A secret's name before this one would have had an anchor of its own.
            let name = if start + cell.end <= at { None } else { Name::of_title(title) };
            // A row is no header, though a password such as `Monkey1987` reads like a name.
            if name.is_some() && value::is_chosen(title) {
                return None;
            }
            if let Some(name) = name
                && aligned.is_none()
                && delimiter.starts_with(' ')
            {
                aligned = Some((cell, name));
            }
            columns.push(name);
        }
        columns.hold_secrets().then_some(Self { delimiter, columns, aligned, misfits: 0 })
    }

    pub(super) fn read(&mut self, line: &[u8], add: &mut impl FnMut(Span)) -> bool {
        if self.columns.read(line, cells(line, self.delimiter), add) {
            self.misfits = 0;
        } else if let Some(cell) = self.secret_under_title(line) {
            add(cell);
            self.misfits = 0;
        } else {
            self.misfits += 1;
        }
        // The end of the header's line, and a rule under it, are two.
        self.misfits <= 2
    }

    /// Finds a cell by its place, in a row that has empty cells, spaces in a cell, or an index with no title.
    fn secret_under_title(&self, line: &[u8]) -> Option<Span> {
        let (title, name) = self.aligned.as_ref()?;
        let inside = [title.start, title.end - 1].into_iter().find(|&at| line.at(at) > b' ')?;
        let is_in_word = |byte: u8| byte > b' ';
        let cell = line.skip_back(inside, is_in_word)..line.skip(inside, is_in_word);
        let text = &line[cell.clone()];
        let is_evident = value::is_evident_password(text) || value::is_long_hex(text);
        // A mask has moved what follows it from under its title.
        (is_evident && is_secret(text, *name) && !line[..cell.start].has(MASK)).then_some(cell)
    }
}

fn is_secret(cell: &[u8], name: Name) -> bool {
    // The rows under such a header can also be the documentation of its columns.
    let syntax = if name == Name::Password { Syntax::Prose } else { Syntax::Setting };
    value::is_secret_word(cell, name, syntax)
}

/// A title may have a remark in brackets, but only after a space.
fn is_code_or_comment(titles: &[u8]) -> bool {
    b"#*/([".contains(&titles.at(0))
        || titles.array_windows().any(|pair| match pair {
            [before, b'(' | b'['] => *before != b' ',
            [_, byte] => *byte == b'#',
        })
}

/// Whether `text` is a few capitalised words, as PowerShell writes them with one space between.
fn is_row_of_titles(text: &[u8]) -> bool {
    text.contains(&b' ') && text.split(|&byte| byte == b' ').all(|it| it.at(0).is_ascii_uppercase())
}

/// `line` without its indentation, and without a line number that `cat -n` has put before it.
fn without_margin(line: &[u8]) -> &[u8] {
    let text = line.trim_ascii();
    let number_end = text.skip(0, |byte| byte.is_ascii_digit());
    if text.at(number_end) == b'\t' { text[number_end..].trim_ascii_start() } else { text }
}

/// The first of the delimiters that `titles` has, found in one pass.
fn delimiter_of(titles: &[u8]) -> Option<&'static str> {
    let rank = |at: usize| match titles[at..] {
        [0xe2, ..] if is_bar(&titles[at..]) => 0,
        [b'|', ..] => 1,
        [b',', ..] => 2,
        [b';', ..] => 3,
        [b'\t', ..] => 4,
        [b' ', b' ', ..] => 5,
        _ => DELIMITERS.len(),
    };
    DELIMITERS.get((0..titles.len()).map(rank).min()?).copied()
}

fn is_bar(text: &[u8]) -> bool {
    [BAR, "┃", "║"].iter().any(|bar| text.starts_with(bar.as_bytes()))
}

/// The cells of a row, with their padding and quotes.
fn cells(line: &[u8], delimiter: &str) -> impl Iterator<Item = Span> {
    let mut next_start = Some(0);
    std::iter::from_fn(move || {
        let start = line.skip(next_start?, |byte| byte == b' ');
        let quoted = if line.at(start) == b'"' { literal::quoted(line, start) } else { None };
        let from = quoted.map_or(start, |span| span.end);
        let rest = line.rest(from);
        let length = if delimiter == BAR {
            rest.windows(BAR.len()).position(is_bar)
        } else {
            rest.find(delimiter)
        };
        let end = length.map(|length| from + length);
        next_start = match end {
            Some(end) if !delimiter.starts_with(' ') || !line[end..].trim_ascii().is_empty() => {
                Some(end + delimiter.len())
            }
            _ => None,
        };
        Some(start..end.unwrap_or(line.len()))
    })
}

fn trimmed(line: &[u8], cell: Span) -> Span {
    let is_padding = |byte: u8| byte.is_ascii_whitespace() || is_quote(byte);
    let start = line.head(cell.end).skip(cell.start, is_padding);
    start..line.skip_back(cell.end, is_padding).max(start)
}
