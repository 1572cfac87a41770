//! The `read` action of the `session` tool.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::time::Duration;

use handrail_ssh::{Page, ReadRequest, Until, whole_characters};
use regex_lite::Regex;
use tokio::task::block_in_place;

use super::page::PageView;
use super::{Call, Reply};
use crate::error_code::Code;
use crate::gate::{Permit, Remote};
use crate::output::{Window, plain_line};
use crate::tool_error::{Result, ToolError};

const DEFAULT_PAGE_BYTES: u64 = 64 << 10;
/// Whoever waits for an end or a line wants the last of the output, not all of it.
const DEFAULT_TAIL_BYTES: u64 = 8 << 10;
const MAX_PAGE_BYTES: u64 = 8 << 20;

/// The `waitFor` parameter.
enum WaitFor {
    Exit,
    Line(Regex),
}

impl WaitFor {
    fn parse(text: &str) -> Result<Self> {
        if text.trim().eq_ignore_ascii_case("exit") {
            return Ok(Self::Exit);
        }
        Regex::new(text).map(Self::Line).map_err(|error| {
            ToolError::invalid(format!("`waitFor` must be exit or a regular expression: {error}"))
        })
    }
}

impl<'a> Call<'a> {
    pub(super) async fn read(self, name: &'a str) -> Result<Reply> {
        let wait_for = self.arguments.text("waitFor")?.map(WaitFor::parse).transpose()?;
        let (default_bytes, default_wait) = match wait_for {
            Some(_) => (DEFAULT_TAIL_BYTES, Duration::MAX),
            None => (DEFAULT_PAGE_BYTES, Duration::ZERO),
        };
        let offset = self.arguments.number("offset")?;
        let max_bytes = self.arguments.positive("maxBytes")?.unwrap_or(default_bytes);
        let max_bytes = max_bytes.min(MAX_PAGE_BYTES);
        if let Some((remote, path)) = self.saved_output(name) {
            let offset = offset.unwrap_or_else(|| self.with_notes(name, |notes| notes.offset));
            let view =
                block_in_place(|| read_saved(name, &path, offset, max_bytes)).map_err(|error| {
                    let message = format!("cannot read {}: {error}", path.display());
                    ToolError::new(Code::LocalFileReadFailed, message)
                })?;
            self.with_notes(name, |notes| notes.offset = view.next_offset);
            return Ok(view.into_reply(remote.config.format));
        }
        let request = ReadRequest {
            offset,
            max_bytes: usize::try_from(max_bytes).unwrap_or(usize::MAX),
            wait: self.arguments.number("waitMs")?.map_or(default_wait, Duration::from_millis),
        };

        let (remote, _) = self.require(name).await?;
        let permit = self.on(remote, Some(name)).await.admit_reading();
        let until = match &wait_for {
            None => Until::Output,
            Some(WaitFor::Exit) => Until::Exit,
            Some(WaitFor::Line(regex)) => Until::Line(&|line| regex.is_match(&plain_line(line))),
        };
        let page = permit.sessions.read(name, request, until, &permit.ssh_caller).await?;
        self.record_exit(&permit, name, &page);
        let matched = matches!(wait_for, Some(WaitFor::Line(_))).then_some(page.matched);
        let view = PageView { matched, ..self.view(remote, name, page) };
        Ok(view.into_reply(remote.config.format))
    }

    /// Audits a command's end the first time that it is seen.
    fn record_exit(self, permit: &Permit<'_>, name: &str, page: &Page) {
        let Some(end) = &page.info.end else { return };
        let was_recorded =
            self.with_notes(name, |notes| std::mem::replace(&mut notes.exit_is_recorded, true));
        if !was_recorded {
            permit.note_exit(page.info.command.as_deref().unwrap_or_default(), end);
        }
    }

    fn view(self, remote: &Remote, name: &'a str, page: Page) -> PageView<'a> {
        let window = Window {
            before: &page.before,
            page: &page.output,
            after: &page.after,
            is_growing: page.info.running,
        };
        let redactor = self.gate.output_redactor();
        PageView {
            name,
            text: block_in_place(|| window.text(&remote.config.output, redactor)),
            next_offset: page.next_offset,
            total_bytes: page.total_bytes,
            running: page.info.running,
            end: page.info.end,
            log_path: page.info.log_path,
            dropped_bytes: page.dropped_bytes,
            log_max_bytes: page.log_max_bytes,
            log_failed: page.log_failed,
            skipped: page.skipped,
            matched: None,
        }
    }
}

/// Reads whole characters from a saved output.
fn read_saved<'a>(name: &'a str, path: &Path, offset: u64, most: u64) -> io::Result<PageView<'a>> {
    let mut file = File::open(path)?;
    let total_bytes = file.metadata()?.len();
    let offset = file.seek(SeekFrom::Start(offset.min(total_bytes)))?;
    let mut bytes = Vec::new();
    file.take(most.max(char::MAX.len_utf8() as u64)).read_to_end(&mut bytes)?;
    let bytes = whole_characters(&bytes);
    let text = String::from_utf8_lossy(bytes).into_owned();
    let next_offset = offset + bytes.len() as u64;
    Ok(PageView { name, text, next_offset, total_bytes, ..PageView::default() })
}
