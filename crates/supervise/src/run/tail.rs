//! The end of a command's masked output.

use std::collections::VecDeque;

use super::news;
use crate::sample::News;

/// What a job's log starts with.
const KEPT_BYTES: usize = 64 << 10;
/// More output than this between two samples is new, whatever it says.
const MAX_REPEATED_BYTES: usize = 2 << 10;
/// How far back a line is looked for, to call it a repeat.
const REPEAT_WINDOW: usize = 4 << 10;
/// Enough for the last few lines.
const NOTICE_BYTES: usize = 512;

#[derive(Debug, Default)]
pub(super) struct Tail {
    bytes: VecDeque<u8>,
    is_cut: bool,
    unjudged: usize,
    /// How many bytes have come in all.
    pub total: u64,
}

impl Tail {
    pub fn push(&mut self, output: &[u8]) {
        self.unjudged = self.unjudged.saturating_add(output.len());
        self.total += output.len() as u64;
        self.is_cut |= self.bytes.len() + output.len() > KEPT_BYTES;
        let output = &output[output.len().saturating_sub(KEPT_BYTES)..];
        self.bytes.drain(..(self.bytes.len() + output.len()).saturating_sub(KEPT_BYTES));
        self.bytes.extend(output);
    }

    /// What is kept, from the start of a line if it has one.
    pub fn text(&mut self) -> &[u8] {
        let bytes = &*self.bytes.make_contiguous();
        match bytes.iter().position(|&byte| byte == b'\n') {
            Some(newline) if self.is_cut => &bytes[newline + 1..],
            _ => bytes,
        }
    }

    /// Judges what has come since the last call.
    pub fn take_news(&mut self) -> News {
        let unjudged = std::mem::take(&mut self.unjudged);
        if unjudged == 0 {
            return News::Silent;
        }
        if unjudged > MAX_REPEATED_BYTES {
            return News::New;
        }
        let bytes = &*self.bytes.make_contiguous();
        let is_newline = |byte: &u8| *byte == b'\n';
        // A line that grows, such as a row of dots, is judged as a whole.
        let judged = &bytes[..bytes.len() - unjudged];
        let start = judged.iter().rposition(is_newline).map_or(0, |newline| newline + 1);
        let earlier = &bytes[start.saturating_sub(REPEAT_WINDOW)..start];
        news::judge(&String::from_utf8_lossy(earlier), &String::from_utf8_lossy(&bytes[start..]))
    }

    /// Whether it ends by saying that the program waits for files to change.
    pub fn says_watching(&mut self) -> bool {
        let text = self.text();
        let end = &text[text.len().saturating_sub(NOTICE_BYTES)..];
        news::says_watching(&String::from_utf8_lossy(end))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_lines_that_were_seen_before_are_repeats() {
        let mut tail = Tail::default();
        let mut news = |output: &str| {
            tail.push(output.as_bytes());
            tail.take_news()
        };
        assert_eq!(news("refused\nwaiting\n"), News::New);
        assert_eq!(news(""), News::Silent);
        assert_eq!(news("waiting\nrefused\n"), News::Waiting);
        assert_eq!(news("waiting\nstep 2\n"), News::New);
        assert_eq!(news("."), News::New);
        assert_eq!(news("."), News::New);
    }

    #[test]
    fn the_end_is_kept_from_the_start_of_a_line() {
        let mut tail = Tail::default();
        for number in 0..100_000 {
            tail.push(format!("line {number}\n").as_bytes());
        }
        let text = tail.text();
        assert!(text.len() <= KEPT_BYTES);
        assert!(text.starts_with(b"line ") && text.ends_with(b"line 99999\n"));
    }
}
