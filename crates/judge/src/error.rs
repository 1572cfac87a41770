//! What can go wrong.

use std::{io, time::Duration};

use crate::{client::MAX_REPLY_BYTES, key::MAX_KEY_LENGTH};

/// Why the judge gave no answers.
///
/// No variant holds text from the server, the URL or the key, so an error is safe to show and to log.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The key cannot be sent in a header.
    #[error("a judge key must be 1 to {MAX_KEY_LENGTH} printable ASCII characters without spaces")]
    MalformedKey,
    /// The base URL is unusable.
    #[error(
        "the judge URL must be http:// or https:// and a host, without a user name, query or fragment"
    )]
    MalformedUrl,
    /// The key would cross the network unencrypted.
    #[error("the judge key is not sent over http:// to another machine; use https://")]
    InsecureUrl,
    /// The deadline passed.
    #[error("the judge did not answer within {} ms", .0.as_millis())]
    Timeout(Duration),
    /// The host name has no address.
    #[error("the judge's host name could not be resolved")]
    UnknownHost,
    /// The connection could not be made, or broke.
    #[error("the connection to the judge failed: {0}")]
    Connection(io::ErrorKind),
    /// The certificate was not trusted, or the handshake failed.
    #[error("no trusted TLS connection to the judge could be made")]
    Tls,
    /// The proxy named in the environment did not connect us.
    #[error("the proxy did not connect to the judge")]
    Proxy,
    /// Status 401 or 403.
    #[error("the judge did not accept the key")]
    Unauthorized,
    /// Status 429.
    #[error("the judge is limiting requests (HTTP 429)")]
    RateLimited,
    /// A redirect, which could lead the key and the state elsewhere.
    #[error("the judge redirected the request (HTTP {0}); configure the URL that it has moved to")]
    Redirected(u16),
    /// A 5xx status.
    #[error("the judge is unavailable (HTTP {0})")]
    Unavailable(u16),
    /// Any other status: a wrong path or model, or too large a state.
    #[error("the judge refused the request (HTTP {0}); check its URL and model")]
    Refused(u16),
    /// The reply is too large to be a set of answers.
    #[error("the judge's reply is over {MAX_REPLY_BYTES} bytes")]
    ReplyTooLarge,
    /// The reply is not HTTP, or not JSON with answers.
    #[error("the judge's reply is not JSON with answers")]
    MalformedReply,
    /// The question with this id has no answer.
    #[error("the judge did not answer `{0}`")]
    MissingAnswer(String),
    /// The answer with this id has the wrong type or range.
    #[error("the judge's answer to `{0}` is not a probability from 0 to 1")]
    InvalidAnswer(String),
}
