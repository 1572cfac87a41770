//! Calls that wait for `handrail approve`, and approvals that wait for their call.

use std::path::PathBuf;
use std::time::Duration;

use handrail_guard::Fingerprint;
use handrail_guard::ports::{self, ApprovalRequest, Failure};
use serde::{Deserialize, Serialize};

use crate::files::now;
use crate::record::Record;
use crate::{Error, Paths};

/// How long a request waits for a person, in seconds.
const REQUEST_LIFETIME: u64 = 60 * 60;
/// How long an approval waits for its call, in seconds.
pub const APPROVAL_LIFETIME: u64 = 15 * 60;
const MAX_ENTRIES: usize = 100;
/// No vowels, so that a code is never a word, and nothing that looks like something else.
const CODE_ALPHABET: &[u8] = b"23456789BCDFGHJKMNPQRSTVWXZ";
const CODE_LENGTH: usize = 6;

/// A request that nobody has approved yet.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pending {
    /// What the person types.
    pub code: String,
    /// What they would approve.
    pub request: ApprovalRequest,
    expires: u64,
}

impl Pending {
    /// How long it has waited.
    pub fn age(&self) -> Duration {
        Duration::from_secs((now() + REQUEST_LIFETIME).saturating_sub(self.expires))
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct Stored {
    pending: Vec<Pending>,
    /// Each with the time at which it expires.
    granted: Vec<(Fingerprint, u64)>,
}

/// The store of requests and approvals.
#[derive(Debug)]
pub struct Approvals {
    path: PathBuf,
    clock: fn() -> u64,
}

impl Approvals {
    /// The store in the state folder.
    pub fn new(paths: &Paths) -> Self {
        Self { path: paths.state.join("approvals"), clock: now }
    }

    /// What waits for a person, oldest first.
    pub fn pending(&self) -> Result<Vec<Pending>, Error> {
        self.update(|stored, _| stored.pending.clone())
    }

    /// Lets the call with this key run once.
    pub fn approve(&self, key: Fingerprint) -> Result<(), Error> {
        self.update(|stored, now| {
            stored.pending.retain(|pending| pending.request.key != key);
            stored.granted.retain(|(granted, _)| *granted != key);
            stored.granted.push((key, now + APPROVAL_LIFETIME));
        })
    }

    /// Drops the requests that `is_rejected` picks.
    pub fn reject(&self, is_rejected: impl Fn(&Pending) -> bool) -> Result<(), Error> {
        self.update(|stored, _| stored.pending.retain(|pending| !is_rejected(pending)))
    }

    fn update<R>(&self, change: impl FnOnce(&mut Stored, u64) -> R) -> Result<R, Error> {
        Record::update(&self.path, |stored: &mut Stored| {
            let now = (self.clock)();
            stored.pending.retain(|pending| pending.expires > now);
            stored.granted.retain(|(_, expires)| *expires > now);
            stored.pending.drain(..stored.pending.len().saturating_sub(MAX_ENTRIES));
            stored.granted.drain(..stored.granted.len().saturating_sub(MAX_ENTRIES));
            change(stored, now)
        })
    }
}

impl ports::Approvals for Approvals {
    fn redeem(&self, key: Fingerprint) -> bool {
        let is_for_key = |(granted, _): &mut (Fingerprint, u64)| *granted == key;
        let taken = self.update(|stored, _| stored.granted.extract_if(.., is_for_key).count());
        taken.is_ok_and(|count| count > 0)
    }

    fn request(&self, request: ApprovalRequest) -> Result<String, Failure> {
        let code = code_of(request.key);
        self.update(|stored, now| {
            stored.pending.retain(|pending| pending.code != code);
            stored.pending.push(Pending {
                code: code.clone(),
                request,
                expires: now + REQUEST_LIFETIME,
            });
        })?;
        Ok(code)
    }
}

/// The code only finds a request, so that a retry shows the same one; an approval is bound to the whole key.
fn code_of(key: Fingerprint) -> String {
    let letter = |byte: &u8| char::from(CODE_ALPHABET[usize::from(*byte) % CODE_ALPHABET.len()]);
    key.bits().to_le_bytes().iter().take(CODE_LENGTH).map(letter).collect()
}

#[cfg(test)]
mod tests {
    use ports::Approvals as _;

    use super::*;

    #[test]
    fn requests_and_approvals_expire() {
        let folder = tempfile::tempdir().unwrap();
        let at = |clock| Approvals { path: folder.path().join("approvals"), clock };
        let [asked, early, late] = ["asked", "early", "late"].map(|name| Fingerprint::of([name]));
        at(|| 0)
            .request(ApprovalRequest {
                key: asked,
                place: String::new(),
                subject: String::new(),
                reasons: Vec::new(),
            })
            .unwrap();
        at(|| 0).approve(early).unwrap();
        at(|| 0).approve(late).unwrap();

        assert!(at(|| APPROVAL_LIFETIME - 1).redeem(early));
        assert!(!at(|| APPROVAL_LIFETIME).redeem(late));
        assert_eq!(at(|| REQUEST_LIFETIME - 1).pending().unwrap().len(), 1);
        assert_eq!(at(|| REQUEST_LIFETIME).pending().unwrap(), []);
    }
}
