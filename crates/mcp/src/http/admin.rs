//! The daemon's own endpoints, and the count of its users.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use handrail_ssh::lock;
use http_body_util::{BodyExt, Limited};
use hyper::body::Incoming;
use hyper::header::CONTENT_TYPE;
use hyper::{Method, Request, StatusCode};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::{Response, problem, respond};

pub const PREFIX: &str = "/__admin/";
/// Guests who never said `stop` are forgotten after this long without any MCP request.
const GUEST_LEASE: Duration = Duration::from_mins(15);
const MAX_BODY_BYTES: usize = 1024;

/// Counts the daemon's users and says when none is left.
pub struct Admin {
    users: Mutex<Users>,
    /// Fires when the last user has left, or one has asked for a shutdown.
    pub finished: CancellationToken,
}

/// The first `start` is the owner, who leaves last and never lapses. Later ones are guests.
struct Users {
    count: u64,
    last_activity: Instant,
}

impl Users {
    fn count_at(&mut self, now: Instant) -> u64 {
        if now.duration_since(self.last_activity) >= GUEST_LEASE {
            self.count = self.count.min(1);
        }
        self.count
    }

    fn change(&mut self, delta: i64, now: Instant) -> u64 {
        self.count = self.count_at(now).saturating_add_signed(delta);
        if delta >= 0 {
            self.last_activity = now;
        }
        self.count
    }
}

impl Admin {
    pub fn new() -> Self {
        let users = Users { count: 1, last_activity: Instant::now() };
        Self { users: Mutex::new(users), finished: CancellationToken::new() }
    }

    pub fn note_activity(&self) {
        lock(&self.users).change(0, Instant::now());
    }

    pub async fn answer(&self, request: Request<Incoming>) -> Response {
        let kind = request.headers().get(CONTENT_TYPE);
        let posts_json = request.method() == Method::POST
            && kind.is_some_and(|kind| kind.as_bytes().starts_with(b"application/json"));
        let delta = match request.uri().path().strip_prefix(PREFIX) {
            Some("health" | "status") => return status(lock(&self.users).count_at(Instant::now())),
            Some("refcount" | "shutdown") if !posts_json => {
                return problem(StatusCode::METHOD_NOT_ALLOWED, "POST a JSON body");
            }
            Some("shutdown") => Some(i64::MIN),
            Some("refcount") => read_delta(request.into_body()).await,
            _ => return problem(StatusCode::NOT_FOUND, "no such endpoint"),
        };
        let Some(delta) = delta else {
            return problem(StatusCode::BAD_REQUEST, r#"send {"delta": N}"#);
        };
        let count = lock(&self.users).change(delta, Instant::now());
        if count == 0 {
            self.finished.cancel();
        }
        status(count)
    }
}

async fn read_delta(body: Incoming) -> Option<i64> {
    let body = Limited::new(body, MAX_BODY_BYTES).collect().await.ok()?.to_bytes();
    serde_json::from_slice::<Value>(&body).ok()?["delta"].as_i64()
}

fn status(count: u64) -> Response {
    respond(StatusCode::OK, &json!({"name": "handrail", "ref_count": count}))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn idle_guests_lapse_and_the_owner_stays() {
        let start = Instant::now();
        let mut users = Users { count: 1, last_activity: start };
        assert_eq!(users.change(2, start), 3);
        assert_eq!(users.change(0, start + GUEST_LEASE / 2), 3);
        assert_eq!(users.count_at(start + GUEST_LEASE), 3);
        assert_eq!(users.count_at(start + GUEST_LEASE * 2), 1);
        assert_eq!(users.change(-1, start + GUEST_LEASE * 2), 0);
    }
}
