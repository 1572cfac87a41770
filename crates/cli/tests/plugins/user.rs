//! A person with a scratch home, a git project and Handrail.

use std::fs;
use std::net::TcpListener;
use std::path::PathBuf;
use std::process::Command;

use test_agents::Terminal;
use test_support::{Run, Sandbox, run};

pub const HANDRAIL: &str = env!("CARGO_BIN_EXE_handrail");
/// The checkout's own package, which hosts can also add by themselves.
pub const PACKAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../plugins");

pub struct User {
    pub sandbox: Sandbox,
}

impl User {
    /// One who has not installed anything yet.
    pub fn new() -> Self {
        let sandbox = Sandbox::default();
        sandbox.git(&["init", "--quiet"]);
        sandbox.git(&["commit", "--quiet", "--allow-empty", "--message", "Start"]);
        Self { sandbox }
    }

    /// One who has run `handrail install HOST`.
    pub fn of(host: &str) -> Self {
        let user = Self::new();
        user.succeeds(&["install", host]);
        user
    }

    pub fn handrail(&self, arguments: &[&str]) -> Run {
        run(self.sandbox.command(HANDRAIL).args(arguments), "")
    }

    /// Runs `handrail`, and returns all that it printed.
    pub fn succeeds(&self, arguments: &[&str]) -> String {
        let Run { code, stdout, stderr } = self.handrail(arguments);
        assert_eq!(code, Some(0), "handrail {arguments:?}: {stdout}{stderr}");
        stdout + &stderr
    }

    pub fn config_path(&self) -> PathBuf {
        self.succeeds(&["config", "path"]).trim().into()
    }

    pub fn configure(&self, toml: &str) {
        self.sandbox.write(self.config_path(), format!("version = 1\n{toml}\n"));
    }

    /// Adds an SSH host, without which the MCP server does not start. Nothing answers at its port.
    pub fn add_ssh_host(&self) -> TcpListener {
        let port = TcpListener::bind("127.0.0.1:0").expect("a loopback port");
        let number = port.local_addr().expect("an address").port();
        let config = fs::read_to_string(self.config_path()).unwrap_or_default();
        let host =
            format!("[ssh.hosts.lab]\nhost = '127.0.0.1'\nport = {number}\nusername = 'lab'\n");
        self.sandbox.write(self.config_path(), config + &host);
        port
    }

    pub fn home(&self, path: &str) -> PathBuf {
        self.sandbox.home().join(path)
    }

    pub fn write(&self, path: &str, text: &str) {
        self.sandbox.write(self.home(path), text);
    }

    pub fn read(&self, path: &str) -> String {
        let bytes = fs::read(self.home(path)).unwrap_or_else(|error| panic!("{path}: {error}"));
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// Makes a folder of work that git has no copy of, and returns it.
    pub fn unsaved_work(&self, name: &str) -> PathBuf {
        self.sandbox.write(format!("{name}/draft.md"), "An afternoon's work.\n");
        self.sandbox.project().join(name)
    }

    /// Approves, in a terminal of their own, the call that `refusal` is about.
    pub fn approve(&self, refusal: &str) {
        let (_, rest) =
            refusal.split_once("handrail approve ").unwrap_or_else(|| panic!("{refusal}"));
        let code = rest.split('`').next().expect("a code");
        self.agrees_to(&["approve", code], &["[y/N]"]);
    }

    /// Runs `handrail` in a terminal, and answers yes to each of `questions`.
    pub fn agrees_to(&self, arguments: &[&str], questions: &[&str]) {
        let script = r#""$0" "$@"; echo "exit $?."; read -r _"#;
        let terminal = Terminal::start(
            self.sandbox.command("sh").args(["-c", script, HANDRAIL]).args(arguments),
        );
        for question in questions {
            terminal.wait_for(question);
            terminal.write("y");
            terminal.press("Enter");
        }
        terminal.wait_for("exit 0.");
    }

    /// Puts the binary on the `PATH` of `command`, where a package that the host added looks for it.
    pub fn put_on_path(command: &mut Command) {
        let folder = PathBuf::from(HANDRAIL).with_file_name("");
        let (_, path) = command.get_envs().find(|(name, _)| *name == "PATH").expect("a PATH");
        let path = format!("{}:{}", folder.display(), path.expect("a PATH").display());
        command.env("PATH", path);
    }

    /// Every file below `folder` of the home, by its path from the home, with its text.
    pub fn files(&self, folder: &str) -> Vec<(String, String)> {
        let listing =
            run(self.sandbox.command("find").arg(self.home(folder)).args(["-type", "f"]), "");
        let prefix = self.home("").display().to_string();
        let paths = listing.stdout.lines().filter_map(|path| path.strip_prefix(&prefix));
        let mut files: Vec<_> = paths.map(|path| (path.to_owned(), self.read(path))).collect();
        files.sort();
        files
    }
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}
