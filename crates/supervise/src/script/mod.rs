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
use words::{Word, contains_any, has_any, words};

/// With one of these, any part of a script may end the whole of it.
const EXIT_WORDS: [&str; 8] =
    ["_exit", "abort", "cancel", "exit", "halt", "kill", "pkill", "unref"];
/// Further ways for a script to end a server of its own.
const STOP_WORDS: [&str; 5] = ["close", "daemon", "shutdown", "stop", "terminate"];
const SIGNAL_WORDS: [&str; 4] = ["Interrupt", "KeyboardInterrupt", "SIGINT", "SIGTERM"];
/// The lines that a signal's handler is taken to have, with the one that names the signal.
const HANDLER_LINES: usize = 4;
/// Calls that serve until they are stopped.
const SERVING_CALLS: [&str; 5] =
    ["_forever(", "app.run(", "run_app(", "uvicorn.run(", "vwait forever"];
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
        let text = without_lines(text, 1, |line| {
            (line.starts_with('#') && !line.starts_with("#!")) || line.starts_with("//")
        });
        // Nobody is going to send those signals.
        let unprompted = without_lines(&text, HANDLER_LINES, |line| has_any(line, &SIGNAL_WORDS));
        let is_exit = |word: Word<'_>| {
            EXIT_WORDS.contains(&word.text) && !word.arguments().starts_with("main(")
        };
        let exits = words(&unprompted).any(is_exit);
        // Tcl's event loop ends when the variable that it waits for is set.
        let ends_loop = unprompted.contains("vwait ") && !unprompted.contains("vwait forever");
        let stops_itself = exits || ends_loop || has_any(&unprompted, &STOP_WORDS);
        let stops_server = has_any(&unprompted, &["shutdown", "stop"]);
        let waits = match waits(&text, syntax, stops_itself, stops_server) {
            Waits::Endless if exits || contains_any(&text, &UNSEEN_EXITS) => Waits::Conditional,
            waits => waits,
        };
        Self { waits, stops_itself, sets_alarm: words(&text).any(|word| word.is_alarm()) }
    }
}

/// Leaves out `count` lines from each one that `is_first` holds for.
fn without_lines(text: &str, count: usize, is_first: impl Fn(&str) -> bool) -> String {
    let mut kept = String::new();
    let mut to_skip = 0;
    for line in text.split_inclusive('\n') {
        if is_first(line.trim_start()) {
            to_skip = count;
        }
        if to_skip == 0 {
            kept.push_str(line);
        } else {
            to_skip -= 1;
        }
    }
    kept
}

fn waits(text: &str, syntax: Syntax, stops_itself: bool, stops_server: bool) -> Waits {
    let all_loops = loops::find(text, syntax);
    // JavaScript sleeps by awaiting a function of the script's own.
    let awaits_timers = has_any(text, &["setTimeout"]);
    let is_sleep = |word: &Word<'_>| word.is_sleep() || (awaits_timers && word.text == "await");
    let sleeps: Vec<Word<'_>> = words(text).filter(is_sleep).collect();
    let waits_in = |one: &&Loop| {
        one.has_deadline || sleeps.iter().any(|sleep| one.span.contains(&sleep.start))
    };
    let loops: Vec<&Loop> = all_loops.iter().filter(waits_in).collect();
    // Then a loop before it was only a warm-up.
    let serves_after =
        |one: &Loop| contains_any(&text[one.span.end..], &SERVING_CALLS) && !stops_server;

    let Some(last) = loops.last() else {
        // A loop may still call a function that sleeps.
        if sleeps.is_empty() || all_loops.iter().any(|one| one.bound != Bound::Count) {
            return Waits::Unknown;
        }
        let may_count = |one: &Loop| (one.counts_numbers || stops_itself) && !serves_after(one);
        return if all_loops.iter().any(may_count) { Waits::Counted } else { Waits::Once };
    };
    let has = |bound| loops.iter().any(|one| one.bound == bound);
    // A heartbeat is started before the real work, so the last loop decides.
    if last.bound == Bound::Count && !has(Bound::Condition) && !serves_after(last) {
        return Waits::Counted;
    }
    let is_outside = |word: &Word<'_>| !loops.iter().any(|one| one.span.contains(&word.start));
    let others: Vec<Word<'_>> =
        words(text).filter(Word::may_wait_long).filter(is_outside).collect();
    if stops_itself && others.iter().any(Word::is_timer) {
        Waits::Counted
    } else if has(Bound::Count) || !others.is_empty() {
        Waits::Unknown
    } else if has(Bound::Condition) || catches_errors(&text[last.span.end..]) {
        Waits::Conditional
    } else {
        Waits::Endless
    }
}

/// A loop that is followed by a handler may be meant to end with an error.
fn catches_errors(text: &str) -> bool {
    let is_handler = |line: &str| has_any(line, &["catch", "except", "rescue"]);
    text.lines().any(|line| is_handler(line) && !has_any(line, &SIGNAL_WORDS))
}
