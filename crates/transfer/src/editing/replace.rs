//! Exact replacement in a file's bytes. All other bytes stay, whatever their encoding.

use handrail_core::TextEdit;
use memchr::memmem;

use super::lines::count_lines;

/// How many lines an error names.
const NAMED_LINES: usize = 10;

/// A file's content before and after a [`TextEdit`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Edit {
    /// The content before.
    pub old: Vec<u8>,
    /// The content after.
    pub new: Vec<u8>,
    /// How many occurrences were replaced.
    pub count: usize,
    /// The line of the first.
    pub line: u64,
}

/// The error says why the `replacement` does not fit `content`.
pub(super) fn apply(replacement: &TextEdit, content: Vec<u8>) -> Result<Edit, String> {
    if replacement.old.is_empty() {
        return Err("the text to replace is empty".into());
    }
    if replacement.old == replacement.new {
        return Err("the new text is the same as the old".into());
    }
    // The caller was shown the lines without their CR, so its texts have none either.
    let with_line_ends = |text: &str| {
        if uses_crlf(&content) {
            text.replace("\r\n", "\n").replace('\n', "\r\n")
        } else {
            text.into()
        }
    };
    let (old, new) = (with_line_ends(&replacement.old), with_line_ends(&replacement.new));
    let line_of = |offset: usize| count_lines(&content[..offset]) + 1;
    let places: Vec<usize> = memmem::find_iter(&content, &old).collect();
    let Some(&first) = places.first() else {
        return Err(not_found(&content, &replacement.old));
    };
    let overlaps = memmem::find(&content[first + 1..], old.as_bytes()).is_some();
    if overlaps && !replacement.all {
        let named = places.iter().take(NAMED_LINES).map(|&place| line_of(place).to_string());
        return Err(format!(
            "the text occurs more than once (lines {}). Add neighbouring text to pick one, or replace all",
            named.collect::<Vec<_>>().join(", ")
        ));
    }

    let mut edited = Vec::with_capacity(content.len());
    let mut copied = 0;
    for &place in &places {
        edited.extend_from_slice(&content[copied..place]);
        edited.extend_from_slice(new.as_bytes());
        copied = place + old.len();
    }
    edited.extend_from_slice(&content[copied..]);
    let line = line_of(first);
    Ok(Edit { old: content, new: edited, count: places.len(), line })
}

/// Whether every line ends in CR LF.
fn uses_crlf(content: &[u8]) -> bool {
    let lines = count_lines(content);
    lines > 0 && memmem::find_iter(content, "\r\n").count() as u64 == lines
}

fn not_found(content: &[u8], old: &str) -> String {
    let visible = |bytes: &[u8]| -> Vec<u8> {
        bytes.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).collect()
    };
    let cause = if content.contains(&0) {
        ". The file is binary or UTF-16"
    } else if memmem::find(&visible(content), &visible(old.as_bytes())).is_some() {
        ", except with other spaces, tabs or line ends"
    } else {
        ""
    };
    format!("the text to replace was not found{cause}")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edit(content: &[u8], old: &str, new: &str, all: bool) -> Result<Vec<u8>, String> {
        apply(&TextEdit { old: old.into(), new: new.into(), all }, content.to_vec())
            .map(|edit| edit.new)
    }

    #[test]
    fn keeps_line_ends_and_other_encodings() {
        let content = b"\xef\xbb\xbfa=1\r\nb=2\r\ncaf\xe9\r\n";
        let expected = b"\xef\xbb\xbfa=1\r\nx=0\r\nb=3\r\ncaf\xe9\r\n";
        assert_eq!(edit(content, "a=1\nb=2", "a=1\nx=0\nb=3", false).unwrap(), expected);
        assert_eq!(edit(b"a a\n", "a", "aa", true).unwrap(), b"aa aa\n");
    }

    #[test]
    fn says_why_it_does_not_fit() {
        let cases: [(&[u8], _, _); 6] = [
            (b"x\ny\nx\n", "x", "more than once (lines 1, 3)"),
            (b"xxx", "xx", "more than once"),
            (b"a\tb\n", "a b", "other spaces"),
            (b"\xff\xfea\0b\0", "ab", "UTF-16"),
            (b"a", "", "empty"),
            (b"new", "new", "the same"),
        ];
        for (content, old, cause) in cases {
            let error = edit(content, old, "new", false).unwrap_err();
            assert!(error.contains(cause), "{error}");
        }
    }
}
