//! Values that their name gives away: `NAME=value`, `name: value`, `--name value`, `<name>value</name>`.

mod unquoted;

use super::{Found, block::Block, header, literal, nearby};
use crate::{
    bytes::{Bytes, Span, is_base64, is_blank, is_name_byte, is_quote, is_word},
    made_up::is_made_up,
    mask,
    name::{self, Name, is_variable},
    value::{self, SAMPLE, Syntax},
    words::WordSet,
};

/// A name, and what stands between it and its value.
struct Assignment<'a> {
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

/// Where the name around `at` ends.
pub(crate) fn name_end(line: &[u8], at: usize) -> usize {
    line.head(at + name::MAX_LENGTH).skip(at, is_name_byte)
}

/// The secret given to the name around `at`.
pub(super) fn by_name(line: &[u8], at: usize) -> Option<Found> {
    if mask::is_inside(line, at) {
        return None;
    }
    if let Some(start) = sql_password(line, at) {
        if let Some(span) = literal::quoted(line, start) {
            let is_secret = value::is_secret(&line[span.clone()], Name::Password, Syntax::Data);
            return is_secret.then(|| Found::guess(span));
        }
        return literal::bare_if(line, start, b";", value::is_evident_password).map(Found::guess);
    }
    let span = line.word_start(at, is_name_byte)..name_end(line, at);
    let text = &line[span.clone()];
    let rest = line.rest(span.end);
    if rest.len() <= value::MIN_LENGTH && rest.last().is_some_and(u8::is_ascii_alphanumeric) {
        return None;
    }
    // In `DB_PASSWORD=my-secret `, the second is no name.
    if line.before(span.start) == b'=' && line.at(span.end) == b' ' && text.at(0) != b'-' {
        return None;
    }
    let signs_url = b"?&;".contains(&line.before(span.start))
        && line.at(span.end) == b'='
        && text.is_one_of("key sig appid x-amz-signature x-goog-signature");
    if signs_url {
        let is_signature = |text: &[u8]| value::is_secret(text, Name::Token, Syntax::Code);
        return literal::bare_if(line, span.end + 1, b"&#)>", is_signature).map(Found::guess);
    }
    let Some(name) = name_at(line, span.clone()) else { return by_part_of_name(line, span) };
    if line[..span.start].ends_with(b"checksum/") {
        return None;
    }
    let assignment = Assignment::after(line, span.clone());
    let assigned = assignment.as_ref().and_then(|it| it.secret(name));
    let is_in_path = line.rest(span.end).starts_with(b"::")
        || (line.before(span.start) == b':' && line.at(span.end) == b':')
        || (line.before(span.start) == b'/'
            && line.before(span.start - 1) != b'/'
            && !ends_cell(line, span.end));
    if assigned.is_some() || is_in_path || name == Name::Cookie {
        return assigned;
    }
    if assignment.is_some_and(|it| it.is_complete(name)) {
        return None;
    }
    nearby::find(line, span, name)
}

/// Whether a cell of a table ends at `at`.
fn ends_cell(line: &[u8], at: usize) -> bool {
    matches!(line.rest(at), [b'\t' | b'|', ..] | [b' ', b' ' | b'|', ..])
}

/// A generated string that is given to a name such as `tokenForDeploys`.
fn by_part_of_name(line: &[u8], name: Span) -> Option<Found> {
    let operator = line.head(name.end + 3).skip(name.end, |byte| byte == b' ' || is_quote(byte));
    let is_argument = line.at(operator) == b',' && is_quote(line.before(operator));
    if !is_argument && !matches!(line.at(operator), b'=' | b':') {
        return None;
    }
    let line = line.head(operator + SAMPLE);
    let start = line.skip(operator + 1, is_blank);
    let span = match literal::quoted(line, start) {
        Some(span) => span,
        None if is_argument => return None,
        None => start..line.skip(start, |byte| is_base64(byte) || b"_-".contains(&byte)),
    };
    if line.at(span.end) > b' ' && !is_quote(line.at(span.end)) {
        return None;
    }
    let name = &line[name];
    let text = &line[span.clone()];
    let is_secret = text.len() >= 12
        && value::is_label(name)
        && !name::is_attribute(name)
        && !name::guards_nothing(name)
        && value::is_generated(text)
        && value::is_evident_password(text);
    is_secret.then(|| Found::guess(span))
}

