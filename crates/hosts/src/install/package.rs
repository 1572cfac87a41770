//! The JavaScript package in `plugins/`, which the program carries.
//!
//! Each host with a plugin gets its own copy, in a place where it looks by itself, so that neither
//! a checkout nor a package manager is needed.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Diagnosis, Error, Examination, FileState, Plan, Setup, diagnosis, file};
use crate::Host;

/// A file's path in the package, and its text.
pub type Source = (&'static str, &'static str);

macro_rules! sources {
    ($($path:literal),*) => {
        &[$(($path, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/../../plugins/", $path)))),*]
    };
}
pub(crate) use sources;

const SHARED: &[Source] = sources!["package.json", "binary.js"];
const RECORD: &str = "installed.json";

/// One host's copy of the package.
pub struct Package {
    pub host: Host,
    pub root: PathBuf,
    /// The files that only this host loads.
    pub sources: &'static [Source],
}

/// What `binary.js` learns of the installation.
#[derive(Serialize, Deserialize)]
struct Record {
    version: u32,
    /// The program to start.
    program: String,
}

impl Package {
    pub fn put(&self, setup: &Setup, plan: &mut Plan) -> Result<(), Error> {
        let record = Record { version: 1, program: setup.binary.clone() };
        plan.put(&self.root.join(RECORD), &format!("{}\n", serde_json::json!(record)))?;
        self.files().try_for_each(|(path, text)| plan.put(&path, text))
    }

    pub fn remove(&self, plan: &mut Plan) -> Result<(), Error> {
        self.files().try_for_each(|(path, _)| plan.remove(&path))?;
        plan.remove(&self.root.join(RECORD))
    }

    /// Checks the package, if it is installed.
    ///
    /// `call_event` makes the event that the plugin sends before `bash` runs, from a session's id
    /// and the arguments. `obstacles` finds what would keep the host from loading the package.
    pub fn examine(
        &self,
        setup: &Setup,
        call_event: impl FnOnce(String, Value) -> Value,
        obstacles: impl FnOnce() -> Result<Vec<Diagnosis>, Error>,
    ) -> Result<Option<Examination>, Error> {
        let path = self.root.join(RECORD);
        if !path.exists() {
            return Ok(None);
        }
        let record: Record = file::parse(&path, |text| Ok(serde_json::from_str(text)?))?;
        let mut examination = Examination {
            hook: vec![record.program, "hook".into(), self.host.to_string()],
            probe: call_event(diagnosis::probe_session(), diagnosis::probe_arguments()).to_string(),
            ..Examination::default()
        };
        let damaged = |path| Diagnosis::damaged(self.host, path);
        match &FileState::of(setup, &self.files().collect::<Vec<_>>())? {
            FileState::Current => {}
            FileState::Outdated => examination.additions.push("this version's plugin".into()),
            FileState::NeverWritten => examination.problems.push(damaged(&self.root)),
            FileState::Damaged(path) => examination.problems.push(damaged(path)),
        }
        examination.problems.extend(obstacles()?);
        Ok(Some(examination))
    }

    fn files(&self) -> impl Iterator<Item = (PathBuf, &'static str)> {
        SHARED.iter().chain(self.sources).map(|(path, text)| (self.root.join(path), *text))
    }
}
