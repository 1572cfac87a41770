//! The machine that git runs on, which may be an SSH host.

use std::fs;
use std::path::Path;
use std::process::Command;

use handrail_commands::Unknown;

use crate::process::Runner;

/// Runs git, and looks at the files that it names.
pub(crate) trait System {
    /// The output of `command`, if it succeeds.
    fn output(&self, command: &mut Command, input: Vec<u8>) -> Result<Vec<u8>, Unknown>;

    fn exists(&self, path: &Path) -> bool;

    /// The size of a regular file that is no link.
    fn file_size(&self, path: &Path) -> Option<u64>;

    fn is_file(&self, path: &Path) -> bool {
        self.file_size(path).is_some()
    }

    fn read(&self, path: &Path) -> Option<String>;

    /// Whether each question that depends on an answer costs a round trip.
    fn is_distant(&self) -> bool;
}

impl System for Runner {
    fn output(&self, command: &mut Command, input: Vec<u8>) -> Result<Vec<u8>, Unknown> {
        Runner::output(self, command, input)
    }

    fn exists(&self, path: &Path) -> bool {
        path.exists()
    }

    fn file_size(&self, path: &Path) -> Option<u64> {
        path.symlink_metadata().ok().filter(fs::Metadata::is_file).map(|file| file.len())
    }

    fn is_file(&self, path: &Path) -> bool {
        path.is_file()
    }

    fn read(&self, path: &Path) -> Option<String> {
        fs::read_to_string(path).ok()
    }

    fn is_distant(&self) -> bool {
        false
    }
}
