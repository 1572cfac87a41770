//! Loops that wait for a process to end, with a search that always finds the waiting shell itself.
//!
//! A host starts a call as `bash -c TEXT`, so the shell's own command line holds the pattern.

use crate::line::{CommandLine, Place, Step};

pub(super) const DOES: &str =
    "keeps a loop going for ever, since its pattern also matches the shell that runs the loop";
pub(super) const INSTEAD: &str = "Wait for the process id instead. Or, in a call that does not name \
    the program elsewhere, put the pattern's first letter in brackets: `pgrep -f '[n]ame'`.";

/// Whether a loop goes on for as long as `step` finds a process, and it always will.
pub(super) fn finds_itself(line: &CommandLine<'_>, step: &Step) -> bool {
    if !step.context.sustains_loop {
        return false;
    }
    let matches_own_text = step
        .operands()
        .first()
        .is_some_and(|pattern| pattern.is_literal() && matches(&pattern.text, &line.call.command));
    match step.name.as_str() {
        "pgrep" => {
            // On macOS it leaves out its ancestors, and the text of a file is on no command line.
            let sees_shell = (!cfg!(target_os = "macos") || step.context.place != Place::Here)
                && step.context.source.is_none();
            let is_narrowed = step.has_any("-x --exact -A --ignore-ancestors -v -P -F -t");
            matches_own_text && sees_shell && step.has_any("-f --full") && !is_narrowed
        }
        "grep" | "egrep" => {
            let mut upstream = line.upstream(&step.context);
            let lists_arguments = upstream.next().is_some_and(|ps| {
                let is_full = |word: &str| matches!(word, "aux" | "auxww" | "ax" | "-ef" | "-aux");
                ps.name == "ps" && ps.words.iter().any(|word| is_full(&word.text))
            });
            matches_own_text && lists_arguments && !step.has_any("-v -x")
        }
        _ => false,
    }
}

/// Whether `pattern`, which is part of `text`, surely matches it.
fn matches(pattern: &str, text: &str) -> bool {
    const SPECIAL: [char; 5] = ['[', '^', '$', '\\', '+'];
    // `[n]ame` does not match itself, but the line may also have started `name`.
    match pattern.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        Some((letter, rest)) if letter.len() == 1 && !rest.contains(SPECIAL) => {
            text.contains(&format!("{letter}{rest}"))
        }
        _ => !pattern.contains(SPECIAL),
    }
}
