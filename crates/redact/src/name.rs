//! What the name of a variable, field, header or option says about its value.

use crate::bytes::Bytes;
use crate::words::{Rows, WordSet, words};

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
    /// Mostly something else: `key`, `salt`, `session`.
    Key,
    /// A header with a scheme and a credential.
    Authorization,
    /// A header with a list of cookies.
    Cookie,
}

/// Names in other languages, and those that only one program has.
pub(crate) const LABELS: Rows<Name> = &[
    (Name::Password, &["密码", "密 码", "密碼", "口令", "パスワード", "비밀번호", "ароль"]),
    (Name::Password, &["passwort", "kennwort", "contraseña", "senha", "mot de passe"]),
    (Name::Password, &["securestring", "snmp-server community", "key content "]),
    (Name::Secret, &["密钥", "秘钥", "密匙", "私钥", "密鑰", "金鑰"]),
    (Name::Secret, &["令牌", "權杖", "授权码", "授權碼"]),
    (Name::Secret, &["助记词", "seed phrase", "recovery phrase"]),
    (Name::Token, &["凭证", "凭据"]),
];

/// Last words that only say which one, or in what form.
static VARIANTS: WordSet = WordSet::new(
    "value base data string str text content material plain b v hex prod production dev development staging test live old new",
);
/// Last words of a name for something about a secret.
static ATTRIBUTES: WordSet = WordSet::new(
    "id ids uuid guid file path dir url uri endpoint name names type kind arn ref hash sha digest checksum etag \
     fingerprint thumbprint commit revision version length len size count limit ttl timeout expiry expires at header \
     prefix pattern regex format field label policy address host bucket project sock env var helper command cmd \
     hasher algorithm region issuer audience provider scheme mode nonce state integrity cert certificate",
);
/// Words of a name for a token or key that is published.
static PUBLIC: WordSet = WordSet::new("public pub pubkey publickey publishable site sitekey");
/// Words of a name for a token or key that guards nothing.
static NOT_SECRET: WordSet = WordSet::new(
    "next page pagination continuation cursor sync idempotency cache partition sort foreign gpg host object \
     websocket csrf xsrf authenticity",
);
static SECRET_KEYS: WordSet =
    WordSet::new("api secret access auth private master encryption signing license licence");
static LIKELY_KEYS: WordSet = WordSet::new(
    "app application account client shared preshared subscription service admin session consumer deploy write \
     hmac jwt aes mch sign unseal recovery validation decryption encrypt cipher crypto security server developer \
     ingest integration webhook sdk stream map maps amap merchant partner pay",
);
static SECRET_TOKENS: WordSet =
    WordSet::new("api access auth refresh bearer secret private bot session oauth");
/// Tokens that only tie one call of an API to the next.
static HANDLE_TOKENS: WordSet = WordSet::new("request starting update change lock");
static PHRASES: WordSet = WordSet::new("pass seed recovery secret backup wallet");
/// Before `password`, these make the name of a page or a permission.
static ACTIONS: WordSet = WordSet::new("change reset forgot lost show hide edit update");
static ACCOUNTS: WordSet = WordSet::new(
    "db database mysql pg postgres redis mongo smtp mail email ftp ssh admin root user default login auth bind \
     become sudo wifi wpa mqtt proxy require store key keystore truststore oracle ldap sa sql sftp imap vpn",
);

impl Name {
    pub(crate) fn of(name: &[u8]) -> Option<Self> {
        if !(2..=MAX_LENGTH).contains(&name.len()) {
            return None;
        }
        if !name.is_ascii() {
            return Self::of_label(|label| name.ends_like(label));
        }
        let mut previous: &[u8] = b"";
        let mut last: &[u8] = b"";
        for word in words(name).filter(|word| !VARIANTS.has(word)) {
            previous = std::mem::replace(&mut last, word);
        }
        match Self::by_ending(name, previous, last) {
            Some(Self::Token | Self::Key) if guards_nothing(name) => None,
            Some(Self::Key) if name.ends_like("keymaterial") => Some(Self::Password),
            // Vault's AppRole signs in with it.
            None if name == b"secret_id" => Some(Self::Token),
            None if is_variable(name) && !ATTRIBUTES.has(last) => {
                let mentions = ["SECRET", "TOKEN", "PASSW", "API_KEY", "PRIVATE_KEY"];
                mentions.iter().any(|it| name.has(it)).then_some(Self::Token)
            }
            kind => kind,
        }
    }

