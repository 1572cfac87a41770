//! The lines of the log. Each ends with the hash of the line before it and then its own.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::AuditRecord;

const VERSION: u32 = 1;
const HASH_KEY: &str = r#","hash":""#;

/// The end of a chain. The default is the end of an empty one.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Link {
    pub(super) seq: u64,
    pub(super) hash: String,
}

#[derive(Serialize)]
struct Unsealed<'a> {
    v: u32,
    seq: u64,
    time: &'a str,
    #[serde(flatten)]
    fields: &'a AuditRecord,
    prev: &'a str,
}

#[derive(Deserialize)]
struct Sealed {
    seq: u64,
    prev: String,
}

impl Link {
    /// Adds a record and returns its line.
    pub(super) fn extend(
        &mut self,
        time: &str,
        fields: &AuditRecord,
    ) -> serde_json::Result<String> {
        let record = Unsealed { v: VERSION, seq: self.seq + 1, time, fields, prev: &self.hash };
        let mut body = serde_json::to_string(&record)?;
        body.pop();
        *self = Self { seq: record.seq, hash: hash_of(&body) };
        Ok(format!("{body}{HASH_KEY}{}\"}}\n", self.hash))
    }

    /// Moves on to `line`, if that is whole and comes next.
    pub(super) fn follow(&mut self, line: &[u8]) -> Result<(), &'static str> {
        let (before, after) = ends_of(line)?;
        if before != *self {
            return Err(
                "it does not follow the line before it, so lines were removed, added or moved",
            );
        }
        *self = after;
        Ok(())
    }
}

/// The end of the chain before and after `line`.
pub(super) fn ends_of(line: &[u8]) -> Result<(Link, Link), &'static str> {
    const MALFORMED: &str = "it is not a whole record";
    let line = str::from_utf8(line).map_err(|_| MALFORMED)?;
    let (body, hash) =
        line.strip_suffix("\"}\n").and_then(|line| line.rsplit_once(HASH_KEY)).ok_or(MALFORMED)?;
    if hash_of(body) != hash {
        return Err("its content does not match its hash");
    }
    let Sealed { seq, prev } = serde_json::from_str(line).map_err(|_| MALFORMED)?;
    Ok((Link { seq: seq.saturating_sub(1), hash: prev }, Link { seq, hash: hash.into() }))
}

fn hash_of(body: &str) -> String {
    data_encoding::HEXLOWER.encode(&Sha256::digest(body))
}
