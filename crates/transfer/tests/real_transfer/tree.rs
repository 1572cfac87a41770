//! Making files, and describing a tree so that two can be compared.

use std::collections::BTreeMap;
use std::fs::{self, File, Permissions};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

pub const MIB: usize = 1 << 20;

/// All that a transfer should keep of one entry.
#[derive(Debug, PartialEq, Eq)]
pub enum Node {
    File { mode: u32, modified: i64, size: u64, content: u64 },
    Folder { mode: u32, modified: i64 },
    Link(PathBuf),
}

/// Every entry at and below `root`, by its relative path.
pub fn describe(root: &Path) -> BTreeMap<PathBuf, Node> {
    let (mut nodes, mut waiting) = (BTreeMap::new(), vec![root.to_owned()]);
    while let Some(path) = waiting.pop() {
        let metadata = path.symlink_metadata().unwrap();
        let (mode, modified) = (metadata.mode() & 0o7777, metadata.mtime());
        let node = if metadata.is_symlink() {
            Node::Link(path.read_link().unwrap())
        } else if metadata.is_dir() {
            waiting.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
            Node::Folder { mode, modified }
        } else {
            let mut content = DefaultHasher::new();
            fs::read(&path).unwrap().hash(&mut content);
            Node::File { mode, modified, size: metadata.len(), content: content.finish() }
        };
        nodes.insert(path.strip_prefix(root).unwrap().to_owned(), node);
    }
    nodes
}

/// The sorted names in `folder`.
pub fn names(folder: &Path) -> Vec<String> {
    let entries = folder.read_dir().unwrap();
    let mut names: Vec<_> =
        entries.map(|it| it.unwrap().file_name().display().to_string()).collect();
    names.sort();
    names
}

/// Writes a file with its folders, dated well in the past.
pub fn write(path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
    let path = path.as_ref();
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
    set_time(path, 1_500_000_000);
}

pub fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(path).unwrap()
}

pub fn noise(seed: u64, length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

pub fn set_time(path: impl AsRef<Path>, seconds: u64) {
    File::open(path).unwrap().set_modified(UNIX_EPOCH + Duration::from_secs(seconds)).unwrap();
}

pub fn set_mode(path: impl AsRef<Path>, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

pub fn mode(path: impl AsRef<Path>) -> u32 {
    fs::metadata(path).unwrap().mode() & 0o7777
}

/// Writes a tree with every kind of entry: 8 files and 3 symlinks.
pub fn write_mixed(root: &Path) {
    let files = [
        ("run.sh", 20, 0o755),
        ("secret", 30, 0o600),
        ("empty", 0, 0o644),
        ("shared", 40, 0o666),
        ("a/b/c/deep", 252 << 10, 0o644),
        ("a/odd-length", (252 << 10) + 1, 0o640),
        ("a/large", 4 * MIB + 17, 0o644),
        ("frozen/object", 100, 0o444),
    ];
    for (seed, (name, length, mode)) in (0..).zip(files) {
        write(root.join(name), noise(seed, length));
        set_mode(root.join(name), mode);
    }
    for (name, destination) in
        [("to-file", "run.sh"), ("a/to-folder", "b"), ("dangling", "/no/such")]
    {
        std::os::unix::fs::symlink(destination, root.join(name)).unwrap();
    }
    for (name, mode) in [("a/hollow", 0o1777), ("frozen", 0o555), ("a/b", 0o2750), ("", 0o751)] {
        fs::create_dir_all(root.join(name)).unwrap();
        set_mode(root.join(name), mode);
        set_time(root.join(name), 1_400_000_000);
    }
}
