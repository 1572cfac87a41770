//! Host keys, checked against OpenSSH's `known_hosts` files.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use data_encoding::BASE64;
use handrail_wildcard::matches_ignoring_case;
use ring::hmac;
use russh::keys::ssh_key::certificate::CertType;
use russh::keys::ssh_key::public::KeyData;
use russh::keys::{Certificate, HashAlg, PublicKey, PublicKeyOrCertificate};

use super::algorithms::OnRecord;
use super::trust::Trust;
use crate::{Error, HostKeyCheck, Result};

const COMMAND: &str = "KnownHostsCommand";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Role {
    HostKey,
    /// Listed without the port. As in OpenSSH, it can vouch for a key but not contradict one.
    OtherPort,
    Authority,
    Revoked,
}

struct KnownKey {
    role: Role,
    key: KeyData,
    place: String,
}

/// The lines that concern one host.
pub(super) struct KnownHosts {
    trust: Trust,
    keys: Vec<KnownKey>,
}

impl KnownHosts {
    pub async fn load(trust: Trust) -> Result<Self> {
        let files = [&trust.user_files[..], &trust.global_files].concat();
        let mut known = Self { trust, keys: Vec::new() };
        if known.trust.check == HostKeyCheck::Off {
            return Ok(known);
        }
        for file in files {
            let bytes = match fs::read(&file) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                read => read.map_err(|error| Error::reading(&file, error))?,
            };
            known.add_lines(&file.to_string_lossy(), &String::from_utf8_lossy(&bytes));
        }
        known.add_lines(COMMAND, &known.trust.lines_from_command(None).await?);
        Ok(known)
    }

    fn add_lines(&mut self, source: &str, text: &str) {
        let name = self.trust.name();
        for (index, line) in text.trim_start_matches('\u{feff}').lines().enumerate() {
            if let Some((role, key)) = parse_line(line, &name, &self.trust.host) {
                self.keys.push(KnownKey { role, key, place: format!("{source}:{}", index + 1) });
            }
        }
    }

    pub fn on_record(&self) -> OnRecord {
        let plain =
            if self.with(Role::HostKey).next().is_some() { Role::HostKey } else { Role::OtherPort };
        OnRecord {
            key_types: self.with(plain).map(|known| known.key.algorithm()).collect(),
            authority: self.with(Role::Authority).next().is_some(),
        }
    }

    fn with(&self, role: Role) -> impl Iterator<Item = &KnownKey> {
        self.keys.iter().filter(move |known| known.role == role)
    }

    fn find(&self, role: Role, key: &KeyData) -> Option<&KnownKey> {
        self.with(role).find(|known| known.key == *key)
    }

    /// Accepts or refuses what the host presented, and records a new key if that is allowed.
    pub async fn verify(&mut self, presented: &PublicKeyOrCertificate) -> Result<()> {
        let (key, certificate) = match presented {
            PublicKeyOrCertificate::PublicKey { key, .. } => (key.key_data(), None),
            PublicKeyOrCertificate::Certificate(signed) => (signed.public_key(), Some(signed)),
        };
        let fingerprint = key.fingerprint(HashAlg::Sha256);
        let subject =
            format!("the key of {} ({} {fingerprint})", self.trust.name(), key.algorithm());
        let revoked = |by: &str| Error::HostKeyMismatch(format!("{subject} is revoked by {by}"));
        if let Some(file) = self.trust.revoked_by(key, certificate).await? {
            return Err(revoked(&file.to_string_lossy()));
        }
        if self.trust.check != HostKeyCheck::Off {
            let lines = self.trust.lines_from_command(Some(key)).await?;
            self.add_lines(COMMAND, &lines);
        }
        let mut keys = certificate.map(Certificate::signature_key).into_iter().chain([key]);
        if let Some(known) = keys.find_map(|key| self.find(Role::Revoked, key)) {
            return Err(revoked(&known.place));
        }
        if self.find(Role::HostKey, key).is_some() {
            return Ok(());
        }
        if let Some(certificate) =
            certificate.filter(|it| self.find(Role::Authority, it.signature_key()).is_some())
        {
            return self.check_certificate(certificate).map_err(|fault| {
                Error::HostKeyMismatch(format!("the certificate for {subject} {fault}"))
            });
        }
        if let Some(known) = self.with(Role::HostKey).next() {
            return Err(Error::HostKeyMismatch(format!(
                "{subject} differs from the one at {}. Someone may be intercepting the connection. \
                 If the host's owner confirms the new key, the user can remove that line",
                known.place
            )));
        }
        match self.trust.check {
            _ if self.find(Role::OtherPort, key).is_some() => Ok(()),
            HostKeyCheck::Off => Ok(()),
            HostKeyCheck::AcceptNew => self.record(key),
            HostKeyCheck::Strict => Err(Error::HostKeyUnknown(format!(
                "{subject} is not on record and checking is strict. The user can verify it and add it to known_hosts"
            ))),
        }
    }

    fn check_certificate(&self, certificate: &Certificate) -> Result<(), &'static str> {
        let names = certificate.valid_principals();
        if certificate.cert_type() != CertType::Host || !certificate.critical_options().is_empty() {
            return Err("is not a plain host certificate");
        }
        if !names.is_empty()
            && !names.iter().any(|name| matches_ignoring_case(name, &self.trust.host))
        {
            return Err("is for other hosts");
        }
        let authority = certificate.signature_key().fingerprint(HashAlg::Sha256);
        certificate
            .validate([&authority])
            .map_err(|_| "has expired, is not valid yet or is badly signed")
    }

    fn record(&self, key: &KeyData) -> Result<()> {
        let name = self.trust.name();
        let Some(file) = self.trust.user_files.first() else {
            return Err(Error::HostKeyUnknown(format!(
                "the key of {name} is not on record, and there is no file to record it in; set knownHostsFile"
            )));
        };
        let key = PublicKey::from(key.clone()).to_openssh();
        let key = key.map_err(|error| Error::writing(file, error))?;
        let name = if self.trust.hash_new_names { hashed(&name) } else { name };
        append_line(file, &format!("{name} {key}")).map_err(|error| Error::writing(file, error))
    }
}

