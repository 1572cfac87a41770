//! A made-up host, on which a check shows what it will want to know of the real one.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::process::Command;

use handrail_commands::{FileKind, Files, Git, Machine, Unknown};

use super::script::{BRANCH, FOLDER, GitQuestion, HOME, Questions, ROOT};
use crate::git::{self, Output, System};

/// The questions that `check` would ask if `place` were a folder in a clean work tree.
pub(super) fn questions(place: &Path, check: &mut dyn FnMut(&dyn Machine)) -> Questions {
    let machine = Rehearsal { place, asked: RefCell::default() };
    check(&machine);
    // What a wildcard or `git clean` finds is not known yet, but git will be asked about it.
    let is_status = |question: &GitQuestion| question.arguments.iter().any(|word| word == "status");
    if !machine.asked.borrow().git.iter().any(is_status) {
        let _ = machine.git(ROOT.as_ref()).and_then(|git| git.status(Files::All, true));
    }
    let mut asked = machine.asked.into_inner();
    asked.paths.insert(place.to_owned());
    asked
}

struct Rehearsal<'a> {
    place: &'a Path,
    asked: RefCell<Questions>,
}

impl Rehearsal<'_> {
    /// Whether the script tells of it unasked, as of all that lies above the place.
    fn is_above_place(&self, path: &Path) -> bool {
        [self.place, FOLDER.as_ref(), HOME.as_ref()].iter().any(|known| known.starts_with(path))
    }
}

impl Machine for Rehearsal<'_> {
    fn home(&self) -> Option<PathBuf> {
        Some(HOME.into())
    }

    fn kind(&self, path: &Path) -> Option<FileKind> {
        if path.ends_with(".git") {
            return (path.parent() == Some(ROOT.as_ref())).then_some(FileKind::Folder);
        }
        if self.is_above_place(path) {
            return Some(FileKind::Folder);
        }
        self.asked.borrow_mut().paths.insert(path.to_owned());
        Some(FileKind::File)
    }

    fn resolve(&self, path: &Path) -> PathBuf {
        match path.strip_prefix(self.place) {
            Ok(rest) => Path::new(FOLDER).components().chain(rest.components()).collect(),
            Err(_) => path.to_owned(),
        }
    }

    fn read(&self, path: &Path) -> Option<String> {
        self.asked.borrow_mut().texts.insert(path.to_owned());
        None
    }

    fn list(&self, _folder: &Path) -> Result<Vec<PathBuf>, Unknown> {
        Ok(Vec::new())
    }

    fn git(&self, root: &Path) -> Result<Box<dyn Git + '_>, Unknown> {
        git::open(self, root)
    }
}

/// Its git has nothing to report.
impl System for Rehearsal<'_> {
    fn run_git(&self, command: &mut Command, input: Vec<u8>) -> Result<Output, Unknown> {
        let question = GitQuestion::new(command, &input);
        let wants_branch = question.arguments.last().is_some_and(|last| last == "--show-current");
        self.asked.borrow_mut().git.insert(question);
        Ok(if wants_branch { BRANCH.as_bytes().into() } else { Output::default() })
    }

    fn file_size(&self, _path: &Path) -> Option<u64> {
        None
    }
}
