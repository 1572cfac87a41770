//! Private keys, with or without their header.
//!
//! Each line of the body gets its own mask. Whatever surrounds it (a line number, quotes, `\n`) stays,
//! and the first line that cannot be body ends the key, so a missing footer costs nothing.

use super::block::is_margin;
use crate::bytes::{Bytes, Span, is_base64, is_blank};
use crate::evidence::Match;
use crate::scan::LOOK_BEHIND;
use crate::{MASK, value};

/// A run of base64 this long is key material wherever in a line it stands.
const FULL_LINE: usize = 40;
/// A line of a key that is shorter than this is its last.
const SHORT_LINE: usize = 16;
/// The widths at which PEM and OpenSSH wrap a key.
const PEM_WIDTH: usize = 64;
const OPENSSH_WIDTH: usize = 70;

/// The end of the private key header at `at`: PEM, OpenSSH, PGP, SSH2 or PPK.
pub(super) fn header(line: &[u8], at: usize) -> Option<usize> {
    if line[at..].starts_with(b"Private-Lines: ") {
        return Some(line.skip(at + "Private-Lines: ".len(), |byte| byte.is_ascii_digit()));
    }
    let end = line
        .head(at + 64)
        .skip(at, |byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b' ');
    let is_header = line.rest(end).starts_with(b"----") && line[at..end].has("PRIVATE KEY");
    is_header.then(|| line.head(end + 5).skip(end, |byte| byte == b'-'))
}

/// The last line of the private key whose footer has its `-END` at `at`.
pub(super) fn before_footer(text: &[u8], at: usize) -> Option<Span> {
    header(text, at + 1)?;
    let line_start = text.skip_back(at, |byte| byte != b'\n');
    // Farther into its line, the window might hold only a part of the line before.
    let margin = &text[line_start..text.skip_back(at, |byte| byte == b'-')];
    if at - line_start > LOOK_BEHIND / 2 - 1 || !is_listing_margin(margin) {
        return None;
    }
    fragment_before(text, line_start)
}

/// The base64 that makes up the line before the one that starts at `line_start`.
pub(crate) fn fragment_before(text: &[u8], line_start: usize) -> Option<Span> {
    fragment(text, line_start.checked_sub(1)?)
}

/// The base64 that makes up the line which ends at `end`, if a key could have such a line.
pub(crate) fn fragment(text: &[u8], end: usize) -> Option<Span> {
    let offset = end.saturating_sub(LOOK_BEHIND / 2);
    let line = &text[offset..end];
    let line = line.strip_suffix(b"\r").unwrap_or(line);
    let start = line.skip_back(line.len(), is_base64);
    let run = &line[start..];
    if !(4..=OPENSSH_WIDTH + 1).contains(&run.len()) {
        return None;
    }
    // The mark of a line that a diff adds is a base64 character too.
    let is_added = run[0] == b'+' && [PEM_WIDTH, OPENSSH_WIDTH].contains(&(run.len() - 1));
    let is_encoded = !run[..run.len() - 2].contains(&b'=')
        && run.iter().any(u8::is_ascii_uppercase)
        && run.iter().any(u8::is_ascii_lowercase)
        && (run.ends_with(b"=") || value::is_random(run))
        && !run.has("xxxxxx");
    let margin = line[..start].trailing(|byte| byte != b'\n');
    (is_encoded && is_listing_margin(margin))
        .then(|| offset + start + usize::from(is_added)..offset + line.len())
}

/// Whether `text` is what a tool puts before a file's line: nothing, indentation, a line number, or grep's `file:`.
fn is_listing_margin(text: &[u8]) -> bool {
    let end = text.skip_back(text.len(), |byte| is_blank(byte) || !byte.is_ascii() || byte == b'|');
    let number_end = text.head(end).skip_back(end, |byte| byte == b':' || byte == b'-');
    let number = text.skip_back(number_end, |byte| byte.is_ascii_digit());
    let is_numbered = number < number_end
        && (text[..number].trim_ascii().is_empty() || b":-".contains(&text.before(number)));
    let is_file_name = text.ends_with(b":") && text.has_any(b"./") && !text.has_any(b" =");
    number_end == 0 || is_numbered || is_file_name
}

/// Finds keys that are shown without their header, as by `tail`, from the width of their lines.
#[derive(Clone, Default)]
pub(crate) struct HeadlessKeys {
    /// Where the line after the last full line of base64 starts.
    next_line: Option<usize>,
    /// That line belongs to a block that is something else, or that has a header.
    is_exempt: bool,
}

