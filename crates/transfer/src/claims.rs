//! Keeps two transfers from writing to the same place at once.

use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Instant;

use handrail_ssh::lock;
use tokio::sync::Notify;

/// The targets that are being written on one machine.
#[derive(Debug)]
pub(crate) struct Claims {
    held: Mutex<Vec<PathBuf>>,
    last_release: Mutex<Option<Instant>>,
    released: Notify,
}

/// The sole right to write at and below a path.
#[derive(Debug)]
pub(crate) struct Claim<'a> {
    claims: &'a Claims,
    path: PathBuf,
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
    pub async fn claim(&self, path: PathBuf) -> Claim<'_> {
        loop {
            let released = self.released.notified();
            {
                let mut held = lock(&self.held);
                if !held.iter().any(|other| other.starts_with(&path) || path.starts_with(other)) {
                    held.push(path.clone());
                    return Claim { claims: self, path };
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
