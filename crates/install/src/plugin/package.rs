//! The JavaScript package, which the binary carries.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{Error, Plan, Setup, file};

/// A file's path in the package, and its text.
pub(super) type Source = (&'static str, &'static str);

macro_rules! sources {
    ($($path:literal),*) => {
        &[$(($path, include_str!(concat!("../../../../plugins/", $path)))),*]
    };
}
pub(super) use sources;

const SHARED: &[Source] = sources!["package.json", "binary.js"];
const RECORD: &str = "installed.json";

/// One host's copy of the package.
pub(super) struct Package {
    pub root: PathBuf,
    /// The files that only this host loads.
    pub sources: &'static [Source],
}

/// What `binary.js` learns of the installation.
#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    version: u32,
    /// The binary to start.
    pub program: String,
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

    /// `None` means that the package is not installed.
    pub fn record(&self) -> Result<Option<Record>, Error> {
        let path = self.root.join(RECORD);
        path.exists()
            .then(|| file::parse(&path, |text| Ok(serde_json::from_str(text)?)))
            .transpose()
    }

    /// The first file that is not as this binary would write it.
    pub fn stale_file(&self) -> Result<Option<PathBuf>, Error> {
        for (path, text) in self.files() {
            if file::read(&path)?.as_deref() != Some(text) {
                return Ok(Some(path));
            }
        }
        Ok(None)
    }

    fn files(&self) -> impl Iterator<Item = (PathBuf, &'static str)> {
        SHARED.iter().chain(self.sources).map(|(path, text)| (self.root.join(path), *text))
    }
}
