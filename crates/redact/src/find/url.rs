//! Passwords that sit between colons: in URLs, data source names and `.pgpass` files.

use super::literal;
use crate::bytes::{Bytes, Span, is_quote, is_word};
use crate::name::Name;
use crate::value::{self, Syntax};

/// Room for a signed token used as a password.
const MAX_USER_INFO: usize = 4096;

/// The password, or the token used as a user name, of the URL whose `://` is at `at`.
pub(crate) fn password(line: &[u8], at: usize) -> Option<Span> {
    let line = line.head(at + MAX_USER_INFO);
    let start = line.skip(at + 1, |byte| matches!(byte, b'/' | b'\\'));
    let authority_end = literal::bare_end(line, start, b"/");
    let user_end = line.head(authority_end).skip(start, |byte| !b":?#[".contains(&byte));
    let token =
        |end| value::is_secret(&line[start..end], Name::Token, Syntax::Code).then_some(start..end);
    if line.at(user_end) != b':' {
        let end = line.head(user_end).skip(start, |byte| byte != b'@');
        return if end < user_end { token(end) } else { None };
    }
    // An output limit has cut the address before its `@`.
    let rest = &line[user_end + 1..authority_end];
    let cut = rest.leading(|byte| byte.is_ascii() && byte != b'[');
    let cut = cut.strip_suffix(b"...").unwrap_or(cut);
    if line.at(authority_end) != b'/' && !rest.contains(&b'@') && value::is_evident_password(cut) {
        return Some(user_end + 1..user_end + 1 + cut.len());
    }
    let end = match rest.iter().rposition(|&byte| byte == b'@') {
        Some(length) => user_end + 1 + length,
        // People leave a slash in a password unescaped; but digits before a slash are a port.
        None if rest.iter().any(u8::is_ascii_alphabetic) => {
            user_end + line[user_end..literal::bare_end(line, user_end + 1, b":")].find("@")?
        }
        None => return None,
    };
    let span = user_end + 1..end;
    if line[span.clone()].is_one_of("x-oauth-basic x") || span.is_empty() {
        return token(user_end);
    }
    literal::password(line, span)
}

/// The last field of `host:port:database:user:password`, where `at` is the colon before the port.
pub(crate) fn pgpass(line: &[u8], at: usize) -> Option<Span> {
    let is_field_byte = |byte| is_word(byte) || b"*-.@".contains(&byte);
    let port_end = line.head(at + 7).skip(at + 1, |byte| byte.is_ascii_digit() || byte == b'*');
    if line.at(port_end) != b':' {
        return None;
    }
    let end = literal::bare_end(line.head(at + value::SAMPLE), at, b"");
    let mut fields = line[at + 1..end].splitn(4, |&byte| byte == b':');
    let [port, database, user, password] =
        [fields.next()?, fields.next()?, fields.next()?, fields.next()?];
    let is_name = |field: &[u8]| {
        field.iter().all(|&byte| is_field_byte(byte)) && !field.iter().all(u8::is_ascii_hexdigit)
    };
    let before = &line[line.skip_back(at, |byte| byte > b' ')..=at];
    let is_entry = is_field_byte(line.before(at))
        && !before.has("arn:")
        && (port == b"*" || (port.len() >= 4 && port.iter().all(u8::is_ascii_digit)))
        && is_name(database)
        && is_name(user)
        && !password.starts_with(b"*:")
        && matches!(line.at(end), 0 | b'\r' | b'\\' | b'"' | b'\'');
    if is_entry { literal::password(line, end - password.len()..end) } else { None }
}

/// The password of `user:password@tcp(host)`, where `at` is the `@`.
pub(crate) fn before_address(line: &[u8], at: usize) -> Option<Span> {
    let start = line.skip_back(at, |byte| byte > b' ' && !is_quote(byte) && byte != b'(');
    let scheme_end =
        line[start..at].find("://").map_or(start, |offset| start + offset + "://".len());
    literal::password(line, scheme_end + line[scheme_end..at].find(":")? + 1..at)
}
