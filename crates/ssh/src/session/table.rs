//! The table of sessions, with its limits and expiry.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, Weak};

use tokio::time::{Instant, sleep};
use tokio_util::task::AbortOnDropHandle;

use super::job::Job;
use super::named::{Backing, Session};
use super::records::Record;
use crate::remote::text::random_id;
use crate::run::transcript::Transcript;
use crate::sync::lock;
use crate::{Error, Host, Result, SessionKind};

/// Each takes one of the server's channels and a terminal.
const MAX_INTERACTIVE: usize = 5;
pub(super) const MAX_RUNNING_JOBS: usize = 64;
/// Each takes a local port.
const MAX_FORWARDS: usize = 32;
/// Each keeps a log in memory.
const MAX_CONTINUED: usize = 32;

/// The sessions of all hosts, in one namespace.
pub struct Sessions {
    by_name: Mutex<BTreeMap<String, Arc<Session>>>,
    job_records: Option<PathBuf>,
    /// For the timers of expiry.
    this: Weak<Self>,
}

impl Sessions {
    pub(crate) fn new(job_records: Option<PathBuf>) -> Arc<Self> {
        Arc::new_cyclic(|this| Self { by_name: Mutex::default(), job_records, this: this.clone() })
    }

    /// Takes up the jobs that are on record for `host`.
    pub(crate) fn restore(&self, host: &Host) {
        let Some(root) = &self.job_records else { return };
        for (name, end) in Record::load_all(root, host.target()) {
            let job = Job::earlier(&name, self.record(host, &name), end);
            let _ = self.claim(&name, host, Backing::Job(job));
        }
    }

    /// Names a session for a command that outlasts its call, if there is room.
    pub(crate) fn adopt(&self, host: &Host, transcript: &Transcript) -> Option<String> {
        let continued = self.on(host, SessionKind::Continued);
        if continued.len() >= MAX_CONTINUED {
            let finished = continued.iter().filter(|session| !session.is_active());
            self.remove(finished.max_by_key(|session| session.info().idle)?);
        }
        let name = format!("cmd-{}", random_id());
        let (session, new) =
            self.claim(&name, host, Backing::Continued(transcript.clone())).ok()?;
        self.touch(&session);
        new.then_some(name)
    }

    pub(super) fn get(&self, name: &str) -> Option<Arc<Session>> {
        lock(&self.by_name).get(name).cloned()
    }

    pub(super) fn all(&self) -> Vec<Arc<Session>> {
        lock(&self.by_name).values().cloned().collect()
    }

    pub(super) fn on(&self, host: &Host, kind: SessionKind) -> Vec<Arc<Session>> {
        let mut sessions = self.all();
        sessions.retain(|session| session.is_on(host) && session.kind() == kind);
        sessions
    }

    /// `stem`, with a number after it if a session has that name.
    pub(super) fn free_name(&self, stem: &str) -> String {
        let sessions = lock(&self.by_name);
        let mut name = stem.to_owned();
        let mut number = 1;
        while sessions.contains_key(&name) {
            number += 1;
            name = format!("{stem}-{number}");
        }
        name
    }

    pub(super) fn record(&self, host: &Host, job: &str) -> Record {
        Record::new(self.job_records.as_deref(), host.target(), job)
    }

    /// Adds a session, or gives the one that has its name. Tells whether it was added.
    pub(super) fn claim(
        &self,
        name: &str,
        host: &Host,
        backing: Backing,
    ) -> Result<(Arc<Session>, bool)> {
        check_name(name)?;
        let session = Arc::new(Session::new(name, host, backing));
        let mut sessions = lock(&self.by_name);
        if let Some(holder) = sessions.get(name) {
            return Ok((Arc::clone(holder), false));
        }
        let limit = match session.kind() {
            SessionKind::Interactive => Some((MAX_INTERACTIVE, "interactive sessions")),
            SessionKind::Forward => Some((MAX_FORWARDS, "forwarded ports")),
            SessionKind::Job | SessionKind::Continued => None,
        };
        let is_alike = |it: &&Arc<Session>| it.kind() == session.kind() && it.is_on(host);
        if let Some((limit, things)) = limit
            && sessions.values().filter(is_alike).count() >= limit
        {
            return Err(limit_reached(host, limit, things));
        }
        sessions.insert(name.into(), Arc::clone(&session));
        Ok((session, true))
    }

    pub(super) fn remove(&self, session: &Arc<Session>) {
        let mut sessions = lock(&self.by_name);
        if sessions.get(&session.name).is_some_and(|holder| Arc::ptr_eq(holder, session)) {
            sessions.remove(&session.name);
            if let Some(job) = session.job() {
                job.forget();
            }
        }
    }

    /// Notes a use, and sees to it that the session expires.
    pub(super) fn touch(&self, session: &Arc<Session>) {
        *lock(&session.last_used) = Instant::now();
        lock(&session.expiry_timer).get_or_insert_with(|| {
            let expiry = expire(self.this.clone(), Arc::downgrade(session));
            AbortOnDropHandle::new(tokio::spawn(expiry))
        });
    }
}

async fn expire(sessions: Weak<Sessions>, session: Weak<Session>) -> Option<()> {
    loop {
        let left = session.upgrade()?.time_left();
        if left.is_zero() {
            break;
        }
        sleep(left).await;
    }
    let session = session.upgrade()?;
    // Old logs are not worth a dial: the host deletes them when a later job starts.
    if session.job().is_none() || session.host.is_connected() {
        session.let_go().await;
    }
    sessions.upgrade()?.remove(&session);
    Some(())
}

pub(super) fn limit_reached(host: &Host, limit: usize, things: &str) -> Error {
    let name = &host.target().name;
    Error::Invalid(format!(
        "connection {name:?} has {limit} {things}, which is the limit: close one"
    ))
}

pub(super) fn check_name(name: &str) -> Result<()> {
    let plain = name.chars().all(|it| it.is_ascii_alphanumeric() || "._-".contains(it));
    if plain && name.len() <= 64 && name.starts_with(|it: char| it.is_ascii_alphanumeric()) {
        return Ok(());
    }
    Err(Error::Invalid("a session's name is 1 to 64 letters, digits, dots, dashes and underscores, and starts with a letter or digit".into()))
}
