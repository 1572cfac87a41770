//! A running `sshd`.

use std::fs::{self, File};
use std::io::Write;
use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, lchown};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use handrail_ssh::{SshConfig, Target};
use tempfile::TempDir;

use crate::Builder;

/// Runs inside the new mount namespace, with the scratch folder and the port as arguments.
const LAUNCH: &str = r#"
    set -e
    for path in "$1"/etc/*; do
        [ ! -e "/etc/${path##*/}" ] || mount -n --bind "$path" "/etc/${path##*/}"
    done
    mount -n -t tmpfs -o mode=755 none /run
    mount -n -t tmpfs -o mode=755 none /var/log
    mkdir /run/sshd
    : >/var/log/lastlog
    exec /usr/sbin/sshd -D -e -f "$1/sshd_config" -p "$2"
"#;

/// An OpenSSH server on 127.0.0.1. Dropping it kills every process that it started.
#[derive(Debug)]
pub struct Sshd {
    listener: Child,
    /// Held open so that no other namespace can take its number.
    namespace: File,
    port: u16,
    user: &'static str,
    user_id: u32,
    folder: TempDir,
}

impl Sshd {
    /// Starts a server with the default options.
    pub fn start() -> Self {
        Self::builder().start()
    }

    /// Options for a new server.
    pub fn builder() -> Builder {
        Builder::new()
    }

    pub(crate) fn launch(folder: TempDir, user: &'static str, user_id: u32) -> Self {
        // Another process can take a free port before sshd binds it.
        let started = (0..10).find_map(|_| {
            let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
            Some((listen(folder.path(), port)?, port))
        });
        let Some((listener, port)) = started else {
            panic!("sshd did not start: {}", read_log(folder.path()));
        };
        let namespace = File::open(format!("/proc/{}/ns/mnt", listener.id())).unwrap();
        let sshd = Self { listener, namespace, port, user, user_id, folder };
        fs::write(sshd.known_hosts(), format!("[127.0.0.1]:* {}\n", sshd.host_key())).unwrap();
        sshd
    }

    /// The port.
    pub fn port(&self) -> u16 {
        self.port
    }

    /// The account's name.
    pub fn user(&self) -> &'static str {
        self.user
    }

    /// The scratch folder, which holds `host_key`, `authorized_keys` and the rest.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// The account's home, at the same path for the test and for the server.
    pub fn home(&self) -> PathBuf {
        self.folder().join("home")
    }

    /// A private key that may log in.
    pub fn client_key(&self) -> PathBuf {
        self.folder().join("client_key")
    }

    /// A `known_hosts` file that trusts this server at any port, so also behind a [`Link`](crate::Link).
    pub fn known_hosts(&self) -> PathBuf {
        self.folder().join("known_hosts")
    }

    /// The public host key, as `TYPE BASE64`.
    pub fn host_key(&self) -> String {
        let line = fs::read_to_string(self.folder().join("host_key.pub")).unwrap();
        line.split_whitespace().take(2).collect::<Vec<_>>().join(" ")
    }

    /// Adds a line to `authorized_keys`.
    pub fn authorize(&self, line: &str) {
        let path = self.folder().join("authorized_keys");
        writeln!(File::options().append(true).open(path).unwrap(), "{line}").unwrap();
    }

    /// Gives one file or folder to the account.
    pub fn give(&self, path: &Path) {
        lchown(path, Some(self.user_id), Some(self.user_id)).unwrap();
    }

    /// A connection called `test` that logs in at `port` of 127.0.0.1, reading none of this
    /// machine's settings.
    pub fn target(&self, port: u16) -> Target {
        Target {
            port: Some(port),
            username: Some(self.user.into()),
            private_key: Some(self.client_key()),
            known_hosts_file: Some(self.known_hosts()),
            ssh_config: SshConfig::Ignore,
            auto_probe: false,
            ..Target::new("test", "127.0.0.1")
        }
    }

    /// Options that make OpenSSH's `ssh`, `scp` and `sftp` log in at `port` of 127.0.0.1, reading
    /// none of this machine's settings.
    pub fn client_options(&self, port: u16) -> Vec<String> {
        let options = [
            format!("Port={port}"),
            format!("User={}", self.user),
            format!("IdentityFile={}", self.client_key().display()),
            format!("UserKnownHostsFile={}", self.known_hosts().display()),
            "GlobalKnownHostsFile=/dev/null".into(),
            "IdentitiesOnly=yes".into(),
            "IdentityAgent=none".into(),
            "UpdateHostKeys=no".into(),
            "BatchMode=yes".into(),
        ];
        std::iter::once("-F/dev/null".into())
            .chain(options.iter().map(|option| format!("-o{option}")))
            .collect()
    }

    /// What the server has logged.
    pub fn log(&self) -> String {
        read_log(self.folder())
    }

    /// How many logins it has accepted.
    pub fn logins(&self) -> usize {
        self.log().lines().filter(|line| line.starts_with("Accepted ")).count()
    }

    /// The id and command line of each live process that the server started.
    pub fn processes(&self) -> Vec<(u32, String)> {
        let namespace = self.namespace.metadata().unwrap().ino();
        let describe = |entry: fs::DirEntry| {
            let id: u32 = entry.file_name().to_str()?.parse().ok()?;
            let inside = fs::metadata(entry.path().join("ns/mnt")).ok()?.ino() == namespace;
            if !inside || id == self.listener.id() {
                return None;
            }
            let line = fs::read(entry.path().join("cmdline")).ok()?;
            Some((id, String::from_utf8_lossy(&line).replace('\0', " ").trim_end().to_owned()))
        };
        fs::read_dir("/proc").unwrap().flatten().filter_map(describe).collect()
    }
}

impl Drop for Sshd {
    fn drop(&mut self) {
        let _ = self.listener.kill();
        let _ = self.listener.wait();
        // A process can fork between the listing and the signal.
        for _ in 0..20 {
            let ids: Vec<_> = self.processes().iter().map(|(id, _)| id.to_string()).collect();
            if ids.is_empty() {
                break;
            }
            let _ = Command::new("kill").arg("-KILL").args(ids).stderr(Stdio::null()).status();
        }
    }
}

/// Starts the listener, or gives `None` if it exits before it listens.
fn listen(folder: &Path, port: u16) -> Option<Child> {
    let mut child = Command::new("unshare")
        .args(["--mount", "--propagation", "private", "sh", "-c", LAUNCH, "sh"])
        .arg(folder)
        .arg(port.to_string())
        .env_clear()
        .env("PATH", "/usr/sbin:/usr/bin:/sbin:/bin")
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(File::options().create(true).append(true).open(folder.join("log")).unwrap())
        .spawn()
        .unwrap();
    let deadline = Instant::now() + Duration::from_mins(1);
    while child.try_wait().unwrap().is_none() && Instant::now() < deadline {
        if read_log(folder).contains(&format!("Server listening on 127.0.0.1 port {port}.")) {
            return Some(child);
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    let _ = child.kill();
    let _ = child.wait();
    None
}

fn read_log(folder: &Path) -> String {
    String::from_utf8_lossy(&fs::read(folder.join("log")).unwrap()).into_owned()
}
