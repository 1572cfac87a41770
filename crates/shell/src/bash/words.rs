//! Reads words: quotes, escapes, tildes and substitutions.

use std::ops::Range;

use super::constructs::closed;
use super::parameters::{default_select, short_name};
use super::scanner::Heredoc;
use super::{Reader, braces, is_name, unescape};
use crate::HoleKind;
use crate::budget::Result;
use crate::tree::{Part, Select, Source, Template};

/// The budget that a part takes.
const PART_COST: usize = 128;

/// What surrounds a stretch of text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Quoting {
    None,
    Double,
    Heredoc { strip_tabs: bool },
}

impl Quoting {
    fn is_special(self, byte: u8) -> bool {
        matches!(byte, b'\\' | b'$' | b'`')
            || match self {
                Self::None => b"'\"{,}<>?*+@!".contains(&byte),
                Self::Double => byte == b'"',
                Self::Heredoc { strip_tabs } => strip_tabs && byte == b'\n',
            }
    }

    fn escapes(self, character: char) -> bool {
        self == Self::None
            || "\\$`".contains(character)
            || (self == Self::Double && character == '"')
    }
}

impl Reader<'_> {
    /// A word that braces do not multiply.
    pub(super) fn word(&self, range: Range<usize>) -> Result<Template> {
        let parts = self.parts(range.clone(), Quoting::None)?;
        Ok(Template { parts: with_tilde(parts), span: self.span(range) })
    }

    /// The words that `range` holds after brace expansion.
    pub(super) fn words(&self, range: Range<usize>) -> Result<impl Iterator<Item = Template>> {
        let words = braces::expand(self.parts(range.clone(), Quoting::None)?, self.budget)?;
        let span = self.span(range);
        Ok(words.into_iter().map(move |parts| Template { parts: with_tilde(parts), span }))
    }

    pub(super) fn heredoc(&self, heredoc: &Heredoc) -> Result<Template> {
        let Heredoc { quoted, strip_tabs, .. } = *heredoc;
        let mut range = heredoc.body.clone();
        let body = &self.text[range.clone()];
        let parts = if quoted && strip_tabs {
            let lines = body.split_inclusive('\n').map(|line| line.trim_start_matches('\t'));
            vec![Part::Quoted(lines.collect())]
        } else if quoted {
            vec![Part::Quoted(body.to_owned())]
        } else {
            range.start += if strip_tabs { leading_tabs(body) } else { 0 };
            self.parts(range.clone(), Quoting::Heredoc { strip_tabs })?
        };
        Ok(Template { parts, span: self.span(range) })
    }

    pub(super) fn parts(&self, range: Range<usize>, quoting: Quoting) -> Result<Vec<Part>> {
        let mut parts = Vec::new();
        let mut at = range.start;
        while at < range.end {
            at = self.part(at..range.end, quoting, &mut parts)?;
        }
        Ok(parts)
    }

    /// Reads the part that starts `range`, and returns its end.
    fn part(&self, range: Range<usize>, quoting: Quoting, parts: &mut Vec<Part>) -> Result<usize> {
        let at = range.start;
        let rest = &self.text[range.clone()];
        let bare = quoting == Quoting::None;
        let plain = rest.bytes().take_while(|&byte| !quoting.is_special(byte)).count();
        self.budget.spend(plain + if bare { PART_COST } else { PART_COST / 8 })?;
        let length = match rest.as_bytes() {
            _ if plain > 0 => plain,
            [b'\n', ..] => {
                Part::push_quoted(parts, "\n");
                return Ok(at + 1 + leading_tabs(&rest[1..]));
            }
            [b'\\', b'\n', ..] => return Ok(at + 2),
            [b'\\', ..]
                if let Some(c) = rest[1..].chars().next().filter(|&c| quoting.escapes(c)) =>
            {
                Part::push_quoted(parts, &rest[1..=c.len_utf8()]);
                return Ok(at + 1 + c.len_utf8());
            }
            [b'$', b'"', ..] if bare => return Ok(at + 1),
            [b'$', b'\'', ..] if !bare => 1,
            [b'$', b'(' | b'{' | b'\'', ..]
            | [b'<' | b'>', b'(', ..]
            | [b'\'' | b'"' | b'`', ..] => {
                if let Some(end) = closed(self.up_to(range.end).construct_end(at))? {
                    self.budget.spend(PART_COST + (end - at))?;
                    self.construct(at..end, quoting, parts)?;
                    return Ok(end);
                }
                // The outline has reported those outside heredocs.
                if matches!(quoting, Quoting::Heredoc { .. }) {
                    self.report_unclosed(&rest[..if rest.starts_with('$') { 2 } else { 1 }]);
                }
                1
            }
            [b'$', ..] if let Some(name) = short_name(&rest[1..]) => {
                self.budget.spend(PART_COST * 2)?;
                let select = default_select(name);
                parts.push(Part::variable(&rest[..=name.len()], name, select, !bare));
                return Ok(at + 1 + name.len());
            }
            [b'?' | b'*' | b'+' | b'@' | b'!', b'(', ..]
                if let Some(end) = closed(self.up_to(range.end).parentheses_end(at + 1))? =>
            {
                let inner = self.budget.nested(|| self.parts(at + 2..end - 1, Quoting::None))?;
                let spelling = &self.text[at..end];
                let expands = inner.iter().any(|part| matches!(part, Part::Expansion { .. }));
                parts.push(if expands {
                    Part::opaque(spelling, inner)
                } else {
                    Part::Hole(HoleKind::Wildcard, spelling.to_owned())
                });
                return Ok(end);
            }
            _ => 1,
        };
        push_text(parts, &rest[..length], bare);
        Ok(at + length)
    }

    /// Reads the closed quote or expansion that fills `range`.
    fn construct(
        &self,
        range: Range<usize>,
        quoting: Quoting,
        parts: &mut Vec<Part>,
    ) -> Result<()> {
        let spelling = &self.text[range.clone()];
        let opener = if spelling.starts_with(['\'', '"', '`']) { 1 } else { 2 };
        let inside = range.start + opener..range.end - 1;
        match &spelling[..opener] {
            "'" => parts.push(Part::Quoted(self.text[inside].to_owned())),
            "$'" => parts.push(Part::Quoted(unescape(&self.text[inside]))),
            "\"" => match self.parts(inside, Quoting::Double)? {
                inner if inner.is_empty() => Part::push_quoted(parts, ""),
                inner => parts.extend(inner),
            },
            opener => {
                let source = self.budget.nested(|| self.expansion(opener, inside, quoting))?;
                parts.push(Part::expansion(spelling, source, quoting != Quoting::None));
            }
        }
        Ok(())
    }

    fn expansion(&self, opener: &str, inside: Range<usize>, quoting: Quoting) -> Result<Source> {
        let text = &self.text[inside.clone()];
        let whole = self.up_to(inside.end + 1);
        Ok(match opener {
            "${" => self.parameter(inside, quoting)?,
            "<(" => Source::ReadFrom(self.commands(inside)?),
            ">(" => Source::WriteTo(self.commands(inside)?),
            "`" => Source::Output(self.commands_without(inside, backtick_escapes(text, quoting))?),
            _ if text.starts_with('(') && whole.is_arithmetic(inside.start - 1)? => {
                self.arithmetic(inside)?
            }
            _ => Source::Output(self.commands(inside)?),
        })
    }
}

