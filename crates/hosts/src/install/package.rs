//! The JavaScript package in `plugins/`, which the program carries.
//!
//! Each host with a plugin gets its own copy, in a place where it looks by itself, so that neither
//! a checkout nor a package manager is needed.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Error, Examination, OwnFiles, Part, Plan, Setup, file};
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
    /// The path and the text of a file outside the package, which makes the host load it.
    pub loader: Option<(PathBuf, String)>,
}

/// What `binary.js` learns of the installation.
#[derive(Serialize, Deserialize)]
struct Record {
    version: u32,
    /// The program to start.
    program: String,
}

impl Package {
    fn files(&self, program: &str) -> OwnFiles {
        let record = Record { version: 1, program: program.to_owned() };
        let mut files = vec![(self.root.join(RECORD), format!("{}\n", serde_json::json!(record)))];
        let sources = SHARED.iter().chain(self.sources);
        files.extend(sources.map(|&(path, text)| (self.root.join(path), text.to_owned())));
        files.extend(self.loader.clone());
        OwnFiles { host: self.host, name: "the plugin", files }
    }
}

impl Part for Package {
    fn install(&self, setup: &Setup, plan: &mut Plan) -> Result<(), Error> {
        self.files(&setup.binary).install(setup, plan)
    }

    fn uninstall(&self, setup: &Setup, plan: &mut Plan) -> Result<(), Error> {
        self.files(&setup.binary).uninstall(setup, plan)
    }

    fn examine(&self, setup: &Setup, found: &mut Examination) -> Result<(), Error> {
        let path = self.root.join(RECORD);
        if !path.exists() {
            return Ok(());
        }
        let Record { program, .. } = file::parse(&path, |text| Ok(serde_json::from_str(text)?))?;
        found.hook = vec![program.clone(), "hook".into(), self.host.to_string()];
        self.files(&program).examine(setup, found)
    }
}
