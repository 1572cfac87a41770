//! The commands that were given back.
//!
//! Each has a numbered folder with its record and its log. Only the job's keeper writes there.

mod left_alone;
mod log;
#[cfg(unix)]
mod writer;

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use handrail_processes::ProcessId;
pub use log::LogReader;
use serde::{Deserialize, Serialize};
#[cfg(unix)]
pub(crate) use writer::LogWriter;

use crate::numbered_entries;

const RECORD: &str = "job.json";
const FORMAT_VERSION: u32 = 1;

/// The folder of jobs.
#[derive(Debug, Clone)]
pub struct Jobs {
    folder: PathBuf,
}

/// A job, as its record was when it was read.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Job {
    version: u32,
    /// Its number.
    pub id: u32,
    /// The command, masked.
    pub command: String,
    /// The folder that it started in.
    pub cwd: String,
    /// Why it was given back, as a clause that follows "It".
    pub reason: String,
    /// When it was given back, in seconds since 1970.
    pub since: u64,
    keeper: ProcessId,
    /// The agent's host.
    owner: Option<ProcessId>,
    exit_code: Option<u8>,
    #[serde(skip)]
    folder: PathBuf,
}

/// How a job is doing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum JobState {
    /// It has yet to end.
    Running,
    /// It has ended with this status, as a shell would give it.
    Exited(u8),
    /// Its keeper was killed before it could record an end.
    Lost,
}

/// Why a job could not be read or stopped.
#[derive(Debug, thiserror::Error)]
pub enum JobError {
    /// No job has this number.
    #[error(
        "there is no job {0}; `handrail jobs` lists them, and they end with the agent's session"
    )]
    Missing(u32),
    /// Its record is damaged or out of reach.
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable {
        /// The record.
        path: PathBuf,
        /// What went wrong.
        cause: io::Error,
    },
    /// Its keeper did not end.
    #[error("job {0} did not stop")]
    Unstoppable(u32),
}

impl Jobs {
    /// The jobs under Handrail's state folder.
    pub fn in_state(state: &Path) -> Self {
        Self { folder: state.join("jobs") }
    }

    /// The job with this number.
    pub fn get(&self, id: u32) -> Result<Job, JobError> {
        Job::read(self.folder.join(id.to_string()), id)
    }

    /// The jobs of every session that is still going, oldest first. The others' are deleted.
    pub fn list(&self) -> Vec<Job> {
        let jobs = self.ids().into_iter().filter_map(|id| self.get(id).ok());
        let (current, over): (Vec<Job>, Vec<Job>) = jobs
            .partition(|job| job.keeper.is_alive() || job.owner.is_some_and(ProcessId::is_alive));
        over.iter().for_each(Job::delete);
        current
    }

    fn ids(&self) -> Vec<u32> {
        let mut ids = numbered_entries(&self.folder, "");
        ids.sort_unstable();
        ids
    }
}

impl Job {
    fn read(folder: PathBuf, id: u32) -> Result<Self, JobError> {
        let path = folder.join(RECORD);
        match fs::read(&path).and_then(|bytes| Ok(serde_json::from_slice::<Self>(&bytes)?)) {
            Ok(job) if job.version == FORMAT_VERSION => Ok(Self { folder, ..job }),
            Ok(_) => {
                let cause = io::Error::other("another version of Handrail wrote it");
                Err(JobError::Unreadable { path, cause })
            }
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Err(JobError::Missing(id)),
            Err(cause) => Err(JobError::Unreadable { path, cause }),
        }
    }

    /// How it is doing now.
    pub fn state(&self) -> JobState {
        // In this order, because the keeper records the end before it exits.
        let is_kept = self.keeper.is_alive();
        let exit_code = Self::read(self.folder.clone(), self.id).ok().and_then(|job| job.exit_code);
        match exit_code {
            Some(code) => JobState::Exited(code),
            None if is_kept => JobState::Running,
            None => JobState::Lost,
        }
    }

    /// Whether it was started in the session that this process runs in.
    pub fn is_of_this_session(&self) -> bool {
        let mut lineage = handrail_processes::lineage(std::process::id());
        let nearest = lineage.find(|process| !process.is_wrapper());
        nearest.map(|process| process.id) == self.owner
    }

    /// Its masked output, from the oldest that is kept.
    pub fn log(&self) -> LogReader {
        LogReader::open(&self.folder)
    }

    /// Ends all its processes, and returns once they have gone.
    #[cfg(unix)]
    pub fn stop(&self) -> Result<(), JobError> {
        use std::time::{Duration, Instant};

        let deadline = Instant::now() + Duration::from_secs(20);
        if self.keeper.is_alive() {
            crate::tree::signal(self.keeper.pid, rustix::process::Signal::TERM);
        }
        while self.keeper.is_alive() {
            if Instant::now() > deadline {
                return Err(JobError::Unstoppable(self.id));
            }
            std::thread::sleep(Duration::from_millis(20));
        }
        Ok(())
    }

    /// Windows has no jobs of its own to stop.
    #[cfg(not(unix))]
    pub fn stop(&self) -> Result<(), JobError> {
        Err(JobError::Unstoppable(self.id))
    }

    fn delete(&self) {
        fs::remove_dir_all(&self.folder).ok();
    }
}
