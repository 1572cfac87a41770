//! Values that their name gives away: `NAME=value`, `name: value`, `--name value`, `<name>value</name>`.

mod unquoted;

use super::block::Block;
use super::{Found, header, literal, name_end};
use crate::bytes::{Bytes, Span, is_blank, is_name_byte, is_quote, is_word};
use crate::made_up::is_made_up;
use crate::name::{Name, is_variable};
use crate::value::{self, SAMPLE, Syntax};
use crate::words::WordSet;

/// A name, and what stands between it and its value.
pub(super) struct Assignment<'a> {
    line: &'a [u8],
    name: Span,
    operator: Operator,
    value: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Operator {
    /// `=` without spaces, as in a shell or a URL.
    TightEquals,
    /// ` = `, `:=` or `=>`.
    Equals,
    Colon,
    /// `define('NAME', 'value')`.
    Comma,
    /// `<name>value</name>`.
    Tag,
    Space,
}

/// The secret given to the field around `at`, if that field had such a `name`.
pub(super) fn given(line: &[u8], at: usize, name: Name) -> Option<Found> {
    static FIELDS: WordSet = WordSet::new("value default defaultvalue result");
    let end = name_end(line, at);
    if !FIELDS.has(&line[at..end]) {
        return None;
    }
    Assignment::after(line, line.word_start(at, is_name_byte)..end)?.secret(name)
}

/// The secret part of `text`, which is the whole value of such a `name`.
pub(crate) fn in_string(text: &[u8], name: Name, syntax: Syntax) -> Option<Span> {
    match name {
        Name::Authorization => header::credential(text, 0),
        Name::Cookie => header::cookies(text, 0),
        Name::Password | Name::Secret | Name::Token | Name::Key => {
            value::is_secret(text, name, syntax).then_some(0..text.len())
        }
    }
}

/// Where a C# property's `{ get; set; }` ends, or `at` if none starts there.
fn after_accessors(line: &[u8], at: usize) -> usize {
    let rest = line.rest(at).head(32);
    if !rest.starts_with(b" { get;") {
        return at;
    }
    rest.find("}").map_or(at, |close| at + close + 1)
}

impl<'a> Assignment<'a> {
    /// The assignment to the name at `name`, if an operator follows it.
    pub(super) fn after(line: &'a [u8], name: Span) -> Option<Self> {
        let Span { start, end } = name;
        let closed =
            line.head(end + 5).skip(end, |byte| is_quote(byte) || matches!(byte, b'\\' | b']'));
        let next = line.skip(after_accessors(line, closed), is_blank);
        let (operator, length) = match line.rest(next) {
            // LDIF gives a value in base64 so.
            [b':', b':', b' ', ..] if next == end => (Operator::Colon, 2),
            [b'=', b'=' | b'~', ..] | [b':', b':', ..] | [] => return None,
            [b'=', b'>', ..] | [b':' | b'?', b'=', ..] => (Operator::Equals, 2),
            [b'=', ..] if next == end => (Operator::TightEquals, 1),
            [b'=', ..] => (Operator::Equals, 1),
            [b':', ..] => (Operator::Colon, 1),
            [b',', ..] if closed > end => (Operator::Comma, 1),
            [b'>', ..] if next == end => (Operator::Tag, 1),
            _ if next > end && closed == end => (Operator::Space, 0),
            _ => return None,
        };
        let is_path = line[..start].ends_with(b"::")
            || (line.before(start) == b':' && line.at(next + 1).is_ascii_alphanumeric());
        if operator == Operator::Colon && is_path {
            return None;
        }
        let value = if operator == Operator::TightEquals {
            next + 1
        } else {
            line.skip(next + length, is_blank)
        };
        let assignment = Self { line, name: start..end, operator, value };
        (operator != Operator::Space || assignment.spaced_syntax().is_some()).then_some(assignment)
    }

