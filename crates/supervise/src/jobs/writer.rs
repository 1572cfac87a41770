//! The keeper's side of a job's folder.

use std::fs::{self, DirBuilder};
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::time::SystemTime;
use std::{env, io, process};

use handrail_processes::ProcessId;

use super::{FORMAT_VERSION, Job, Jobs, LogWriter, RECORD, create_private_folder};

/// With the limit on a log, this bounds what a long session leaves on the disk.
const MAX_ENDED_JOBS: usize = 32;

pub(crate) struct NewJob {
    pub command: String,
    pub reason: String,
    pub owner: Option<ProcessId>,
}

#[derive(Debug)]
pub(crate) struct JobWriter(Job);

impl Jobs {
    /// Records a job that this process keeps, with the `output` that it has had so far.
    pub(crate) fn create(&self, new: NewJob, output: &[u8]) -> io::Result<(JobWriter, LogWriter)> {
        let jobs = self.list();
        let ended = jobs.iter().rev().filter(|job| !job.keeper.is_alive());
        ended.skip(MAX_ENDED_JOBS).for_each(Job::delete);

        let keeper = handrail_processes::find(process::id()).ok_or(io::ErrorKind::NotFound)?;
        let (id, folder) = self.claim_number()?;
        let mut log = LogWriter::create(&folder)?;
        log.append(output);
        let job = JobWriter(Job {
            version: FORMAT_VERSION,
            id,
            command: new.command,
            cwd: env::current_dir().unwrap_or_default().display().to_string(),
            reason: new.reason,
            since: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs(),
            keeper: keeper.id,
            owner: new.owner,
            exit_code: None,
            folder,
        });
        job.save()?;
        Ok((job, log))
    }

    /// Making the folder is what claims a number, so two keepers never share one.
    fn claim_number(&self) -> io::Result<(u32, PathBuf)> {
        create_private_folder(&self.folder)?;
        let mut id = self.ids().last().copied().unwrap_or(0);
        loop {
            id = id.wrapping_add(1);
            let folder = self.folder.join(id.to_string());
            match DirBuilder::new().mode(0o700).create(&folder) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                created => return created.map(|()| (id, folder)),
            }
        }
    }
}

impl JobWriter {
    pub fn id(&self) -> u32 {
        self.0.id
    }

    pub fn record_end(&mut self, code: u8) {
        if self.0.exit_code.is_none() {
            self.0.exit_code = Some(code);
            // If this fails the job shows as lost, which is the truth about its status.
            self.save().ok();
        }
    }

    fn save(&self) -> io::Result<()> {
        let draft = self.0.folder.join("job.new");
        fs::write(&draft, serde_json::to_vec(&self.0)?)?;
        fs::rename(draft, self.0.folder.join(RECORD))
    }
}
