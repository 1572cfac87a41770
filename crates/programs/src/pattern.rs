//! The patterns of the data files.

/// Whether `pattern` matches all of `text`, in any ASCII case.
///
/// `*` is any text, `?` one byte, `#` one digit and `{a,b}` a choice. Choices do not nest.
pub fn matches(pattern: &str, text: &str) -> bool {
    let Some((before, (choices, after))) =
        pattern.split_once('{').and_then(|(before, rest)| Some((before, rest.split_once('}')?)))
    else {
        return wildcards_match(pattern.as_bytes(), text.as_bytes());
    };
    choices.split(',').any(|choice| match (before, after) {
        ("", "") => wildcards_match(choice.as_bytes(), text.as_bytes()),
        _ => matches(&[before, choice, after].concat(), text),
    })
}

fn wildcards_match(pattern: &[u8], text: &[u8]) -> bool {
    let (mut p, mut t) = (0, 0);
    // Only the latest star is ever retried, which keeps the time polynomial.
    let mut retry = None;
    while let Some(byte) = text.get(t) {
        match pattern.get(p) {
            Some(b'*') if p + 1 == pattern.len() => return true,
            Some(b'*') => {
                p += 1;
                retry = Some((p, t));
            }
            Some(b'#') if byte.is_ascii_digit() => (p, t) = (p + 1, t + 1),
            Some(wanted) if *wanted == b'?' || wanted.eq_ignore_ascii_case(byte) => {
                (p, t) = (p + 1, t + 1)
            }
            _ => {
                let Some((after_star, from)) = retry else { return false };
                (p, t) = (after_star, from + 1);
                retry = Some((p, t));
            }
        }
    }
    pattern[p..].iter().all(|&byte| byte == b'*')
}

#[cfg(test)]
mod tests {
    use super::matches;

    #[test]
    fn patterns_match_whole_texts() {
        for (pattern, text) in [
            ("a*c", "abbC"),
            ("{dev,serve}:*", "serve:web"),
            ("-#*", "-20f"),
            ("*", ""),
            ("a{,b}", "a"),
        ] {
            assert!(matches(pattern, text), "{pattern} {text}");
        }
        for (pattern, text) in [("a*c", "abcd"), ("{dev,serve}", "server"), ("#", "x"), ("?", "")] {
            assert!(!matches(pattern, text), "{pattern} {text}");
        }
    }
}
