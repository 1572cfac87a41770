//! Compares files with the versions that git holds.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use handrail_commands::Unknown;
use sha2::{Digest, Sha256};

use super::{Output, Repository, lines, records};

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

    /// See [`handrail_commands::Git::committed`].
    pub fn with_committed_content(&self, files: &[&Path]) -> Result<Vec<PathBuf>, Unknown> {
        let names: Vec<String> = files.iter().filter_map(|file| self.name(file)).collect();
        let names = self.comparable(&names.iter().map(String::as_bytes).collect::<Vec<_>>());
        if names.is_empty() {
            return Ok(Vec::new());
        }
        let tips = self.ask_text(&[
            "for-each-ref",
            MAX_BRANCHES,
            "--sort=-committerdate",
            "--format=%(objectname):",
            "refs/heads",
            "refs/remotes",
        ])?;
        let on_branches = self.object_ids(&names, &tips.lines().collect::<Vec<_>>())?;
        let on_branches: HashSet<&[u8]> = lines(&on_branches).collect();
        let tree = self.ask(&["ls-tree", "-r", "-z", "HEAD"])?;
        let mut in_head = HashMap::<&[u8], Vec<&[u8]>>::new();
        for (id, name) in records(&tree).filter_map(tree_record) {
            in_head.entry(id).or_default().push(name);
        }
        // A short file may equal another by chance, so it must be a copy of that, or that renamed.
        let is_committed = |name: &[u8], id: &[u8]| {
            let mut originals = in_head.get(id).into_iter().flatten();
            on_branches.contains(id)
                || originals
                    .any(|original| are_named_alike(name, original) || !self.is_file(original))
        };

        let present = self.present_ids(&names)?;
        let staged = self.object_ids(&names, &[":0:"])?;
        let mut committed = Vec::new();
        for (name, (present, staged)) in names.iter().zip(lines(&present).zip(lines(&staged))) {
            if is_committed(name, present)
                && (staged.ends_with(b" missing") || is_committed(name, staged))
            {
                committed.push(self.path(name));
            }
        }
        Ok(committed)
    }

    /// A line for each file, with the id that its present content would get.
    fn present_ids(&self, names: &[&[u8]]) -> Result<Output, Unknown> {
        self.ask_with_input(&["hash-object", "--stdin-paths"], list(names, &[""]))
    }

    /// A line for each version of each file, with its id or the word that it is missing.
    fn object_ids(&self, names: &[&[u8]], versions: &[&str]) -> Result<Output, Unknown> {
        self.ask_with_input(&["cat-file", "--batch-check=%(objectname)"], list(names, versions))
    }

    /// Those of the files that only look edited, because the LFS filter was not run on them.
    pub fn unchanged_in_lfs<'n>(&self, names: &[&'n [u8]]) -> Vec<&'n [u8]> {
        let uses_lfs = self.filter_keys.iter().any(|key| key.starts_with("filter.lfs."));
        // The files are hashed here, so those of another machine count as edited.
        if !uses_lfs || self.system.is_distant() {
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
        let with_sizes = names.into_iter().zip(lines(&sizes));
        names = with_sizes.filter(|(_, size)| is_small(size)).map(|(name, _)| name).collect();

        let objects =
            self.ask_with_input(&["cat-file", "--batch=%(objectsize)"], list(&names, &["HEAD:"]));
        let objects = objects.unwrap_or_default();
        let mut rest = &*objects;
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
            let Some(size) = self.system.file_size(&self.path(name)) else { continue };
            let is_plain = !name.starts_with(b"\"") && !name.iter().any(u8::is_ascii_control);
            if is_plain && size <= left {
                left -= size;
                comparable.push(name);
            }
        }
        comparable
    }
}

/// The id and the name in `MODE TYPE ID<tab>NAME`.
fn tree_record(record: &[u8]) -> Option<(&[u8], &[u8])> {
    let mut fields = record.splitn(4, u8::is_ascii_whitespace).skip(2);
    Some((fields.next()?, fields.next()?))
}

/// Whether one file's name starts with the other's, as with `.env` and `.env.example`.
fn are_named_alike(one: &[u8], other: &[u8]) -> bool {
    let [one, other] =
        [one, other].map(|path| path.rsplit(|&byte| byte == b'/').next().unwrap_or(path));
    one.starts_with(other) || other.starts_with(one)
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
