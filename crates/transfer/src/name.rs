//! Names and paths as bytes: remote ones have no encoding, and must never be altered on the way.
//!
//! Local paths are held in the same form, with `/` between names, so that one set of functions
//! serves both ends. [`to_local`] turns them back.

use std::fmt::Write;
use std::iter;
use std::path::{Path, PathBuf};

use crate::digest::Digest;

const PARTIAL_MARK: &str = ".handrail-";
const PARTIAL_END: &str = ".part";
const TAG_LENGTH: usize = 8;

/// A name for messages. Control characters and bytes that are not UTF-8 are escaped.
pub(crate) fn show(name: &[u8]) -> String {
    let mut shown = String::with_capacity(name.len());
    for chunk in name.utf8_chunks() {
        for character in chunk.valid().chars() {
            if character.is_control() {
                shown.extend(character.escape_default());
            } else {
                shown.push(character);
            }
        }
        let _ = write!(shown, "{}", chunk.invalid().escape_ascii());
    }
    shown
}

/// A local path for messages.
pub(crate) fn show_path(path: &Path) -> String {
    show(path.as_os_str().as_encoded_bytes())
}

/// The same for a local path that is held as bytes.
pub(crate) fn show_local(path: &[u8]) -> String {
    show_path(&to_local(path))
}

/// Whether `name` is a single component here too, so that joining it cannot leave a folder.
pub(crate) fn is_plain(name: &[u8]) -> bool {
    let anywhere =
        !matches!(name, b"" | b"." | b"..") && !name.contains(&b'/') && !name.contains(&0);
    anywhere && (cfg!(unix) || str::from_utf8(name).is_ok_and(is_plain_on_windows))
}

fn is_plain_on_windows(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or(name).trim_end().to_ascii_uppercase();
    let is_port =
        matches!(stem.as_bytes().split_at_checked(3), Some((b"COM" | b"LPT", [b'0'..=b'9'])));
    let is_device = is_port || matches!(&*stem, "CON" | "PRN" | "AUX" | "NUL");
    !is_device && !name.contains(['\\', ':']) && !name.ends_with(['.', ' '])
}

/// A form that is equal for names which a file system that ignores case takes to be the same.
pub(crate) fn without_case(name: &[u8]) -> String {
    show(name).to_lowercase()
}

/// A path as the local system spells it.
pub(crate) fn to_local(name: &[u8]) -> PathBuf {
    #[cfg(unix)]
    let name = <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(name);
    #[cfg(not(unix))]
    let name = String::from_utf8_lossy(name).replace('/', "\\");
    PathBuf::from(name)
}

/// A local path with `/` between its names.
pub(crate) fn from_local(path: PathBuf) -> Vec<u8> {
    let mut path = path.into_os_string().into_encoded_bytes();
    for separator in path.iter_mut().filter(|byte| std::path::is_separator(char::from(**byte))) {
        *separator = b'/';
    }
    path
}

/// Joins two POSIX paths, either of which may be empty.
pub(crate) fn join(folder: &[u8], below: &[u8]) -> Vec<u8> {
    let needs_slash = !folder.is_empty() && !below.is_empty() && !folder.ends_with(b"/");
    [folder, if needs_slash { b"/" } else { b"" }, below].concat()
}

/// Splits a POSIX path into its folder and its last name.
pub(crate) fn split(path: &[u8]) -> (&[u8], &[u8]) {
    match path.iter().rposition(|&byte| byte == b'/') {
        Some(slash) => (&path[..slash.max(1)], &path[slash + 1..]),
        None => (b"", path),
    }
}

/// The folder that holds `path`, with its last slash, which a drive's root cannot do without.
pub(crate) fn folder_of(path: &[u8]) -> &[u8] {
    &path[..path.len() - split(path).1.len()]
}

/// Whether `path` is `root`, or lies below it.
pub(crate) fn is_within(path: &[u8], root: &[u8]) -> bool {
    let Some(rest) = path.strip_prefix(root) else { return false };
    rest.is_empty() || rest.starts_with(b"/") || root.ends_with(b"/")
}

