//! What only a whole line shows. No anchor leads to these, so each line gets a quick look.

use super::key::HeadlessKeys;
use crate::bytes::{self, ByteSet, Bytes, Span, is_word};
use crate::evidence::Match;
use crate::name::{self, Name};
use crate::scan::LOOK_BEHIND;
use crate::value::{self, Syntax};

/// A generated value of this length is a secret in any variable whose name does not say otherwise.
const MIN_UNNAMED_LENGTH: usize = 20;

/// How a variable's name, `export` and `declare` start.
static FIRST_BYTES: ByteSet = ByteSet::new(b"ABCDEFGHIJKLMNOPQRSTUVWXYZed");

/// Adds the secrets of the lines that end in `range`.
#[inline(never)]
pub(crate) fn find(text: &[u8], range: &Span, keys: &mut HeadlessKeys, matches: &mut Vec<Match>) {
    let mut start = memchr::memrchr(b'\n', &text[..range.start]).map_or(0, |end| end + 1);
    let mut read_line = |end: usize| {
        keys.read(text, start..end, matches);
        let length = end - start;
        // One branch, which is rarely taken, costs less than two that depend on the line.
        if (MIN_UNNAMED_LENGTH..LOOK_BEHIND).contains(&length) & FIRST_BYTES.has(text.at(start))
            && let Some(span) = variable(&text[start..end])
        {
            matches.push(Match::guess(span).shifted(start));
        }
        start = end + 1;
    };
    // Lines are short, so a search for each end would spend its time on starting.
    let (batches, rest) = text[range.clone()].as_chunks::<64>();
    for (batch, offset) in batches.iter().zip(range.clone().step_by(64)) {
        bytes::positions(bytes::bits(|at| batch[at] == b'\n'))
            .for_each(|at| read_line(offset + at));
    }
    memchr::memchr_iter(b'\n', rest).for_each(|at| read_line(range.end - rest.len() + at));
    if range.end == text.len() && text.before(range.end) != b'\n' {
        read_line(range.end);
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
    let mut equals = line.skip(start, |byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'));
    // A name can end in that of an account: `OP_SESSION_team`.
    if line.before(equals) == b'_' {
        equals = line.skip(equals, is_word);
    }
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
