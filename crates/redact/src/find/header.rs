//! The values of HTTP headers.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::literal;
use crate::bytes::{Bytes, Span, is_blank, is_word};
use crate::name::Name;
use crate::value::{self, SAMPLE, Syntax};
use crate::words::words;

const TOKEN_STOPS: &[u8] = b",;)<";

/// The credential of the `Authorization` value at `start`. Its scheme stays.
pub(super) fn credential(line: &[u8], start: usize) -> Option<Span> {
    let scheme_end = line.head(start + 16).skip(start, is_word);
    let has_scheme = line.at(scheme_end) == b' '
        && line
            .get(start..scheme_end)?
            .is_one_of("basic bearer token apikey key bot negotiate ntlm oauth ssws splunk");
    let start = if has_scheme { line.skip(scheme_end, is_blank) } else { start };
    literal::bare_if(line, start, TOKEN_STOPS, |token| {
        let is_secret = value::is_secret(token, Name::Authorization, Syntax::Data)
            || (has_scheme && token.len() >= 8 && value::is_random_literal(token));
        is_secret && !value::is_code(token, if has_scheme { Syntax::Data } else { Syntax::Code })
    })
}

/// The token after the word `Bearer` at `at`, whatever precedes it.
pub(crate) fn bearer(line: &[u8], at: usize) -> Option<Span> {
    literal::bare_if(line, at + "bearer ".len(), TOKEN_STOPS, |token| {
        value::is_secret(token, Name::Token, Syntax::Code) && !value::is_code(token, Syntax::Data)
    })
}

/// The user and the password in base64 after the word `Basic` at `at`, whatever precedes it.
pub(crate) fn basic(line: &[u8], at: usize) -> Option<Span> {
    literal::bare_if(line, at + "basic ".len(), TOKEN_STOPS, |token| {
        let pair =
            if token.len() >= 12 { STANDARD.decode(token).unwrap_or_default() } else { Vec::new() };
        let password = pair.rest(pair.skip(0, |byte| byte != b':') + 1);
        pair.is_ascii() && value::is_secret(password, Name::Password, Syntax::Prose)
    })
}

/// From the first to the last cookie value that could be a session, in the list at `start`.
pub(super) fn cookies(line: &[u8], mut start: usize) -> Option<Span> {
    let mut found: Option<Span> = None;
    loop {
        let equals =
            line.head(start + SAMPLE).skip(start, |byte| is_word(byte) || b"-.".contains(&byte));
        if line.at(equals) != b'=' || line.at(equals + 1) == b'=' {
            return found;
        }
        let names_session = words(&line[start..equals])
            .any(|word| word.is_one_of("session sessionid sid token auth"));
        let syntax = if names_session { Syntax::Data } else { Syntax::Setting };
        let is_session = |text: &[u8]| value::is_secret(text, Name::Cookie, syntax);
        let end = match literal::bare_if(line, equals + 1, b";", is_session) {
            Some(session) => {
                found.get_or_insert(session.clone()).end = session.end;
                session.end
            }
            None => literal::bare_end(line.head(equals + SAMPLE), equals, b";"),
        };
        if line.at(end) != b';' {
            return found;
        }
        start = line.skip(end + 1, is_blank);
    }
}
