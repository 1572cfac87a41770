//! Reading and replacing a user's files without changing anything else about them.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use handrail_files::if_present;
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use super::{Error, Flaw};

const BOM: &str = "\u{feff}";
/// As many links in a row as Linux follows.
const MAX_LINKS: usize = 40;

/// The text of a file, or `None` if there is no such file.
pub fn read(path: &Path) -> Result<Option<String>, Error> {
    if_present(fs::read_to_string(path)).map_err(|cause| Error::Read(path.to_owned(), cause))
}

/// Parses a file, which is taken as empty if it is missing.
pub fn parse<T>(path: &Path, parse: impl FnOnce(&str) -> Result<T, Flaw>) -> Result<T, Error> {
    let text = read(path)?.unwrap_or_default();
    parse(text.strip_prefix(BOM).unwrap_or(&text)).map_err(|flaw| flaw.in_file(path))
}

/// Applies `edit` to `text` without its byte order mark and CRLF line ends, and puts them back.
pub fn edit_plainly(
    text: &str,
    edit: impl FnOnce(&str) -> Result<String, Flaw>,
) -> Result<String, Flaw> {
    let (mark, body) = text.split_at(if text.starts_with(BOM) { BOM.len() } else { 0 });
    let is_crlf = body.contains('\n') && body.matches('\n').count() == body.matches("\r\n").count();
    let edited = if is_crlf {
        edit(&body.replace("\r\n", "\n"))?.replace('\n', "\r\n")
    } else {
        edit(body)?
    };
    Ok(format!("{mark}{edited}"))
}

/// The file that `path` names through any symbolic links, whether or not it exists.
pub fn follow_links(path: &Path) -> PathBuf {
    let target = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    let chain = std::iter::successors(Some(path.to_owned()), target);
    chain.take(MAX_LINKS).last().unwrap_or_else(|| path.to_owned())
}

/// Writes `text` beside `path`, with that file's mode and owner, ready to take its place.
/// A new file is private.
pub fn stage(path: &Path, text: &str) -> io::Result<NamedTempFile> {
    let folder = path.parent().ok_or(io::ErrorKind::IsADirectory)?;
    fs::create_dir_all(folder)?;
    let mut staged = NamedTempFile::new_in(folder)?;
    if let Ok(existing) = fs::metadata(path) {
        if existing.permissions().readonly() {
            return Err(io::Error::other("the file is read-only"));
        }
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            fchown(staged.as_file(), Some(existing.uid()), Some(existing.gid()))?;
        }
        staged.as_file().set_permissions(existing.permissions())?;
    }
    staged.write_all(text.as_bytes())?;
    staged.as_file().sync_all()?;
    Ok(staged)
}

/// Lets its owner, and nobody else, run `file`.
pub fn make_executable(file: &fs::File) -> io::Result<()> {
    #[cfg(unix)]
    return file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    #[cfg(not(unix))]
    file.metadata().map(drop)
}

/// Whether its owner may run the file at `path`.
pub fn is_executable(path: &Path) -> bool {
    #[cfg(unix)]
    return fs::metadata(path)
        .is_ok_and(|file| std::os::unix::fs::MetadataExt::mode(&file) & 0o100 != 0);
    #[cfg(not(unix))]
    path.is_file()
}

/// Removes a file, if it is there.
pub fn remove(path: &Path) -> io::Result<()> {
    if_present(fs::remove_file(path)).map(drop)
}

/// The SHA-256 of `bytes`, in hexadecimal.
pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    data_encoding::HEXLOWER.encode(&Sha256::digest(bytes))
}
