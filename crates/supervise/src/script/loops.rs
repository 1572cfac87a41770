//! Finds the loops of a script, and what ends each.

use std::ops::Range;

use super::Syntax;
use super::words::{Word, contains_any, has_any, words};

const LEAVING_WORDS: [&str; 9] =
    ["assert", "break", "die", "exit", "goto", "raise", "return", "throw", "yield"];
/// Perl's way out, and calls that fail when there is nothing left.
const LEAVING_CODE: [&str; 7] =
    ["last;", "last if", "last unless", "last }", "next(", ".pop", "_nowait("];
const SHELL_COMPARISONS: [&str; 9] =
    [" < ", "<=", ">=", " == ", " -lt ", " -le ", " -gt ", " -ge ", " -eq "];
const COUNTERS: [&str; 12] =
    ["++", "(--", "--)", "--;", "+= 1", "+=1", "-= 1", "+ 1)", "+1)", "- 1)", "-1))", "incr "];
const CLOCKS: [&str; 8] =
    ["SECONDS", "date +%s", "deadline", "elapsed", "monotonic", ".now", ".time()", "TimeMillis"];
/// A script with more loops than this is no small one, and its first loops say enough.
const MAX_LOOPS: usize = 256;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Bound {
    /// A count, a list or a deadline.
    Count,
    Condition,
    None,
}

#[derive(Debug)]
pub(super) struct Loop {
    /// Its head and body.
    pub span: Range<usize>,
    pub bound: Bound,
    /// It runs through numbers, rather than through a list.
    pub counts_numbers: bool,
    /// It looks at a clock, so it takes time even if it never sleeps.
    pub has_deadline: bool,
}

/// The loops of `text`, in order. Timers that repeat count as loops.
pub(super) fn find(text: &str, syntax: Syntax) -> Vec<Loop> {
    words(text).filter_map(|word| parse(text, word, syntax)).take(MAX_LOOPS).collect()
}

fn parse(text: &str, word: Word<'_>, syntax: Syntax) -> Option<Loop> {
    let head = head(word)?;
    let length = match syntax {
        Syntax::Shell => shell_length(word.after),
        Syntax::Braces => Some(bracketed_length(word.after)),
        Syntax::Indentation => Some(indented_length(word)),
    };
    // The statement may come first, as in `sleep 1 until -e $file`.
    let statement = word.before.rsplit([';', '{', '&', '|']).next().unwrap_or_default();
    let end = word.start + word.text.len() + length.unwrap_or(0);
    let span = word.start - statement.len()..end;
    let body = &text[span.clone()];

    let has_way_out = match head {
        Head::Count | Head::Condition => true,
        Head::Forever => may_leave(body),
        Head::Interval => has_any(text, &["clearInterval"]) || has_any(body, &["exit"]),
        Head::Function(name) => {
            if !calls_itself_later(word.after.get(..length?)?, name) {
                return None;
            }
            has_any(body, &["if", "unless"]) || contains_any(body, &["?", "&&", "||"])
        }
    };
    let first_line = body.lines().next().unwrap_or_default();
    let has_limit = match head {
        Head::Count => false,
        Head::Condition if compares(first_line, syntax) => true,
        Head::Condition | Head::Forever => may_leave(body) && compares(body, syntax),
        Head::Interval => has_any(body, &["clearInterval", "exit"]) && compares(body, syntax),
        Head::Function(_) => has_way_out && compares(body, syntax),
    };
    let has_deadline = has_limit && contains_any(body, &CLOCKS);
    let has_counter = has_limit && contains_any(body, &COUNTERS);
    let empties_list = head == Head::Condition && contains_any(body, &[".pop", ".shift("]);
    let bound = if head == Head::Count || has_deadline || has_counter || empties_list {
        Bound::Count
    } else if has_way_out {
        Bound::Condition
    } else {
        Bound::None
    };
    let counts_numbers = contains_any(first_line, &["range(", "seq ", "..", "++", ".times"]);
    Some(Loop { span, bound, counts_numbers, has_deadline })
}

/// How a loop starts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Head<'a> {
    Count,
    Condition,
    Forever,
    Interval,
    /// A function of this name, which is a loop if it sets a timer for itself.
    Function(&'a str),
}

