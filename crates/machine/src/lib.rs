//! Looks at this machine's files and repositories for the checks.
//!
//! Looks share one time limit, and never run a project's code.

mod git;
mod process;
pub mod trial;

use std::cell::OnceCell;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use handrail_commands::{Change, Changes, Count, Entry, Machine, Unknown};
use handrail_core::{Dialect, MAX_COMMAND_BYTES};

/// How long all the looks at folders and repositories may take for one check.
const LOOK_TIME: Duration = Duration::from_secs(1);
/// How long all the trial parses may take for one check. Each is then parsed again.
const TRIAL_TIME: Duration = Duration::from_millis(400);
/// The start of a file tells text from a program.
const HEAD_BYTES: u64 = 512;

/// This machine, as one check sees it. Costs nothing until it is asked something.
#[derive(Debug, Default)]
pub struct LocalMachine {
    own_paths: Vec<PathBuf>,
    scratch: Vec<PathBuf>,
    look_deadline: OnceCell<Instant>,
    trial_deadline: OnceCell<Instant>,
}

impl LocalMachine {
    /// `own_paths` are Handrail's config file and folders, which only a person may change.
    pub fn new(own_paths: Vec<PathBuf>) -> Self {
        Self { own_paths, ..Self::default() }
    }

    /// Names the files and folders that the session created, whose deletion loses nothing.
    #[must_use]
    pub fn with_scratch(self, scratch: Vec<PathBuf>) -> Self {
        Self { scratch, ..self }
    }

    /// The deadline for looks, unless it has passed.
    fn deadline(&self) -> Result<Instant, Unknown> {
        let now = Instant::now();
        Some(*self.look_deadline.get_or_init(|| now + LOOK_TIME))
            .filter(|&deadline| now < deadline)
            .ok_or(Unknown)
    }
}

impl Machine for LocalMachine {
    fn home(&self) -> Option<PathBuf> {
        std::env::home_dir()
    }

    fn temp(&self) -> Option<PathBuf> {
        Some(std::env::temp_dir())
    }

    fn own_paths(&self) -> &[PathBuf] {
        &self.own_paths
    }

    fn scratch(&self) -> &[PathBuf] {
        &self.scratch
    }

    fn entry(&self, path: &Path) -> Option<Entry> {
        let metadata = fs::symlink_metadata(path).ok()?;
        Some(match metadata.file_type() {
            kind if kind.is_dir() => Entry::Folder,
            kind if kind.is_symlink() => Entry::Link,
            kind if kind.is_file() && metadata.len() > 0 => Entry::File,
            _ => Entry::Empty,
        })
    }

    fn resolve(&self, path: &Path) -> PathBuf {
        let resolved = path.ancestors().find_map(|existing| {
            let mut resolved = dunce::canonicalize(existing).ok()?;
            resolved.extend(path.strip_prefix(existing).ok()?);
            Some(resolved)
        });
        resolved.unwrap_or_else(|| path.to_owned())
    }

    fn read(&self, path: &Path) -> Option<String> {
        let (file, mut bytes) = head(path).filter(|(_, head)| !head.contains(&0))?;
        file.take(MAX_COMMAND_BYTES as u64).read_to_end(&mut bytes).ok()?;
        Some(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned())
    }

    fn is_compiled(&self, path: &Path) -> bool {
        const MAGIC: [&[u8]; 4] = [b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"\0asm"];
        head(path).is_some_and(|(_, head)| MAGIC.iter().any(|magic| head.starts_with(magic)))
    }

    fn list(&self, folder: &Path) -> Result<Vec<PathBuf>, Unknown> {
        self.deadline()?;
        let entries = fs::read_dir(folder).map_err(|_| Unknown)?;
        let mut paths = entries
            .map(|entry| entry.map(|entry| entry.path()).map_err(|_| Unknown))
            .collect::<Result<Vec<_>, _>>()?;
        paths.sort();
        Ok(paths)
    }

    fn changes(&self, root: &Path, query: Changes<'_>) -> Result<Vec<Change>, Unknown> {
        git::Repository { root, deadline: self.deadline()? }.changes(query)
    }

    fn count(&self, root: &Path, query: Count<'_>) -> Result<usize, Unknown> {
        git::Repository { root, deadline: self.deadline()? }.count(query)
    }

    fn parses_in_time(&self, text: &str, dialect: Dialect) -> bool {
        dialect != Dialect::Bash
            || trial::parses_before(
                text,
                *self.trial_deadline.get_or_init(|| Instant::now() + TRIAL_TIME),
            )
    }
}

/// A regular file and its first bytes. Opening a pipe would block.
fn head(path: &Path) -> Option<(File, Vec<u8>)> {
    fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
    let (file, mut bytes) = (File::open(path).ok()?, Vec::new());
    (&file).take(HEAD_BYTES).read_to_end(&mut bytes).ok()?;
    Some((file, bytes))
}
