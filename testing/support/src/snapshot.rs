use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::path::{Path, PathBuf};

/// The files, links and folders below a folder at one moment, with their contents and modes.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Snapshot(BTreeMap<PathBuf, Item>);

#[derive(Debug, Clone, PartialEq, Eq)]
enum Item {
    File(Vec<u8>, Permissions),
    Link(PathBuf),
    Folder(Permissions),
}

impl Snapshot {
    /// Takes one. A missing folder is an empty one.
    pub fn of(root: &Path) -> Self {
        let mut items = BTreeMap::new();
        let mut folders = vec![root.to_owned()];
        while let Some(folder) = folders.pop() {
            for child in fs::read_dir(folder).into_iter().flatten().flatten() {
                let path = child.path();
                let metadata = child.metadata().expect("a readable folder");
                let item = if metadata.is_dir() {
                    folders.push(path.clone());
                    Item::Folder(metadata.permissions())
                } else if metadata.is_symlink() {
                    Item::Link(fs::read_link(&path).expect("a readable link"))
                } else if metadata.is_file() {
                    Item::File(fs::read(&path).expect("a readable file"), metadata.permissions())
                } else {
                    continue;
                };
                items.insert(path.strip_prefix(root).expect("a path below").to_owned(), item);
            }
        }
        Self(items)
    }

    /// The same without whatever has this name, or lies in a folder of this name.
    #[must_use]
    pub fn without(mut self, name: &str) -> Self {
        self.0.retain(|path, _| path.iter().all(|part| part != name));
        self
    }

    /// Its relative paths, sorted.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.0.keys().map(PathBuf::as_path)
    }

    /// The contents of its files.
    pub fn contents(&self) -> impl Iterator<Item = &[u8]> {
        self.0.values().filter_map(|item| match item {
            Item::File(content, _) => Some(content.as_slice()),
            Item::Link(_) | Item::Folder(_) => None,
        })
    }

    /// The paths that are absent or different in a `later` one.
    pub fn missing_from(&self, later: &Self) -> Vec<String> {
        let missing = self.0.iter().filter(|&(path, item)| later.0.get(path) != Some(item));
        missing.map(|(path, _)| path.display().to_string()).collect()
    }
}
