//! Some hosts run Claude Code's hooks beside their own, so one event can come to Handrail twice.
//! It is decided once: a call counts once, and an approval that lets it pass is good for both hooks.

use std::collections::VecDeque;

use handrail_guard::Fingerprint;
use handrail_hosts::{Host, HostEvent, Reply};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Paths;
use crate::record::Record;

/// More than the events that a session has under way at one time.
const KEPT: usize = 16;
/// A longer reply holds a masked result, which is quicker to make again than to keep.
const MAX_REPLY_BYTES: usize = 4 << 10;

#[derive(Serialize, Deserialize)]
struct Answered {
    event: Fingerprint,
    /// The hooks that have had it. The same bytes through the same hook are a new event.
    hooks: Vec<Host>,
    reply: Option<Value>,
}

/// The reply that another hook gave to these `bytes`, or else that of `answer`.
pub fn answer_once(
    hook: Host,
    sent: &HostEvent,
    bytes: &[u8],
    answer: impl FnOnce() -> Reply,
) -> Reply {
    if sent.host.profile().loads_hooks_of.is_empty() {
        return answer();
    }
    // The lock makes a second hook that runs at the same time wait for the first.
    let name = format!("notes/{}.answered", Fingerprint::of([&sent.event.session.id]));
    let record = Paths::from_env()
        .and_then(|paths| Record::<VecDeque<Answered>>::lock(&paths.state.join(name)));
    let Ok(mut record) = record else { return answer() };

    let event = Fingerprint::of([bytes]);
    let earlier = record.value.iter_mut().find(|it| it.event == event && !it.hooks.contains(&hook));
    let reply = if let Some(earlier) = earlier {
        earlier.hooks.push(hook);
        earlier.reply.clone().map_or(Reply::Silent, Reply::Json)
    } else {
        let reply = answer();
        let kept = match &reply {
            Reply::Silent => None,
            Reply::Json(json) if json.to_string().len() <= MAX_REPLY_BYTES => Some(json.clone()),
            Reply::Json(_) | Reply::Failure(_) => return reply,
        };
        record.value.push_front(Answered { event, hooks: vec![hook], reply: kept });
        record.value.truncate(KEPT);
        reply
    };
    record.save().ok();
    reply
}
