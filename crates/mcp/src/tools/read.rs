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
use crate::gate::Permit;
use crate::output::plain_line;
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
            let unreadable = |error| {
                let message = format!("cannot read {}: {error}", path.display());
                ToolError::new(Code::LocalFileReadFailed, message)
            };
            let mut page =
                block_in_place(|| read_saved(&path, offset, max_bytes)).map_err(unreadable)?;
            page.info.name = name.into();
            self.with_notes(name, |notes| notes.offset = page.next_offset);
            let text = String::from_utf8_lossy(&page.output).into_owned();
            return Ok(PageView { page, text }.into_reply(remote.config.format));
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
        let redactor = self.gate.output_redactor();
        let text = block_in_place(|| remote.config.output.text_of(&page, redactor.as_ref()));
        Ok(PageView { page, text }.into_reply(remote.config.format))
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
}

/// Reads whole characters from a saved output.
fn read_saved(path: &Path, offset: u64, most: u64) -> io::Result<Page> {
    let mut file = File::open(path)?;
    let total_bytes = file.metadata()?.len();
    let offset = file.seek(SeekFrom::Start(offset.min(total_bytes)))?;
    let mut output = Vec::new();
    file.take(most.max(char::MAX.len_utf8() as u64)).read_to_end(&mut output)?;
    output.truncate(whole_characters(&output).len());
    let next_offset = offset + output.len() as u64;
    Ok(Page { output, next_offset, total_bytes, ..Page::default() })
}
