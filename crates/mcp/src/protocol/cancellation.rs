//! Telling a client that wants a call stopped from one that has only stopped waiting for it.

use std::time::{Duration, Instant};

use rmcp::model::{CancelledNotificationParam, RequestId};
use tokio::sync::watch;

/// How long after a call is cancelled its notification may reach us.
const NOTICE_TIME: Duration = Duration::from_millis(500);
/// How long a notice waits for its call. After that, another client may use the same id.
const NOTICE_LIFE: Duration = Duration::from_secs(5);

/// The latest notices of cancellation. They are kept, because one can overtake the start of its call.
#[derive(Clone, Default)]
pub(super) struct Cancellations(watch::Sender<Vec<(Instant, CancelledNotificationParam)>>);

impl Cancellations {
    pub fn note(&self, notice: CancelledNotificationParam) {
        self.0.send_modify(|notices| {
            notices.retain(|(received, _)| received.elapsed() < NOTICE_LIFE);
            notices.push((Instant::now(), notice));
        });
    }

    /// Whether the cancelled request `id` was only given up on: it timed out, or its client went away
    /// without a word. Anything else is taken for a person's wish to stop it.
    pub async fn was_given_up(&self, id: &RequestId) -> bool {
        let mut changes = self.0.subscribe();
        let own_notice = changes.wait_for(|notices| find(notices, id).is_some());
        let _ = tokio::time::timeout(NOTICE_TIME, own_notice).await;
        find(&self.0.borrow(), id).is_none_or(names_a_timeout)
    }
}

fn find<'a>(
    notices: &'a [(Instant, CancelledNotificationParam)],
    id: &RequestId,
) -> Option<&'a CancelledNotificationParam> {
    let (received, notice) =
        notices.iter().rfind(|(_, notice)| notice.request_id.as_ref() == Some(id))?;
    (received.elapsed() < NOTICE_LIFE).then_some(notice)
}

fn names_a_timeout(notice: &CancelledNotificationParam) -> bool {
    let reason = notice.reason.as_deref().unwrap_or_default().to_ascii_lowercase();
    ["timed out", "timeout", "deadline"].iter().any(|words| reason.contains(words))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[tokio::test]
    async fn a_notice_counts_even_if_it_comes_before_its_call_looks() {
        let cancellations = Cancellations::default();
        for notice in [json!({"requestId": 1}), json!({"requestId": 2, "reason": "Timed out"})] {
            cancellations.note(serde_json::from_value(notice).unwrap());
        }
        for (id, was_given_up) in [(1, false), (2, true), (3, true)] {
            assert_eq!(cancellations.was_given_up(&RequestId::Number(id)).await, was_given_up);
        }
    }
}
