//! A user and a password around an `@`, outside a URL: `app:SECRET@db`, `app/SECRET@db:1521`, `ann@mail.org:SECRET`.

use super::literal;
use crate::bytes::{Bytes, Span, is_name_byte, is_quote};
use crate::evidence::Match;
use crate::value;

/// The most bytes of a user, a password or a host.
const MAX_PART: usize = 64;

/// Adds the passwords beside each `@` in `range`. One byte is too short for an anchor.
pub(crate) fn find(text: &[u8], range: &Span, matches: &mut Vec<Match>) {
    for at in memchr::memchr_iter(b'@', &text[range.clone()]).map(|offset| range.start + offset) {
        if text.before(at) > b' ' {
            matches.extend(before(text, at).or_else(|| after(text, at)).map(Match::guess));
        }
    }
}

fn before(text: &[u8], at: usize) -> Option<Span> {
    let offset = at.saturating_sub(2 * MAX_PART);
    let lead = &text[offset..at];
    let is_password_byte = |byte: u8| byte.is_ascii_graphic() && !b"@:/\\\"'`".contains(&byte);
    let start = lead.skip_back(lead.len(), is_password_byte);
    let password = &lead[start..];
    let separator = lead.before(start);
    if password.len() < 8 || !b":/".contains(&separator) {
        return None;
    }
    let user_start = lead.skip_back(start - 1, is_name_byte);
    let user = &lead[user_start..start - 1];
    let opening = lead.before(user_start);
    let host = text.rest(at + 1).head(MAX_PART).leading(is_name_byte);
    // Versions and digests follow an `@` too.
    let is_version = host.starts_like("sha") || (host.at(0) == b'v' && host.at(1).is_ascii_digit());
    let has_port = b":/".contains(&text.at(at + 1 + host.len()));
    let is_host = has_port
        || (host.at(0).is_ascii_alphabetic() && separator == b':')
        || (host.len() > 1 && host.iter().all(u8::is_ascii_uppercase));
    let is_pair = !user.is_empty()
        && !user.is_one_of("mailto sip sips xmpp npm user email from to")
        && (opening <= b' ' || is_quote(opening) || b"=(".contains(&opening))
        && (is_host || text.at(at + 1) == b'(')
        && !is_version;
    // An e-mail address can have a word and a number too.
    let is_address = !has_port && !password.iter().any(u8::is_ascii_uppercase);
    (is_pair && !is_address && value::is_evident_password(password)).then_some(offset + start..at)
}

fn after(text: &[u8], at: usize) -> Option<Span> {
    let colon = text.head(at + MAX_PART).skip(at + 1, is_name_byte);
    if text.at(colon) != b':' || !text[at..colon].contains(&b'.') {
        return None;
    }
    let end = literal::bare_end(text.head(colon + MAX_PART), colon + 1, b"@/");
    let password = &text[colon + 1..end];
    // `scp` has a file's name here.
    let is_no_name = value::is_generated(password) || password.has_any(b"!#%^&");
    let is_whole = text.at(end) <= b' ' || is_quote(text.at(end));
    (is_whole && is_no_name && value::is_evident_password(password)).then_some(colon + 1..end)
}
