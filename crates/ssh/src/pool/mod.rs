//! The connections to one host, and the channels on them.
//!
//! Callers share one dial. Each link keeps a channel open ahead, so that a command costs one round
//! trip. When the server has no channel left, callers queue while another link is dialled.

mod lease;
mod link;
mod state;

use std::pin::Pin;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use tokio::sync::{Notify, watch};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

pub(crate) use lease::{Input, Lease};
pub(crate) use link::{Link, Tunnel};
pub(crate) use state::Purpose;

use crate::dial::{Route, dial};
use crate::sync::lock;
use crate::{Caller, Error, Result, Target};
use link::NoChannel;
use state::{Opening, State};

/// How long a link beyond the first may stay unused.
const SURPLUS_IDLE: Duration = Duration::from_secs(30);
/// How many links may break under a caller that waits for a channel.
const MAX_LOSSES: u32 = 3;

pub(crate) struct Pool {
    pub route: Arc<Route>,
    state: Mutex<State>,
    changed: Notify,
    holds: watch::Sender<usize>,
}

/// Keeps a pool's links from idling out.
pub(crate) struct Hold(Arc<Pool>);

impl Drop for Hold {
    fn drop(&mut self) {
        self.0.holds.send_modify(|holds| *holds -= 1);
    }
}

/// The right to one channel on a link.
struct Slot {
    link: Arc<Link>,
    purpose: Purpose,
    hold: Hold,
}

impl Drop for Slot {
    fn drop(&mut self) {
        let pool = &self.hold.0;
        lock(&pool.state).release(&self.link, self.purpose);
        pool.changed.notify_waiters();
    }
}

impl Pool {
    pub fn new(route: Arc<Route>) -> Arc<Self> {
        Arc::new(Self {
            route,
            state: Mutex::default(),
            changed: Notify::new(),
            holds: watch::Sender::new(0),
        })
    }

    pub fn target(&self) -> &Target {
        &self.route.target
    }

    pub fn hold(self: &Arc<Self>) -> Hold {
        self.holds.send_modify(|holds| *holds += 1);
        Hold(Arc::clone(self))
    }

    pub fn is_connected(&self) -> bool {
        lock(&self.state).first().is_some()
    }

    /// The oldest link, which is dialled if there is none.
    pub async fn first_link(self: &Arc<Self>, caller: &Caller) -> Result<(Arc<Link>, Hold)> {
        let hold = self.hold();
        Ok((self.wait_for(caller, State::first).await?, hold))
    }

    /// A channel, for which the caller queues if it must.
    pub async fn channel(self: &Arc<Self>, purpose: Purpose, caller: &Caller) -> Result<Lease> {
        let take = |state: &mut State| state.take(purpose).map(Some);
        self.lease(purpose, caller, take).await?.ok_or(Error::Lost)
    }

    /// A channel for a transfer, unless the open links have none to spare.
    pub async fn spare_channel(self: &Arc<Self>, caller: &Caller) -> Result<Option<Lease>> {
        let take = |state: &mut State| state.first().map(|_| state.take(Purpose::Bulk));
        self.lease(Purpose::Bulk, caller, take).await
    }

    /// `take` gives `None` to wait, and `Some(None)` to do without a channel.
    async fn lease(
        self: &Arc<Self>,
        purpose: Purpose,
        caller: &Caller,
        take: impl Fn(&mut State) -> Option<Option<(Arc<Link>, Opening)>>,
    ) -> Result<Option<Lease>> {
        let _hold = self.hold();
        let name = &self.target().name;
        let mut losses = 0;
        while losses < MAX_LOSSES {
            let Some((link, opening)) = self.wait_for(caller, &take).await? else {
                return Ok(None);
            };
            let slot = Slot { link, purpose, hold: self.hold() };
            let opened = tokio::select! {
                biased;
                opened = opening => opened.unwrap_or(Err(NoChannel::Lost)),
                // Nothing has been sent yet, so another link can take over.
                () = slot.link.until_channel_is_overdue() => Err(NoChannel::Lost),
            };
            match opened {
                Ok(mut channel) if !channel.closed.is_cancelled() => {
                    if purpose == Purpose::Command || self.leaves_room(&slot.link).await {
                        channel.slot = Some(slot);
                        return Ok(Some(channel));
                    }
                }
                Err(NoChannel::Full) => {}
                Err(NoChannel::Forbidden) => {
                    return Err(Error::Refused(format!("{name} refuses to open a session")));
                }
                Ok(_) | Err(NoChannel::Lost) => losses += 1,
            }
        }
        Err(Error::Connect(format!("the connection to {name} keeps breaking; nothing was started")))
    }

