//! A hook's exchange with its host: read an event, decide, reply.
//!
//! Hosts let a call run when its hook crashes or is slow, so every way of failing ends here in a
//! refusal that the host understands.

mod deadline;
mod duplicates;
mod leaks;
mod notes;
mod output;

use std::cell::OnceCell;
use std::io::{self, BufRead, Read};
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::process;

use handrail_core::{Decision, Finding, MAX_EVENT_BYTES, Stage};
use handrail_guard::{failed, refusal, report};
use handrail_hosts::{Host, HostEvent, Message, Reply};
use handrail_redact::Redactor;

use self::deadline::{Deadline, RETRY, TOO_LATE};
use self::notes::NoteFiles;
use self::output::Output;
use crate::{ConfigFile, Paths, Runtime};

/// One byte more than an event may have.
const READ_LIMIT: u64 = MAX_EVENT_BYTES as u64 + 1;
/// More than a host can hold in one string.
const MAX_DISCARDED_BYTES: u64 = 1 << 30;

/// Answers the one event in `input`, and exits.
pub fn answer_event(host: Host, input: impl Read) -> ! {
    let exchange = Exchange::new(host);
    Output::from(exchange.answer(|| read_event(input), decide)).send_and_exit()
}

/// Answers each line of `input` with a line, which spares a plugin a process for each event.
/// Nothing is kept from one event to the next.
pub fn answer_lines(host: Host, mut input: impl BufRead) -> ! {
    while input.fill_buf().is_ok_and(|waiting| !waiting.is_empty()) {
        let reply = Exchange::new(host).answer(|| read_line(&mut input), decide);
        let is_last = !matches!(reply, Reply::Json(_));
        let output = Output::from(reply);
        if is_last || output.send().is_err() {
            output.send_and_exit();
        }
    }
    process::exit(0)
}

fn decide(sent: &HostEvent) -> Decision {
    let stage = &sent.event.stage;
    let mut decision = match Runtime::open_in(sent.event.cwd.as_deref(), sent.settings.as_slice()) {
        Ok(runtime) => {
            let mut decision = runtime.decide(&sent.event);
            leaks::review(&runtime, sent, &mut decision);
            runtime.note_bounded_call(sent, &decision);
            decision
        }
        Err(error) if matches!(stage, Stage::Input { .. }) && !may_have_input_rules() => {
            report(Decision::default(), &error.finding())
        }
        Err(error) => failed(stage, &error.finding()),
    };
    sent.carry_over(&mut decision, &NoteFiles);
    decision
}

fn mask_attachment(cwd: Option<&Path>, text: &str) -> Option<String> {
    let redactor = match Runtime::open() {
        Ok(runtime) if !runtime.config().builtins.redact_output => return None,
        Ok(runtime) => runtime.redactor_for(cwd.unwrap_or(Path::new(".")), ""),
        // The events that follow tell of the broken config.
        Err(_) => Redactor::new(),
    };
    let masked = redactor.text(text);
    (masked.masks > 0).then(|| masked.value.into_owned())
}

/// A broken config stops the person's own messages only if it could hold a rule about them.
fn may_have_input_rules() -> bool {
    let file = Paths::from_env().and_then(|paths| ConfigFile::read(&paths.config));
    file.map_or(true, |file| file.text.is_some_and(|text| text.contains("input")))
}

/// As much of one event as has been read, so that a refusal can fit it.
struct Exchange {
    host: Host,
    bytes: OnceCell<Vec<u8>>,
    event: OnceCell<Box<HostEvent>>,
}

impl Exchange {
    fn new(host: Host) -> Self {
        Self { host, bytes: OnceCell::new(), event: OnceCell::new() }
    }

    fn answer(
        &self,
        read: impl FnOnce() -> io::Result<Vec<u8>>,
        decide: fn(&HostEvent) -> Decision,
    ) -> Reply {
        let _deadline = Deadline::start(Reply::Failure(format!("{TOO_LATE} {RETRY}")).into());
        panic::catch_unwind(AssertUnwindSafe(|| self.try_answer(read(), decide))).unwrap_or_else(|_| {
            let mend = "Try a simpler form of the call, and tell the user, who can report this as a bug.";
            self.refuse(&Finding::error("internal-error", "Handrail failed while checking this.", mend))
        })
    }

    fn try_answer(&self, input: io::Result<Vec<u8>>, decide: fn(&HostEvent) -> Decision) -> Reply {
        let bytes = match input {
            Ok(bytes) => self.bytes.get_or_init(|| bytes),
            Err(error) => {
                return self.refuse_unread(&error, "The user should run `handrail doctor`.");
            }
        };
        match self.host.decode(bytes) {
            Ok(Message::Guarded(sent)) => {
                let sent = self.event.get_or_init(|| sent);
                let late = failed(&sent.event.stage, &Finding::error("deadline", TOO_LATE, RETRY));
                Deadline::refuse_with(sent.reply(late).into());
                duplicates::answer_once(self.host, sent, bytes, || sent.reply(decide(sent)))
            }
            Ok(Message::Side(sent)) => sent.reply(&NoteFiles, &mask_attachment),
            Err(error) => self.refuse_unread(&error, error.mend()),
        }
    }

    fn refuse_unread(&self, cause: &dyn std::error::Error, mend: &str) -> Reply {
        let why = format!("Handrail cannot check this: {cause}.");
        self.refuse(&Finding::error("broken-event", why, mend))
    }

    fn refuse(&self, finding: &Finding) -> Reply {
        if let Some(sent) = self.event.get() {
            return sent.reply(failed(&sent.event.stage, finding));
        }
        let bytes = self.bytes.get().map_or(&[][..], Vec::as_slice);
        self.host.refuse(bytes, &refusal(finding).to_agent.unwrap_or_default())
    }
}

fn read_event(mut input: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(8 << 10);
    input.by_ref().take(READ_LIMIT).read_to_end(&mut bytes)?;
    if bytes.len() > MAX_EVENT_BYTES {
        // A host that meets a closed pipe takes the hook for broken, and ignores its refusal.
        io::copy(&mut input.take(MAX_DISCARDED_BYTES), &mut io::sink())?;
    }
    Ok(bytes)
}

/// A line that is too long is refused, which ends the process, so its rest is never read.
fn read_line(input: impl BufRead) -> io::Result<Vec<u8>> {
    let mut line = Vec::new();
    input.take(READ_LIMIT).read_until(b'\n', &mut line)?;
    Ok(line)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_is_a_refusal() {
        let event = br#"{"hook_event_name":"BeforeTool","tool_name":"glob","tool_input":{}}"#;
        let exchange = Exchange::new("gemini".parse().unwrap());
        let reply = exchange.answer(|| Ok(event.to_vec()), |_| panic!("a fault"));
        let Reply::Json(reply) = reply else { panic!("{reply:?}") };
        assert_eq!(reply["decision"], "deny");
        assert!(reply["reason"].to_string().contains("Handrail failed"), "{reply}");
    }
}
