//! Local notes of which host each job is on. They hold neither commands nor output.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use data_encoding::HEXLOWER;
use ring::digest::{SHA256, digest};
use serde::{Deserialize, Serialize};

use crate::{End, Error, Result, Target};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Content {
    version: u32,
    finished: bool,
    exit_code: Option<i32>,
}

/// The file for one job, or nothing if no records are kept.
pub(super) struct Record(Option<PathBuf>);

/// Processes with different configurations share the root, so each host has a folder.
fn folder(root: &Path, target: &Target) -> PathBuf {
    let port = target.port.unwrap_or(0);
    let user = target.username.as_deref().unwrap_or_default();
    let identity = format!("{}\n{}\n{port}\n{user}", target.name, target.host);
    root.join(HEXLOWER.encode(&digest(&SHA256, identity.as_bytes()).as_ref()[..8]))
}

impl Record {
    pub fn new(root: Option<&Path>, target: &Target, job: &str) -> Self {
        Self(root.map(|root| folder(root, target).join(format!("{job}.json"))))
    }

    /// The jobs on record for a host, each with its end if that was seen. Expired records are deleted.
    pub fn load_all(root: &Path, target: &Target) -> Vec<(String, Option<End>)> {
        let load = |file: fs::DirEntry| {
            let name = file.file_name().to_str()?.strip_suffix(".json")?.to_owned();
            let content: Content = serde_json::from_slice(&fs::read(file.path()).ok()?).ok()?;
            if content.version != VERSION {
                return None;
            }
            let age = file.metadata().ok()?.modified().ok()?.elapsed().unwrap_or_default();
            if content.finished && age > target.finished_job_expiry {
                Self(Some(file.path())).delete();
                return None;
            }
            Some((name, content.finished.then(|| content.exit_code.map_or(End::Lost, End::Exited))))
        };
        let Ok(files) = fs::read_dir(folder(root, target)) else { return Vec::new() };
        files.flatten().filter_map(load).collect()
    }

    pub fn save(&self, end: Option<&End>) -> Result<()> {
        let Some(path) = &self.0 else { return Ok(()) };
        let content = Content {
            version: VERSION,
            finished: end.is_some(),
            exit_code: end.and_then(End::exit_code),
        };
        let write = || {
            let file =
                handrail_files::open_private(path, File::options().write(true).truncate(true))?;
            (&file).write_all(&serde_json::to_vec(&content)?)
        };
        write().map_err(|error| Error::writing(path, error))
    }

    pub fn delete(&self) {
        if let Some(path) = &self.0 {
            let _ = fs::remove_file(path);
        }
    }
}
