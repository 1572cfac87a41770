//! What a host has told of its files, and what it has yet to be asked.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::path::{Component, Path, PathBuf};
use std::process::Command;

use handrail_commands::{FileKind, Git, Machine, Unknown};

use super::script::{GitQuestion, Questions};
use crate::git::{self, Output, System};

/// A host, as far as it has answered. Each lookup that cannot be served is noted in `missing`, and
/// gives a stand-in that must not be relied on.
#[derive(Debug, Default)]
pub(super) struct Facts {
    variables: HashMap<String, String>,
    pub missing: RefCell<Questions>,
    /// `None` where nothing is.
    kinds: HashMap<PathBuf, Option<FileKind>>,
    /// Paths that the account cannot look at.
    hidden: BTreeSet<PathBuf>,
    link_targets: HashMap<PathBuf, PathBuf>,
    /// `None` for a folder that cannot be read.
    folders: HashMap<PathBuf, Option<Vec<PathBuf>>>,
    heads: HashMap<PathBuf, Vec<u8>>,
    texts: HashMap<PathBuf, Vec<u8>>,
    git: HashMap<GitQuestion, Result<Output, Unknown>>,
}

impl Facts {
    /// Takes in what `look.sh` printed for the `asked` questions. `None` if it was cut short.
    pub fn learn(&mut self, reply: &[u8], mark: &str, asked: &[GitQuestion]) -> Option<()> {
        let mut rest = reply.strip_suffix(mark.as_bytes())?;
        let mut answers = Vec::new();
        while let Some(start) = memchr::memmem::rfind(rest, mark.as_bytes()) {
            answers.push(&rest[start + mark.len()..]);
            rest = &rest[..start];
        }
        let mut git_output: &[u8] = &[];
        for answer in answers.into_iter().rev() {
            let (&letter, answer) = answer.split_first()?;
            let end = memchr::memchr(0, answer)?;
            let subject = String::from_utf8_lossy(&answer[..end]).into_owned();
            let content = &answer[end + 1..];
            match letter {
                b'v' => _ = self.variables.insert(subject, text(content)),
                b'k' if content == b"?" => _ = self.hidden.insert(subject.into()),
                b'k' => _ = self.kinds.insert(subject.into(), kind_named(*content.first()?)),
                b'l' => _ = self.link_targets.insert(subject.into(), text(content).into()),
                b'h' => _ = self.heads.insert(subject.into(), content.to_vec()),
                b't' => _ = self.texts.insert(subject.into(), content.to_vec()),
                b'u' => _ = self.folders.insert(subject.into(), None),
                b'n' => self.learn_names(subject.into(), content),
                b'g' => git_output = content,
                b's' => {
                    let question = asked.get(subject.parse::<usize>().ok()?)?;
                    let output = match content {
                        b"0" => Ok(git_output.into()),
                        b"127" => Err(Unknown::NoGit),
                        _ => Err(Unknown::GitFailed),
                    };
                    self.git.insert(question.filled_in(&self.variables), output);
                }
                _ => return None,
            }
        }
        Some(())
    }

    fn learn_names(&mut self, folder: PathBuf, records: &[u8]) {
        let mut paths = Vec::new();
        for record in records.split(|&byte| byte == 0) {
            if let Some((&letter, name)) = record.split_first() {
                let path = folder.join(text(name));
                self.kinds.insert(path.clone(), kind_named(letter));
                paths.push(path);
            }
        }
        paths.sort();
        self.folders.insert(folder, Some(paths));
    }

    /// Whether asking again would be in vain.
    pub fn is_hidden(&self, path: &Path) -> bool {
        path.ancestors().any(|path| self.hidden.contains(path))
    }

    fn miss(&self, path: &Path) {
        self.missing.borrow_mut().paths.insert(path.to_owned());
    }

    /// What is at a path that has no link above it.
    fn kind_in_real_folder(&self, path: &Path) -> Option<FileKind> {
        let known = |path: &Path| match path.parent() {
            Some(_) => self.kinds.get(path).copied(),
            None => Some(Some(FileKind::Folder)),
        };
        let (nearest, kind) = path.ancestors().find_map(|it| Some((it, known(it)?)))?;
        if nearest == path {
            return kind;
        }
        let is_listed = matches!(self.folders.get(nearest), Some(Some(_)));
        if kind == Some(FileKind::Folder) && !is_listed {
            self.miss(path);
        }
        None
    }
}

impl Machine for Facts {
    fn home(&self) -> Option<PathBuf> {
        self.variables.get("home").map(PathBuf::from)
    }

    fn temp(&self) -> Option<PathBuf> {
        self.variables.get("temp").map(PathBuf::from)
    }

    fn kind(&self, path: &Path) -> Option<FileKind> {
        match (path.parent(), path.file_name()) {
            (Some(parent), Some(name)) => {
                self.kind_in_real_folder(&self.resolve(parent).join(name))
            }
            _ => self.kind_in_real_folder(&self.resolve(path)),
        }
    }

    fn resolve(&self, path: &Path) -> PathBuf {
        let mut real = PathBuf::new();
        for part in path.components() {
            if part == Component::ParentDir {
                real.pop();
                continue;
            }
            real.push(part);
            if self.kind_in_real_folder(&real) == Some(FileKind::Link) {
                match self.link_targets.get(&real) {
                    Some(target) => real.clone_from(target),
                    None => self.miss(&real),
                }
            }
        }
        real
    }

    fn list(&self, folder: &Path) -> Result<Vec<PathBuf>, Unknown> {
        let real = self.resolve(folder);
        if let Some(paths) = self.folders.get(&real) {
            let names = paths.as_ref().ok_or(Unknown::Unreadable)?.iter();
            return Ok(names.filter_map(|path| Some(folder.join(path.file_name()?))).collect());
        }
        if self.kind(&real) == Some(FileKind::Folder) {
            self.miss(&real);
        }
        Err(Unknown::Unreadable)
    }

    fn read(&self, path: &Path) -> Option<String> {
        let real = self.resolve(path);
        match (self.kind(&real)?, self.texts.get(&real)) {
            (FileKind::File, Some(bytes)) if !bytes.contains(&0) => Some(text(bytes)),
            (FileKind::File, None) => {
                self.missing.borrow_mut().texts.insert(real);
                None
            }
            _ => None,
        }
    }

    /// A file whose start is not known counts as work, which is safe and not worth a round trip.
    fn head(&self, path: &Path) -> Vec<u8> {
        self.heads.get(path).cloned().unwrap_or_default()
    }

    fn git(&self, root: &Path) -> Result<Box<dyn Git + '_>, Unknown> {
        git::open(self, root)
    }
}

impl System for Facts {
    fn run_git(&self, command: &mut Command, input: Vec<u8>) -> Result<Output, Unknown> {
        let question = GitQuestion::new(command, &input);
        self.git.get(&question).cloned().unwrap_or_else(|| {
            self.missing.borrow_mut().git.insert(question);
            Err(Unknown::GitFailed)
        })
    }

    /// The size is not known, and nothing is hashed here.
    fn file_size(&self, path: &Path) -> Option<u64> {
        matches!(self.kind(path), Some(FileKind::File | FileKind::Empty)).then_some(0)
    }
}

fn kind_named(letter: u8) -> Option<FileKind> {
    match letter {
        b'L' => Some(FileKind::Link),
        b'D' => Some(FileKind::Folder),
        b'F' => Some(FileKind::File),
        b'E' => Some(FileKind::Empty),
        _ => None,
    }
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