fn head(word: Word<'_>) -> Option<Head<'_>> {
    let rest = word.after.trim_start_matches([' ', '(', '{']);
    let mut following = words(rest).take_while(|next| next.before.len() == next.start);
    let first = following.next().filter(|first| first.start == 0);
    let first_text = first.map_or("", |first| first.text);
    match word.text {
        "while" if rest.starts_with(':') || first.is_some_and(is_true) => Some(Head::Forever),
        "while" if matches!(first_text, "read" | "IFS") => Some(Head::Count),
        "while" | "until" => Some(Head::Condition),
        "loop" if first_text == "do" || word.after.starts_with(" {") => Some(Head::Forever),
        "for" if rest.starts_with(";;") || rest.starts_with("; ;") => Some(Head::Forever),
        "for" | "foreach" => {
            let line = rest.lines().next().unwrap_or_default();
            if contains_any(line, &["count(", "cycle(", "iter(", ";;", "; ;"]) {
                return Some(Head::Condition);
            }
            // The word is also common in messages.
            let is_loop = word.after.trim_start().starts_with(['(', '{', '$'])
                || first_text == "my"
                || first.is_some_and(|first| first.after.starts_with(".."))
                || following.take(2).any(|next| next.text == "in");
            is_loop.then_some(Head::Count)
        }
        "times" | "each" | "upto" | "downto" if word.before.ends_with('.') => Some(Head::Count),
        "setInterval" => Some(Head::Interval),
        "def" | "function" | "proc" | "sub" if first.is_some() => Some(Head::Function(first_text)),
        _ => None,
    }
}

/// Whether `word` is the whole of a condition that always holds.
fn is_true(word: Word<'_>) -> bool {
    let rest = word.after.trim_start_matches(' ');
    matches!(word.text, "true" | "True" | "1")
        && (rest.is_empty()
            || rest.starts_with([')', '}', ':', ';', '\n'])
            || rest.starts_with("do"))
}

fn calls_itself_later(function: &str, name: &str) -> bool {
    let names_it = |timer: Word<'_>| {
        has_any(timer.after.split([';', '\n', '}']).next().unwrap_or_default(), &[name])
    };
    words(function).filter(|word| word.is_sleep() && word.text != name).any(names_it)
}

fn compares(code: &str, syntax: Syntax) -> bool {
    if syntax == Syntax::Shell {
        // Elsewhere in a shell, `>` is a redirection.
        return contains_any(code, &SHELL_COMPARISONS)
            || (code.contains("((") && code.contains(" > "));
    }
    contains_any(&code.replace("=>", "").replace("->", ""), &["<", ">", "=="])
}

fn may_leave(body: &str) -> bool {
    has_any(body, &LEAVING_WORDS)
        || contains_any(body, &LEAVING_CODE)
        || words(body).any(|word| word.is_time_limit())
}

/// Up to the `done` that matches the first `do`.
fn shell_length(text: &str) -> Option<usize> {
    let mut depth = 0_u32;
    for word in words(text) {
        let before = word.before.trim_end();
        let starts_command = before.is_empty() || before.ends_with([';', '&', ')']);
        match word.text {
            "do" if starts_command => depth += 1,
            "done" if starts_command && depth <= 1 => return Some(word.start),
            "done" if starts_command => depth -= 1,
            _ => {}
        }
    }
    None
}

/// Up to the end of the statement: its last block, or else a semicolon or a line's end.
fn bracketed_length(text: &str) -> usize {
    let mut depth = 0_u32;
    for (index, c) in text.char_indices() {
        match c {
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' if depth == 0 => return index,
            ')' | ']' | '}' => depth -= 1,
            _ => {}
        }
        let may_end = depth == 0 && matches!(c, ';' | '\n' | '}');
        if may_end && !text[index + 1..].trim_start().starts_with('{') {
            return index;
        }
    }
    text.len()
}

/// The rest of the line, and the lines below that are indented further.
fn indented_length(word: Word<'_>) -> usize {
    let indentation = |line: &str| line.len() - line.trim_start().len();
    let own = indentation(word.before);
    let mut lines = word.after.split_inclusive('\n');
    let first = lines.next().map_or(0, str::len);
    let body = lines.take_while(|line| line.trim().is_empty() || indentation(line) > own);
    first + body.map(str::len).sum::<usize>()
}
