//! Leaves out what differs between calls and results that are the same in every way that matters: times, and the length of a sleep.

/// The pieces of `text` around its dates, times of day and durations.
pub(crate) fn without_times(text: &str) -> Vec<&str> {
    let bytes = text.as_bytes();
    let mut pieces = Vec::new();
    let (mut kept_from, mut at) = (0, 0);
    while let Some(offset) = bytes[at..].iter().position(u8::is_ascii_digit) {
        let start = at + offset;
        let length = bytes[start..]
            .iter()
            .take_while(|byte| byte.is_ascii_digit() || b":.,-/".contains(byte))
            .count();
        let number = text[start..start + length].trim_end_matches(|c: char| !c.is_ascii_digit());
        at = start + number.len();
        let before = start.checked_sub(1).map_or(b' ', |index| bytes[index]);
        // Inside a word, a number is part of an id, a version or a position; but `3m2s` and `02T08:00` go on a time.
        let follows_time = kept_from > 0 && start - kept_from <= 2;
        let starts_word = !before.is_ascii_alphanumeric() && !b":_.".contains(&before);
        if (starts_word || follows_time) && (is_timestamp(number) || has_time_unit(&text[at..])) {
            pieces.push(&text[kept_from..start]);
            kept_from = at;
        }
    }
    pieces.push(&text[kept_from..]);
    pieces
}

/// `12:30:05.123`, `2027-01-02`, or seconds or milliseconds since 1970.
fn is_timestamp(number: &str) -> bool {
    let whole = number.split(['.', ',']).next().unwrap_or_default();
    match whole.as_bytes() {
        [_, b':', _, _, ..]
        | [_, _, b':', _, _, ..]
        | [_, _, _, _, b'-' | b'/', _, _, b'-' | b'/', _, _, ..] => true,
        digits => {
            matches!(digits.len(), 10 | 13)
                && digits[0] == b'1'
                && digits.iter().all(u8::is_ascii_digit)
        }
    }
}

/// Whether `rest`, which follows a number, starts with a unit of time.
fn has_time_unit(rest: &str) -> bool {
    let rest = rest.strip_prefix(' ').unwrap_or(rest);
    let length = rest.chars().take(16).take_while(|c| c.is_alphabetic()).map(char::len_utf8).sum();
    let unit = &rest[..length];
    matches!(unit, "ns" | "µs" | "us" | "ms" | "s" | "m" | "h")
        || matches!(unit.trim_end_matches('s'), "sec" | "second" | "min" | "minute" | "hour")
}

/// The words of `command`, without the time of each sleep.
pub(crate) fn without_sleep_times(command: &str) -> impl Iterator<Item = &str> {
    let mut after_sleep = false;
    // In quoted text and in scripts, space can be the very thing that a retry corrects.
    let keeps_space = command.trim().contains(['\'', '"', '\n']);
    command.trim().split([' ', '\t']).filter(move |word| keeps_space || !word.is_empty()).map(
        move |word| {
            let kept = if after_sleep {
                word.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.')
            } else {
                word
            };
            let name = word.rsplit([';', '&', '(', '-', '\n']).next().unwrap_or_default();
            after_sleep = name.eq_ignore_ascii_case("sleep")
                || (after_sleep && (word.is_empty() || word.starts_with('-')));
            kept
        },
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_make_no_difference_and_progress_does() {
        let same = [
            ("2027-01-02T08:00:01.120Z pending", "2027-01-02T08:01:14.007Z pending"),
            ("[8:00:01] waiting (took 1.2s)", "[10:13:59] waiting (took 14.25s)"),
            ("web-1  0/1  Pending  0  3m2s", "web-1  0/1  Pending  0  4m17s"),
            ("Up 5 seconds", "Up 12 seconds"),
            (r#"{"state":"queued", "at": 1798893842}"#, r#"{"state":"queued", "at": 1798893901}"#),
        ];
        for (a, b) in same {
            assert_eq!(without_times(a), without_times(b), "{a}");
        }
        let different = [
            ("08:00:01 3/10 done", "08:00:09 4/10 done"),
            ("45% copied", "52% copied"),
            ("src/a.rs:12:34: error", "src/a.rs:15:20: error"),
            ("2 failed in 1.2s", "1 failed in 1.2s"),
            ("12 MB", "13 MB"),
            ("é1s é", "é1s è"),
        ];
        for (a, b) in different {
            assert_ne!(without_times(a), without_times(b), "{a}");
        }
    }

    #[test]
    fn only_the_time_of_a_sleep_is_left_out() {
        let words = |command| without_sleep_times(command).collect::<Vec<_>>();
        assert_eq!(words("sleep 5; curl a/1"), words("sleep 12.5;  curl a/1"));
        assert_eq!(words("Start-Sleep -Seconds 5"), words("Start-Sleep -Seconds 30"));
        assert_ne!(words("sleep 5; curl a/1"), words("sleep 5; curl a/2"));
        assert_eq!(words("ls\nsleep 5\ncurl a"), words("ls\nsleep 9\ncurl a"));
        assert_eq!(words("sleep \t5; curl 'a'"), words("sleep \t9; curl 'a'"));
        assert_ne!(words("sed 's/^/  /' a"), words("sed 's/^/    /' a"));
    }
}
