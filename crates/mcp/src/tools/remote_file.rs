//! The `remote-file` tool: reads lines of a file on a host, or edits it.

use handrail_core::{Operation, TextEdit, Transfer};
use handrail_redact::MASK;
use handrail_transfer::{Error, Excerpt, Lines, RemoteFile, User};
use serde_json::Value;

use super::{Call, Reply};
use crate::gate::Remote;
use crate::tool_error::{Result, ToolError};

const DEFAULT_LINES: usize = 2000;
const MOST_BYTES: usize = 32 << 10;

impl Call<'_> {
    pub(super) async fn remote_file(self) -> Result<Reply> {
        let asked = handrail_core::RemoteFile {
            path: self.arguments.required_text("remotePath")?.to_owned(),
            as_root: self.arguments.switch("sudo")?,
            edit: self.text_edit()?,
        };
        let lines = self.lines()?;
        let remote = self.route()?;
        let permit =
            self.admit(remote, None, Operation::Transfer(Transfer::Part(asked.clone()))).await?;
        let user = if asked.as_root { User::Root } else { User::Account };
        let opened = permit.transfers.open(&asked.path, user, &permit.ssh_caller).await;
        let file = opened.map_err(|error| permit.fail(explained(error, &asked)))?;
        permit.admit_resolved(&asked, file.path()).await?;
        let result = match &asked.edit {
            Some(edit) => self.edit_file(&file, edit).await,
            None => self.read_file(remote, &file, lines).await,
        };
        let text = permit.conclude(result.map_err(|error| explained(error, &asked)))?;
        Ok(Reply::text([permit.advice().warnings, vec![text]].concat().join("\n")))
    }

    fn text_edit(self) -> Result<Option<TextEdit>> {
        // An empty `newText` deletes, so here it differs from none.
        let has_new = self.arguments.0.get("newText").is_some_and(Value::is_string);
        let all = self.arguments.switch("replaceAll")?;
        match (self.arguments.raw_text("oldText")?, self.arguments.raw_text("newText")?) {
            (None, None) => Ok(None),
            (Some(old), new) if has_new => {
                Ok(Some(TextEdit { old: old.into(), new: new.unwrap_or_default().into(), all }))
            }
            _ => Err(ToolError::invalid(
                "an edit needs both `oldText` and `newText`; to write a whole file, use file-transfer",
            )),
        }
    }

    fn lines(self) -> Result<Lines> {
        let count = self.arguments.positive("limit")?.and_then(|count| count.try_into().ok());
        Ok(Lines {
            first: self.arguments.integer("offset")?.unwrap_or(1),
            count: count.unwrap_or(DEFAULT_LINES),
            most_bytes: MOST_BYTES,
        })
    }

    async fn edit_file(self, file: &RemoteFile<'_>, edit: &TextEdit) -> Result<String, Error> {
        let edit = file.prepare(edit).await?;
        file.write(&edit).await?;
        let places = match edit.count {
            1 => format!("at line {}", edit.line),
            count => format!("in {count} places, from line {}", edit.line),
        };
        Ok(self.gate.redact(&format!("edited {} {places}", file.path())))
    }

    async fn read_file(
        self,
        remote: &Remote,
        file: &RemoteFile<'_>,
        lines: Lines,
    ) -> Result<String, Error> {
        let excerpt = file.read(lines).await?;
        let wanted = &excerpt.bytes[excerpt.wanted.clone()];
        if wanted.contains(&0) {
            let path = file.path();
            return Err(Error::Invalid(format!("{path} is binary or UTF-16; download it")));
        }
        let settings = &remote.config.output;
        let shown = match self.gate.output_redactor() {
            Some(redactor) if settings.redact => {
                same_lines(&excerpt, &redactor.bytes(&excerpt.bytes).value, lines.first < 0)
            }
            _ => wanted.to_vec(),
        };
        Ok(self.gate.redact(&heading(file, &excerpt)) + &settings.clean(&shown))
    }
}

/// The excerpt's lines, taken from its `masked` bytes. Masking keeps every line end.
fn same_lines(excerpt: &Excerpt, masked: &[u8], keeps_end: bool) -> Vec<u8> {
    let is_end = |byte: &u8| *byte == b'\n';
    let before = memchr::memchr_iter(b'\n', &excerpt.bytes[..excerpt.wanted.start]).count();
    let wanted = &excerpt.bytes[excerpt.wanted.clone()];
    let count = wanted.split_inclusive(is_end).count();
    let mut lines: Vec<u8> =
        masked.split_inclusive(is_end).skip(before).take(count).flatten().copied().collect();
    // A line that is too long is cut only now, so that no secret is cut in two.
    if count == 1 && lines.len() > MOST_BYTES {
        let kept = if keeps_end { lines.len() - MOST_BYTES..lines.len() } else { 0..MOST_BYTES };
        lines = lines[kept].to_vec();
    }
    lines
}

/// Says which part of the file follows, and how to get the rest.
fn heading(file: &RemoteFile<'_>, excerpt: &Excerpt) -> String {
    let wanted = &excerpt.bytes[excerpt.wanted.clone()];
    let count = wanted.split_inclusive(|byte| *byte == b'\n').count() as u64;
    let is_cut = wanted.len() == MOST_BYTES && count == 1;
    let part = match excerpt.first_line {
        _ if count == 0 => "no lines".to_owned(),
        _ if is_cut => "part of one long line; use a command for the rest".to_owned(),
        Some(first) if excerpt.reaches_end => {
            format!("lines {first}-{0} of {0}", first + count - 1)
        }
        Some(first) => {
            format!("lines {first}-{}; go on with offset {}", first + count - 1, first + count)
        }
        None => format!("{count} lines near its end"),
    };
    format!("{} ({} bytes), {part}:\n", file.path(), file.size())
}

/// Adds the way forward that only the tool knows.
fn explained(error: Error, asked: &handrail_core::RemoteFile) -> ToolError {
    let is_denied = error.is_denied();
    let has_mask = asked.edit.as_ref().is_some_and(|edit| edit.old.contains(MASK));
    let advice = match error {
        Error::Invalid(_) if has_mask => {
            ". The file has the real value in place of the mask: pick text beside it"
        }
        _ if is_denied && !asked.as_root => ". If the account may use sudo, set `sudo`",
        _ => "",
    };
    let mut error = ToolError::from(error);
    error.message += advice;
    error
}
