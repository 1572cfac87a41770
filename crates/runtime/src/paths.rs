//! Where the files are.

use std::env;
use std::path::{self, Path, PathBuf};

use crate::Error;
use crate::environment::variable;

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
            path_in("HANDRAIL_HOME").map(|home| Self::under(&home)).or_else(Self::of_platform);
        let Self { config, state } = paths.ok_or(Error::NoHome)?;
        let named = path_in("HANDRAIL_CONFIG").or_else(|| path_in("JEV_GUARD_CONFIG"));
        Ok(Self { config: named.unwrap_or(config), state })
    }

    /// Everything under one folder.
    pub fn under(home: &Path) -> Self {
        Self { config: home.join("config.toml"), state: home.join("state") }
    }

    fn of_platform() -> Option<Self> {
        let (config, state) = if cfg!(windows) {
            let roaming = path_in("APPDATA").or_else(dirs::config_dir)?;
            let local = path_in("LOCALAPPDATA").or_else(dirs::data_local_dir)?;
            (roaming, local.join("handrail").join("state"))
        } else if cfg!(target_os = "macos") {
            let support = home()?.join("Library/Application Support");
            (support.clone(), support.join("handrail/state"))
        } else {
            (
                xdg("XDG_CONFIG_HOME", ".config")?,
                xdg("XDG_STATE_HOME", ".local/state")?.join("handrail"),
            )
        };
        Some(Self { config: config.join("handrail").join("config.toml"), state })
    }
}

fn path_in(name: &str) -> Option<PathBuf> {
    path::absolute(variable(name)?).ok()
}

/// Without `HOME`, the account's own folder. The system tells that only while the variable is unset.
pub(crate) fn home() -> Option<PathBuf> {
    match variable("HOME") {
        None if env::var_os("HOME").is_none_or(|home| home.is_empty()) => dirs::home_dir(),
        named => named.map(PathBuf::from),
    }
}

fn xdg(name: &str, below_home: &str) -> Option<PathBuf> {
    let named = variable(name).map(PathBuf::from).filter(|folder| folder.is_absolute());
    named.or_else(|| Some(home()?.join(below_home)))
}
