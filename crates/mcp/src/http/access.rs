//! Who may talk to the HTTP server: holders of the token, and no web page but this machine's own.

use std::net::IpAddr;

use hyper::header::{AUTHORIZATION, CONNECTION, HOST, HeaderValue, ORIGIN, WWW_AUTHENTICATE};
use hyper::{HeaderMap, StatusCode, Uri};
use subtle::ConstantTimeEq;

use super::{Response, problem};

pub struct Access {
    pub token: String,
    /// A loopback listener has no name but a loopback one; any other is a rebound DNS name.
    pub is_loopback: bool,
}

impl Access {
    /// The response for a request that may not pass.
    pub fn refusal(&self, headers: &HeaderMap) -> Option<Response> {
        let mut response = if self.is_loopback && !headers.get(HOST).is_some_and(names_loopback) {
            problem(StatusCode::FORBIDDEN, "the Host header does not name this machine")
        } else if !headers.get_all(ORIGIN).iter().all(names_loopback) {
            problem(StatusCode::FORBIDDEN, "web pages of other origins may not use this server")
        } else if !headers.get(AUTHORIZATION).is_some_and(|value| self.is_token(value)) {
            let advice = "send `Authorization: Bearer TOKEN`; `handrail mcp token` prints the generated token";
            let mut response = problem(StatusCode::UNAUTHORIZED, advice);
            response
                .headers_mut()
                .insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer realm=\"handrail\""));
            response
        } else {
            return None;
        };
        response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
        Some(response)
    }

    fn is_token(&self, authorization: &HeaderValue) -> bool {
        authorization.as_bytes().split_at_checked("Bearer ".len()).is_some_and(|(scheme, token)| {
            scheme.eq_ignore_ascii_case(b"Bearer ")
                && token.trim_ascii().ct_eq(self.token.as_bytes()).into()
        })
    }
}

/// Whether a `Host` or an `Origin` is this machine.
fn names_loopback(value: &HeaderValue) -> bool {
    let Ok(uri) = Uri::try_from(value.as_bytes()) else { return false };
    let host = uri.host().unwrap_or_default();
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host.eq_ignore_ascii_case("localhost") || address.is_ok_and(|address| address.is_loopback())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_loopback_names_are_this_machine() {
        let is_local = |text| names_loopback(&HeaderValue::from_static(text));
        for name in
            ["localhost", "LOCALHOST:80", "127.0.0.1:8338", "[::1]:1", "http://localhost:3000"]
        {
            assert!(is_local(name), "{name}");
        }
        for name in [
            "",
            "null",
            "localhost.example",
            "127.0.0.1.example:1",
            "http://localhost@site.example",
        ] {
            assert!(!is_local(name), "{name}");
        }
    }
}