/// A POSIX path and the folders above it, innermost first.
pub(crate) fn ancestors(path: &[u8]) -> impl Iterator<Item = &[u8]> {
    iter::successors(Some(path), |&path| Some(split(path).0).filter(|&folder| folder != path))
}

/// A new path beside `path`, at which its content is written until it is whole.
///
/// It is hidden, so that nothing which loads a folder's files picks it up. It ends in a random
/// number, so that a late request of an earlier attempt cannot reach it.
pub(crate) fn new_partial(path: &[u8]) -> Vec<u8> {
    let name = format!("{}{:08x}{PARTIAL_END}", partial_prefix(split(path).1), fastrand::u32(..));
    join(folder_of(path), name.as_bytes())
}

/// What every partial file of `name` starts with. The digest keeps shortened names apart.
pub(crate) fn partial_prefix(name: &[u8]) -> String {
    let readable = name.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    let readable = &readable[..readable.floor_char_boundary(64)];
    let tag = &Digest::of(name).to_string()[..TAG_LENGTH];
    format!(".{readable}{PARTIAL_MARK}{tag}")
}

/// The [`partial_prefix`] that `name` starts with, if [`new_partial`] made it.
pub(crate) fn prefix_of_partial(name: &[u8]) -> Option<&[u8]> {
    let stem = name.strip_suffix(PARTIAL_END.as_bytes())?;
    let (front, tags) = stem.split_last_chunk::<{ 2 * TAG_LENGTH }>()?;
    let is_marked = front.starts_with(b".") && front.ends_with(PARTIAL_MARK.as_bytes());
    (is_marked && tags.iter().all(u8::is_ascii_hexdigit)).then(|| &stem[..stem.len() - TAG_LENGTH])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shows_every_byte_on_one_line() {
        assert_eq!(show(b"caf\xc3\xa9 \xff\n\x1b[0m"), r"café \xff\n\u{1b}[0m");
    }

    #[test]
    fn names_that_leave_a_folder_are_not_plain() {
        let names: [&[u8]; 7] = [b"", b".", b"..", b"../a", b"/a", b"a\0", b"..a"];
        assert_eq!(names.map(is_plain), [false, false, false, false, false, false, true]);
        let names = [r"..\a", "C:a", "nul.txt", "COM1", ".. ", "a.", "console.txt"];
        assert_eq!(
            names.map(is_plain_on_windows),
            [false, false, false, false, false, false, true]
        );
    }

    #[test]
    fn names_that_differ_only_in_case_are_one() {
        let mut seen = std::collections::HashSet::new();
        let added = ["README", "readme", "É", "é", "e"]
            .map(|name| seen.insert(without_case(name.as_bytes())));
        assert_eq!(added, [true, false, true, false, true]);
    }

    #[test]
    fn ancestors_end_at_the_root() {
        assert_eq!(ancestors(b"/a/b").map(show).collect::<Vec<_>>(), ["/a/b", "/a", "/"]);
        assert_eq!(ancestors(b"a/b").map(show).collect::<Vec<_>>(), ["a/b", "a", ""]);
    }

    #[test]
    fn a_root_holds_only_whole_names_below_it() {
        for (path, root, expected) in [
            ("/a", "/a", true),
            ("/a/b", "/a", true),
            ("/a", "/", true),
            ("C:/a", "C:/", true),
            ("/ab", "/a", false),
            ("/a", "/a/b", false),
        ] {
            assert_eq!(is_within(path.as_bytes(), root.as_bytes()), expected, "{path} in {root}");
        }
        assert_eq!(
            [&b"C:/a"[..], b"/a", b"/a/b"].map(|it| show(folder_of(it))),
            ["C:/", "/", "/a/"]
        );
    }

    #[test]
    fn partial_names_are_short_distinct_and_recognised() {
        let [first, second] = ["a", "b"].map(|end| ("é".repeat(127) + end).into_bytes());
        assert_ne!(partial_prefix(&first), partial_prefix(&second));
        let partial = new_partial(&first);
        assert!(partial.len() < 100 && partial != new_partial(&first));
        assert_eq!(prefix_of_partial(&partial), Some(partial_prefix(&first).as_bytes()));
        assert_eq!(prefix_of_partial(b".notes.part"), None);
    }
}
