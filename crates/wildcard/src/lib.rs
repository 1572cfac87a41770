//! Matches a whole text against a pattern in which `*` stands for any run of bytes.
//!
//! Nothing is compiled or allocated, since a hook uses most patterns only once.

/// Whether `pattern` matches all of `text`. Every byte but `*` stands for itself.
pub fn matches(pattern: &str, text: &str) -> bool {
    matches_by(pattern.as_bytes(), text.as_bytes(), |wanted, found| wanted == found)
}

/// The same in any ASCII case, and with `?` for any one byte.
pub fn matches_ignoring_case(pattern: &str, text: &str) -> bool {
    matches_by(pattern.as_bytes(), text.as_bytes(), |wanted, found| {
        wanted == b'?' || wanted.eq_ignore_ascii_case(&found)
    })
}

/// The same where `fits` says whether a byte of the pattern, other than `*`, accepts one of the text.
pub fn matches_by(mut pattern: &[u8], mut text: &[u8], fits: impl Fn(u8, u8) -> bool) -> bool {
    // Most patterns in a long list are ruled out by their last byte.
    if let (Some(&wanted), Some(&found)) = (pattern.last(), text.last())
        && wanted != b'*'
        && !fits(wanted, found)
    {
        return false;
    }
    // Only the latest star is ever retried, which keeps the time polynomial.
    let mut after_star = None;
    loop {
        match (pattern, text) {
            ([], []) | ([b'*'], _) => return true,
            ([b'*', rest @ ..], _) => {
                pattern = rest;
                after_star = Some((rest, text));
            }
            ([wanted, rest @ ..], [found, unread @ ..]) if fits(*wanted, *found) => {
                pattern = rest;
                text = unread;
            }
            _ => {
                let Some((rest, [_, unread @ ..])) = after_star else { return false };
                pattern = rest;
                text = unread;
                after_star = Some((rest, unread));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn by_definition(pattern: &[u8], text: &[u8]) -> bool {
        match pattern {
            [] => text.is_empty(),
            [b'*', rest @ ..] => (0..=text.len()).any(|at| by_definition(rest, &text[at..])),
            [wanted, rest @ ..] => text.first() == Some(wanted) && by_definition(rest, &text[1..]),
        }
    }

    /// Every text of up to five of the `letters`.
    fn texts(letters: &str) -> Vec<String> {
        let mut texts = vec![String::new()];
        let mut next = 0;
        while texts[next].len() < 5 {
            let start = texts[next].clone();
            texts.extend(letters.chars().map(|letter| format!("{start}{letter}")));
            next += 1;
        }
        texts
    }

    #[test]
    fn every_short_pattern_matches_as_defined() {
        for pattern in texts("ab*") {
            for text in texts("ab") {
                let expected = by_definition(pattern.as_bytes(), text.as_bytes());
                assert_eq!(matches(&pattern, &text), expected, "{pattern} {text}");
            }
        }
    }

    #[test]
    fn case_and_question_marks_count_only_where_asked_for() {
        assert!(matches_ignoring_case("web-??.*", "WEB-01.example.com"));
        assert!(!matches_ignoring_case("web-??", "web-1"));
        assert!(!matches("a?", "ab") && !matches("a", "A"));
    }
}