    fn name(&self) -> &'a [u8] {
        &self.line[self.name.clone()]
    }

    /// Whether nothing later on the line belongs to the name: a password is made up, or a variable
    /// is given a plain word, a path or a placeholder.
    pub(super) fn is_complete(&self, name: Name) -> bool {
        let line = self.line.head(self.value + SAMPLE);
        if name == Name::Password
            && self.operator != Operator::Comma
            && let Some(span) = literal::quoted(line, self.value)
        {
            let text = &line[span];
            return !text.is_empty() && text.iter().all(|&it| is_name_byte(it)) && is_made_up(text);
        }
        if self.operator != Operator::TightEquals || !self.is_data() {
            return false;
        }
        let end = line.skip(self.value, is_name_byte);
        let is_plain_word = end > self.value
            && self.line.at(end) <= b' '
            && !line[self.value..end].iter().any(u8::is_ascii_uppercase);
        is_plain_word
            || matches!(line.rest(self.value), [b'.' | b'~', b'/', ..] | [b'<', b'a'..=b'z', ..])
    }

    pub(super) fn secret(&self, name: Name) -> Option<Found> {
        let Self { line, value, .. } = *self;
        let opens_scalar = || {
            matches!(line.rest(value).trim_ascii_end(), [b'|' | b'>'] | [b'|' | b'>', b'-' | b'+'])
        };
        let span = match self.operator {
            Operator::Space => literal::secret_word(line, value, name, self.spaced_syntax()?),
            Operator::Tag => self.element(name),
            Operator::Colon if opens_scalar() => {
                return Some(Found::Block(Block::Scalar(name), line.len()));
            }
            Operator::Comma => self.quoted(literal::quoted(line, value)?, name),
            Operator::TightEquals | Operator::Equals | Operator::Colon => {
                match literal::quoted(line, self.after_type()) {
                    Some(inside) => self.quoted(inside, name),
                    None => self.bare(name),
                }
            }
        };
        span.map(Found::guess)
    }

    fn element(&self, name: Name) -> Option<Span> {
        const CDATA: &str = "<![CDATA[";
        if self.line.before(self.name.start) != b'<' {
            return None;
        }
        let content = self.line.rest(self.value).head(SAMPLE);
        let span = if content.starts_like(CDATA) {
            CDATA.len()..content.find("]]>")?
        } else {
            0..content.find("</")?
        };
        let text = &content[span.clone()];
        let is_secret = (span.start > 0 || !text.contains(&b'<'))
            && value::is_secret(text, name, Syntax::Setting);
        is_secret.then(|| self.value + span.start..self.value + span.end)
    }

    /// Where the value starts, given that `name: Type = value` puts a type first.
    fn after_type(&self) -> usize {
        let Self { line, value, operator, .. } = *self;
        let end = line.head(value + 24).skip(value, |byte| is_word(byte) || b"&' ".contains(&byte));
        let is_typed =
            operator == Operator::Colon && line.at(value) != b'\'' && line.at(end) == b'=';
        if is_typed && line.at(end + 1) == b' ' { end + 2 } else { value }
    }

    /// The secret in the string whose inside is `span`.
    fn quoted(&self, span: Span, name: Name) -> Option<Span> {
        let text = &self.line[span.clone()];
        // The quote closes a string that ends in `name=`.
        if matches!(text.at(0), b' ' | b',' | b')' | b';' | b'.' | b'+')
            && !value::is_random_literal(text)
        {
            return None;
        }
        let before_quote = self.line.head(self.name.start.saturating_sub(1));
        let syntax = match self.operator {
            Operator::Comma if before_quote.ends_like("define(") => Syntax::Data,
            Operator::Comma if name == Name::Cookie => return None,
            Operator::Comma => Syntax::Code,
            Operator::TightEquals if self.is_data() => Syntax::Data,
            _ => Syntax::Setting,
        };
        in_string(text, name, syntax).map(|part| span.start + part.start..span.start + part.end)
    }

    /// Whether this is an environment variable or an option.
    fn is_data(&self) -> bool {
        is_variable(self.name()) || self.name().starts_with(b"-")
    }

    /// Whether only indentation, a list or diff mark, `export`, or a line number precedes the name.
    fn starts_line(&self) -> bool {
        let before = &self.line[..self.line.skip_back(self.name.start, is_blank)];
        matches!(before.last(), None | Some(b'\n' | b'-' | b'+' | b':' | b'#' | b'0'..=b'9' | 0x80..))
            || before.ends_with(b"\\n")
            || before.ends_with(b"export")
    }

    /// Whether the rest of the line is one word of a password's length.
    fn is_one_word(&self) -> bool {
        let rest = self.line.rest(self.value).trim_ascii_end();
        (8..64).contains(&rest.len()) && !rest.has_any(b" \t(.<\"")
    }

    /// The few places where only a space gives a name its value.
    fn spaced_syntax(&self) -> Option<Syntax> {
        let name = self.name();
        let is_quoted = matches!(self.line.at(self.value), b'\'' | b'"');
        let before = &self.line[..self.name.start];
        if name.starts_with(b"-") {
            Some(if is_quoted { Syntax::Setting } else { Syntax::Prose })
        } else if before.ends_with(b"ENV ") || (name == b"password" && is_netrc_entry(before)) {
            Some(Syntax::Data)
        } else if matches!(name, b"requirepass" | b"masterauth")
            || (name == b"PASSWORD" && is_quoted)
        {
            Some(Syntax::Setting)
        } else if self.starts_line() && self.is_one_word() {
            Some(Syntax::Prose)
        } else {
            let is_sql =
                is_quoted && name.eq_ignore_ascii_case(b"password") && before.ends_like("with ");
            (is_sql || before.ends_with(b" set ")).then_some(Syntax::Prose)
        }
    }
}

/// Whether `before` ends in `machine HOST`, `machine HOST login NAME` or `default login NAME`, line numbers aside.
fn is_netrc_entry(before: &[u8]) -> bool {
    let mut words = before
        .rsplit(u8::is_ascii_whitespace)
        .filter(|word| !word.iter().all(|byte| byte.is_ascii_digit() || !byte.is_ascii()));
    let [first, second, third, fourth] = std::array::from_fn(|_| words.next().unwrap_or_default());
    let follows_host = second.ends_with(b"machine") && first.has(".");
    let follows_login =
        second.ends_with(b"login") && (third.ends_with(b"default") || fourth.ends_with(b"machine"));
    follows_host || follows_login
}
