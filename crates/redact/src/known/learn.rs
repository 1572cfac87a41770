//! Which values of a credential file or of the environment are secrets.
//!
//! No format is parsed. A file's secrets are what the matchers find in it, and the values of its
//! `NAME=value` and `name: value` lines that are secret by their name or by their looks.

use crate::bytes::{Bytes, is_blank, is_quote, is_word};
use crate::evidence::{Evidence, Match};
use crate::made_up::is_made_up;
use crate::name::{self, Name};
use crate::scan;
use crate::value::{self, SAMPLE};
use crate::words::words;

/// Anything shorter turns up by chance, and its mask would give it away.
const MIN_LENGTH: usize = 8;
/// The same for a value that mixes letters with something else.
const MIN_MIXED_LENGTH: usize = 6;
/// The same for a value that is made of ordinary words.
const MIN_WORDY_LENGTH: usize = 12;
/// A random value of this length is a secret whatever its name, unless the name says otherwise.
const MIN_UNNAMED_LENGTH: usize = 16;
/// What a value is called when its line gives it no name.
const NO_NAME: &[u8] = b"a credential";

/// Whether a learnt value is surely a secret.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Strength {
    Secret,
    /// It may as well be a default that the project's tests and templates share, so its matches are guesses.
    Doubtful,
}

/// A secret that may be masked wherever it appears.
pub(crate) struct Learnt {
    pub(crate) name: String,
    pub(crate) value: Vec<u8>,
    pub(crate) strength: Strength,
}

impl Learnt {
    fn new(name: &[u8], value: &[u8], strength: Strength) -> Self {
        Self { name: String::from_utf8_lossy(name).into_owned(), value: value.to_vec(), strength }
    }
}

/// The lines of the private keys in any file.
pub(crate) fn from_keys(content: &[u8]) -> Vec<Learnt> {
    let lines =
        scan::find_all(content).into_iter().filter(|it| it.evidence == Evidence::PrivateKey);
    lines.filter_map(|line| from_match(b"a private key", content, line)).collect()
}

/// The secrets of a credential file.
pub(crate) fn from_file(content: &[u8]) -> Vec<Learnt> {
    let content = content.strip_prefix("\u{feff}".as_bytes()).unwrap_or(content);
    let mut learnt = Vec::new();
    let has_armour = content.has("-----BEGIN");
    // The matchers cost more, and are spared the lines whose whole value is a secret.
    let mut rest = Vec::with_capacity(content.len());
    for line in content.split_inclusive(|&byte| byte == b'\n') {
        let secret = match setting(line) {
            Some((name, value)) => {
                from_setting(name, &value, true).or_else(|| from_address(name, &value))
            }
            // The rest of a value of several lines, or all of a file such as `.vault-token`.
            None if !has_armour => from_bare_line(line),
            None => None,
        };
        if secret.as_ref().is_none_or(|secret| secret.value.has_any(b" :=")) || line.has("://") {
            rest.extend_from_slice(line);
        }
        learnt.extend(secret);
    }
    for found in scan::find_all(&rest) {
        let name = last_name(rest[..found.span.start].trailing(|byte| byte != b'\n'));
        learnt.extend(from_match(name, &rest, found));
    }
    learnt
}

/// The secrets of an environment variable.
pub(crate) fn from_variable(name: &[u8], value: &[u8]) -> Vec<Learnt> {
    let mut learnt = Vec::new();
    if value.len() < MIN_MIXED_LENGTH {
        return learnt;
    }
    // A desktop session's variables are no secrets, unlike a password manager's.
    let kind = Name::of(name);
    if kind.is_some() && (kind != Some(Name::Key) || value::is_generated(value.head(SAMPLE))) {
        let lines = value.split(|&byte| byte == b'\n');
        learnt.extend(lines.filter_map(|line| from_setting(name, line.trim_ascii(), false)));
    }
    // As in `DATABASE_URL`, or a service account's JSON.
    if value.has_any(b"@{") {
        learnt
            .extend(scan::find_all(value).into_iter().filter_map(|it| from_match(name, value, it)));
    }
    learnt
}