    /// What the title of a column says. There `PASS` is no test's outcome.
    pub(crate) fn of_title(title: &[u8]) -> Option<Self> {
        if title == b"PASS" || title == b"PWD" {
            return Some(Self::Secret);
        }
        // As in `Password (plain)`.
        let title = title.leading(|byte| byte != b'(' && byte != b'[').trim_ascii_end();
        match Self::of(title) {
            None if title.len() > 4 => {
                Self::of_label(|it| title.eq_ignore_ascii_case(it.as_bytes()))
            }
            name => name,
        }
    }

    /// Whether the name leaves no doubt that its value is secret, so that one chosen by a person counts.
    pub(crate) fn is_sure(self) -> bool {
        matches!(self, Self::Password | Self::Secret)
    }

    fn of_label(fits: impl Fn(&str) -> bool) -> Option<Self> {
        LABELS.iter().find(|(_, labels)| labels.iter().any(|it| fits(it))).map(|&(name, _)| name)
    }

    fn by_ending(name: &[u8], previous: &[u8], last: &[u8]) -> Option<Self> {
        static OTHER_TOKENS: WordSet =
            WordSet::new("auth credential credentials creds sk pat jwt totp bearer");
        static OTHER_KEYS: WordSet = WordSet::new("salt pepper session");
        // The word before `ending`, whether it stands apart (`api_key`) or not (`apikey`).
        let before = |ending: &str| match last.len().checked_sub(ending.len())? {
            _ if !last.ends_like(ending) => None,
            0 => Some(previous),
            length => Some(&last[..length]),
        };
        let passwords = ["password", "passwd", "passphrase", "passcode", "psk", "masterauth"];
        if passwords.iter().any(|it| last.ends_like(it)) {
            Some(if ACTIONS.has(previous) { Self::Key } else { Self::Password })
        } else if let Some(owner) =
            before("pass").or_else(|| before("pwd")).or_else(|| before("pw"))
        {
            if ACCOUNTS.has(owner) {
                Some(Self::Password)
            } else if owner.is_empty() && is_variable(name) {
                // Test runners print `PASS: name`, and shells set `PWD`.
                Some(Self::Key)
            } else {
                // `==` calls `memcmp`, which some processors take long over when both are empty.
                owner.iter().eq(previous).then_some(Self::Secret)
            }
        } else if last.ends_like("secret")
            || last.ends_like("mnemonic")
            || (last.ends_like("phrase") && PHRASES.has(previous))
        {
            Some(Self::Secret)
        } else if let Some(kind) = before("token") {
            if SECRET_TOKENS.has(kind) {
                Some(Self::Secret)
            } else {
                let is_handle =
                    HANDLE_TOKENS.has(kind) || name.eq_ignore_ascii_case(b"clienttoken");
                (!is_handle).then_some(Self::Token)
            }
        } else if let Some(kind) = before("key") {
            if SECRET_KEYS.has(kind) {
                Some(Self::Secret)
            } else if LIKELY_KEYS.has(kind) || (is_variable(name) && !previous.is_empty()) {
                Some(Self::Token)
            } else {
                Some(Self::Key)
            }
        } else if last.ends_like("secrets")
            || last.ends_like("passwords")
            || (last.ends_like("tokens") && SECRET_TOKENS.has(previous))
            || (last.ends_like("keys") && SECRET_KEYS.has(previous))
        {
            Some(Self::Token)
        } else if last.eq_ignore_ascii_case(b"authorization") {
            Some(Self::Authorization)
        } else if last.eq_ignore_ascii_case(b"cookie") {
            Some(Self::Cookie)
        } else if last == b"Auth" && !previous.is_empty() && name[0].is_ascii_uppercase() {
            // The name of a library or a class.
            Some(Self::Key)
        } else if OTHER_TOKENS.has(last) || last.ends_like("sessionid") || last.ends_like("sessid")
        {
            Some(Self::Token)
        } else {
            OTHER_KEYS.has(last).then_some(Self::Key)
        }
    }
}

/// Whether `name` says that its value may be shown, as `NEXT_PUBLIC_API_KEY` does.
pub(crate) fn is_public(name: &[u8]) -> bool {
    words(name).any(|word| PUBLIC.has(word))
        && !words(name).any(|word| word.is_one_of("secret password"))
}

/// Whether `name` is that of a token that is worth nothing to a thief, as a cursor is.
pub(crate) fn guards_nothing(name: &[u8]) -> bool {
    words(name).any(|word| PUBLIC.has(word) || NOT_SECRET.has(word))
}

/// Whether `name` is that of a fact about something, such as its id or its path.
pub(crate) fn is_attribute(name: &[u8]) -> bool {
    words(name).last().is_some_and(|word| ATTRIBUTES.has(word))
}

/// Whether `name` is written as environment variables are.
pub(crate) fn is_variable(name: &[u8]) -> bool {
    !name.iter().any(u8::is_ascii_lowercase)
}