fn leading_tabs(text: &str) -> usize {
    text.bytes().take_while(|&byte| byte == b'\t').count()
}

/// Adds `text`, leaving each bare `{`, `,` and `}` alone in its part for brace expansion.
fn push_text(parts: &mut Vec<Part>, text: &str, bare: bool) {
    let is_brace = |text: &str| matches!(text, "{" | "," | "}");
    match parts.last_mut() {
        _ if !bare => Part::push_quoted(parts, text),
        Some(Part::Bare(last)) if !is_brace(last) && !is_brace(text) => last.push_str(text),
        _ => parts.push(Part::Bare(text.to_owned())),
    }
}

/// The offsets of the backslashes that bash removes before it reads a backtick's `body`.
fn backtick_escapes(body: &str, quoting: Quoting) -> Vec<usize> {
    let mut offsets = Vec::new();
    let mut characters = body.char_indices();
    while let Some((offset, _)) = characters.find(|&(_, c)| c == '\\') {
        let escaped = characters.next().map(|(_, c)| c);
        if matches!((escaped, quoting), (Some('\\' | '$' | '`'), _) | (Some('"'), Quoting::Double))
        {
            offsets.push(offset);
        }
    }
    offsets
}

/// Turns a `~` at the start, or after `name=`, into what it stands for.
fn with_tilde(mut parts: Vec<Part>) -> Vec<Part> {
    let Some(Part::Bare(text)) = parts.first() else { return parts };
    let Some((before, after)) = text.split_once('~') else { return parts };
    let (user, path) = after.split_at(after.find('/').unwrap_or(after.len()));
    let is_whole = !path.is_empty() || parts.len() == 1;
    if !is_whole || !(before.is_empty() || before.strip_suffix('=').is_some_and(is_name)) {
        return parts;
    }
    let spelling = &text[before.len()..=before.len() + user.len()];
    let variable = |name| Part::variable(spelling, name, Select::Index(0), true);
    let folder = match user {
        "" => variable("HOME"),
        "+" => variable("PWD"),
        "-" => variable("OLDPWD"),
        _ => Part::Hole(HoleKind::Other, spelling.to_owned()),
    };
    let expanded = [Part::Bare(before.to_owned()), folder, Part::Bare(path.to_owned())];
    parts.splice(..1, expanded);
    parts
}