impl HeadlessKeys {
    /// Adds `line` if it belongs to a key. That is a guess: the end of a certificate looks the same.
    #[inline]
    pub(super) fn read(&mut self, text: &[u8], line: Span, matches: &mut Vec<Match>) {
        let follows_full_line = self.next_line == Some(line.start);
        if follows_full_line || (line.len() >= PEM_WIDTH && could_end_full_line(text, line.end)) {
            self.read_base64(text, line, matches);
        }
    }

    fn read_base64(&mut self, text: &[u8], line: Span, matches: &mut Vec<Match>) {
        let Some(run) = fragment(text, line.end) else { return };
        let is_full = [PEM_WIDTH, OPENSSH_WIDTH].contains(&run.len());
        if self.next_line != Some(line.start) {
            if !is_full {
                return;
            }
            let before = &text[run.start.saturating_sub(LOOK_BEHIND / 2)..run.start];
            self.is_exempt = is_announced(before) || is_public(&text[run.clone()]);
            if !self.is_exempt {
                matches.extend(fragment_before(text, line.start).map(Match::guess));
            }
        }
        self.next_line = is_full.then_some(line.end + 1);
        if !self.is_exempt {
            matches.push(Match::guess(run));
        }
    }

    pub(crate) fn positions(&mut self) -> impl Iterator<Item = &mut usize> {
        self.next_line.iter_mut()
    }
}

/// A quick test that most long lines fail.
fn could_end_full_line(text: &[u8], end: usize) -> bool {
    text[end - PEM_WIDTH..end].iter().fold(0, |spaces, &byte| spaces | u8::from(byte == b' ')) == 0
}

/// Whether the text `before` some base64 says what it is: a header, a tag, or the base64's own start.
fn is_announced(before: &[u8]) -> bool {
    let previous = before[..before.skip_back(before.len(), |byte| byte != b'\n')].trim_ascii_end();
    let has_field =
        ["Version: ", "Comment: ", "-Lines: ", "base64"].iter().any(|it| before.has(it));
    let last_line = previous.trailing(|byte| byte != b'\n');
    before.has("BEGIN ") || has_field || previous.ends_with(b">") || last_line.has("MII")
}

/// Whether `line` starts a certificate or a public key. A private key has its version number here.
fn is_public(line: &[u8]) -> bool {
    line.starts_with(b"MII") && !line.rest(6).starts_with(b"IBA")
}

/// Reads a line of a key that has a header. The footer follows it if it `is_last`.
pub(super) fn body_line(
    line: &[u8],
    has_body: &mut bool,
    is_last: bool,
    add: &mut impl FnMut(Span),
) -> bool {
    // Some JSON writers escape slashes.
    let is_body_byte = |byte| is_base64(byte) || byte == b'\\';
    let mut end = line.skip_back(line.len(), |byte| b" \t\r\"'`,;.\\".contains(&byte));
    if line[..end].ends_with(b" +") {
        end = line.skip_back(end - 1, |byte| b" \"'".contains(&byte));
    }
    if let Some(span) = full_lines(line, is_body_byte) {
        add(span.start..if is_last { end.max(span.end) } else { span.end });
        *has_body = true;
        return true;
    }
    let start = line.skip_back(end, is_body_byte);
    let last_run = &line[start..end];
    let is_blank_line =
        is_margin(&line[..end]) && (last_run.len() < 4 || last_run.iter().all(u8::is_ascii_digit));
    let is_field =
        || ["Proc-Type:", "DEK-Info:", "Version:", "Comment:"].iter().any(|it| line.has(it));
    if is_blank_line || is_field() {
        return true;
    }
    let is_word = last_run.iter().all(u8::is_ascii_alphabetic) && !value::is_random(last_run);
    let ends_line = end == line.trim_ascii_end().len();
    let is_body = *has_body || last_run.starts_with(b"MII") || (!is_word && ends_line);
    let has_margin = is_margin(&line[..start]) && !line[..start].has(MASK);
    if !is_body || !has_margin || value::is_blanked(last_run) {
        return false;
    }
    add(start..end);
    let ends_key = *has_body && last_run.len() < SHORT_LINE;
    *has_body = true;
    !ends_key
}

/// From the first to the last long, random run in `line`.
fn full_lines(line: &[u8], is_body_byte: impl Fn(u8) -> bool + Copy) -> Option<Span> {
    let mut found: Option<Span> = None;
    let mut start = 0;
    while start < line.len() {
        let end = line.skip(start, is_body_byte);
        if end - start >= FULL_LINE && value::is_random(line[start..end].head(value::SAMPLE)) {
            let first = found.map_or(start, |first| first.start);
            found = Some(first..line.skip_back(end, |byte| byte == b'\\'));
        }
        start = end + 1;
    }
    found
}
