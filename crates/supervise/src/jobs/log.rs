//! A job's output, in numbered files of which only the last two are kept.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::numbered_entries;

const PREFIX: &str = "log.";

pub(super) fn segment_path(folder: &Path, number: u32) -> PathBuf {
    folder.join(format!("{PREFIX}{number}"))
}

/// Reads a log that may still be growing.
#[derive(Debug)]
pub struct LogReader {
    folder: PathBuf,
    current: Option<(u32, File)>,
}

impl LogReader {
    pub(super) fn open(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), current: None }
    }

    /// What has been written since the last call, as far as it is still kept.
    pub fn read_new(&mut self) -> Vec<u8> {
        // Listed first: a segment that has a successor is complete.
        let mut numbers = numbered_entries(&self.folder, PREFIX);
        numbers.sort_unstable();

        let mut output = Vec::new();
        if let Some((current, file)) = &mut self.current {
            file.read_to_end(&mut output).ok();
            numbers.retain(|number| number > current);
        }
        for number in numbers {
            if let Ok(mut file) = File::open(segment_path(&self.folder, number)) {
                file.read_to_end(&mut output).ok();
                self.current = Some((number, file));
            }
        }
        output
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use crate::jobs::writer::{LogWriter, SEGMENT_BYTES};

    #[test]
    fn a_follower_misses_nothing_and_the_log_stays_bounded() {
        let folder = tempfile::tempdir().unwrap();
        let mut writer = LogWriter::create(folder.path().into()).unwrap();
        let mut follower = LogReader::open(folder.path());
        let mut piece = Vec::new();
        for letter in b'a'..=b'z' {
            piece = vec![letter; SEGMENT_BYTES / 3];
            writer.append(&piece);
            assert!(follower.read_new() == piece);
        }
        let kept = LogReader::open(folder.path()).read_new();
        assert!(kept.ends_with(&piece));
        assert!((SEGMENT_BYTES..=2 * SEGMENT_BYTES).contains(&kept.len()));
    }
}
