//! The shell's parent, which sees the command through to its end.

use std::cell::OnceCell;
use std::fs::File;
use std::io;
use std::os::fd::BorrowedFd;
use std::os::unix::net::UnixStream;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::Command;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::process::Signal;

use super::note;
use super::output::Output;
use super::pace::Pace;
use super::report::{Ending, Report};
use super::session::{Caller, Session};
use super::shell::{Shell, cancels};
use super::sys::{self, Signals};
use super::terminal::{Keyboard, TerminalUse};
use super::watch::Watch;
use crate::classify::KNOWN_CAUSE_WAIT;
use crate::inspect::own_cpu;
use crate::sample::Audience;
use crate::tree::Tree;
use crate::{GIVEN_BACK, Intervention, Job, Jobs, Stuck, Supervision};

/// How long a caller that has cancelled gets to read the last output.
const LAST_READ: Duration = Duration::from_millis(500);

enum Phase {
    /// The caller waits for the front, which is at the other end of this link.
    Call(UnixStream),
    /// The call has ended with the shell, but a process left behind still holds the output.
    Lingering {
        since: Instant,
    },
    /// The command goes on without the caller; with no record, if none could be written.
    Job(Option<Job>),
    Done,
}

impl Phase {
    fn link(&self) -> Option<&UnixStream> {
        if let Self::Call(link) = self { Some(link) } else { None }
    }
}

pub(super) struct Keeper<'a> {
    supervision: &'a Supervision<'a>,
    caller: Caller,
    session: OnceCell<Session>,
    signals: Signals,
    phase: Phase,
    tree: Tree,
    shell: Shell,
    output: Output<'a>,
    keyboard: Option<Keyboard>,
    watch: Option<Watch<'a>>,
    pace: Pace,
    next_look: Instant,
    is_cancelled: bool,
}

impl<'a> Keeper<'a> {
    /// Starts `shell`, or tells the front that it could not.
    pub fn start(
        shell: &mut Command,
        supervision: &'a Supervision<'a>,
        caller: Caller,
        terminal_use: &TerminalUse,
        link: UnixStream,
        signals: Signals,
    ) -> Option<Self> {
        let Ok((shell, output, keyboard)) = Shell::spawn(shell, supervision, terminal_use) else {
            Report { ending: Ending::NotStarted, keeper_stays: false }.send(&link);
            return None;
        };
        let start = Instant::now();
        Some(Self {
            supervision,
            caller,
            session: OnceCell::new(),
            signals,
            phase: Phase::Call(link),
            tree: Tree::new(shell.pid),
            shell,
            output,
            keyboard,
            watch: Some(Watch::new(supervision.text, start)),
            pace: Pace::new(start),
            next_look: start + Pace::SHORTEST_PAUSE,
            is_cancelled: false,
        })
    }

    pub fn run(mut self) {
        while !matches!(self.phase, Phase::Done) {
            self.wait_for_event();
            self.output.pump();
            match (&self.phase, self.shell.ending) {
                (Phase::Call(_), Some(ending)) => self.end_call(ending),
                (Phase::Lingering { .. } | Phase::Job(_), _) if self.is_cancelled => self.stop(),
                (Phase::Lingering { .. }, _) if !self.output.is_open() => return,
                (Phase::Job(_), Some(ending)) if !self.output.is_open() => self.record_end(ending),
                _ => {}
            }
            if Instant::now() >= self.next_look {
                self.look_within_budget();
            }
        }
    }

