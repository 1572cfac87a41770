//! The algorithms offered in a handshake.

use russh::keys::Algorithm;
use russh::{Preferred, cipher, kex};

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

fn host_key_type(name: &str) -> Option<Algorithm> {
    let plain = name.strip_suffix("-cert-v01@openssh.com").unwrap_or(name);
    Preferred::DEFAULT.key.iter().find(|known| known.as_str() == plain).cloned()
}

/// The connection's `own` algorithms, or else those chosen in OpenSSH's configuration, or else the
/// defaults. The host key types on record come first.
pub(super) fn preferred(
    own: &Algorithms,
    options: &Options,
    on_record: &OnRecord,
) -> Result<Preferred> {
    let defaults = Preferred::DEFAULT;
    let kex = choose("key exchange", &own.kex, "kexalgorithms", options, |it| it.try_into().ok())?;
    let cipher = choose("cipher", &own.cipher, "ciphers", options, |it| it.try_into().ok())?;
    let mac = choose("MAC", &own.mac, "macs", options, |it| it.try_into().ok())?;
    let key = choose("host key", &own.host_key, "hostkeyalgorithms", options, host_key_type)?;
    let kex = match kex {
        Some(names) => [&names[..], &KEX_FLAGS].concat(),
        None => [&defaults.kex[..], &NIST_KEX].concat(),
    };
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

/// The algorithms of one `kind` that the connection or else OpenSSH's `option` names, if either does.
fn choose<T>(
    kind: &str,
    own: &[String],
    option: &str,
    options: &Options,
    find: fn(&str) -> Option<T>,
) -> Result<Option<Vec<T>>> {
    let find = |name: &str| if matches!(name, "none" | "clear") { None } else { find(name) };
    if !own.is_empty() {
        let unknown =
            |name| Error::Settings(format!("the {kind} algorithm {name:?} is not supported"));
        let found = own.iter().map(|name| find(name).ok_or_else(|| unknown(name)));
        return found.collect::<Result<_>>().map(Some);
    }
    let Some(list) = options.get(option) else { return Ok(None) };
    // OpenSSH's lists often name algorithms that only `ssh` has, which are passed over.
    let found: Vec<_> = list.split(',').filter_map(find).collect();
    if found.is_empty() {
        return Err(Error::Settings(format!("none of the {option} {list} is supported")));
    }
    Ok(Some(found))
}
