//! A pool's bookkeeping: which link has room, and whether to dial.

use std::sync::Arc;
use std::time::Duration;

use tokio::task::JoinHandle;
use tokio::time::Instant;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::Lease;
use super::link::{Link, NoChannel};
use crate::Error;

/// How long callers queue on the links they have after a further one could not be dialled.
pub(super) const DIAL_PAUSE: Duration = Duration::from_secs(5);

/// A channel being opened. If nobody waits for it, it closes by itself.
pub(super) type Opening = JoinHandle<Result<Lease, NoChannel>>;

/// What a channel is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Command,
    /// Transfers, which together leave a slot on each link for commands.
    Bulk,
}

struct PooledLink {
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

impl PooledLink {
    fn has_room(&self, purpose: Purpose) -> bool {
        let limit = self.link.limit();
        self.taken < limit
            && (purpose == Purpose::Command || self.bulk == 0 || self.bulk + 1 < limit)
    }

    fn open_ahead(&mut self) {
        if self.link.opens_ahead && self.spare.is_none() && self.has_room(Purpose::Command) {
            let Ok(runtime) = tokio::runtime::Handle::try_current() else { return };
            self.spare_answered = CancellationToken::new();
            let link = Arc::clone(&self.link);
            let answered = self.spare_answered.clone().drop_guard();
            self.spare = Some(runtime.spawn(async move {
                let _answered = answered;
                link.open().await
            }));
        }
    }
}

#[derive(Default)]
pub(super) struct State {
    links: Vec<PooledLink>,
    dialling: bool,
    /// How many dials have failed when there was no link to queue on.
    pub failures: u64,
    last_failure: Option<(Instant, Error)>,
}

impl State {
    /// Drops links that are lost, and unused ones whose host is late with an answer.
    pub fn prune(&mut self) {
        self.links.retain(|pooled| {
            pooled.link.is_alive() && (pooled.taken > 0 || !pooled.link.is_overdue())
        });
    }

    pub fn first(&mut self) -> Option<Arc<Link>> {
        self.prune();
        self.responsive().next().map(|pooled| Arc::clone(&pooled.link))
    }

    /// The links that can be given new work. The others stay for the work that they have.
    fn responsive(&self) -> impl Iterator<Item = &PooledLink> {
        self.links.iter().filter(|pooled| !pooled.link.is_overdue())
    }

    fn has_responsive(&self) -> bool {
        self.responsive().next().is_some()
    }

    /// Takes a slot, which must be given back with [`State::release`].
    pub fn take(&mut self, purpose: Purpose) -> Option<(Arc<Link>, Opening)> {
        self.prune();
        let mut responsive = self.links.iter_mut().filter(|pooled| !pooled.link.is_overdue());
        let pooled = responsive.find(|pooled| pooled.has_room(purpose))?;
        let opening =
            pooled.spare.take().unwrap_or_else(|| tokio::spawn(Arc::clone(&pooled.link).open()));
        pooled.taken += 1;
        pooled.bulk += usize::from(purpose == Purpose::Bulk);
        pooled.open_ahead();
        Some((Arc::clone(&pooled.link), opening))
    }

    pub fn release(&mut self, link: &Arc<Link>, purpose: Purpose) {
        if let Some(pooled) = self.links.iter_mut().find(|pooled| Arc::ptr_eq(&pooled.link, link)) {
            pooled.taken -= 1;
            pooled.bulk -= usize::from(purpose == Purpose::Bulk);
            pooled.last_used = Instant::now();
            pooled.open_ahead();
        }
    }

    /// If several transfers share `link`, a token that is set once the server has answered the
    /// request for its spare channel.
    pub fn spare_answered(&self, link: &Arc<Link>) -> Option<CancellationToken> {
        let pooled = self.find(link).filter(|pooled| pooled.bulk > 1 && pooled.spare.is_some())?;
        Some(pooled.spare_answered.clone())
    }

    /// Whether transfers took the last channel of `link`, before its limit was known.
    pub fn is_crowded(&self, link: &Arc<Link>) -> bool {
        self.find(link).is_some_and(|pooled| pooled.bulk > 1 && pooled.bulk >= link.limit())
    }

    fn find(&self, link: &Arc<Link>) -> Option<&PooledLink> {
        self.links.iter().find(|pooled| Arc::ptr_eq(&pooled.link, link))
    }

    /// Claims the one dial that may run at a time, if another link is wanted and allowed.
    pub fn begin_dial(&mut self, max_links: usize) -> bool {
        let pausing =
            self.last_failure.as_ref().is_some_and(|(time, _)| time.elapsed() < DIAL_PAUSE);
        // Nobody wants to type another code because a queue formed.
        let costly = self.links.iter().any(|pooled| pooled.link.needed_code());
        let allowed =
            !self.has_responsive() || (self.links.len() < max_links && !pausing && !costly);
        let begin = allowed && !self.dialling;
        self.dialling |= begin;
        begin
    }

    /// Ends a dial with a new link. The token is set when the link is retired.
    pub fn add(&mut self, link: Arc<Link>) -> CancellationToken {
        let retired = CancellationToken::new();
        let mut pooled = PooledLink {
            link,
            taken: 0,
            bulk: 0,
            spare: None,
            spare_answered: CancellationToken::new(),
            last_used: Instant::now(),
            _retire: retired.clone().drop_guard(),
        };
        pooled.open_ahead();
        self.links.push(pooled);
        self.dialling = false;
        self.last_failure = None;
        retired
    }

    /// Ends a dial with an error, which reaches callers only if they have no link to queue on.
    pub fn fail(&mut self, error: Error) {
        self.prune();
        self.failures += u64::from(!self.has_responsive());
        self.dialling = false;
        self.last_failure = Some((Instant::now(), error));
    }

    /// The error of a dial that failed, and left no link, after there had been `failures` such.
    pub fn failure_since(&self, failures: u64) -> Option<Error> {
        let (_, error) = self.last_failure.as_ref()?;
        (self.failures > failures && !self.has_responsive()).then(|| error.clone())
    }

    /// Retires the unused links beyond the first.
    pub fn retire_surplus(&mut self, unused_for: Duration) {
        let others = self.links.split_off(self.links.len().min(1));
        let in_use = |it: &PooledLink| it.taken > 0 || it.last_used.elapsed() < unused_for;
        self.links.extend(others.into_iter().filter(in_use));
    }

    pub fn retire_all(&mut self) -> Vec<Arc<Link>> {
        self.links.drain(..).map(|pooled| pooled.link).collect()
    }
}
