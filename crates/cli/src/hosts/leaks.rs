//! Finds the secrets that reached the model by a path on which its host runs no hook.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::path::Path;

use handrail_hosts::{Host, Notes, Transcript};
use handrail_redact::Redactor;
use handrail_runtime::Runtime;

use super::notes::NoteFiles;

/// What to tell the user about the part of `transcript` that is new since the last review.
pub fn review(host: Host, transcript: &Path) -> Option<String> {
    let runtime = Runtime::open().ok().filter(Runtime::redacts_output)?;
    let key = transcript.to_string_lossy();
    let start = NoteFiles.take(&key).and_then(|offset| offset.parse().ok()).unwrap_or(0);
    let (leaks, end) = count_leaks(host, transcript, start, runtime.redactor()).ok()?;
    NoteFiles.put(&key, &end.to_string());
    let places = if leaks == 1 { "place" } else { "places" };
    (leaks > 0).then(|| {
        format!(
            "Handrail: a secret reached the model unmasked, in {leaks} {places} that {} shows to no \
             hook. Replace that secret. The conversation is saved in {}.",
            host.title(),
            transcript.display()
        )
    })
}

/// The number of texts with secrets from the offset `start` on, and where the last whole line ends.
fn count_leaks(
    host: Host,
    transcript: &Path,
    start: u64,
    redactor: &Redactor,
) -> io::Result<(usize, u64)> {
    let mut reader = BufReader::new(File::open(transcript)?);
    let (mut leaks, mut end) = (0, reader.seek(SeekFrom::Start(start))?);
    let mut line = Vec::new();
    while reader.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
        let result = Transcript::unhooked_text(host, &line);
        leaks += usize::from(result.is_some_and(|text| redactor.text(&text).masks > 0));
        end += line.len() as u64;
        line.clear();
    }
    Ok((leaks, end))
}