fn append_line(path: &Path, line: &str) -> io::Result<()> {
    let mut file = handrail_files::open_private(path, File::options().append(true))?;
    let unfinished = fs::read(path)?.last().is_some_and(|&byte| byte != b'\n');
    file.write_all(format!("{}{line}\n", if unfinished { "\n" } else { "" }).as_bytes())
}

/// Reads a line that concerns `name`, or `host` without its port.
fn parse_line(line: &str, name: &str, host: &str) -> Option<(Role, KeyData)> {
    let mut fields = line.split_whitespace();
    let (marker, patterns) = match fields.next()? {
        "@revoked" => (Some(Role::Revoked), fields.next()?),
        "@cert-authority" => (Some(Role::Authority), fields.next()?),
        first if first.starts_with(['#', '@']) => return None,
        first => (None, first),
    };
    let role = match list_matches(patterns, name) {
        Some(true) => Role::HostKey,
        None if name != host && list_matches(patterns, host)? => Role::OtherPort,
        Some(false) | None => return None,
    };
    let key = russh::keys::parse_public_key_base64(fields.nth(1)?).ok()?;
    Some((marker.unwrap_or(role), key.key_data().clone()))
}

/// `Some(false)` if the list excludes `name`, `None` if it does not mention it.
fn list_matches(patterns: &str, name: &str) -> Option<bool> {
    if let Some(hashed) = patterns.strip_prefix("|1|") {
        let (salt, digest) = hashed.split_once('|')?;
        return (name_digest(&BASE64.decode(salt.as_bytes()).ok()?, name) == digest)
            .then_some(true);
    }
    let verdicts = patterns.split(',').filter_map(|pattern| match pattern.strip_prefix('!') {
        Some(excluded) => matches_ignoring_case(excluded, name).then_some(false),
        None => matches_ignoring_case(pattern, name).then_some(true),
    });
    verdicts.min()
}

fn name_digest(salt: &[u8], name: &str) -> String {
    let key = hmac::Key::new(hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY, salt);
    BASE64.encode(hmac::sign(&key, name.as_bytes()).as_ref())
}

fn hashed(name: &str) -> String {
    let mut salt = [0; 20];
    fastrand::fill(&mut salt);
    format!("|1|{}|{}", BASE64.encode(&salt), name_digest(&salt, name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pattern_lists() {
        for (patterns, name, expected) in [
            ("db.example.com", "db.example.com", Some(true)),
            ("DB.Example.com", "db.example.com", Some(true)),
            ("web,db", "db", Some(true)),
            ("db", "db2", None),
            ("*.example.com", "a.b.example.com", Some(true)),
            ("*.example.com", "example.com", None),
            ("db?", "db1", Some(true)),
            ("db?", "db", None),
            ("*a*ab", "xaaab", Some(true)),
            ("*,!db*", "db1", Some(false)),
            ("!db*,*", "db1", Some(false)),
            ("!db*", "web", None),
            ("[db]:22?2", "[db]:2222", Some(true)),
            (&hashed("[db]:2222"), "[db]:2222", Some(true)),
            (&hashed("db"), "web", None),
            ("|1|broken", "db", None),
        ] {
            assert_eq!(list_matches(patterns, name), expected, "{patterns} against {name}");
        }
    }
}
