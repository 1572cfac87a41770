//! Values that follow their name in a syntax that no other matcher knows.
//!
//! Setters, defaults, markup, two-column tables and sentences all put a name first and its value soon
//! after. With the syntax unknown, the value must look like a secret by itself, and the more so the
//! farther away it is. [`candidate`] finds what could be the value, and [`value::is_secret_nearby`] judges it.

mod candidate;

pub(super) use self::candidate::alone;
use self::candidate::{After, read};
use super::Found;
use super::block::Block;
use crate::MASK;
use crate::bytes::{Bytes, Span, is_blank};
use crate::name::Name;
use crate::value::{self, MIN_NEARBY_LENGTH, SAMPLE, Syntax};

/// How many bytes after a name its value may start.
const REACH: usize = 120;

/// The secret that follows the name at `span`, on its line or alone on the next.
pub(super) fn find(line: &[u8], span: Span, name: Name) -> Option<Found> {
    let end = span.end;
    let is_option = line[span.start] == b'-';
    let ending = line.trim_ascii_end();
    if let Some(span) = labelled(line, end, name).or_else(|| last_on_line(ending, end, name)) {
        return Some(Found::guess(span));
    }
    if opens_list(ending, span.clone()) {
        return Some(Found::Block(Block::Members, line.len()));
    }
    let is_alone = name.is_sure()
        && ending.len() <= end + 2
        && matches!(line[..span.start], [.., b' ' | b'\n', b'"' | b'\''] | [.., b'\n'] | []);
    let announces = ending.ends_with(b":") || ending.ends_with("：".as_bytes());
    let continues = match read(line, span, name) {
        After::Secret(span) => return Some(Found::guess(span)),
        After::Nothing => {
            is_option || announces || is_alone || b">=(".contains(&ending.before(ending.len()))
        }
        // As in "The password for this account is:". A mask shows that the value has come already.
        After::Other => {
            announces
                && name == Name::Password
                && line.len() - end < REACH
                && !line[end..].has(MASK)
        }
    };
    continues.then_some(Found::Block(Block::NextLine(name), line.len()))
}

/// Whether a name such as `secrets` or `api_keys` is all that stands before a block.
fn opens_list(line: &[u8], name: Span) -> bool {
    let rest = line.rest(name.end);
    line.before(name.end) | 0x20 == b's'
        && (1..=6).contains(&rest.len())
        && rest.iter().all(|byte| b"\"': ={[".contains(byte))
        && b":{[".contains(&rest.before(rest.len()))
}

/// A password that only a space separates from its name, as in the settings of mail programs and routers.
fn last_on_line(line: &[u8], name_end: usize, name: Name) -> Option<Span> {
    let text = line.rest(name_end + 1);
    if line.at(name_end) != b' ' || !(MIN_NEARBY_LENGTH..32).contains(&text.len()) {
        return None;
    }
    let is_password = match name {
        Name::Password => value::is_in_groups(text),
        Name::Key => text[0].is_ascii_uppercase() && value::is_evident_password(text),
        _ => false,
    };
    is_password.then_some(name_end + 1..line.len())
}

/// A value that is all there is after `NAME:`, up to the end of the line or to text in another script.
fn labelled(line: &[u8], name_end: usize, name: Name) -> Option<Span> {
    if !name.is_sure() {
        return None;
    }
    let operator = line.head(name_end + REACH).skip(name_end, is_blank);
    let is_foreign = !line.before(name_end).is_ascii();

    let length = match line.rest(operator) {
        [b':', b' ', ..] => 1,
        [b':' | b'=', ..] if is_foreign => 1,
        rest => ["：", "是", "为", "為"].iter().find(|it| rest.starts_like(it))?.len(),
    };
    let start = line.skip(operator + length, is_blank);
    let is_text = |byte: u8| match byte {
        b'!'..=b'~' if is_foreign => true,
        _ => byte.is_ascii_alphanumeric() || b" !".contains(&byte),
    };
    let end = line.head(start + SAMPLE).skip(start, is_text);
    if line.at(end).is_ascii_graphic() || end == start + SAMPLE {
        return None;
    }
    let text = line[start..end].trim_ascii_end();
    let is_secret = if text.contains(&b' ') {
        !line[..name_end].ends_with(b"passwd")
            && line.at(end).is_ascii()
            && value::is_evident_passphrase(text)
    } else {
        is_foreign
            && !text.has_any(b"\"'`")
            && !text.ends_with(b",")
            && value::is_secret_word(text, name, Syntax::Prose)
    };
    is_secret.then(|| start..start + text.len())
}
