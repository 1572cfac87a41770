//! Looks at the files and repositories of an SSH host, in as few round trips as can be.
//!
//! A check asks many small questions, each depending on the last answer. So it is first rehearsed
//! on a made-up host, and one script answers all that it asked there and all that lies near. The
//! check then runs on those answers. If it needs another, that is fetched and it runs again.

mod facts;
mod rehearsal;
mod script;

use std::hash::{BuildHasher, RandomState};
use std::path::Path;

use handrail_commands::{Machine, Unknown};

use self::facts::Facts;
use self::script::{HOME, Questions};

/// Enough for the longest chain of questions, which finds a branch that was merged by squashing.
const MAX_ROUND_TRIPS: usize = 12;

/// Runs scripts on an SSH host.
pub trait RemoteShell: std::fmt::Debug {
    /// What POSIX text prints there, or `None` if it could not be run in time.
    fn run(&self, script: &str) -> Option<Vec<u8>>;
}

/// See [`Machine::look_at_host`].
pub(crate) fn look(
    shell: &dyn RemoteShell,
    place: &Path,
    check: &mut dyn FnMut(&dyn Machine),
) -> Result<(), Unknown> {
    let place = Path::new(HOME).join(place);
    let mark = format!("look-{:016x}-", RandomState::new().hash_one(&place));
    let mut questions = rehearsal::questions(&place, check);
    let mut facts = Facts::default();
    for _ in 0..MAX_ROUND_TRIPS {
        let script = questions.script(&place, &mark).ok_or(Unknown::Unreadable)?;
        let reply = shell.run(&script).ok_or(Unknown::TooMuch)?;
        let asked: Vec<_> = questions.git.iter().cloned().collect();
        facts.learn(&reply, &mark, &asked).ok_or(Unknown::TooMuch)?;

        check(&facts);
        let missing = facts.missing.take();
        if missing == Questions::default() {
            return Ok(());
        }
        if missing == questions || missing.paths.iter().any(|path| facts.is_hidden(path)) {
            return Err(Unknown::Unreadable);
        }
        questions = missing;
    }
    Err(Unknown::TooMuch)
}