/// The lines of a password or key that is surely one.
pub(crate) fn from_password(password: &str) -> Vec<Learnt> {
    let lines = password.lines().map(|line| line.trim().as_bytes()).filter(|it| is_distinctive(it));
    lines.map(|line| Learnt::new(b"a password or key", line, Strength::Secret)).collect()
}

/// Whether a password can be masked everywhere without harm to ordinary text.
fn is_distinctive(password: &[u8]) -> bool {
    if password.iter().all(u8::is_ascii_alphabetic) || password.iter().all(u8::is_ascii_digit) {
        password.len() >= MIN_LENGTH && !is_made_up(password)
    } else {
        password.len() >= MIN_MIXED_LENGTH
    }
}

/// Whether a line of a credential file may hold a secret, even one that is too weak to be masked.
pub(crate) fn is_sensitive(line: &[u8]) -> bool {
    let Some((name, value)) = setting(line) else {
        let text = line.trim_ascii();
        let is_remark = matches!(text, [] | [b'#' | b';', ..] | [b'[', .., b']']);
        return !is_remark || !from_file(line).is_empty();
    };
    let is_named = Name::of(name).is_some() && !name::is_public(name);
    let is_set = !value.is_empty() && !value.starts_with(b"${");
    (is_named && is_set) || !scan::find_all(line).is_empty() || !from_file(line).is_empty()
}

fn from_setting(name: &[u8], value: &[u8], is_in_file: bool) -> Option<Learnt> {
    let sample = value.head(SAMPLE);
    if name::is_public(name) {
        return None;
    }
    let strength = match Name::of(name) {
        Some(kind) => strength(sample, kind)?,
        None if is_in_file && is_unnamed_secret(name, sample) => Strength::Secret,
        None => return None,
    };
    Some(Learnt::new(name, value, strength))
}

fn from_bare_line(line: &[u8]) -> Option<Learnt> {
    let text = line.trim_ascii();
    let text = text.head(text.skip_back(text.len(), is_quote));
    if text.has_any(b" :<\"") { None } else { from_setting(NO_NAME, text, true) }
}

/// The key that is part of the path of a URL, as of a webhook.
fn from_address(name: &[u8], value: &[u8]) -> Option<Learnt> {
    let address = value.strip_prefix(b"https://").or(value.strip_prefix(b"wss://"))?;
    let last = address.trailing(|byte| byte != b'/');
    // A key in one case looks like any id, so the place must be one that takes a key.
    let takes_key = || {
        let mut around = words(name).chain(words(address));
        around.any(|word| word.is_one_of("hook hooks webhook webhooks rpc infura ping"))
    };
    let sample = last.head(SAMPLE);
    let is_key = last.len() < address.len()
        && last.len() >= 20
        && (value::is_generated(sample) || (value::is_random_literal(sample) && takes_key()));
    (is_key && !name::is_public(name)).then(|| Learnt::new(name, last, Strength::Secret))
}

fn is_unnamed_secret(name: &[u8], value: &[u8]) -> bool {
    value.len() >= MIN_UNNAMED_LENGTH
        && !name::is_attribute(name)
        && !words(name).any(|word| word.is_one_of("ca cert certificate image"))
        && !value.has_any(b"@,")
        && value::is_random_literal(value)
        && value::has_random_run(value, MIN_UNNAMED_LENGTH)
}

