//! Telling a client that wants a call stopped from one that has only stopped waiting for it.

use std::time::Duration;

use rmcp::model::{CancelledNotificationParam, RequestId};
use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::RecvError;

/// How long after a call is cancelled its notification may reach us.
const NOTICE_TIME: Duration = Duration::from_millis(500);

/// Whether the cancelled request `id` was only given up on: it timed out, or its client went away
/// without a word. Anything else is taken for a person's wish to stop it.
pub(super) async fn was_given_up(
    id: &RequestId,
    notices: &mut Receiver<CancelledNotificationParam>,
) -> bool {
    let own_notice = async {
        loop {
            match notices.recv().await {
                Ok(notice) if notice.request_id.as_ref() == Some(id) => return Some(notice),
                Ok(_) | Err(RecvError::Lagged(_)) => {}
                Err(RecvError::Closed) => return None,
            }
        }
    };
    match tokio::time::timeout(NOTICE_TIME, own_notice).await {
        Ok(Some(notice)) => notice.reason.is_some_and(|reason| names_a_timeout(&reason)),
        Ok(None) | Err(_) => true,
    }
}

fn names_a_timeout(reason: &str) -> bool {
    let reason = reason.to_ascii_lowercase();
    ["timed out", "timeout", "deadline"].iter().any(|words| reason.contains(words))
}