    /// Whether transfers leave `link` a channel for commands. Where that is in doubt, the server's
    /// answer to the request for a spare channel tells.
    async fn leaves_room(&self, link: &Arc<Link>) -> bool {
        let answered = lock(&self.state).spare_answered(link);
        if let Some(answered) = answered {
            answered.cancelled().await;
        }
        !lock(&self.state).is_crowded(link)
    }

    /// Waits until `find` succeeds, and dials meanwhile if another link is allowed.
    async fn wait_for<T>(
        self: &Arc<Self>,
        caller: &Caller,
        find: impl Fn(&mut State) -> Option<T>,
    ) -> Result<T> {
        let failures_before = lock(&self.state).failures;
        loop {
            // Made before the state is read, so that no change is missed.
            let changed = self.changed.notified();
            {
                let mut state = lock(&self.state);
                if let Some(found) = find(&mut state) {
                    return Ok(found);
                }
                if let Some(error) = state.failure_since(failures_before) {
                    return Err(error);
                }
                if state.begin_dial(self.target().max_connections) {
                    tokio::spawn(Arc::clone(self).add_link(caller.clone()));
                }
            }
            // The pause after a failed dial ends without a notification.
            let _ = timeout(state::DIAL_PAUSE, changed).await;
        }
    }

    /// Boxed, because dialling through a jump host leads back here.
    fn add_link(self: Arc<Self>, caller: Caller) -> Pin<Box<dyn Future<Output = ()> + Send>> {
        Box::pin(async move {
            let route = Arc::clone(&self.route);
            // On a task of its own, so that a panic in the prompter fails only this dial.
            let dialled = tokio::spawn(async move { dial(&route, &caller).await }).await;
            let dialled = dialled
                .unwrap_or_else(|panic| Err(Error::Connect(format!("the dial failed: {panic}"))));
            let mut state = lock(&self.state);
            match dialled {
                Ok(connection) => {
                    let link = Link::new(connection, self.target());
                    let retired = state.add(Arc::clone(&link));
                    let pool = Arc::downgrade(&self);
                    let idle =
                        idle_for(self.target().idle_timeout, self.holds.subscribe(), pool.clone());
                    tokio::spawn(maintain(pool, link, retired, idle));
                }
                Err(error) => state.fail(error),
            }
            self.changed.notify_waiters();
        })
    }

    /// Closes every link. A later use dials again.
    pub async fn disconnect(&self) {
        let links = lock(&self.state).retire_all();
        for link in links {
            link.lost().cancelled().await;
        }
    }
}

/// Looks after a link until it is lost or retired.
async fn maintain(
    pool: Weak<Pool>,
    link: Arc<Link>,
    retired: CancellationToken,
    idle: impl Future<Output = ()>,
) {
    let shed_if_surplus = async {
        loop {
            sleep(SURPLUS_IDLE).await;
            if let Some(pool) = pool.upgrade() {
                lock(&pool.state).retire_surplus(SURPLUS_IDLE);
            }
        }
    };
    tokio::select! {
        () = link.lost().cancelled() => {}
        () = link.keep_alive() => link.lost().cancel(),
        () = retired.cancelled() => link.close().await,
        () = idle => link.close().await,
        () = shed_if_surplus => {}
    }
    if let Some(pool) = pool.upgrade() {
        lock(&pool.state).prune();
        pool.changed.notify_waiters();
    }
}

/// Retires the pool's links once nobody has held it for `limit`.
async fn idle_for(limit: Duration, mut holds: watch::Receiver<usize>, pool: Weak<Pool>) {
    while holds.wait_for(|holds| *holds == 0).await.is_ok() {
        if timeout(limit, holds.changed()).await.is_ok() {
            continue;
        }
        let Some(pool) = pool.upgrade() else { return };
        let mut state = lock(&pool.state);
        // A caller takes its hold before it takes this lock.
        if *pool.holds.borrow() == 0 {
            state.retire_all();
            return;
        }
    }
}
