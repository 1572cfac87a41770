//! Looks at this machine's files and repositories for the checks.
//!
//! The looks of one check share their limits, and never run a project's code.

mod git;
mod kin;
mod process;
mod remote;

use std::borrow::Cow;
use std::cell::Cell;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use handrail_commands::{FileKind, Git, Machine, Metadata, Platform, Reach, Unknown};
use handrail_core::{HostFolder, MAX_COMMAND_BYTES};
use handrail_redact::Redactor;

use crate::git::LocalGit;
pub use crate::git::git_for_questions;
use crate::process::Runner;
pub use crate::remote::RemoteShell;

/// How many names one check may list, which takes a second or two of processor time to judge.
const MAX_LISTED: usize = 300_000;
/// Larger files are not read to find out whether they are equal.
const MAX_COMPARED_BYTES: u64 = 256 << 20;
/// The start of a file tells text from a program.
const HEAD_BYTES: u64 = 512;

/// Knows the user's secrets.
pub trait Secrets: std::fmt::Debug {
    /// A redactor that knows those of the project around `cwd`.
    fn redactor(&self, cwd: &Path) -> Redactor;
    /// Whether the user has said that those in the file at `path` are made up.
    fn allows(&self, path: &Path, cwd: &Path) -> bool;
}

/// What the store of saved work knows.
pub trait SavedWork: std::fmt::Debug {
    /// As [`Machine::is_agents_own`].
    fn is_agents_own(&self, path: &Path, reach: Reach) -> bool;
    /// As [`Machine::are_agents_objects`].
    fn are_agents_objects(&self, objects: &[PathBuf]) -> bool;
    /// As [`Machine::would_be_saved`].
    fn would_be_saved(&self, path: &Path) -> bool;
}

/// This machine, as one check sees it. Costs nothing until it is asked something.
#[derive(Debug, Default)]
pub struct LocalMachine {
    own_paths: Vec<PathBuf>,
    find_host_folders: Option<fn() -> &'static [HostFolder]>,
    saved_work: Option<Box<dyn SavedWork>>,
    listed: Cell<usize>,
    runner: Runner,
    git: LocalGit,
    secrets: Option<Box<dyn Secrets>>,
    masks_results: bool,
    ssh_host: Option<Arc<dyn RemoteShell>>,
}

impl LocalMachine {
    /// `own_paths` are Handrail's config file and folders, which only a person may change.
    pub fn new(own_paths: Vec<PathBuf>) -> Self {
        Self { own_paths, ..Self::default() }
    }

    /// Gives it the folders of agent hosts to protect. `find` is called only when a file is changed.
    #[must_use]
    pub fn with_host_folders(self, find: fn() -> &'static [HostFolder]) -> Self {
        Self { find_host_folders: Some(find), ..self }
    }

    /// Says what is secret, and whether it will be masked in the result of the call under check.
    #[must_use]
    pub fn with_secrets(self, secrets: impl Secrets + 'static, masks_results: bool) -> Self {
        Self { secrets: Some(Box::new(secrets)), masks_results, ..self }
    }

    /// Gives it the way to the SSH host that the call under check goes to.
    #[must_use]
    pub fn with_ssh_host(self, ssh_host: Option<Arc<dyn RemoteShell>>) -> Self {
        Self { ssh_host, ..self }
    }

    /// Without this, nothing is the agent's and nothing would be saved.
    #[must_use]
    pub fn with_saved_work(self, work: impl SavedWork + 'static) -> Self {
        Self { saved_work: Some(Box::new(work)), ..self }
    }
}

impl Machine for LocalMachine {
    fn platform(&self) -> Platform {
        Platform::NATIVE
    }

    fn home(&self) -> Option<PathBuf> {
        std::env::home_dir()
    }

    fn temp(&self) -> Option<PathBuf> {
        Some(std::env::temp_dir())
    }

    /// The host gives its hooks and its shell the same environment.
    fn unset_variables(&self) -> Option<fn(&str) -> bool> {
        Some(|name| std::env::var_os(name).is_none())
    }

    fn own_paths(&self) -> &[PathBuf] {
        &self.own_paths
    }

    fn host_folders(&self) -> &[HostFolder] {
        self.find_host_folders.map_or(&[], |find| find())
    }

    fn is_agents_own(&self, path: &Path, reach: Reach) -> bool {
        self.saved_work.as_ref().is_some_and(|work| work.is_agents_own(path, reach))
    }

