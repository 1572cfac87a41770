use std::collections::BTreeMap;
use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::{Error, LastingCopy};

/// The machine that Handrail is installed on, and what is wanted.
#[derive(Debug, Clone)]
pub struct Setup {
    /// The user's home folder.
    pub home: PathBuf,
    /// The working folder, whose project may have settings of its own.
    pub cwd: PathBuf,
    /// The absolute path by which hosts start Handrail.
    pub binary: String,
    /// Where that is a copy of the running program, how to make it.
    pub copy: Option<LastingCopy>,
    /// Handrail's private state folder.
    pub state: PathBuf,
    /// The environment.
    pub variables: BTreeMap<OsString, OsString>,
    /// Send the hosts' commands through `handrail run`.
    pub supervises: bool,
    /// Register the MCP server too.
    pub adds_server: bool,
    /// The names of the variables that the MCP server needs.
    pub server_variables: Vec<String>,
}

impl Setup {
    /// The setup of this process.
    pub fn from_env(state: PathBuf) -> Result<Self, Error> {
        let mut setup = Self {
            home: env::home_dir().ok_or(Error::Unknown("the home folder"))?,
            cwd: env::current_dir().map_err(|_| Error::Unknown("the working folder"))?,
            binary: String::new(),
            copy: None,
            state,
            variables: env::vars_os().collect(),
            supervises: false,
            adds_server: false,
            server_variables: Vec::new(),
        };
        let program = env::current_exe().map_err(|_| Error::Unknown("this program's path"))?;
        // A link on `PATH` outlives the versioned folder that a package manager points it at.
        let link = setup.find_program("handrail").filter(|link| is_same_file(link, &program));
        let program = link.unwrap_or(program);
        setup.copy = LastingCopy::needed_by(&program, &setup.state);
        let program = setup.copy.as_ref().map_or(program, LastingCopy::program);
        let binary = program.into_os_string().into_string();
        setup.binary = binary.map_err(|_| Error::Unknown("a Unicode path to this program"))?;
        Ok(setup)
    }

    pub(crate) fn variable(&self, name: &str) -> Option<&OsStr> {
        self.variables.get(OsStr::new(name)).map(OsString::as_os_str)
    }

    /// The folder that the variable `name` gives, unless it is unset or empty.
    pub(crate) fn folder_from(&self, name: &str) -> Option<PathBuf> {
        let value = self.variable(name).filter(|value| !value.is_empty())?;
        Some(self.cwd.join(value))
    }

    pub(crate) fn find_program(&self, name: &str) -> Option<PathBuf> {
        let (_, path) = self.variables.iter().find(|(key, _)| key.eq_ignore_ascii_case("PATH"))?;
        let file = format!("{name}{}", env::consts::EXE_SUFFIX);
        let mut candidates = env::split_paths(path).map(|folder| folder.join(&file));
        candidates.find(|program| program.is_absolute() && program.is_file())
    }

    /// Whether `program` is this binary, or a Handrail that was installed from elsewhere.
    pub(crate) fn is_handrail(&self, program: &str) -> bool {
        program == self.binary || Path::new(program).file_stem().is_some_and(|it| it == "handrail")
    }
}

fn is_same_file(one: &Path, other: &Path) -> bool {
    matches!((one.canonicalize(), other.canonicalize()), (Ok(one), Ok(other)) if one == other)
}
