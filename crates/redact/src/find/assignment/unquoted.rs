//! Values without quotes, where only the surroundings tell a secret from code and show where it ends.

use super::{Assignment, Operator};
use crate::bytes::{Bytes, Span, is_blank, is_quote};
use crate::find::{header, literal};
use crate::made_up::is_made_up;
use crate::name::{Name, is_variable};
use crate::value::{self, SAMPLE, Syntax};
use crate::words::{WordSet, words};

/// Programs that follow `NAME=value` on a command line.
static PROGRAMS: WordSet = WordSet::new(
    "npm npx pnpm yarn bun node deno python uv poetry pytest go cargo make docker bundle rails php mvn gradle \
     java dotnet psql mysql terraform ansible sudo bash sh",
);
/// What follows `password:` in a translation or a declaration.
static CAPTIONS: WordSet = WordSet::new(
    "passwort kennwort wachtwoord adgangskode salasana contrasenya contrasinal pasahitza lozinka wagwoord \
     cyfrinair password passphrase passcode sensitive character callable",
);

impl Assignment<'_> {
    pub(super) fn bare(&self, name: Name) -> Option<Span> {
        match name {
            Name::Authorization => header::credential(self.line, self.value),
            Name::Cookie => header::cookies(self.line, self.value),
            Name::Password | Name::Secret | Name::Token | Name::Key => self
                .whole_line_password(name)
                .or_else(|| self.rest_of_string(name))
                .or_else(|| self.scrambled_word(name))
                .or_else(|| self.word(name)),
        }
    }

    /// A value that ends at the first space, or at what separates the items of its list.
    fn word(&self, name: Name) -> Option<Span> {
        let Self { line, value, .. } = *self;
        let stops: &[u8] = match line.before(self.name.start) {
            b'?' | b'&' => b"&#)>",
            b';' => b";&",
            _ if self.starts_line() => b"",
            _ => b"&;,",
        };
        let sample_end = literal::bare_end(line.head(value + SAMPLE), value, stops);
        let end = line.skip_back(sample_end, |byte| b",;)}".contains(&byte)).max(value);

        if end - value < value::MIN_LENGTH {
            return None;
        }
        let syntax = self.bare_syntax(end);
        let is_secret = !value::is_code(&line[value..end], syntax)
            && (end == sample_end || !value::is_code(&line[value..sample_end], syntax))
            && value::is_secret(&line[value..end], name, syntax);
        if !is_secret {
            return None;
        }
        Some(value..if end < sample_end { end } else { literal::bare_end(line, end, stops) })
    }

    /// A password that would read as code or as a sentence, but for its being all that its line holds.
    fn whole_line_password(&self, name: Name) -> Option<Span> {
        let rest = self.line.rest(self.value).head(SAMPLE);
        if !name.is_sure() || !(8..SAMPLE).contains(&rest.len()) || !self.starts_line() {
            return None;
        }
        let end = rest.find(" #").or_else(|| rest.find("\\n")).unwrap_or(rest.len());
        let text = rest[..end].trim_ascii_end();
        let is_password = if text.contains(&b' ') {
            let is_command = words(text).nth(1).is_some_and(|word| PROGRAMS.has(word));
            (self.is_data() || (self.name() != b"passwd" && value::is_evident_passphrase(text)))
                && value::is_passphrase(text)
                && !is_command
                && !words(text).all(is_made_up)
        } else if text.iter().all(u8::is_ascii_alphabetic) && words(text).count() == 1 {
            let is_capitalised = text.at(0).is_ascii_uppercase() && text.at(1).is_ascii_lowercase();
            is_capitalised && text.len() >= 8 && self.name() == b"password" && !CAPTIONS.has(text)
        } else {
            !text.has_any(b"\"',;") && !value::is_label(text) && value::is_scrambled(text)
        };
        (is_password && value::is_secret(text, name, Syntax::Data))
            .then(|| self.value..self.value + text.len())
    }

    /// A generated password that would read as code, or as more than one value, by its symbols.
    fn scrambled_word(&self, name: Name) -> Option<Span> {
        let Self { line, value, .. } = *self;
        let is_in_list = b"?&;,".contains(&line.before(self.name.start));
        if name != Name::Password || self.operator != Operator::TightEquals || is_in_list {
            return None;
        }
        let end = literal::bare_end(line.head(value + 64), value, b",;");
        let word = &line[value..end];
        let is_password = word.len() < 64
            && word.has_any(b"()[]{}<>&")
            && !word.contains(&b'.')
            && !value::is_label(word)
            && value::is_scrambled(word);
        is_password.then_some(value..end)
    }

    /// The value of `"NAME=some words"` or of `;Name=some words;`.
    fn rest_of_string(&self, name: Name) -> Option<Span> {
        let delimiter = self.line.before(self.name.start);
        let is_delimited = delimiter == b';' || (is_quote(delimiter) && self.is_data());
        if !is_delimited || self.operator != Operator::TightEquals {
            return None;
        }
        let rest = self.line.rest(self.value).head(SAMPLE);
        // ODBC quotes with braces.
        let is_braced = delimiter == b';' && rest.at(0) == b'{';
        let start = usize::from(is_braced);
        let end = memchr::memchr(if is_braced { b'}' } else { delimiter }, rest)?;
        let text = &rest[start..end];
        let is_password = value::is_passphrase(text) || value::is_evident_password(text);
        (is_password && value::is_secret(text, name, Syntax::Data))
            .then_some(self.value + start..self.value + end)
    }

    fn bare_syntax(&self, end: usize) -> Syntax {
        let Self { line, value, .. } = *self;
        let next = line.skip(end, is_blank);
        let ends_line =
            matches!(line.rest(next), [] | [b'\r' | b'#', ..] | [b'\\', b'n' | b'r', ..]);
        let is_lower_case = line[value..end].iter().all(u8::is_ascii_lowercase);
        match self.operator {
            Operator::TightEquals if self.is_data() && line.at(end) != b',' => Syntax::Data,
            Operator::TightEquals if b"?&;".contains(&line.before(self.name.start)) => Syntax::Data,
            Operator::TightEquals if line.at(end) == b'&' => Syntax::Prose,
            // In a list of options, unlike one of arguments, no space follows a comma.
            Operator::TightEquals if line.before(self.name.start) == b',' => Syntax::Prose,
            _ if b",;)}={|".contains(&line.at(next)) || line.before(value) == b':' => Syntax::Code,
            _ if !ends_line || !self.starts_line() => Syntax::Prose,
            Operator::Colon if is_variable(self.name()) && is_lower_case => Syntax::Data,
            Operator::Colon => Syntax::Setting,
            _ if self.is_indented() => Syntax::Prose,
            Operator::TightEquals => Syntax::Data,
            _ => Syntax::Setting,
        }
    }

    fn is_indented(&self) -> bool {
        // The tab of `cat -n` is not indentation.
        matches!(
            self.line[..self.name.start],
            [.., b' '] | [.., b'\t' | b'\n' | b' ', b'\t'] | [b'\t']
        )
    }
}
