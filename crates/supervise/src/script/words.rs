//! The words of a script, and which of them wait.

/// Calls that wait for the time that they are given.
const SLEEP_WORDS: [&str; 3] = ["setInterval", "sleep", "usleep"];
/// Calls that have something done after that time, and return at once.
const TIMER_WORDS: [&str; 3] = ["Timer", "call_later", "setTimeout"];
/// Calls that wait for a set time if they are given a number.
const TIMED_WORDS: [&str; 4] = ["after", "delay", "join", "wait"];

/// A name or a number.
#[derive(Debug, Clone, Copy)]
pub(super) struct Word<'a> {
    pub text: &'a str,
    /// Where it starts in the script.
    pub start: usize,
    /// Its line up to it.
    pub before: &'a str,
    /// The rest of the script.
    pub after: &'a str,
}

pub(super) fn words(text: &str) -> impl Iterator<Item = Word<'_>> {
    let is_letter = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let mut end = 0;
    let mut line_start = 0;
    std::iter::from_fn(move || {
        let start = end + text[end..].find(is_letter)?;
        if let Some(newline) = text[end..start].rfind('\n') {
            line_start = end + newline + 1;
        }
        end = text[start..].find(|c| !is_letter(c)).map_or(text.len(), |length| start + length);
        let before = &text[line_start..start];
        Some(Word { text: &text[start..end], start, before, after: &text[end..] })
    })
}

pub(super) fn has_any(text: &str, list: &[&str]) -> bool {
    words(text).any(|word| list.contains(&word.text))
}

pub(super) fn contains_any(text: &str, parts: &[&str]) -> bool {
    parts.iter().any(|part| text.contains(part))
}

impl<'a> Word<'a> {
    /// Whether it is a call that waits for a set time, or sets a timer.
    pub fn is_sleep(&self) -> bool {
        self.is_timer()
            || (self.is_call() && SLEEP_WORDS.contains(&self.text))
            || (TIMED_WORDS.contains(&self.text) && self.has_number())
            || (self.text == "select" && self.arguments().starts_with("undef"))
    }

    pub fn is_timer(&self) -> bool {
        (self.is_call() && TIMER_WORDS.contains(&self.text))
            || (self.text == "after" && self.has_number())
    }

    /// Whether it may wait for seconds on end.
    pub fn may_wait_long(&self) -> bool {
        if !self.is_sleep() {
            return self.is_time_limit() || self.is_alarm();
        }
        // JavaScript has no `sleep`, so scripts define one: `ms => new Promise(r => setTimeout(r, ms))`.
        let call = self.after.split(')').next().unwrap_or_default();
        let is_definition = self.before.ends_with("function ")
            || (self.before.contains("new Promise") && call.ends_with("ms"));
        !is_definition && !self.arguments().starts_with("0.")
    }

    /// Whether it gives up a wait after some time.
    pub fn is_time_limit(&self) -> bool {
        let has_argument = self.after.starts_with('(') && !self.after.starts_with("()");
        (matches!(self.text, "wait" | "wait_for") && has_argument)
            || (self.text.to_lowercase().contains("timeout") && !self.is_timer())
    }

    pub fn is_alarm(&self) -> bool {
        self.text == "setitimer"
            || (self.text == "alarm" && (self.after.starts_with('(') || self.has_number()))
    }

    /// What follows it, without the opening bracket.
    pub fn arguments(&self) -> &'a str {
        self.after.trim_start_matches([' ', '('])
    }

    fn is_call(&self) -> bool {
        self.after.starts_with(['(', ' ']) && !self.arguments().starts_with('=')
    }

    fn has_number(&self) -> bool {
        self.arguments().starts_with(|c: char| c.is_ascii_digit())
    }
}
