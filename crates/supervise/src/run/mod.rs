//! Starts the front and the keeper.

mod front;
mod keeper;
mod news;
mod note;
mod output;
mod pace;
mod relay;
mod report;
mod session;
mod shell;
mod sys;
mod tail;
mod terminal;
mod watch;

use std::os::unix::net::UnixStream;
use std::process::{self, Command, ExitCode};

use keeper::Keeper;
use session::Caller;
use sys::Fork;
use terminal::TerminalUse;

use crate::Supervision;

/// Runs `shell` to its end or until it is given back. Returns none if it was never started.
pub(crate) fn supervised(shell: &mut Command, supervision: &Supervision<'_>) -> Option<ExitCode> {
    #[cfg(target_os = "linux")]
    blank_arguments();
    let caller = Caller::of_this_process();
    let (front_link, keeper_link) = UnixStream::pair().ok()?;
    let terminal_use = TerminalUse::take();
    match sys::fork().ok()? {
        (Fork::Front { keeper }, signals) => {
            drop(keeper_link);
            front::stand_in(keeper, &front_link, &signals, terminal_use)
        }
        (Fork::Keeper, signals) => {
            drop(front_link);
            if let Some(keeper) =
                Keeper::start(shell, supervision, caller, &terminal_use, keeper_link, signals)
            {
                keeper.run();
            }
            // Without dropping `terminal_use`: the terminal is the front's to restore.
            process::exit(0)
        }
    }
}

/// Takes the command's text out of this process's own command line.
///
/// Otherwise `pgrep -f app.py` would find the supervisor, and `pkill -f app.py` would stop it.
#[cfg(target_os = "linux")]
fn blank_arguments() -> Option<()> {
    use std::fs::{self, OpenOptions};
    use std::os::unix::fs::FileExt;

    let row = fs::read("/proc/self/stat").ok()?;
    let row = String::from_utf8_lossy(&row);
    // `arg_start` and `arg_end` are fields 48 and 49, and field 3 follows the name.
    let mut fields = row.rsplit_once(") ")?.1.split(' ').skip(48 - 3);
    let start: u64 = fields.next()?.parse().ok()?;
    let end: u64 = fields.next()?.parse().ok()?;
    let mut line = b"handrail\0run".to_vec();
    line.resize(end.checked_sub(start)?.try_into().ok()?, 0);
    OpenOptions::new().write(true).open("/proc/self/mem").ok()?.write_all_at(&line, start).ok()
}
