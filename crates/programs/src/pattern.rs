//! The patterns of the data files.

use memchr::memchr;

/// Whether `pattern` matches all of `text`, in any ASCII case.
///
/// `*` is any text, `?` one byte, `#` one digit and `{a,b}` a choice. Choices do not nest.
pub fn matches(pattern: &str, text: &str) -> bool {
    // Most subcommands are ruled out by their first letter.
    if let (Some(wanted), Some(found)) = (pattern.bytes().next(), text.bytes().next())
        && wanted.is_ascii_alphabetic()
        && !wanted.eq_ignore_ascii_case(&found)
    {
        return false;
    }
    choices_match(pattern.as_bytes(), text.as_bytes())
}

fn choices_match(pattern: &[u8], text: &[u8]) -> bool {
    let braces =
        memchr(b'{', pattern).and_then(|open| Some((open, open + memchr(b'}', &pattern[open..])?)));
    let Some((open, close)) = braces else {
        return wildcards_match(pattern, text);
    };
    let (before, after) = (&pattern[..open], &pattern[close + 1..]);
    let mut choices = pattern[open + 1..close].split(|&byte| byte == b',');
    if before.is_empty() && after.is_empty() {
        return choices.any(|choice| wildcards_match(choice, text));
    }
    let mut spelled = Vec::new();
    choices.any(|choice| {
        spelled.clear();
        spelled.extend(before.iter().chain(choice).chain(after));
        choices_match(&spelled, text)
    })
}

fn wildcards_match(pattern: &[u8], text: &[u8]) -> bool {
    handrail_wildcard::matches_by(pattern, text, |wanted, found| {
        wanted == b'?'
            || (wanted == b'#' && found.is_ascii_digit())
            || wanted.eq_ignore_ascii_case(&found)
    })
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
