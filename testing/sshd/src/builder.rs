//! A server's options, and the files made from them.

use std::fs;
use std::os::unix::fs::{PermissionsExt, chown};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Sshd;

/// The account's password, for logins and for `sudo`.
pub const PASSWORD: &str = "correct horse's battery";

/// The codes that a server accepts, each once and in this order (the test values of RFC 4226).
pub const ONE_TIME_CODES: [&str; 5] = ["755224", "287082", "359152", "969429", "338314"];

const ONE_TIME_SECRET: &str = "3132333435363738393031323334353637383930";
const UNPRIVILEGED_ID: u32 = 61_000;

/// Options for an [`Sshd`]. By default `root` logs in with a key, and has bash and a scratch home.
#[derive(Debug, Clone)]
#[must_use]
pub struct Builder {
    config: Vec<String>,
    shell: String,
    unprivileged: bool,
    one_time_code: bool,
}

impl Builder {
    pub(crate) fn new() -> Self {
        Self {
            config: Vec::new(),
            shell: "/bin/bash".into(),
            unprivileged: false,
            one_time_code: false,
        }
    }

    /// Adds a line of `sshd_config`, which wins over the defaults.
    pub fn config(mut self, line: impl Into<String>) -> Self {
        self.config.push(line.into());
        self
    }

    /// Sets the account's login shell.
    pub fn shell(mut self, path: &str) -> Self {
        path.clone_into(&mut self.shell);
        self
    }

    /// Uses the account `tester`, which may use `sudo` with [`PASSWORD`].
    pub fn unprivileged(mut self) -> Self {
        self.unprivileged = true;
        self
    }

    /// Also accepts [`PASSWORD`] as a login.
    pub fn password(self) -> Self {
        self.config("PasswordAuthentication yes")
    }

    /// Accepts only a keyboard-interactive login that asks `Password:` and then
    /// `One-time password (OATH) ...`, for which see [`ONE_TIME_CODES`].
    pub fn one_time_code(mut self) -> Self {
        self.one_time_code = true;
        self.config("UsePAM yes")
            .config("KbdInteractiveAuthentication yes")
            .config("AuthenticationMethods keyboard-interactive")
    }

    /// Starts the server and waits until it listens.
    pub fn start(self) -> Sshd {
        let folder = tempfile::Builder::new().prefix("sshd-").tempdir().unwrap();
        let root = folder.path();
        set_mode(root, 0o755);
        keygen(&root.join("host_key"), &["-t", "ed25519"]);
        keygen(&root.join("client_key"), &["-t", "ed25519"]);
        fs::copy(root.join("client_key.pub"), root.join("authorized_keys")).unwrap();
        self.write_accounts(root);
        self.write_pam(root);
        self.write_config(root);
        Sshd::launch(folder, self.account().0, self.account().1)
    }

    fn account(&self) -> (&'static str, u32) {
        if self.unprivileged { ("tester", UNPRIVILEGED_ID) } else { ("root", 0) }
    }

    fn write_accounts(&self, root: &Path) {
        let (user, id) = self.account();
        let (etc, home) = (root.join("etc"), root.join("home"));
        fs::create_dir_all(etc.join("pam.d")).unwrap();
        fs::create_dir(&home).unwrap();
        chown(&home, Some(id), Some(id)).unwrap();

        let hash = output(Command::new("openssl").args(["passwd", "-6", PASSWORD]));
        let mut passwd = format!("{user}:x:{id}:{id}::{}:{}\n", home.display(), self.shell);
        let mut group = format!("{user}:x:{id}:\ntty:x:5:\nnogroup:x:65534:\n");
        passwd += "sshd:x:61001:65534::/run/sshd:/usr/sbin/nologin\n";
        if self.unprivileged {
            passwd += "root:x:0:0::/run:/bin/sh\n";
            group += "root:x:0:\n";
        }
        fs::write(etc.join("passwd"), passwd).unwrap();
        fs::write(etc.join("group"), group).unwrap();
        fs::write(etc.join("shadow"), format!("{user}:{}:19000::::::\n", hash.trim())).unwrap();
        let sudoers = "Defaults !fqdn,!lecture,!syslog,timestamp_timeout=0\ntester ALL=(ALL) ALL\n";
        fs::write(etc.join("sudoers"), sudoers).unwrap();
        set_mode(&etc.join("sudoers"), 0o440);
        // Without its own name in `hosts`, sudo would ask a name server for it.
        let hostname = fs::read_to_string("/proc/sys/kernel/hostname").unwrap();
        fs::write(etc.join("hosts"), format!("127.0.0.1 localhost {hostname}")).unwrap();
        fs::write(etc.join("profile"), "").unwrap();
    }

    fn write_pam(&self, root: &Path) {
        let password = "auth requisite pam_unix.so nodelay\n";
        let rest = "account required pam_permit.so\nsession required pam_permit.so\n";
        let mut code = String::new();
        if self.one_time_code {
            let users = root.join("oath");
            fs::write(&users, format!("HOTP {} - {ONE_TIME_SECRET}\n", self.account().0)).unwrap();
            code = format!("auth required pam_oath.so usersfile={} window=5\n", users.display());
        }
        fs::write(root.join("etc/pam.d/sshd"), [password, &code, rest].concat()).unwrap();
        fs::write(root.join("etc/pam.d/other"), [password, rest].concat()).unwrap();
    }

    fn write_config(&self, root: &Path) {
        let (given, folder) = (self.config.join("\n"), root.display());
        let sftp = if given.contains("Subsystem") { "" } else { "Subsystem sftp internal-sftp" };
        let config = format!(
            "{given}\n{sftp}\nListenAddress 127.0.0.1\nHostKey {folder}/host_key\nPidFile none\n\
             AuthorizedKeysFile {folder}/authorized_keys\nStrictModes no\nPermitRootLogin yes\n\
             UsePAM no\nPasswordAuthentication no\nKbdInteractiveAuthentication no\n\
             PrintMotd no\nPrintLastLog no\n"
        );
        fs::write(root.join("sshd_config"), config).unwrap();
    }
}

/// Makes a key pair at `path` with `ssh-keygen`, and returns the public key's path.
/// The key has no passphrase unless `options` sets one.
pub fn keygen(path: &Path, options: &[&str]) -> PathBuf {
    output(
        Command::new("ssh-keygen")
            .args(["-q", "-N", "", "-C", "test"])
            .args(options)
            .arg("-f")
            .arg(path),
    );
    path.with_added_extension("pub")
}

fn output(command: &mut Command) -> String {
    let output = command.output().expect("scripts/setup/sshd.sh installs this program");
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
}
