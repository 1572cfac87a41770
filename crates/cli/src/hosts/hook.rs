//! `handrail hook HOST`. Hosts let a call run when its hook crashes or is slow, so every way of
//! failing ends here in a refusal that the host understands.

use std::io::{self, Read, Write};
use std::panic::{self, UnwindSafe};
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use std::{process, thread};

use handrail_core::{Decision, Finding, MAX_EVENT_BYTES};
use handrail_hosts::{DecodeError, Host, Reply, Request};

use super::leaks;
use super::notes::NoteFiles;

/// Shorter than the timeout that `install` gives a host.
const DEADLINE: Duration = Duration::from_secs(25);
/// More than a host can hold in one string.
const MAX_DISCARDED_BYTES: u64 = 1 << 30;

/// Answers the event on standard input, and exits.
pub fn hook(host: Host) -> ! {
    let exchange = Arc::new(Exchange::new(host));
    let watched = Arc::clone(&exchange);
    // With no thread to spare, an answer without a deadline is still better than none.
    let _ = thread::Builder::new().spawn(move || {
        thread::sleep(DEADLINE);
        let cause = format!("Handrail did not finish within {} seconds.", DEADLINE.as_secs());
        send(watched.refusal("deadline", cause, "Try again, or split the work into smaller calls."))
    });
    send(exchange.answer(io::stdin().lock(), decide))
}

/// The decision about a request, which its host sent as these bytes.
type Decide = fn(Host, &Request, &[u8]) -> Decision;

fn decide(host: Host, request: &Request, bytes: &[u8]) -> Decision {
    let mut decision = handrail_runtime::decide(&request.event, request.settings.as_ref());
    host.carry_over(&request.event, &mut decision, &NoteFiles);
    if let Some(notice) =
        host.transcript_to_review(&request.event, bytes).and_then(|it| leaks::review(host, &it))
    {
        let notices: Vec<_> = decision.to_user.take().into_iter().chain([notice]).collect();
        decision.to_user = Some(notices.join("\n"));
    }
    decision
}

/// As much of one event as has been read, so that a refusal can fit it.
struct Exchange {
    host: Host,
    bytes: OnceLock<Vec<u8>>,
    request: OnceLock<Request>,
}

impl Exchange {
    fn new(host: Host) -> Self {
        Self { host, bytes: OnceLock::new(), request: OnceLock::new() }
    }

    fn answer(&self, input: impl Read + UnwindSafe, decide: Decide) -> Reply {
        panic::catch_unwind(|| self.try_answer(input, decide)).unwrap_or_else(|_| {
            let mend = "Try it another way, and report this as a fault in Handrail.";
            self.refusal("panic", "Handrail crashed on this event.".into(), mend)
        })
    }

    fn try_answer(&self, input: impl Read, decide: Decide) -> Reply {
        const DOCTOR: &str = "The user should run `handrail doctor`.";
        let unreadable = |cause: &dyn std::error::Error, mend| {
            self.refusal("broken-event", format!("Handrail cannot check this: {cause}."), mend)
        };
        let bytes = match read(input) {
            Ok(bytes) => self.bytes.get_or_init(|| bytes),
            Err(error) => return unreadable(&error, DOCTOR),
        };
        match self.host.decode(bytes) {
            Ok(Some(request)) => {
                let request = self.request.get_or_init(|| request);
                self.host.encode(&request.event, decide(self.host, request, bytes))
            }
            Ok(None) => self.host.follow_up(bytes, &NoteFiles),
            Err(error @ (DecodeError::TooLarge | DecodeError::TooManyValues)) => {
                unreadable(&error, "Work in smaller pieces.")
            }
            Err(error) => unreadable(&error, DOCTOR),
        }
    }

    fn refusal(&self, rule: &'static str, cause: String, mend: &str) -> Reply {
        let decision = handrail_runtime::refusal(Finding::error(rule, cause, mend));
        if let Some(request) = self.request.get() {
            return self.host.encode(&request.event, decision);
        }
        let bytes = self.bytes.get().map_or(&[][..], Vec::as_slice);
        self.host.refuse(bytes, &decision.to_agent.unwrap_or_default())
    }
}

/// Reads up to one byte more than the limit.
fn read(mut input: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(8 << 10);
    input.by_ref().take(MAX_EVENT_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > MAX_EVENT_BYTES {
        // A host that meets a closed pipe takes the hook for broken, and ignores its refusal.
        io::copy(&mut input.take(MAX_DISCARDED_BYTES), &mut io::sink())?;
    }
    Ok(bytes)
}

/// Exits with the lock held, so that the host gets the answer or the deadline's, never both.
fn send(reply: Reply) -> ! {
    let mut stdout = io::stdout().lock();
    let code = match reply {
        Reply::Silent => 0,
        Reply::Json(reply) => stdout.write_all(format!("{reply}\n").as_bytes()).map_or(2, |()| 0),
        Reply::Failure(message) => {
            writeln!(io::stderr(), "{message}").ok();
            2
        }
    };
    process::exit(code)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_is_a_refusal() {
        let event = br#"{"hook_event_name":"BeforeTool","tool_name":"glob","tool_input":{}}"#;
        let reply = Exchange::new(Host::Gemini).answer(&event[..], |_, _, _| panic!("a fault"));
        let Reply::Json(reply) = reply else { panic!("{reply:?}") };
        assert_eq!(reply["decision"], "deny");
        assert!(reply["reason"].to_string().contains("Handrail crashed"), "{reply}");
    }
}
