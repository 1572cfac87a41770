//! The HTTP exchange.

use std::{io, net::IpAddr, sync::Arc, time::Duration};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use ureq::{
    Agent, Proxy,
    http::{StatusCode, Uri},
    tls::{RootCerts, TlsConfig},
};

use crate::{Answers, ApiKey, Error, Questions, wire};

/// The hosted service.
pub const DEFAULT_BASE_URL: &str = "https://api.typesafe.ai";

pub(crate) const MAX_REPLY_BYTES: u64 = 1 << 20;

/// Where and how to ask. Making one does no I/O.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Client {
    /// The server. A path prefix is kept.
    pub base_url: String,
    /// The model to ask.
    pub model: String,
    /// The bearer token, which a local judge may not need.
    pub key: Option<ApiKey>,
    /// The deadline for all of a request, from the name look-up to the reply's last byte.
    pub timeout: Duration,
}

impl Client {
    /// Asks all `questions` in one request; with no questions, sends nothing.
    ///
    /// `state` is a string, object or array, and is sent as it is: redact it first.
    pub fn ask(&self, state: &Value, questions: &Questions) -> Result<Answers, Error> {
        if questions.is_empty() {
            return Ok(Answers::new());
        }
        let reply = self.post(&wire::request(&self.model, state, questions))?;
        wire::answers(&reply, questions)
    }

    fn post(&self, body: &str) -> Result<Vec<u8>, Error> {
        let endpoint = self.endpoint()?;
        let mut request = self.agent(&endpoint).post(endpoint).content_type("application/json");
        if let Some(key) = &self.key {
            request = request.header("authorization", format!("Bearer {}", key.expose()));
        }
        let mut response = request.send(body).map_err(|error| self.explain(error))?;
        check_status(response.status())?;
        response
            .body_mut()
            .with_config()
            .limit(MAX_REPLY_BYTES)
            .read_to_vec()
            .map_err(|error| self.explain(error))
    }

    fn endpoint(&self) -> Result<Uri, Error> {
        let base = self.base_url.trim().trim_end_matches('/');
        let endpoint: Uri =
            format!("{base}/v1/systemone").parse().map_err(|_| Error::MalformedUrl)?;
        let has_bare_host = endpoint
            .authority()
            .is_some_and(|it| !it.host().is_empty() && !it.as_str().contains('@'));
        if !has_bare_host || base.contains(['?', '#']) {
            return Err(Error::MalformedUrl);
        }
        match endpoint.scheme_str() {
            Some("http") if self.key.is_some() && !is_loopback(&endpoint) => {
                Err(Error::InsecureUrl)
            }
            Some("http" | "https") => Ok(endpoint),
            _ => Err(Error::MalformedUrl),
        }
    }

    #[expect(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but is the one crypto library of the program"
    )]
    fn agent(&self, endpoint: &Uri) -> Agent {
        let tls = TlsConfig::builder()
            .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()))
            .root_certs(RootCerts::PlatformVerifier)
            .build();
        Agent::config_builder()
            .tls_config(tls)
            .proxy(if is_loopback(endpoint) { None } else { Proxy::try_from_env() })
            .timeout_global(Some(self.timeout))
            .max_redirects(0)
            .http_status_as_error(false)
            .accept("application/json")
            .user_agent(concat!("handrail/", env!("CARGO_PKG_VERSION")))
            .build()
            .new_agent()
    }

    /// Keeps the kind of a failure and drops its text, which may quote the URL or the server.
    fn explain(&self, error: ureq::Error) -> Error {
        use ureq::Error as Cause;
        match error {
            Cause::Timeout(_) => Error::Timeout(self.timeout),
            Cause::HostNotFound => Error::UnknownHost,
            Cause::Tls(_) | Cause::Rustls(_) => Error::Tls,
            Cause::Io(error) if is_tls_failure(&error) => Error::Tls,
            Cause::Io(error) => Error::Connection(error.kind()),
            Cause::InvalidProxyUrl | Cause::ConnectProxyFailed(_) => Error::Proxy,
            Cause::BadUri(_) => Error::MalformedUrl,
            Cause::BodyExceedsLimit(_) | Cause::LargeResponseHeader(..) => Error::ReplyTooLarge,
            Cause::Protocol(_) => Error::MalformedReply,
            _ => Error::Connection(io::ErrorKind::Other),
        }
    }
}

fn is_tls_failure(error: &io::Error) -> bool {
    matches!(error.get_ref(), Some(cause) if cause.is::<rustls::Error>())
}

fn is_loopback(endpoint: &Uri) -> bool {
    let host = endpoint.host().unwrap_or_default().trim_matches(['[', ']']);
    host.eq_ignore_ascii_case("localhost")
        || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

fn check_status(status: StatusCode) -> Result<(), Error> {
    match status.as_u16() {
        200..=299 => Ok(()),
        code @ 300..=399 => Err(Error::Redirected(code)),
        401 | 403 => Err(Error::Unauthorized),
        429 => Err(Error::RateLimited),
        code @ 500..=599 => Err(Error::Unavailable(code)),
        code => Err(Error::Refused(code)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn client(base_url: &str, key: Option<ApiKey>) -> Client {
        Client { base_url: base_url.into(), model: String::new(), key, timeout: Duration::ZERO }
    }

    fn endpoint(base_url: &str) -> Result<String, Error> {
        client(base_url, Some(ApiKey::new("k")?)).endpoint().map(|uri| uri.to_string())
    }

    #[test]
    fn keeps_a_path_prefix_and_drops_trailing_slashes() {
        assert_eq!(
            endpoint(" https://judge.test/jev// "),
            Ok("https://judge.test/jev/v1/systemone".into())
        );
    }

    #[test]
    fn refuses_urls_that_are_not_a_plain_base() {
        for url in [
            "",
            "judge.test",
            "ftp://judge.test",
            "https://",
            "https://me@judge.test",
            "https://judge.test/?a",
            "https://judge.test#a",
        ] {
            assert_eq!(endpoint(url), Err(Error::MalformedUrl), "{url}");
        }
    }

    #[test]
    fn sends_a_key_unencrypted_only_to_this_machine() {
        for url in ["http://localhost:1", "http://127.0.0.1:1", "http://[::1]:1"] {
            assert_eq!(endpoint(url), Ok(format!("{url}/v1/systemone")));
        }
        for url in ["http://judge.test", "http://localhost.judge.test", "http://192.0.2.1"] {
            assert_eq!(endpoint(url), Err(Error::InsecureUrl), "{url}");
            assert!(client(url, None).endpoint().is_ok(), "{url} without a key");
        }
    }
}
