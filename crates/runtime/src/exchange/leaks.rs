//! Finds the secrets that reached the model by a path on which its host runs no hook.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::path::Path;

use handrail_core::Decision;
use handrail_hosts::{HostEvent, Notes, UnhookedText};
use handrail_redact::Redactor;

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
    let Ok((leaks, end)) = count_leaks(unhooked_text, transcript, start, runtime.redactor()) else {
        return;
    };
    NoteFiles.put(&key, &end.to_string());
    if leaks > 0 {
        let places = if leaks == 1 { "place" } else { "places" };
        let notice = format!(
            "Handrail: a secret reached the model unmasked, in {leaks} {places} that {} shows to no \
             hook. Replace that secret. The conversation is saved in {}.",
            sent.host.title(),
            transcript.display()
        );
        let notices: Vec<_> = decision.to_user.take().into_iter().chain([notice]).collect();
        decision.to_user = Some(notices.join("\n"));
    }
}

/// The number of texts with secrets from the offset `start` on, and where the last whole line ends.
fn count_leaks(
    unhooked_text: UnhookedText,
    transcript: &Path,
    start: u64,
    redactor: &Redactor,
) -> io::Result<(usize, u64)> {
    let mut reader = BufReader::new(File::open(transcript)?);
    let mut end = reader.seek(SeekFrom::Start(start))?;
    let mut leaks = 0;
    let mut line = Vec::new();
    while reader.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
        let result = unhooked_text(&line);
        leaks += usize::from(result.is_some_and(|text| redactor.text(&text).masks > 0));
        end += line.len() as u64;
        line.clear();
    }
    Ok((leaks, end))
}
