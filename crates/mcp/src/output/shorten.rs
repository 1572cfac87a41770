//! Shorter forms of long output. Each says what it leaves out.

const COMPRESSED_LINES: (usize, usize) = (60, 20);

/// Text that stands for a longer one.
#[derive(Debug, PartialEq, Eq)]
pub struct Short {
    pub text: String,
    pub omitted_bytes: u64,
}

/// How much a preview takes from each end of a stream.
#[derive(Clone, Copy)]
pub struct PreviewSize {
    pub bytes: usize,
    first_lines: usize,
    last_lines: usize,
}

impl PreviewSize {
    pub const DEFAULT: Self = Self { bytes: 2000, first_lines: 8, last_lines: 4 };

    /// As much as fits into `budget` bytes.
    pub fn filling(budget: usize) -> Self {
        Self { bytes: budget.div_ceil(2), first_lines: usize::MAX, last_lines: usize::MAX }
    }
}

/// The first and last lines of a stream of `total` bytes that starts with `head` and ends with `tail`.
pub fn preview(head: &str, tail: &str, total: u64, size: PreviewSize) -> Short {
    let head = &head[..head.floor_char_boundary(size.bytes)];
    let tail = &tail[tail.ceil_char_boundary(tail.len().saturating_sub(size.bytes))..];
    let first: usize = head.split_inclusive('\n').take(size.first_lines).map(str::len).sum();
    let last: usize = tail.split_inclusive('\n').rev().take(size.last_lines).map(str::len).sum();
    // In a short stream the two ends overlap.
    let last = usize::try_from(total).map_or(last, |total| last.min(total - first));
    let omitted_bytes = total - (first + last) as u64;
    let (first, last) = (&head[..first], &tail[tail.len() - last..]);
    let text = match omitted_bytes {
        0 => format!("{first}{last}"),
        _ => format!(
            "{}\n... [{omitted_bytes} bytes omitted] ...\n{last}",
            first.trim_end_matches('\n')
        ),
    };
    Short { text, omitted_bytes }
}

/// `text` with repeats folded and its middle left out, if that makes it shorter.
pub fn compress(text: &str) -> Option<Short> {
    let mut lines = fold(text);
    let (first, last) = COMPRESSED_LINES;
    if lines.len() > first + last + 1 {
        let middle = first..lines.len() - last;
        let marker = format!("... [{} lines omitted] ...", middle.len());
        lines.splice(middle, [marker]);
    }
    let kept = lines.join("\n");
    let short = format!(
        "{kept}\n[output compressed: {} → {} bytes; this view is incomplete]",
        text.len(),
        kept.len()
    );
    (short.len() < text.len())
        .then(|| Short { text: short, omitted_bytes: (text.len() - kept.len()) as u64 })
}

fn fold(text: &str) -> Vec<String> {
    let mut folded = Vec::new();
    let mut lines = text.lines().peekable();
    while let Some(line) = lines.next() {
        let count = 1 + std::iter::from_fn(|| lines.next_if_eq(&line)).count();
        if count < 3 || line.trim().is_empty() {
            folded.extend(std::iter::repeat_n(line.to_owned(), count.min(2)));
        } else {
            folded.push(format!("{line}  ... [repeated {count} times]"));
        }
    }
    folded
}

#[cfg(test)]
mod tests {
    use super::*;

    fn numbers(range: std::ops::RangeInclusive<u32>) -> String {
        range.fold(String::new(), |text, number| text + &number.to_string() + "\n")
    }

    fn whole_preview(text: &str) -> String {
        preview(text, text, text.len() as u64, PreviewSize::DEFAULT).text
    }

    #[test]
    fn a_preview_counts_what_it_omits() {
        assert_eq!(
            whole_preview(&numbers(1..=20)),
            numbers(1..=8) + "... [23 bytes omitted] ...\n" + &numbers(17..=20)
        );
        let end = "中".repeat(666);
        assert_eq!(
            whole_preview(&"中".repeat(2000)),
            format!("{end}\n... [2004 bytes omitted] ...\n{end}")
        );
    }

    #[test]
    fn a_short_stream_is_its_own_preview() {
        for text in [String::new(), "a".into(), numbers(1..=10), numbers(1..=12), "é".repeat(1500)]
        {
            assert_eq!(whole_preview(&text), text);
        }
    }

    #[test]
    fn repeats_fold_and_blank_runs_shrink() {
        let text = "a\na\n".to_owned() + &"b\n".repeat(100) + "\n\n\n\nc\n";
        let expected = "a\na\nb  ... [repeated 100 times]\n\n\nc\n[output compressed: 210 → 35 bytes; this view is incomplete]";
        assert_eq!(compress(&text), Some(Short { text: expected.into(), omitted_bytes: 175 }));
        assert_eq!(compress(&numbers(1..=81)), None);
    }
}