    fn wait_for_event(&mut self) {
        let link = self.phase.link();
        let keys = self.keyboard.as_ref().and_then(Keyboard::interest);
        let has_keys = keys.is_some();
        let mut fds = vec![PollFd::new(&self.signals.readable, PollFlags::IN)];
        fds.extend(link.map(|link| PollFd::new(link, PollFlags::IN)));
        fds.extend(keys);
        fds.extend(self.output.interests());
        let deadline = self.output.deadline().map_or(self.next_look, |at| at.min(self.next_look));
        let timeout = deadline.saturating_duration_since(Instant::now()).try_into().ok();
        poll(&mut fds, timeout.as_ref()).ok();

        let mut ready = fds.iter().map(|fd| !fd.revents().is_empty());
        let has_signals = ready.next() == Some(true);
        let front_has_gone = link.is_some() && ready.next() == Some(true);
        let keys_are_ready = has_keys && ready.next() == Some(true);
        if has_signals {
            self.handle_signals();
        }
        if keys_are_ready && let Some(keyboard) = &mut self.keyboard {
            keyboard.pass_on();
        }
        // Only `SIGKILL` ends the front unasked: the host's cancel, or its time limit.
        if front_has_gone {
            self.output.divert(None);
            self.tree.kill();
            self.phase = Phase::Done;
        }
    }

    fn handle_signals(&mut self) {
        for arrival in self.signals.take() {
            match arrival.signal {
                Signal::CHILD => self.shell.reap(),
                Signal::WINCH if self.keyboard.is_some() => self.output.copy_terminal_size(),
                signal => {
                    self.is_cancelled |= cancels(signal);
                    self.shell.forward(signal);
                }
            }
        }
    }

    /// Ends the call as the shell has ended.
    fn end_call(&mut self, ending: Ending) {
        self.keyboard = None;
        self.drain();
        if self.output.transcript.has_masked {
            (self.supervision.record)(Intervention::Masked);
        }
        if self.is_cancelled {
            self.output.divert(None);
        }
        let keeper_stays =
            if self.is_cancelled { !self.tree.living().is_empty() } else { self.output.is_open() };
        if keeper_stays {
            // The owner is found among the front's ancestors, so this must be done before it exits.
            self.session();
            self.output.outlive_caller();
            self.next_look = Instant::now();
        }
        let next =
            if keeper_stays { Phase::Lingering { since: Instant::now() } } else { Phase::Done };
        self.report(Report { ending, keeper_stays }, next);
    }

    fn report(&mut self, report: Report, next: Phase) {
        if let Phase::Call(link) = std::mem::replace(&mut self.phase, next) {
            report.send(&link);
        }
        if report.keeper_stays {
            sys::close_inherited();
        }
    }

    fn look_within_budget(&mut self) {
        let (started, cpu) = (Instant::now(), own_cpu());
        self.look();
        // Without `/proc`, the cost is in the programs that a look starts.
        let cost = if cfg!(target_os = "linux") {
            own_cpu().saturating_sub(cpu)
        } else {
            started.elapsed()
        };
        let deadline = match self.phase {
            Phase::Call(_) => self.watch.as_ref().and_then(Watch::verdict_due),
            Phase::Lingering { since } => Some(since + KNOWN_CAUSE_WAIT),
            Phase::Job(_) | Phase::Done => None,
        };
        self.next_look = self.pace.next_look(Instant::now(), cost, deadline);
    }

    fn look(&mut self) {
        match self.phase {
            Phase::Call(_) if self.supervision.ends_with_caller && self.session().is_over() => {
                self.stop();
            }
            Phase::Call(_) => {
                if let Some(stuck) = self.find_stuck() {
                    self.give_back(&stuck);
                }
            }
            // Where the host collects output in a file, this never becomes a job, but it ends like one.
            Phase::Lingering { .. }
                if self.supervision.ends_with_caller
                    && self.gives_back()
                    && self.session().is_over() =>
            {
                self.stop();
            }
            Phase::Lingering { since } => {
                if since.elapsed() >= KNOWN_CAUSE_WAIT
                    && self.output.may_block_caller()
                    && !self.output.is_backed_up()
                    && self.gives_back()
                    && let Some(holder) = self.tree.living().pop()
                {
                    self.give_back(&Stuck::HeldOutput { program: holder.program().to_owned() });
                }
            }
            Phase::Job(_) if self.session().is_over() => self.stop(),
            Phase::Job(_) => {
                let has_ended = self.shell.ending.is_some() && !self.output.is_open();
                if has_ended && self.tree.living().is_empty() {
                    self.phase = Phase::Done;
                }
            }
            Phase::Done => {}
        }
    }

