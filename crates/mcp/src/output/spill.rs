//! The local files that hold whole outputs.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{fs, io};

use tempfile::NamedTempFile;

use crate::random;

const KEPT_FILES: usize = 32;
/// A file outlives the count for this long, so that parallel calls do not delete each other's output unread.
const GRACE: Duration = Duration::from_mins(10);

/// Where output files go.
#[derive(Debug)]
pub struct SpillFolders {
    pub chosen: PathBuf,
    /// Some clients start the server in a folder that it cannot write to.
    pub fallback: PathBuf,
}

/// An output that was saved.
#[derive(Debug)]
pub struct Saved {
    /// The name under which `session read` pages through it.
    pub name: String,
    pub path: PathBuf,
    pub bytes: u64,
    pub lines: u64,
}

impl SpillFolders {
    pub(super) fn draft(&self) -> io::Result<NamedTempFile> {
        draft_in(&self.chosen).or_else(|_| draft_in(&self.fallback))
    }

    /// The file of the saved output called `name`.
    pub fn find(&self, name: &str) -> Option<PathBuf> {
        let files = [&self.chosen, &self.fallback].map(|folder| folder.join(format!("{name}.log")));
        let is_plain_file =
            |file: &PathBuf| file.symlink_metadata().is_ok_and(|metadata| metadata.is_file());
        files.into_iter().find(|file| is_ours(name) && is_plain_file(file))
    }
}

fn draft_in(folder: &Path) -> io::Result<NamedTempFile> {
    let is_new = !folder.exists();
    let draft = handrail_files::private_draft(folder)?;
    if is_new {
        // The folder is usually inside a project, and remote output must not end up in a commit.
        fs::write(folder.join(".gitignore"), "*\n")?;
    }
    Ok(draft)
}

impl Saved {
    pub(super) fn keep(draft: NamedTempFile, bytes: u64, lines: u64) -> io::Result<Self> {
        let now = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
        let stamp = now.replace(['-', ':', 'Z'], "").replace('T', "-");
        let name = format!("exec-{stamp}-{}", random::hex::<4>());
        let path = draft.path().with_file_name(format!("{name}.log"));
        draft.persist_noclobber(&path)?;
        // A folder that cannot be tidied is no reason to lose this output.
        let _ = path.parent().map(remove_old);
        Ok(Self { name, path, bytes, lines })
    }
}

/// Whether `name` has the form `exec-DATE-TIME-RANDOM`. The folder may hold the user's own files too.
fn is_ours(name: &str) -> bool {
    let Some(stamp) = name.strip_prefix("exec-") else { return false };
    stamp.split('-').map(str::len).eq([8, 6, 8])
        && stamp.chars().all(|c| c == '-' || c.is_ascii_hexdigit())
}

fn remove_old(folder: &Path) -> io::Result<()> {
    let is_saved = |name: &str| name.strip_suffix(".log").is_some_and(is_ours);
    let mut files: Vec<_> = fs::read_dir(folder)?.flatten().map(|entry| entry.path()).collect();
    files.retain(|file| file.file_name().and_then(OsStr::to_str).is_some_and(is_saved));
    files.sort();
    for file in files.iter().rev().skip(KEPT_FILES) {
        if file.metadata()?.modified()?.elapsed().is_ok_and(|age| age > GRACE) {
            fs::remove_file(file)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_our_own_old_files_beyond_the_count_are_removed() {
        let folder = tempfile::tempdir().unwrap();
        let ours = |index: usize| format!("exec-20200101-0000{index:02}-0123abcd.log");
        for name in (0..40).map(ours).chain(["exec-0-notes.log".to_owned()]) {
            let modified = if name == ours(0) { SystemTime::now() } else { SystemTime::UNIX_EPOCH };
            fs::File::create(folder.path().join(name)).unwrap().set_modified(modified).unwrap();
        }
        remove_old(folder.path()).unwrap();
        let mut left: Vec<_> =
            fs::read_dir(folder.path()).unwrap().map(|entry| entry.unwrap().file_name()).collect();
        left.sort();
        let expected =
            ["exec-0-notes.log".to_owned(), ours(0)].into_iter().chain((8..40).map(ours));
        assert_eq!(left, expected.map(std::ffi::OsString::from).collect::<Vec<_>>());
    }
}
