//! What only a whole line shows. No anchor leads to these, so each line gets a quick look.

use super::key::HeadlessKeys;
use crate::{
    bytes::{Bytes, Span},
    evidence::Match,
    name::{self, Name},
    scan::LOOK_BEHIND,
    value::{self, Syntax},
};

/// A generated value of this length is a secret in any variable whose name does not say otherwise.
const MIN_UNNAMED_LENGTH: usize = 20;

/// Adds the secrets of the lines that end in `range`.
pub(crate) fn find(text: &[u8], range: &Span, keys: &mut HeadlessKeys, matches: &mut Vec<Match>) {
    let ends = memchr::memchr_iter(b'\n', &text[range.clone()]).map(|end| range.start + end);
    let is_unended = range.end == text.len() && text.before(range.end) != b'\n';
    let mut start = text.skip_back(range.start, |byte| byte != b'\n');
    for end in ends.chain(is_unended.then_some(range.end)) {
        keys.read(text, start..end, matches);
        if (MIN_UNNAMED_LENGTH..LOOK_BEHIND).contains(&(end - start))
            && let Some(span) = variable(&text[start..end])
        {
            matches.push(Match::guess(span).shifted(start));
        }
        start = end + 1;
    }
}

/// The value of `NAME=value`, as `env` prints it, if it is generated.
fn variable(line: &[u8]) -> Option<Span> {
    let start = match line[0] {
        b'A'..=b'Z' => 0,
        b'e' if line.starts_with(b"export ") => "export ".len(),
        b'd' if line.starts_with(b"declare -x ") => "declare -x ".len(),
        _ => return None,
    };
    let equals = line.skip(start, |byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'));
    if line.at(equals) != b'=' {
        return None;
    }
    let name = &line[start..equals];
    let span = line.skip(equals + 1, |byte| b"\"'".contains(&byte))
        ..line.skip_back(line.len(), |byte| b"\"'\r".contains(&byte));
    let is_secret = span.len() >= MIN_UNNAMED_LENGTH
        && !line[span.clone()].has_any(b" :,(")
        && value::is_secret(&line[span.clone()], Name::Key, Syntax::Data)
        && !name::is_attribute(name)
        && !name::is_public(name);
    is_secret.then_some(span)
}