    fn find_stuck(&mut self) -> Option<Stuck> {
        if !self.gives_back() || self.output.is_backed_up() {
            return None;
        }
        let audience = match &self.keyboard {
            Some(keyboard) if keyboard.was_used => Audience::Present,
            Some(_) => Audience::Terminal,
            None => Audience::Nobody,
        };
        // A fault in watching must not take the command down with it.
        let mut watch = self.watch.take()?;
        let look = || watch.look(&mut self.tree, &mut self.output.transcript.tail, audience);
        let stuck = catch_unwind(AssertUnwindSafe(look)).ok()?;
        self.watch = Some(watch);
        stuck
    }

    fn gives_back(&self) -> bool {
        (self.supervision.gives_back)() && self.session() != Session::Sandboxed
    }

    fn session(&self) -> Session {
        *self.session.get_or_init(|| self.caller.session())
    }

    /// Tells the caller what was seen, lets it go, and keeps the command as a job.
    fn give_back(&mut self, stuck: &Stuck) {
        self.keyboard = None;
        self.drain();
        let command = self.output.mask(self.supervision.text);
        let owner = self.session().owner();
        let printed = self.output.transcript.tail.text();
        let create = |jobs: Jobs| jobs.create(command, stuck.to_string(), owner, printed).ok();
        let (job, log) = (self.supervision.jobs)().and_then(create).unzip();
        let note = note::write(stuck, job.as_ref(), printed, self.supervision);
        self.output.add_note(&note);
        (self.supervision.record)(Intervention::GaveBack(stuck));
        self.drain();
        self.output.divert(log);
        release_standard_streams().ok();
        self.report(
            Report { ending: Ending::Exited(GIVEN_BACK), keeper_stays: true },
            Phase::Job(job),
        );
    }

    fn record_end(&mut self, ending: Ending) {
        if let Phase::Job(Some(job)) = &mut self.phase {
            job.record_end(ending.code());
        }
    }

    /// Ends every process of the command.
    fn stop(&mut self) {
        self.tree.stop(|| {
            self.output.drain(|_| false);
            self.shell.reap();
        });
        self.output.drain(|_| false);
        self.shell.reap();
        let ending = self.shell.ending.unwrap_or(Ending::Signalled(9));
        self.record_end(ending);
        self.report(Report { ending, keeper_stays: false }, Phase::Done);
    }

    /// Passes on all output so far. A slow caller is waited for, unless it has cancelled or gone.
    fn drain(&mut self) {
        let link = self.phase.link();
        self.output.drain(|sink: BorrowedFd<'_>| {
            loop {
                let mut fds = vec![
                    PollFd::from_borrowed_fd(sink, PollFlags::OUT),
                    PollFd::new(&self.signals.readable, PollFlags::IN),
                ];
                fds.extend(link.map(|link| PollFd::new(link, PollFlags::IN)));
                let patience = if self.is_cancelled { LAST_READ.try_into().ok() } else { None };
                let has_timed_out = poll(&mut fds, patience.as_ref()) == Ok(0);
                if !fds[0].revents().is_empty() {
                    return true;
                }
                if has_timed_out || fds.get(2).is_some_and(|link| !link.revents().is_empty()) {
                    return false;
                }
                self.is_cancelled |=
                    self.signals.take().iter().any(|arrival| cancels(arrival.signal));
                self.shell.reap();
            }
        });
    }
}

/// Closes the caller's streams, so that a caller that reads them to the end gets there.
fn release_standard_streams() -> io::Result<()> {
    let null = File::options().read(true).write(true).open("/dev/null")?;
    rustix::stdio::dup2_stdin(&null)?;
    rustix::stdio::dup2_stdout(&null)?;
    Ok(rustix::stdio::dup2_stderr(&null)?)
}