    fn are_agents_objects(&self, objects: &[PathBuf]) -> bool {
        self.saved_work.as_ref().is_some_and(|work| work.are_agents_objects(objects))
    }

    fn would_be_saved(&self, path: &Path) -> bool {
        self.saved_work.as_ref().is_some_and(|work| work.would_be_saved(path))
    }

    fn kind(&self, path: &Path) -> Option<FileKind> {
        let metadata = fs::symlink_metadata(path).ok()?;
        Some(match metadata.file_type() {
            kind if kind.is_dir() => FileKind::Folder,
            kind if kind.is_symlink() => FileKind::Link,
            kind if kind.is_file() && metadata.len() > 0 => FileKind::File,
            _ => FileKind::Empty,
        })
    }

    fn metadata(&self, path: &Path) -> Option<Metadata> {
        let metadata = fs::symlink_metadata(path).ok()?;
        let age = metadata.modified().ok()?.elapsed().unwrap_or_default();
        Some(Metadata { size: metadata.len(), age })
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
        let (file, mut bytes) = head(path).filter(|(_, head)| !decode(head).contains('\0'))?;
        // UTF-16 takes up to twice the bytes of the text that it becomes.
        file.take(2 * MAX_COMMAND_BYTES as u64).read_to_end(&mut bytes).ok()?;
        Some(decode(&bytes).into_owned())
    }

    fn head(&self, path: &Path) -> Vec<u8> {
        head(path).map(|(_, head)| head).unwrap_or_default()
    }

    fn list(&self, folder: &Path) -> Result<Vec<PathBuf>, Unknown> {
        if self.listed.get() > MAX_LISTED {
            return Err(Unknown::TooMuch);
        }
        let entries = fs::read_dir(folder).map_err(|_| Unknown::Unreadable)?;
        let mut paths = entries
            .map(|entry| entry.map(|entry| entry.path()).map_err(|_| Unknown::Unreadable))
            .collect::<Result<Vec<_>, _>>()?;
        self.listed.set(self.listed.get() + paths.len() + 1);
        paths.sort();
        Ok(paths)
    }

    fn have_same_content(&self, one: &Path, other: &Path) -> bool {
        let size =
            |path| fs::metadata(path).ok().filter(fs::Metadata::is_file).map(|file| file.len());
        size(one).is_some_and(|size| size <= MAX_COMPARED_BYTES)
            && size(one) == size(other)
            && are_equal(one, other).unwrap_or(false)
    }

    fn git(&self, root: &Path) -> Result<Box<dyn Git + '_>, Unknown> {
        git::open(self, root)
    }

    fn masks_results(&self) -> bool {
        self.masks_results
    }

    fn redactor(&self, cwd: &Path) -> Redactor {
        self.secrets.as_ref().map(|secrets| secrets.redactor(cwd)).unwrap_or_default()
    }

    fn holds_made_up_secrets(&self, path: &Path, cwd: &Path) -> bool {
        self.secrets.as_ref().is_some_and(|secrets| secrets.allows(path, cwd))
    }

    fn processes(&self) -> Vec<handrail_commands::RunningProcess> {
        kin::processes()
    }

    fn look_at_host(
        &self,
        place: &Path,
        check: &mut dyn FnMut(&dyn Machine),
    ) -> Result<(), Unknown> {
        remote::look(self.ssh_host.as_deref().ok_or(Unknown::Unreadable)?, place, check)
    }
}

/// Bytes as UTF-8, or as what their byte order mark says: Windows PowerShell writes UTF-16.
fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// A regular file and its first bytes. Opening a pipe would block.
fn head(path: &Path) -> Option<(File, Vec<u8>)> {
    fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
    let (file, mut bytes) = (File::open(path).ok()?, Vec::new());
    (&file).take(HEAD_BYTES).read_to_end(&mut bytes).ok()?;
    Some((file, bytes))
}

fn are_equal(one: &Path, other: &Path) -> io::Result<bool> {
    let mut one = BufReader::with_capacity(1 << 16, File::open(one)?);
    let mut other = File::open(other)?;
    let mut theirs = Vec::new();
    loop {
        let ours = one.fill_buf()?;
        theirs.resize(ours.len(), 0);
        other.read_exact(&mut theirs)?;
        if ours.is_empty() || ours != theirs {
            return Ok(ours.is_empty());
        }
        one.consume(theirs.len());
    }
}
