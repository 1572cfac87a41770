//! A job's output, in numbered files of which only the last two are kept.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

#[cfg(unix)]
pub(crate) use writing::LogWriter;

const PREFIX: &str = "log.";

fn segment_path(folder: &Path, number: u64) -> PathBuf {
    folder.join(format!("{PREFIX}{number}"))
}

/// Reads a log that may still be growing.
#[derive(Debug)]
pub struct LogReader {
    folder: PathBuf,
    current: Option<(u64, File)>,
}

impl LogReader {
    pub(super) fn open(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), current: None }
    }

    /// What has been written since the last call, as far as it is still kept.
    pub fn read_new(&mut self) -> Vec<u8> {
        // Listed first: a segment that has a successor is complete.
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let mut numbers: Vec<u64> = entries
            .filter_map(|entry| entry.file_name().to_str()?.strip_prefix(PREFIX)?.parse().ok())
            .collect();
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

#[cfg(unix)]
mod writing {
    use std::io::{self, Write};

    use super::{File, Path, PathBuf, fs, segment_path};

    pub(super) const SEGMENT_BYTES: usize = 1 << 20;

    #[derive(Debug)]
    pub(crate) struct LogWriter {
        folder: PathBuf,
        number: u64,
        file: File,
        size: usize,
    }

    impl LogWriter {
        pub fn create(folder: &Path) -> io::Result<Self> {
            let file = File::create(segment_path(folder, 1))?;
            Ok(Self { folder: folder.to_owned(), number: 1, file, size: 0 })
        }

        /// Output that cannot be written is dropped: a full disk must not stop the job.
        pub fn append(&mut self, output: &[u8]) {
            if self.size + output.len() <= SEGMENT_BYTES || self.start_segment().is_ok() {
                self.size += output.len();
                self.file.write_all(output).ok();
            }
        }

        fn start_segment(&mut self) -> io::Result<()> {
            self.file = File::create(segment_path(&self.folder, self.number + 1))?;
            fs::remove_file(segment_path(&self.folder, self.number - 1)).ok();
            self.number += 1;
            self.size = 0;
            Ok(())
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::writing::SEGMENT_BYTES;
    use super::*;

    #[test]
    fn a_follower_misses_nothing_and_the_log_stays_bounded() {
        let folder = tempfile::tempdir().unwrap();
        let mut writer = LogWriter::create(folder.path()).unwrap();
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
