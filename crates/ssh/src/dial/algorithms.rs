//! The algorithms offered in a handshake.

use russh::keys::Algorithm;
use russh::{Preferred, cipher, kex, mac};

use super::ssh_config::Options;
use crate::{Algorithms, Error, Result};

/// AES-GCM first: with hardware support it is the fastest by far.
const CIPHERS: &[cipher::Name] = &[
    cipher::AES_128_GCM,
    cipher::AES_256_GCM,
    cipher::CHACHA20_POLY1305,
    cipher::AES_256_CTR,
    cipher::AES_192_CTR,
    cipher::AES_128_CTR,
];

/// For servers that have none of russh's defaults, such as those in FIPS mode.
const NIST_KEX: [kex::Name; 3] =
    [kex::ECDH_SHA2_NISTP256, kex::ECDH_SHA2_NISTP384, kex::ECDH_SHA2_NISTP521];

/// Feature flags that travel in the list of key exchanges.
const KEX_FLAGS: [kex::Name; 2] =
    [kex::EXTENSION_SUPPORT_AS_CLIENT, kex::EXTENSION_OPENSSH_STRICT_KEX_AS_CLIENT];

/// The kinds of key that can vouch for a host.
#[derive(Debug, Default)]
pub(super) struct OnRecord {
    pub key_types: Vec<Algorithm>,
    pub authority: bool,
}

/// Fills the lists that a connection leaves empty from those chosen in OpenSSH's configuration.
/// These often name algorithms that only `ssh` has, which are passed over.
pub(super) fn complete(own: &Algorithms, options: &Options) -> Result<Algorithms> {
    let list = |own: &[String], option: &str, is_supported: fn(&str) -> bool| {
        let (true, Some(chosen)) = (own.is_empty(), options.get(option)) else {
            return Ok(own.to_vec());
        };
        let names: Vec<_> =
            chosen.split(',').filter(|name| is_supported(name)).map(String::from).collect();
        if names.is_empty() {
            return Err(Error::Settings(format!("none of the {option} {chosen} is supported")));
        }
        Ok(names)
    };
    Ok(Algorithms {
        kex: list(&own.kex, "kexalgorithms", |name| kex::Name::try_from(name).is_ok())?,
        cipher: list(&own.cipher, "ciphers", |name| cipher::Name::try_from(name).is_ok())?,
        host_key: list(&own.host_key, "hostkeyalgorithms", |name| host_key_type(name).is_some())?,
        mac: list(&own.mac, "macs", |name| mac::Name::try_from(name).is_ok())?,
    })
}

fn host_key_type(name: &str) -> Option<Algorithm> {
    let plain = name.strip_suffix("-cert-v01@openssh.com").unwrap_or(name);
    Preferred::DEFAULT.key.iter().find(|known| known.as_str() == plain).cloned()
}

/// The configured algorithms, or else the defaults, with the host key types on record first.
pub(super) fn preferred(given: &Algorithms, on_record: &OnRecord) -> Result<Preferred> {
    let defaults = Preferred::DEFAULT;
    let kex = match parse("key exchange", &given.kex, |name| kex::Name::try_from(name).ok())? {
        Some(names) => [&names[..], &KEX_FLAGS].concat(),
        None => [&defaults.kex[..], &NIST_KEX].concat(),
    };
    let cipher = parse("cipher", &given.cipher, |name| cipher::Name::try_from(name).ok())?;
    let mac = parse("MAC", &given.mac, |name| mac::Name::try_from(name).ok())?;
    let key = parse("host key", &given.host_key, host_key_type)?;
    let mut key = key.unwrap_or_else(|| defaults.key.to_vec());
    key.sort_by_key(|offered| {
        !on_record.key_types.iter().any(|known| same_key_type(known, offered))
    });
    Ok(Preferred {
        kex: kex.into(),
        host_key_certificates: if on_record.authority { key.clone() } else { Vec::new() }.into(),
        key: key.into(),
        cipher: cipher.map_or(CIPHERS.into(), Into::into),
        mac: mac.map_or(defaults.mac, Into::into),
        compression: defaults.compression,
    })
}

fn same_key_type(one: &Algorithm, other: &Algorithm) -> bool {
    one == other || matches!((one, other), (Algorithm::Rsa { .. }, Algorithm::Rsa { .. }))
}

fn parse<T>(
    kind: &str,
    names: &[String],
    find: impl Fn(&str) -> Option<T>,
) -> Result<Option<Vec<T>>> {
    let known = |name: &String| {
        let found = if matches!(name.as_str(), "none" | "clear") { None } else { find(name) };
        found.ok_or_else(|| {
            Error::Settings(format!("the {kind} algorithm {name:?} is not supported"))
        })
    };
    (!names.is_empty()).then(|| names.iter().map(known).collect()).transpose()
}
