//! Where the files are.

use std::env;
use std::path::{self, Path, PathBuf};

use crate::Error;

/// The places of Handrail's own files. Neither need exist yet.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Paths {
    /// The config file.
    pub config: PathBuf,
    /// The folder of sessions, approvals, the audit log and the judge's key.
    pub state: PathBuf,
}

impl Paths {
    /// The platform's folders, unless `HANDRAIL_HOME` or `HANDRAIL_CONFIG` says otherwise.
    pub fn from_env() -> Result<Self, Error> {
        let paths =
            variable("HANDRAIL_HOME").map(|home| Self::under(&home)).or_else(Self::of_platform);
        let Self { config, state } = paths.ok_or(Error::NoHome)?;
        let named = variable("HANDRAIL_CONFIG").or_else(|| variable("JEV_GUARD_CONFIG"));
        Ok(Self { config: named.unwrap_or(config), state })
    }

    /// Everything under one folder.
    pub fn under(home: &Path) -> Self {
        Self { config: home.join("config.toml"), state: home.join("state") }
    }

    fn of_platform() -> Option<Self> {
        let state = dirs::state_dir().map(|dir| dir.join("handrail"));
        Some(Self {
            config: dirs::config_dir()?.join("handrail").join("config.toml"),
            state: state
                .or_else(|| Some(dirs::data_local_dir()?.join("handrail").join("state")))?,
        })
    }
}

fn variable(name: &str) -> Option<PathBuf> {
    path::absolute(env::var_os(name)?).ok()
}
