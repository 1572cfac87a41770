//! Tells output that shows progress from output that only shows life.

use crate::sample::News;

/// A line with one of these reports work, however often it comes.
const WORK_WORDS: [&str; 22] = [
    "batch",
    "building",
    "case",
    "check",
    "chunk",
    "compiling",
    "computing",
    "downloading",
    "epoch",
    "eta",
    "item",
    "iteration",
    "left",
    "pass",
    "passed",
    "processed",
    "processing",
    "progress",
    "remaining",
    "step",
    "test",
    "working",
];
const WAITING_WORDS: [&str; 8] =
    ["attempt", "pending", "polling", "refused", "retry", "retrying", "unavailable", "waiting"];
const HEARTBEAT_WORDS: [&str; 19] = [
    "alive",
    "beat",
    "clients",
    "connections",
    "gc",
    "health",
    "healthcheck",
    "healthy",
    "heap",
    "heartbeat",
    "idle",
    "keepalive",
    "metrics",
    "ping",
    "rss",
    "sessions",
    "stats",
    "tick",
    "uptime",
];

/// Judges the lines of `new`, which follow those of `earlier`.
pub(super) fn judge(earlier: &str, new: &str) -> News {
    let earlier: Vec<String> = earlier.split_inclusive('\n').map(without_times).collect();
    let mut news = News::Silent;
    for line in new.split_inclusive('\n') {
        news = news.max(judge_line(&earlier, &without_times(line)));
        if news == News::New {
            break;
        }
    }
    news
}

/// Whether the last lines of `output` say that the program now waits for files to change.
pub(super) fn says_watching(output: &str) -> bool {
    let says_so = |line: &str| {
        has_any(line, &["watching", "waiting"]) && has_any(line, &["changes", "modifications"])
    };
    output.lines().rev().filter(|line| !line.trim().is_empty()).take(3).any(says_so)
}

fn judge_line(earlier: &[String], line: &str) -> News {
    let is_digit = |c: char| c.is_ascii_digit();
    let is_heartbeat = has_any(line, &HEARTBEAT_WORDS);
    // "Health check" is no work.
    let reports_work = (has_any(line, &WORK_WORDS) && !has_any(line, &["health"]))
        || (has_any(line, &["done", "ok"]) && !is_heartbeat);
    if !line.ends_with('\n') || reports_work {
        return News::New;
    }
    if earlier.iter().any(|other| other == line) {
        return News::Waiting;
    }
    if has_fraction(line) {
        return News::New;
    }
    let shape = line.replace(is_digit, "");
    let is_alike = earlier.iter().any(|other| other.replace(is_digit, "") == shape);
    if is_alike && has_any(line, &WAITING_WORDS) {
        News::Waiting
    } else if is_heartbeat {
        News::Heartbeat
    } else {
        News::New
    }
}

/// Takes out the digits of each word that holds a time of day or a date.
fn without_times(line: &str) -> String {
    let is_time = |word: &str| [":", "-", "/"].iter().any(|mark| numbers_joined(word, mark) >= 2);
    let keep = |word: &str| {
        if is_time(word) { word.replace(|c: char| c.is_ascii_digit(), "") } else { word.to_owned() }
    };
    line.split_inclusive(' ').map(keep).collect()
}

/// Whether it counts toward an end, as in `3/20` or `3 of 20`.
fn has_fraction(line: &str) -> bool {
    numbers_joined(line, "/") + numbers_joined(line, " of ") > 0
}

/// How often `mark` stands between two digits.
fn numbers_joined(text: &str, mark: &str) -> usize {
    let is_digit = |c: char| c.is_ascii_digit();
    let joins = |&(at, _): &(usize, &str)| {
        text[..at].ends_with(is_digit) && text[at + mark.len()..].starts_with(is_digit)
    };
    text.match_indices(mark).filter(joins).count()
}

fn has_any(line: &str, list: &[&str]) -> bool {
    let mut words = line.split(|c: char| !c.is_alphabetic());
    words.any(|word| list.iter().any(|listed| listed.eq_ignore_ascii_case(word)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_judged_against_those_before_it() {
        let cases = [
            ("refused\n503\n", "503\nrefused\n", News::Waiting),
            ("10:00:01 no jobs\n", "10:00:06 no jobs\n", News::Waiting),
            ("waiting (5 s)\n", "waiting (10 s)\n", News::Waiting),
            ("", "2027/01/02 10:00:01 heartbeat 1\n", News::Heartbeat),
            ("", "health check ok, uptime=4s\n", News::Heartbeat),
            ("waiting for a\n", "waiting for b\n", News::New),
            ("attempt 1 of 9\n", "attempt 2 of 9\n", News::New),
            ("tick 1/20\n", "tick 2/20\n", News::New),
            ("waiting, 9 s left\n", "waiting, 8 s left\n", News::New),
            ("ok\n", "ok\n", News::New),
            ("row 1\n", "row 2\n", News::New),
            ("still working\n", "still working\n", News::New),
            ("refused\n", "refused\n...", News::New),
        ];
        for (earlier, new, expected) in cases {
            assert_eq!(judge(earlier, new), expected, "{new}");
        }
    }

    #[test]
    fn a_watcher_says_so_at_the_end() {
        assert!(says_watching("Found 0 errors. Watching for file changes.\n\n"));
        assert!(!says_watching("Waiting for the database\n"));
        assert!(!says_watching("Watching for changes\na\nb\nc\n"));
    }
}
