//! The keeper's side of a job's folder.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::time::SystemTime;
use std::{env, process};

use handrail_files::create_private_folder;
use handrail_processes::ProcessId;

use super::log::segment_path;
use super::{FORMAT_VERSION, Job, Jobs, RECORD};

pub(super) const SEGMENT_BYTES: usize = 1 << 20;
/// With the limit on a log, this bounds what a long session leaves on the disk.
const MAX_ENDED_JOBS: usize = 32;

impl Jobs {
    /// Records a job that this process keeps, with the `output` that it has had so far.
    pub(crate) fn create(
        &self,
        command: String,
        reason: String,
        owner: Option<ProcessId>,
        output: &[u8],
    ) -> io::Result<(Job, LogWriter)> {
        let jobs = self.list();
        let ended = jobs.iter().rev().filter(|job| !job.keeper.is_alive());
        ended.skip(MAX_ENDED_JOBS).for_each(Job::delete);

        let keeper = handrail_processes::find(process::id()).ok_or(io::ErrorKind::NotFound)?;
        let (id, folder) = self.claim_number()?;
        let mut log = LogWriter::create(folder.clone())?;
        log.append(output);
        let job = Job {
            version: FORMAT_VERSION,
            id,
            command,
            cwd: env::current_dir().unwrap_or_default().display().to_string(),
            reason,
            since: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs(),
            keeper: keeper.id,
            owner,
            exit_code: None,
            folder,
        };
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

impl Job {
    pub(crate) fn record_end(&mut self, code: u8) {
        if self.exit_code.is_none() {
            self.exit_code = Some(code);
            // If this fails the job shows as lost, which is the truth about its status.
            self.save().ok();
        }
    }

    fn save(&self) -> io::Result<()> {
        let draft = self.folder.join("job.new");
        fs::write(&draft, serde_json::to_vec(self)?)?;
        fs::rename(draft, self.folder.join(RECORD))
    }
}

#[derive(Debug)]
pub(crate) struct LogWriter {
    folder: PathBuf,
    number: u32,
    file: File,
    size: usize,
}

impl LogWriter {
    pub fn create(folder: PathBuf) -> io::Result<Self> {
        Ok(Self { file: File::create(segment_path(&folder, 1))?, folder, number: 1, size: 0 })
    }

    /// Output that cannot be written is dropped: a full disk must not stop the job.
    pub fn append(&mut self, output: &[u8]) {
        if self.size + output.len() <= SEGMENT_BYTES || self.start_segment().is_ok() {
            self.size += output.len();
            self.file.write_all(output).ok();
        }
    }

    fn start_segment(&mut self) -> io::Result<()> {
        self.file = File::create(segment_path(&self.folder, self.number + 1))?;
        fs::remove_file(segment_path(&self.folder, self.number - 1)).ok();
        self.number += 1;
        self.size = 0;
        Ok(())
    }
}
