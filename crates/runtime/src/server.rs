//! What a hook and the SSH server know of each other.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::{env, io};

use handrail_guard::config::ssh::Ssh;

use crate::files::{open_locked, open_private, write_private};
use crate::{Paths, Runtime};

const SERVER_FILES: &str = "mcp/server-files-1.json";

/// The second executable, which holds all that needs the network, so that hooks do not pay for loading it.
pub fn server_executable() -> io::Result<PathBuf> {
    let name = format!("handrail-mcp{}", env::consts::EXE_SUFFIX);
    Ok(env::current_exe()?.canonicalize()?.with_file_name(name))
}

impl Runtime {
    /// The same runtime with other SSH hosts than those of the config. `file` is where they were read from.
    #[must_use]
    pub fn with_ssh(mut self, ssh: Ssh, file: Option<PathBuf>) -> Self {
        self.redactor = self.redactor.with_secrets(passwords(&ssh).iter().map(String::as_str));
        self.config.ssh = ssh;
        self.server_file = file;
        self
    }

    /// Shows hooks that an SSH server runs, until the file is closed. Without it they only ask more.
    pub fn announce_ssh_server(&self) -> Option<File> {
        self.note_server_file();
        let file = open_private(&lock_file(&self.paths)).ok()?;
        file.lock_shared().ok()?;
        Some(file)
    }

    /// Tells hooks where the hosts' passwords are, so that they mask them too.
    fn note_server_file(&self) -> Option<()> {
        let own = self.server_file.as_ref()?.canonicalize().ok()?;
        let mut files = server_files(&self.paths.state);
        files.retain(|file| *file != own && file.exists());
        files.push(own);
        write_private(&self.paths.state.join(SERVER_FILES), &serde_json::to_vec(&files).ok()?).ok()
    }
}

/// The files from which servers have taken their hosts.
pub(crate) fn server_files(state: &Path) -> Vec<PathBuf> {
    let list = fs::read(state.join(SERVER_FILES)).unwrap_or_default();
    serde_json::from_slice(&list).unwrap_or_default()
}

pub(crate) fn is_running(paths: &Paths) -> bool {
    let path = lock_file(paths);
    if !path.exists() {
        return false;
    }
    // Trying the lock holds it for a moment, which another hook would take for a server. So hooks take turns.
    let Ok(_turn) = open_locked(&path.with_file_name("probing.lock")) else { return false };
    let Ok(file) = File::open(path) else { return false };
    matches!(file.try_lock(), Err(TryLockError::WouldBlock))
}

pub(crate) fn passwords(ssh: &Ssh) -> Vec<String> {
    ssh.hosts.values().flat_map(|host| host.secrets(|name| env::var(name).ok())).collect()
}

fn lock_file(paths: &Paths) -> PathBuf {
    paths.state.join("mcp").join("serving.lock")
}

#[cfg(test)]
mod tests {
    use std::thread;

    use super::*;

    #[test]
    fn hooks_that_look_at_once_do_not_take_each_other_for_a_server() {
        let home = tempfile::tempdir().unwrap();
        let paths = Paths::under(home.path());
        let serving = Runtime::at(paths.clone()).unwrap().announce_ssh_server();
        assert!(is_running(&paths));
        drop(serving);
        thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| assert!((0..5000).all(|_| !is_running(&paths))));
            }
        });
    }
}
