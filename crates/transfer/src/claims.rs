//! Keeps two transfers from writing to the same place at once.

use std::sync::Mutex;
use std::time::Instant;

use handrail_ssh::lock;
use tokio::sync::Notify;

use crate::name::is_within;

/// The targets that are being written on one machine.
#[derive(Debug)]
pub(crate) struct Claims {
    held: Mutex<Vec<Vec<u8>>>,
    last_release: Mutex<Option<Instant>>,
    released: Notify,
}

/// The sole right to write at and below a path.
#[derive(Debug)]
pub(crate) struct Claim<'a> {
    claims: &'a Claims,
    path: Vec<u8>,
}

impl Claims {
    pub const fn new() -> Self {
        Self {
            held: Mutex::new(Vec::new()),
            last_release: Mutex::new(None),
            released: Notify::const_new(),
        }
    }

    /// Waits until no other transfer writes at, above or below `path`.
    pub async fn claim(&self, path: &[u8]) -> Claim<'_> {
        loop {
            let released = self.released.notified();
            {
                let mut held = lock(&self.held);
                if !held.iter().any(|other| is_within(other, path) || is_within(path, other)) {
                    held.push(path.to_vec());
                    return Claim { claims: self, path: path.to_vec() };
                }
            }
            released.await;
        }
    }

    /// Whether a transfer has ended since `moment`, so that what was seen then may be stale.
    pub fn released_since(&self, moment: Instant) -> bool {
        *lock(&self.last_release) >= Some(moment)
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        *lock(&self.claims.last_release) = Some(Instant::now());
        lock(&self.claims.held).retain(|path| *path != self.path);
        self.claims.released.notify_waiters();
    }
}
