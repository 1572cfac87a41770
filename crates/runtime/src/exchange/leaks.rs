//! Finds the secrets that reached the model by a path on which its host runs no hook.

use std::cell::LazyCell;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::path::Path;

use handrail_core::Decision;
use handrail_hosts::{HostEvent, Notes};
use handrail_redact::Known;

use super::notes::NoteFiles;
use crate::Runtime;

/// At the end of a turn, tells the person of any in the part of the transcript that is new.
pub fn review(runtime: &Runtime, sent: &HostEvent, decision: &mut Decision) {
    let (Some(transcript), Some(unhooked_text)) = (&sent.transcript, sent.host.unhooked_text())
    else {
        return;
    };
    if !runtime.config().builtins.redact_output {
        return;
    }
    let key = transcript.to_string_lossy();
    let start = NoteFiles.take(&key).and_then(|offset| offset.parse().ok()).unwrap_or(0);
    let redactor = LazyCell::new(|| {
        runtime.redactor_for(sent.event.cwd.as_deref().unwrap_or(Path::new(".")), "")
    });
    let known_in = |line: &[u8]| unhooked_text(line).and_then(|text| redactor.text(&text).known);
    let Ok((leaks, end)) = find_leaks(transcript, start, known_in) else { return };
    NoteFiles.put(&key, &end.to_string());
    if let Some(first) = leaks.first()
        && !sent.masks_attachments(&NoteFiles)
    {
        let places = if leaks.len() == 1 { "place" } else { "places" };
        let notice = format!(
            "Handrail: a secret reached the model unmasked, in {} {places} that {} shows to no \
             hook: {first}. Replace that secret. The conversation is saved in {}.",
            leaks.len(),
            sent.host.title(),
            transcript.display()
        );
        decision.tell_user(&notice);
    }
}

/// The known secret of each line that has one, from the offset `start` on, and where the last whole line ends.
fn find_leaks(
    transcript: &Path,
    start: u64,
    known_in: impl Fn(&[u8]) -> Option<Known>,
) -> io::Result<(Vec<Known>, u64)> {
    let mut reader = BufReader::new(File::open(transcript)?);
    let mut end = reader.seek(SeekFrom::Start(start))?;
    let mut leaks = Vec::new();
    let mut line = Vec::new();
    while reader.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
        leaks.extend(known_in(&line));
        end += line.len() as u64;
        line.clear();
    }
    Ok((leaks, end))
}
