//! Compares files with the versions that git holds.

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use handrail_commands::Unknown;
use sha2::{Digest, Sha256};

use super::{Repository, lines, records};

/// How much is hashed in one look. Files past this are taken to have changed.
const MAX_HASHED_BYTES: u64 = 1 << 30;
/// On how many branches a file is looked for, the latest first.
const MAX_BRANCHES: &str = "--count=32";
/// An LFS pointer is never longer.
const MAX_POINTER_BYTES: u64 = 1024;

impl Repository<'_> {
    /// Those of the files whose content is that of one of the `versions`, each a prefix such as
    /// `HEAD:` that makes a file's name the name of an object.
    pub fn unchanged<'n>(
        &self,
        names: &[&'n [u8]],
        versions: &[&str],
    ) -> Result<HashSet<&'n [u8]>, Unknown> {
        let names = self.comparable(names);
        if names.is_empty() {
            return Ok(HashSet::new());
        }
        let present = self.present_ids(&names)?;
        let stored = self.object_ids(&names, versions)?;
        let stored: Vec<&[u8]> = lines(&stored).collect();
        let compared = names.into_iter().zip(lines(&present)).zip(stored.chunks(versions.len()));
        Ok(compared
            .filter(|((_, id), stored)| stored.contains(id))
            .map(|((name, _), _)| name)
            .collect())
    }

    pub fn committed(&self, files: &[&Path]) -> Result<Vec<PathBuf>, Unknown> {
        let name = |file: &&Path| {
            Some(file.strip_prefix(self.root).ok()?.to_str()?.replace(MAIN_SEPARATOR, "/"))
        };
        let names: Vec<String> = files.iter().filter_map(name).collect();
        let names = self.comparable(&names.iter().map(String::as_bytes).collect::<Vec<_>>());
        if names.is_empty() {
            return Ok(Vec::new());
        }
        let tips = self.ask(&[
            "for-each-ref",
            MAX_BRANCHES,
            "--sort=-committerdate",
            "--format=%(objectname):",
            "refs/heads",
            "refs/remotes",
        ])?;
        let tips = String::from_utf8_lossy(&tips);
        let on_branches = self.object_ids(&names, &tips.lines().collect::<Vec<_>>())?;
        // Each record is `MODE TYPE ID<tab>NAME`.
        let tree = self.ask(&["ls-tree", "-r", "-z", "HEAD"])?;
        let in_head =
            records(&tree).filter_map(|record| record.split(u8::is_ascii_whitespace).nth(2));
        let known: HashSet<&[u8]> = lines(&on_branches).chain(in_head).collect();

        let present = self.present_ids(&names)?;
        let staged = self.object_ids(&names, &[":0:"])?;
        let is_known = |(present, staged): (&[u8], &[u8])| {
            known.contains(present) && (known.contains(staged) || staged.ends_with(b" missing"))
        };
        let verdicts = lines(&present).zip(lines(&staged)).map(is_known);
        Ok(names
            .iter()
            .zip(verdicts)
            .filter(|(_, is_known)| *is_known)
            .map(|(name, _)| self.path(name))
            .collect())
    }

    /// A line for each file, with the id that its present content would get.
    fn present_ids(&self, names: &[&[u8]]) -> Result<Vec<u8>, Unknown> {
        self.ask_with_input(&["hash-object", "--stdin-paths"], list(names, &[""]))
    }

    /// A line for each version of each file, with its id or the word that it is missing.
    fn object_ids(&self, names: &[&[u8]], versions: &[&str]) -> Result<Vec<u8>, Unknown> {
        self.ask_with_input(&["cat-file", "--batch-check=%(objectname)"], list(names, versions))
    }

    /// Those of the files that only look edited, because the LFS filter was not run on them.
    pub fn unchanged_in_lfs<'n>(&self, names: &[&'n [u8]]) -> Vec<&'n [u8]> {
        let uses_lfs = self.settings.iter().any(|(key, _)| key.starts_with("filter.lfs."));
        // The files are hashed here, so those of another machine count as edited.
        if !uses_lfs || self.system().is_distant() {
            return Vec::new();
        }
        let mut names = self.comparable(names);
        if names.is_empty() {
            return names;
        }
        let sizes = self
            .ask_with_input(&["cat-file", "--batch-check=%(objectsize)"], list(&names, &["HEAD:"]));
        let sizes = sizes.unwrap_or_default();
        let is_small = |size: &[u8]| {
            String::from_utf8_lossy(size).parse().is_ok_and(|size: u64| size <= MAX_POINTER_BYTES)
        };
        names = names
            .into_iter()
            .zip(lines(&sizes))
            .filter(|(_, size)| is_small(size))
            .map(|(name, _)| name)
            .collect();

        let objects =
            self.ask_with_input(&["cat-file", "--batch=%(objectsize)"], list(&names, &["HEAD:"]));
        let objects = objects.unwrap_or_default();
        let mut rest = objects.as_slice();
        let mut unchanged = Vec::new();
        for name in names {
            let Some((object, after)) = first_object(rest) else { break };
            if is_pointer_to(object, &self.path(name)) {
                unchanged.push(name);
            }
            rest = after;
        }
        unchanged
    }

    /// The regular files among `names` that can be named on a line, up to the limit.
    fn comparable<'n>(&self, names: &[&'n [u8]]) -> Vec<&'n [u8]> {
        let mut left = MAX_HASHED_BYTES;
        let mut comparable = Vec::new();
        for &name in names {
            let Some(size) = self.system().file_size(&self.path(name)) else { continue };
            let is_plain = !name.starts_with(b"\"") && !name.iter().any(u8::is_ascii_control);
            if is_plain && size <= left {
                left -= size;
                comparable.push(name);
            }
        }
        comparable
    }
}

/// A line for each name with each prefix.
fn list(names: &[&[u8]], prefixes: &[&str]) -> Vec<u8> {
    let mut list = Vec::new();
    for name in names {
        for prefix in prefixes {
            list.extend([prefix.as_bytes(), name, b"\n"].concat());
        }
    }
    list
}

/// Splits `SIZE<newline>CONTENT<newline>` from what follows it.
fn first_object(output: &[u8]) -> Option<(&[u8], &[u8])> {
    let end = output.iter().position(|&byte| byte == b'\n')?;
    let size: usize = str::from_utf8(&output[..end]).ok()?.parse().ok()?;
    let (object, rest) = output[end + 1..].split_at_checked(size)?;
    Some((object, rest.get(1..)?))
}

fn is_pointer_to(object: &[u8], path: &Path) -> bool {
    let Some(wanted) = lines(object).find_map(|line| line.strip_prefix(b"oid sha256:")) else {
        return false;
    };
    let Ok(mut file) = File::open(path) else { return false };
    let mut hasher = Sha256::new();
    let mut buffer = vec![0; 1 << 16];
    loop {
        match file.read(&mut buffer) {
            Ok(0) => {
                return data_encoding::HEXLOWER.encode(&hasher.finalize()).as_bytes() == wanted;
            }
            Ok(length) => hasher.update(&buffer[..length]),
            Err(_) => return false,
        }
    }
}