fn from_match(name: &[u8], text: &[u8], Match { span, evidence }: Match) -> Option<Learnt> {
    let value = &text[span];
    // Every OpenSSH key starts with the same line.
    if name::is_public(name) || value.starts_with(b"b3BlbnNzaC1rZXk") {
        return None;
    }
    // A password in a URL is encoded, and its other spellings come from the plain one.
    let decoded: Vec<u8> = percent_encoding::percent_decode(value).collect();
    let value = if decoded.iter().all(u8::is_ascii_graphic) { decoded } else { value.to_vec() };
    let strength = match evidence {
        Evidence::Guess => strength(value.head(SAMPLE), Name::Password)?,
        _ if value.len() < MIN_WORDY_LENGTH => return None,
        _ => Strength::Secret,
    };
    Some(Learnt::new(name, &value, strength))
}

/// How surely `value`, under such a name, is a secret wherever it appears.
fn strength(value: &[u8], name: Name) -> Option<Strength> {
    if value.len() < MIN_MIXED_LENGTH || value::is_stand_in(value) {
        None
    } else if is_made_up(value) {
        (name.is_sure() && value.len() >= MIN_LENGTH && value::is_mixed(value))
            .then_some(Strength::Doubtful)
    } else if value::is_random(value) || value::is_generated(value) {
        Some(Strength::Secret)
    } else if value::is_mixed(value) && name.is_sure() {
        (name == Name::Password || value.len() >= MIN_LENGTH).then_some(Strength::Secret)
    } else if value::is_mixed(value) {
        // Under a name that is often something else, `users-v2` is no secret.
        (name == Name::Token && value.len() >= MIN_LENGTH && !value.has_any(b"-_.:"))
            .then_some(Strength::Doubtful)
    } else if value.iter().all(u8::is_ascii_digit) {
        (name == Name::Password && value.len() >= MIN_LENGTH).then_some(Strength::Doubtful)
    } else {
        let is_phrase = words(value).count() > 1 || value.len() > MIN_WORDY_LENGTH + 2;
        (name.is_sure() && is_phrase && value.len() >= MIN_WORDY_LENGTH)
            .then_some(Strength::Doubtful)
    }
}

/// The name and the value, without quotes or comment, of a line of dotenv, INI, TOML, YAML or indented JSON.
fn setting(line: &[u8]) -> Option<(&[u8], Vec<u8>)> {
    let line = line.trim_ascii();
    // A secret that has been commented out is often still valid.
    let line = line.rest(line.skip(0, |byte| b"#-\" \t".contains(&byte)));
    let line = line.strip_prefix(b"export ").unwrap_or(line);
    let name_end = line.skip(0, |byte| is_word(byte) || b".-".contains(&byte));
    let operator = line.skip(name_end, |byte| is_blank(byte) || byte == b'"');
    if name_end == 0
        || !b"=:".contains(&line.at(operator))
        || line.rest(operator).starts_with(b"://")
    {
        return None;
    }
    let text = line.rest(operator + 1).trim_ascii();
    let value = if is_quote(text.at(0)) {
        unquote(text)
    } else {
        let comment = memchr::memmem::find(text, b" #").unwrap_or(text.len());
        text[..comment].trim_ascii().to_vec()
    };
    Some((&line[..name_end], value))
}

/// The inside of the string that `text` starts with.
fn unquote(text: &[u8]) -> Vec<u8> {
    let quote = text[0];
    let mut value = Vec::with_capacity(text.len());
    let mut at = 1;
    while at < text.len() && text[at] != quote {
        if quote == b'"' && text[at] == b'\\' && b"\"\\$`/".contains(&text.at(at + 1)) {
            at += 1;
        }
        value.push(text[at]);
        at += 1;
    }
    value
}

/// The name that best describes a secret which follows `before` on its line.
fn last_name(before: &[u8]) -> &[u8] {
    let names = || before.split(|&byte| !is_word(byte) && byte != b'-');
    // Only a name is ever shown: any other word of a credential file might be a secret.
    let assigned = setting(before).map(|(name, _)| name);
    assigned.or_else(|| names().rfind(|word| Name::of(word).is_some())).unwrap_or(NO_NAME)
}
