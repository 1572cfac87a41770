//! Finding and controlling the shared daemon from another process.
//!
//! The daemon holds a file lock for as long as it lives, so a record left by a crash is never taken for a running
//! process, and `kill` cannot hit a stranger that was given the same process id.

use std::fs::{File, TryLockError};
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{admin, cannot_use};

const VERSION: u32 = 1;
const ANSWER: Duration = Duration::from_secs(3);
const STOP: Duration = Duration::from_secs(10);
const POLL: Duration = Duration::from_millis(20);

/// The folder that holds the lock and the record of this user's one daemon.
pub struct Daemon {
    pub folder: PathBuf,
}

/// How to reach a running daemon.
#[derive(Serialize, Deserialize)]
pub struct Record {
    version: u32,
    pid: u32,
    address: SocketAddr,
    token: String,
}

/// Which process is the daemon.
pub enum Place {
    /// This process, until the claim is dropped.
    Ours(Claim),
    Taken(Record),
}

/// The right to be the daemon.
pub struct Claim {
    _lock: File,
    record: PathBuf,
}

impl Daemon {
    /// Makes this process the daemon, unless another one is.
    pub fn claim(&self) -> Result<Place> {
        let record = self.folder.join("daemon.json");
        let deadline = Instant::now() + STOP;
        loop {
            if let Some(lock) = self.lock().with_context(|| cannot_use(&record))? {
                let _ = std::fs::remove_file(&record);
                return Ok(Place::Ours(Claim { _lock: lock, record }));
            }
            match Record::read(&record) {
                Ok(found) => return Ok(Place::Taken(found)),
                // The holder is starting, stopping, or only looking as we are.
                Err(error)
                    if error.kind() == io::ErrorKind::NotFound && Instant::now() < deadline =>
                {
                    std::thread::sleep(POLL);
                }
                Err(error) => return Err(error).context(cannot_use(&record)),
            }
        }
    }

    /// A line that says whether the daemon runs.
    pub fn status(&self) -> Result<String> {
        match self.claim()? {
            Place::Ours(_) => Ok("server status: stopped".to_owned()),
            Place::Taken(record) => Ok(record.describe(record.send("status", &Value::Null)?)),
        }
    }

    /// Drops one user. The daemon exits with its last.
    pub fn stop(&self) -> Result<String> {
        if let Place::Taken(record) = self.claim()? {
            // The last user's answer can be lost as the daemon exits.
            match record.send("refcount", &json!({"delta": -1})) {
                Ok(count @ 1..) => return Ok(record.describe(count)),
                _ if self.exits_within(STOP) => {}
                answer => return Err(answer.err().unwrap_or_else(|| record.still_running())),
            }
        }
        self.status()
    }

    /// Ends the daemon whoever uses it, by force if it does not go by itself.
    pub fn kill(&self) -> Result<String> {
        if let Place::Taken(record) = self.claim()? {
            let _ = record.send("shutdown", &json!({}));
            if !self.exits_within(ANSWER) {
                // Whether that worked shows below.
                let _ = kill_process(record.pid);
            }
            if !self.exits_within(STOP) {
                return Err(record.still_running());
            }
        }
        self.status()
    }

    fn lock(&self) -> io::Result<Option<File>> {
        handrail_files::create_private_folder(&self.folder)?;
        let file = File::create(self.folder.join("daemon.lock"))?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    fn exits_within(&self, limit: Duration) -> bool {
        let deadline = Instant::now() + limit;
        while !matches!(self.lock(), Ok(Some(_))) {
            if Instant::now() >= deadline {
                return false;
            }
            std::thread::sleep(POLL);
        }
        true
    }
}

impl Claim {
    /// Tells other processes where this one listens.
    pub fn publish(&self, address: SocketAddr, token: &str) -> Result<()> {
        let record =
            Record { version: VERSION, pid: std::process::id(), address, token: token.to_owned() };
        Ok(handrail_runtime::write_private(&self.record, &serde_json::to_vec(&record)?)?)
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.record);
    }
}

impl Record {
    fn read(path: &Path) -> io::Result<Self> {
        let record: Self = serde_json::from_slice(&std::fs::read(path)?)?;
        if record.version == VERSION {
            Ok(record)
        } else {
            Err(io::Error::other("another version of Handrail wrote it"))
        }
    }

    /// Joins the daemon as a guest, if it listens where this process would have.
    pub fn join(&self, wanted: SocketAddr) -> Result<String> {
        if wanted.port() != 0 && wanted != self.address {
            bail!("a daemon already runs on {}, not on {wanted}; stop it first", self.address);
        }
        Ok(self.describe(self.send("refcount", &json!({"delta": 1}))?))
    }

    fn describe(&self, users: u64) -> String {
        format!("server status: running (port {}, refcount {users})", self.address.port())
    }

    fn still_running(&self) -> anyhow::Error {
        anyhow!("the daemon (process {}) is still running", self.pid)
    }

    /// Posts to one of the daemon's endpoints and returns its count of users.
    fn send(&self, endpoint: &str, body: &Value) -> Result<u64> {
        let mut address = self.address;
        match address.ip() {
            IpAddr::V4(Ipv4Addr::UNSPECIFIED) => address.set_ip(Ipv4Addr::LOCALHOST.into()),
            IpAddr::V6(Ipv6Addr::UNSPECIFIED) => address.set_ip(Ipv6Addr::LOCALHOST.into()),
            _ => {}
        }
        let config = ureq::Agent::config_builder().proxy(None).timeout_global(Some(ANSWER)).build();
        let request = config
            .new_agent()
            .post(format!("http://{address}{}{endpoint}", admin::PREFIX))
            .header("Authorization", format!("Bearer {}", self.token))
            .content_type("application/json");
        let exchange = || {
            let mut response = request.send(body.to_string()).map_err(ureq::Error::into_io)?;
            let answer: Value = serde_json::from_reader(response.body_mut().as_reader())?;
            answer["ref_count"].as_u64().ok_or_else(|| io::Error::other(answer.to_string()))
        };
        let advice = "end it with `handrail mcp kill`";
        exchange().map_err(|error| anyhow!("the daemon does not answer ({error}); {advice}"))
    }
}

#[cfg(unix)]
fn kill_process(pid: u32) -> io::Result<()> {
    use rustix::process::{Pid, Signal};
    let pid = Pid::from_raw(pid.cast_signed()).ok_or(io::ErrorKind::InvalidInput)?;
    Ok(rustix::process::kill_process(pid, Signal::KILL)?)
}

#[cfg(not(unix))]
fn kill_process(pid: u32) -> io::Result<()> {
    std::process::Command::new("taskkill").args(["/F", "/PID", &pid.to_string()]).output().map(drop)
}
