//! Keeps the executables where hooks can rely on them.
//!
//! npm, uv and pipx put a program in a cache or a versioned folder, which they may clear or replace.
//! Most hosts run a call when its hook is missing, so hooks start a copy in the state folder instead.

use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::Diagnosis;

/// The server comes first, so that no `handrail` is ever in place without one.
const PROGRAMS: [&str; 2] = ["handrail-mcp", "handrail"];

/// A copy of the executables that a package manager has installed.
#[derive(Debug, Clone)]
pub struct LastingCopy {
    from: PathBuf,
    to: PathBuf,
}

impl LastingCopy {
    /// The copy that `program` needs, if it lies in an npm package or a Python environment.
    pub(super) fn needed_by(program: &Path, state: &Path) -> Option<Self> {
        let folder = program.parent()?;
        let is_npm_package = folder.iter().any(|name| name == "node_modules");
        let is_python_environment = folder.with_file_name("pyvenv.cfg").is_file();
        if !is_npm_package && !is_python_environment {
            return None;
        }
        let from = program.canonicalize().ok()?.parent()?.to_owned();
        Some(Self { from, to: state.join("bin") })
    }

    /// The copy of `handrail`.
    pub fn program(&self) -> PathBuf {
        self.to.join(format!("handrail{EXE_SUFFIX}"))
    }

    /// Makes the copy, or brings it up to date. A hook that starts meanwhile finds a whole program.
    pub fn update(&self) -> io::Result<()> {
        handrail_files::create_private_folder(&self.to)?;
        for (original, copy) in self.outdated() {
            let new = copy.with_extension("new");
            fs::copy(original, &new)?;
            if cfg!(windows) {
                // A running program cannot be replaced there, but it can be renamed.
                fs::rename(&copy, copy.with_extension("old")).ok();
            }
            fs::rename(new, copy)?;
        }
        Ok(())
    }

    /// What is wrong if the package has been upgraded since the copy was made.
    pub fn diagnosis(&self) -> Option<Diagnosis> {
        let (_, copy) = self.outdated().find(|(_, copy)| copy.exists())?;
        let problem =
            format!("Hosts start {}, which is another version than this one.", copy.display());
        Some(Diagnosis::new(problem, "Run `handrail install`."))
    }

    /// Each original whose copy is missing or different, with that copy.
    fn outdated(&self) -> impl Iterator<Item = (PathBuf, PathBuf)> {
        let files = PROGRAMS.map(|name| format!("{name}{EXE_SUFFIX}"));
        let pairs = files.into_iter().map(|file| (self.from.join(&file), self.to.join(&file)));
        pairs.filter(|(original, copy)| !have_same_content(original, copy))
    }
}

fn have_same_content(one: &Path, other: &Path) -> bool {
    matches!((fs::read(one), fs::read(other)), (Ok(one), Ok(other)) if one == other)
}
