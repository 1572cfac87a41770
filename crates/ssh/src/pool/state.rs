//! A pool's bookkeeping: which link has room, and whether to dial.

use std::sync::Arc;
use std::time::Duration;

use tokio::task::JoinHandle;
use tokio::time::Instant;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::link::{Link, NoChannel, Opened};
use crate::Error;

/// How long callers queue on the links they have after a further one could not be dialled.
pub(super) const DIAL_PAUSE: Duration = Duration::from_secs(5);

/// A channel being opened. If nobody waits for it, it closes by itself.
pub(super) type Opening = JoinHandle<Result<Opened, NoChannel>>;

/// What a channel is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Command,
    /// Transfers, which together leave a slot on each link for commands.
    Bulk,
}

struct Entry {
    link: Arc<Link>,
    taken: usize,
    bulk: usize,
    /// The channel opened ahead. It fills a free slot, and goes to whoever takes that slot.
    spare: Option<Opening>,
    /// Set when the server has answered the latest request for a spare.
    spare_answered: CancellationToken,
    last_used: Instant,
    _retire: DropGuard,
}

impl Entry {
    fn has_room(&self, purpose: Purpose) -> bool {
        let limit = self.link.limit();
        self.taken < limit
            && (purpose == Purpose::Command || self.bulk == 0 || self.bulk + 1 < limit)
    }

    fn open_ahead(&mut self) {
        if self.link.opens_ahead && self.spare.is_none() && self.has_room(Purpose::Command) {
            let Ok(runtime) = tokio::runtime::Handle::try_current() else { return };
            self.spare_answered = CancellationToken::new();
            let (link, answered) =
                (Arc::clone(&self.link), self.spare_answered.clone().drop_guard());
            self.spare = Some(runtime.spawn(async move {
                let _answered = answered;
                link.open().await
            }));
        }
    }
}

#[derive(Default)]
pub(super) struct State {
    entries: Vec<Entry>,
    dialling: bool,
    failures: u64,
    last_failure: Option<(Instant, Error)>,
}

impl State {
    /// Drops links that are lost, and unused ones that owe a sign of life.
    pub fn prune(&mut self) {
        self.entries
            .retain(|entry| entry.link.is_alive() && (entry.taken > 0 || !entry.link.is_overdue()));
    }

    pub fn first(&mut self) -> Option<Arc<Link>> {
        self.prune();
        self.entries.first().map(|entry| Arc::clone(&entry.link))
    }

    /// Takes a slot, which must be given back with [`State::release`].
    pub fn take(&mut self, purpose: Purpose) -> Option<(Arc<Link>, Opening)> {
        self.prune();
        let entry = self.entries.iter_mut().find(|entry| entry.has_room(purpose))?;
        let opening =
            entry.spare.take().unwrap_or_else(|| tokio::spawn(Arc::clone(&entry.link).open()));
        entry.taken += 1;
        entry.bulk += usize::from(purpose == Purpose::Bulk);
        entry.open_ahead();
        Some((Arc::clone(&entry.link), opening))
    }

    pub fn release(&mut self, link: &Arc<Link>, purpose: Purpose) {
        if let Some(entry) = self.entries.iter_mut().find(|entry| Arc::ptr_eq(&entry.link, link)) {
            entry.taken -= 1;
            entry.bulk -= usize::from(purpose == Purpose::Bulk);
            entry.last_used = Instant::now();
            entry.open_ahead();
        }
    }

    /// Where several transfers share `link`: the sign that the server has shown whether it has
    /// yet another channel.
    pub fn limit_test(&self, link: &Arc<Link>) -> Option<CancellationToken> {
        let entry = self.entry(link).filter(|entry| entry.bulk > 1 && entry.spare.is_some())?;
        Some(entry.spare_answered.clone())
    }

    /// Whether transfers took the last channel of `link`, before its limit was known.
    pub fn is_crowded(&self, link: &Arc<Link>) -> bool {
        self.entry(link).is_some_and(|entry| entry.bulk > 1 && entry.bulk >= link.limit())
    }

    fn entry(&self, link: &Arc<Link>) -> Option<&Entry> {
        self.entries.iter().find(|entry| Arc::ptr_eq(&entry.link, link))
    }

    /// Claims the one dial that may run at a time, if another link is wanted and allowed.
    pub fn begin_dial(&mut self, max_links: usize) -> bool {
        let pausing =
            self.last_failure.as_ref().is_some_and(|(time, _)| time.elapsed() < DIAL_PAUSE);
        // Nobody wants to type another code because a queue formed.
        let costly = self.entries.iter().any(|entry| entry.link.needed_code());
        let allowed =
            self.entries.is_empty() || (self.entries.len() < max_links && !pausing && !costly);
        let begin = allowed && !self.dialling;
        self.dialling |= begin;
        begin
    }

    /// Ends a dial with a new link. The token is set when the link is retired.
    pub fn add(&mut self, link: Arc<Link>) -> CancellationToken {
        let retired = CancellationToken::new();
        let mut entry = Entry {
            link,
            taken: 0,
            bulk: 0,
            spare: None,
            spare_answered: CancellationToken::new(),
            last_used: Instant::now(),
            _retire: retired.clone().drop_guard(),
        };
        entry.open_ahead();
        self.entries.push(entry);
        (self.dialling, self.last_failure) = (false, None);
        retired
    }

    /// Ends a dial with an error, which reaches callers only if they have no link to queue on.
    pub fn fail(&mut self, error: Error) {
        self.prune();
        self.failures += u64::from(self.entries.is_empty());
        (self.dialling, self.last_failure) = (false, Some((Instant::now(), error)));
    }

    pub fn failures(&self) -> u64 {
        self.failures
    }

    pub fn failure_since(&self, failures: u64) -> Option<Error> {
        self.last_failure
            .as_ref()
            .filter(|_| self.failures > failures && self.entries.is_empty())
            .map(|(_, error)| error.clone())
    }

    pub fn retire_surplus(&mut self, unused_for: Duration) {
        let mut first = true;
        self.entries.retain(|entry| {
            std::mem::take(&mut first) || entry.taken > 0 || entry.last_used.elapsed() < unused_for
        });
    }

    pub fn retire_all(&mut self) -> Vec<Arc<Link>> {
        self.entries.drain(..).map(|entry| entry.link).collect()
    }
}
