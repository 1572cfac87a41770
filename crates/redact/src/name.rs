//! What the name of a variable, field, header or option says about its value.

use crate::{bytes::Bytes, words::words};

/// Longer names are something else.
pub(crate) const MAX_LENGTH: usize = 96;

/// The kinds of name that can hold a secret.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Name {
    /// People choose these, so even a plain word may be one.
    Password,
    /// Surely a secret, but usually made by a machine: `client_secret`, `api_key`.
    Secret,
    /// Often something else: `token`, `STRIPE_KEY`.
    Token,
    /// A header with a scheme and a credential.
    Authorization,
    /// A header with a list of cookies.
    Cookie,
}

/// Last words that only say which one, or in what form.
const VARIANTS: &str =
    "value base data string b hex prod production dev development staging test live old new";
/// Last words of a name for something about a secret.
const ATTRIBUTES: &str = "id ids file path dir url uri endpoint name names type kind arn ref hash sha digest checksum \
    fingerprint version length len size count limit ttl timeout expiry expires at header prefix pattern regex \
    format field label policy address sock env var helper command cmd";
/// Words of a name for a token or key that may be shown.
const NOT_SECRET: &str = "public pub publishable next page pagination continuation cursor sync idempotency cache \
    partition sort primary foreign gpg";
const SECRET_KEYS: &str =
    "api secret access auth private master encryption signing license licence";
const LIKELY_KEYS: &str = "app application account client shared preshared subscription service admin session \
    consumer deploy write hmac jwt";
const SECRET_TOKENS: &str = "api access auth refresh bearer secret private bot session oauth";
/// Tokens that only tie one call of an API to the next.
const HANDLE_TOKENS: &str = "client request starting update change lock";
const ACCOUNTS: &str = "db database mysql pg postgres redis mongo smtp mail email ftp ssh admin root user default login";

impl Name {
    pub(crate) fn of(name: &[u8]) -> Option<Self> {
        if name.len() > MAX_LENGTH {
            return None;
        }
        let (mut previous, mut last): (&[u8], &[u8]) = (b"", b"");
        for word in words(name).filter(|word| !word.is_one_of(VARIANTS)) {
            (previous, last) = (last, word);
        }
        match Self::by_ending(name, previous, last) {
            Some(Self::Token) if words(name).any(|word| word.is_one_of(NOT_SECRET)) => None,
            None if is_variable(name) && !last.is_one_of(ATTRIBUTES) => {
                let mentions_secret = ["SECRET", "TOKEN", "PASSW", "API_KEY", "PRIVATE_KEY"]
                    .iter()
                    .any(|it| name.has(it));
                mentions_secret.then_some(Self::Token)
            }
            kind => kind,
        }
    }

    fn by_ending(name: &[u8], previous: &[u8], last: &[u8]) -> Option<Self> {
        // The word before, whether it stands apart (`api_key`) or not (`apikey`).
        let qualifier = |ending: &str| match last.len() - ending.len() {
            0 => previous,
            length => &last[..length],
        };
        if ["password", "passwd", "passphrase"].iter().any(|it| last.ends_like(it)) {
            Some(Self::Password)
        } else if let Some(ending) = ["pass", "pwd", "pw"].into_iter().find(|it| last.ends_like(it))
        {
            match qualifier(ending) {
                owner
                    if owner.is_one_of(ACCOUNTS)
                        || last.is_one_of("requirepass sshpass storepass keypass") =>
                {
                    Some(Self::Password)
                }
                // Test runners print `PASS: name`, and shells set `PWD`.
                b"" if is_variable(name) => None,
                _ => (last.len() == ending.len()).then_some(Self::Secret),
            }
        } else if last.ends_like("secret") || last.is_one_of("psk masterauth") {
            Some(Self::Secret)
        } else if last.ends_like("token") {
            match qualifier("token") {
                kind if kind.is_one_of(SECRET_TOKENS) => Some(Self::Secret),
                kind => (!kind.is_one_of(HANDLE_TOKENS)).then_some(Self::Token),
            }
        } else if last.ends_like("key") {
            match qualifier("key") {
                kind if kind.is_one_of(SECRET_KEYS) => Some(Self::Secret),
                kind => (kind.is_one_of(LIKELY_KEYS) || is_variable(name) && !previous.is_empty())
                    .then_some(Self::Token),
            }
        } else if last.is_one_of("authorization") {
            Some(Self::Authorization)
        } else if last.is_one_of("cookie") {
            Some(Self::Cookie)
        } else {
            last.is_one_of("auth credential credentials creds").then_some(Self::Token)
        }
    }
}

/// Whether `name` says that its value may be shown, as `NEXT_PUBLIC_API_KEY` does.
pub(crate) fn is_public(name: &[u8]) -> bool {
    words(name).any(|word| word.is_one_of("public pub publishable"))
}

/// Whether `name` is that of a fact about something, such as its id or its path.
pub(crate) fn is_attribute(name: &[u8]) -> bool {
    words(name).last().is_some_and(|word| word.is_one_of(ATTRIBUTES))
}

/// Whether `name` is written as environment variables are.
pub(crate) fn is_variable(name: &[u8]) -> bool {
    !name.iter().any(u8::is_ascii_lowercase)
}
