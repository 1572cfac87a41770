//! What a script's text says about its waits.
//!
//! To the system, `while True: sleep(1)` and `for _ in range(90): sleep(1)` look the same. The text
//! tells them apart. It is read loosely, by words that most languages share, and only ever decides
//! about a process that is already seen to do nothing but wait.

mod loops;
#[cfg(test)]
mod tests;
mod words;

use loops::{Bound, Loop};
use words::{Word, has_any, words};

/// With one of these, any part of a script may end the whole of it.
const EXIT_WORDS: [&str; 8] =
    ["_exit", "abort", "cancel", "exit", "halt", "kill", "pkill", "unref"];
/// Further ways for a script to end a server of its own.
const STOP_WORDS: [&str; 6] = ["close", "daemon", "shutdown", "stop", "terminate", "vwait"];
/// Shells that end at the first failure, and code that is not in the text.
const UNSEEN_EXITS: [&str; 7] =
    ["set -e", "errexit", "sh -e", "require('.", "require(\".", "from '.", "from \"."];

/// How a language marks the end of a loop.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    /// With `done`.
    Shell,
    /// With a closing brace.
    Braces,
    /// By indentation, as Python must and Ruby does.
    Indentation,
}

/// What is known from a script's text. The default is for a program that has none.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Script {
    /// Where its sleeps and timers are.
    pub waits: Waits,
    /// It has code to close a server or to exit, other than on a signal.
    pub stops_itself: bool,
    /// It sets an alarm, which the system does not show.
    pub sets_alarm: bool,
}

/// Where a script's sleeps and timers are.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Waits {
    /// It has none, or some of each kind.
    #[default]
    Unknown,
    /// In no loop.
    Once,
    /// In loops that end after a count or at a deadline.
    Counted,
    /// In loops that end only when something happens.
    Conditional,
    /// In loops that nothing ends.
    Endless,
}

impl Script {
    /// Reads `text`.
    pub fn read(text: &str, syntax: Syntax) -> Self {
        let is_comment = |line: &&str| {
            let line = line.trim_start();
            (line.starts_with('#') && !line.starts_with("#!")) || line.starts_with("//")
        };
        let lines: Vec<&str> = text.lines().filter(|line| !is_comment(line)).collect();
        let text = lines.join("\n");
        let exits = has_any(&text, &EXIT_WORDS);
        let handles_signals = has_any(&text, &["SIGINT", "SIGTERM", "KeyboardInterrupt"]);
        let has_unseen_exit = UNSEEN_EXITS.iter().any(|part| text.contains(part));
        let waits = match waits(&text, syntax) {
            Waits::Endless if exits || has_unseen_exit => Waits::Conditional,
            waits => waits,
        };
        Self {
            waits,
            stops_itself: (exits || has_any(&text, &STOP_WORDS)) && !handles_signals,
            sets_alarm: words(&text).any(|word| word.is_alarm()),
        }
    }
}

fn waits(text: &str, syntax: Syntax) -> Waits {
    let all_loops = loops::find(text, syntax);
    let sleeps: Vec<Word<'_>> = words(text).filter(Word::is_sleep).collect();
    let waits_in = |one: &&Loop| sleeps.iter().any(|sleep| one.span.contains(&sleep.start));
    let loops: Vec<&Loop> = all_loops.iter().filter(waits_in).collect();
    let Some(last) = loops.last() else {
        return if sleeps.is_empty() { Waits::Unknown } else { waits_in_functions(&all_loops) };
    };

    let has = |bound| loops.iter().any(|one| one.bound == bound);
    // A heartbeat is started before the real work, and a warm-up comes before the endless loop.
    if last.bound == Bound::Count && !has(Bound::Condition) {
        return Waits::Counted;
    }
    let is_outside = |word: &Word<'_>| !loops.iter().any(|one| one.span.contains(&word.start));
    let has_other_wait = words(text).any(|word| word.may_wait_long() && is_outside(&word));
    if has(Bound::Count) || has_other_wait {
        Waits::Unknown
    } else if has(Bound::Condition) {
        Waits::Conditional
    } else {
        Waits::Endless
    }
}

/// No sleep is in a loop, but one of `loops` may call a function that sleeps.
fn waits_in_functions(loops: &[Loop]) -> Waits {
    if loops.iter().any(|one| one.bound != Bound::Count) {
        Waits::Unknown
    } else if loops.iter().any(|one| one.counts_numbers) {
        Waits::Counted
    } else {
        Waits::Once
    }
}
