//! Reading a session once its command has ended, or has printed a certain line.

use std::time::Duration;

use tokio::time::{Instant, sleep_until};

use super::named::Session;
use super::page::Span;
use crate::{Host, Page, Result};

/// How much output is searched at a time.
const SEARCH_BYTES: usize = 1 << 20;
/// A longer line is searched in parts.
const MAX_LINE_BYTES: usize = 64 << 10;
/// Keeps the search of a talkative command from asking its host without a break.
const SEARCH_PAUSE: Duration = Duration::from_millis(100);

/// What a read waits for. Each also ends when the command does.
#[derive(Clone, Copy)]
pub enum Until<'a> {
    /// Any new output.
    Output,
    /// Only the command's end.
    Exit,
    /// A line that passes this test, which is also put to a last line that is not yet ended.
    Line(&'a (dyn Fn(&[u8]) -> bool + Sync)),
}

impl Session {
    /// Waits, and gives as much of the output as `span` allows. After [`Until::Output`] that is its
    /// start. Otherwise it is its end, or else what starts at the matching line.
    pub async fn read_until(&self, host: &Host, span: Span, until: Until<'_>) -> Result<Page> {
        let Search { found, total } = match until {
            Until::Output => return self.read(host, span).await,
            Until::Exit => {
                let page = self.read(host, Span { seen: u64::MAX, ..span }).await?;
                if page.next_offset == page.total_bytes {
                    return Ok(page);
                }
                Search { found: None, total: page.total_bytes }
            }
            Until::Line(test) => self.search(host, span, test).await?,
        };
        let newest = total.saturating_sub(span.max_bytes as u64);
        let from = newest.min(found.unwrap_or(newest)).max(span.from);
        let mut page = self.read(host, Span { from, wait: Duration::ZERO, ..span }).await?;
        page.matched = matches!(until, Until::Line(_)).then_some(found.is_some());
        page.skipped = span.from..from;
        if from > span.from && found != Some(from) {
            page.start_at_line();
        }
        Ok(page)
    }

    async fn search(
        &self,
        host: &Host,
        span: Span,
        test: &(dyn Fn(&[u8]) -> bool + Sync),
    ) -> Result<Search> {
        let deadline = Instant::now() + span.wait;
        let mut from = span.from;
        let mut unfinished = Vec::new();
        loop {
            let asked = Instant::now();
            let wait = deadline.saturating_duration_since(asked);
            let part = Span { from, max_bytes: SEARCH_BYTES, seen: from, wait };
            let page = self.read(host, part).await?;
            let total = page.total_bytes;
            from = page.next_offset;
            unfinished.extend(page.output);
            // Counted back from the end, since a gap in the log may come before it.
            let mut left = unfinished.len() as u64;
            for line in unfinished.split_inclusive(|&byte| byte == b'\n') {
                if test(line) {
                    return Ok(Search { found: Some(from.saturating_sub(left)), total });
                }
                left -= line.len() as u64;
            }
            let ended = memchr::memrchr(b'\n', &unfinished).map_or(0, |end| end + 1);
            unfinished.drain(..ended.max(unfinished.len().saturating_sub(MAX_LINE_BYTES)));

            let is_caught_up = from >= total;
            // The log of a command that has ended is searched whole, however late it is.
            let is_over = if page.info.running { Instant::now() >= deadline } else { is_caught_up };
            if is_over {
                return Ok(Search { found: None, total });
            }
            if is_caught_up {
                sleep_until(deadline.min(asked + SEARCH_PAUSE)).await;
            }
        }
    }
}

struct Search {
    /// The offset of the first matching line.
    found: Option<u64>,
    total: u64,
}
