//! Reading a session once its command has ended, or has printed a certain line.

use std::time::Duration;

use tokio::time::{Instant, sleep_until};

use super::info::{Excerpt, Span};
use super::named::Session;
use crate::{Host, Result};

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

/// What came of a wait.
pub(super) struct Waited {
    pub excerpt: Excerpt,
    /// How much of the unread output comes before the excerpt.
    pub skipped: u64,
    pub matched: bool,
}

impl Session {
    /// Waits, and gives as much of the output as `span` allows. After [`Until::Output`] that is its
    /// start. Otherwise it is its end, or else what starts at the matching line.
    /// `None` if the host no longer has the job.
    pub async fn read_until(
        &self,
        host: &Host,
        span: Span,
        until: Until<'_>,
    ) -> Result<Option<Waited>> {
        let mut found = None;
        let total = match until {
            Until::Output => {
                let excerpt = self.read(host, span).await?;
                return Ok(excerpt.map(|excerpt| Waited { excerpt, skipped: 0, matched: false }));
            }
            Until::Exit => {
                let Some(excerpt) = self.read(host, Span { seen: u64::MAX, ..span }).await? else {
                    return Ok(None);
                };
                if excerpt.cut.next_offset == excerpt.total {
                    return Ok(Some(Waited { excerpt, skipped: 0, matched: false }));
                }
                excerpt.total
            }
            Until::Line(test) => {
                let Some(search) = self.search(host, span, test).await? else { return Ok(None) };
                found = search.found;
                search.total
            }
        };
        let newest = total.saturating_sub(span.max_bytes as u64);
        let from = newest.min(found.unwrap_or(newest)).max(span.from);
        let span_now = Span { from, wait: Duration::ZERO, ..span };
        let Some(mut excerpt) = self.read(host, span_now).await? else { return Ok(None) };
        let mut skipped = from - span.from;
        if skipped > 0 && found != Some(from) {
            skipped += excerpt.cut.start_at_line() as u64;
        }
        Ok(Some(Waited { excerpt, skipped, matched: found.is_some() }))
    }

    async fn search(
        &self,
        host: &Host,
        span: Span,
        test: &(dyn Fn(&[u8]) -> bool + Sync),
    ) -> Result<Option<Search>> {
        let deadline = Instant::now() + span.wait;
        let mut from = span.from;
        let mut unfinished = Vec::new();
        loop {
            let asked = Instant::now();
            let wait = deadline.saturating_duration_since(asked);
            let part = Span { from, max_bytes: SEARCH_BYTES, seen: from, wait };
            let Some(Excerpt { cut, total, running, .. }) = self.read(host, part).await? else {
                return Ok(None);
            };
            from = cut.next_offset;
            unfinished.extend(cut.output);
            // Counted back from the end, since a gap in the log may come before it.
            let mut left = unfinished.len() as u64;
            for line in unfinished.split_inclusive(|&byte| byte == b'\n') {
                if test(line) {
                    return Ok(Some(Search { found: Some(from.saturating_sub(left)), total }));
                }
                left -= line.len() as u64;
            }
            let ended = memchr::memrchr(b'\n', &unfinished).map_or(0, |end| end + 1);
            unfinished.drain(..ended.max(unfinished.len().saturating_sub(MAX_LINE_BYTES)));

            let is_caught_up = from >= total;
            // The log of a command that has ended is searched whole, however late it is.
            let is_over = if running { Instant::now() >= deadline } else { is_caught_up };
            if is_over {
                return Ok(Some(Search { found: None, total }));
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