/// What the name at `span` says, with what stands before it.
fn name_at(line: &[u8], span: Span) -> Option<Name> {
    let text = &line[span.clone()];
    match line.before(span.start) {
        // In a connection string, it is not the working folder.
        b';' if text == b"PWD" => Some(Name::Password),
        // Test runners print `PASS:`, but assign nothing to it.
        _ if (text == b"PASS" || text == b"PW")
            && line.at(line.skip(span.end, is_blank)) == b'=' =>
        {
            Some(Name::Secret)
        }
        // As in `API key`.
        b' ' if text.eq_ignore_ascii_case(b"key") || text.eq_ignore_ascii_case(b"token") => {
            let start = line.skip_back(span.start - 1, |byte| byte.is_ascii_alphabetic());
            match Name::of(&line[start..span.end]) {
                Some(Name::Secret) => Some(Name::Secret),
                _ => Name::of(text),
            }
        }
        _ => Name::of(text),
    }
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

/// Where the password starts, if `at` is SQL's `IDENTIFIED BY`. In lower case that is as often a sentence.
fn sql_password(line: &[u8], at: usize) -> Option<usize> {
    let text = line[at..].head(64);
    if !text.starts_like("identified ") || (text[0] == b'i' && !line[..at].has(" user ")) {
        return None;
    }
    Some(at + text.find(" BY ").or_else(|| text.find(" by "))? + " by ".len())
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
    fn after(line: &'a [u8], name: Span) -> Option<Self> {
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
    fn is_complete(&self, name: Name) -> bool {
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

    fn secret(&self, name: Name) -> Option<Found> {
        let Self { line, value, .. } = *self;
        let span = match self.operator {
            Operator::Space => literal::secret_word(line, value, name, self.spaced_syntax()?),
            Operator::Tag => self.element(name),
            Operator::Colon
                if matches!(
                    line.rest(value).trim_ascii_end(),
                    [b'|' | b'>'] | [b'|' | b'>', b'-' | b'+']
                ) =>
            {
                return Some(Found::Block(Block::Scalar(name), line.len()));
            }
            Operator::Comma => self.quoted(name),
            Operator::TightEquals | Operator::Equals | Operator::Colon => {
                match literal::quoted(line, self.after_type()) {
                    Some(_) => self.quoted(name),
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
        let end = self
            .line
            .head(self.value + 24)
            .skip(self.value, |byte| is_word(byte) || b"&' ".contains(&byte));
        let is_typed = self.operator == Operator::Colon
            && self.line.at(self.value) != b'\''
            && self.line.at(end) == b'=';
        if is_typed && self.line.at(end + 1) == b' ' { end + 2 } else { self.value }
    }

    fn quoted(&self, name: Name) -> Option<Span> {
        let span = literal::quoted(self.line, self.after_type())?;
        let text = &self.line[span.clone()];
        let syntax = match self.operator {
            // The quote closes a string that ends in `name=`.
            _ if matches!(text.at(0), b' ' | b',' | b')' | b';' | b'.' | b'+')
                && !value::is_random_literal(text) =>
            {
                return None;
            }
            Operator::Comma
                if self.line.head(self.name.start.saturating_sub(1)).ends_like("define(") =>
            {
                Syntax::Data
            }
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

    /// The few places where a mere space gives a name its value.
    fn spaced_syntax(&self) -> Option<Syntax> {
        let (name, is_quoted) =
            (self.name(), self.line.at(self.value) == b'\'' || self.line.at(self.value) == b'"');
        let before = &self.line[..self.name.start];
        if name.starts_with(b"-") {
            Some(if is_quoted { Syntax::Setting } else { Syntax::Prose })
        } else if before.ends_with(b"ENV ") || (name == b"password" && is_netrc_entry(before)) {
            Some(Syntax::Data)
        } else if (name == b"PASSWORD" && is_quoted)
            || name == b"requirepass"
            || name == b"masterauth"
        {
            Some(Syntax::Setting)
        } else if self.starts_line() && self.is_one_word() {
            Some(Syntax::Prose)
        } else {
            (before.ends_with(b" set ")
                || (name.eq_ignore_ascii_case(b"password")
                    && before.ends_like("with ")
                    && is_quoted))
                .then_some(Syntax::Prose)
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
