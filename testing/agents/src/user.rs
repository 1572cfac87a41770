use std::fs;
use std::path::PathBuf;
use std::process::Command;

use sha2::{Digest, Sha256};
use test_support::{Run, Sandbox, run};

use crate::Terminal;

/// A person with a scratch home, a git project and Handrail.
#[derive(Debug)]
pub struct User {
    /// Their copy of Handrail.
    pub binary: PathBuf,
    /// Their home and project.
    pub sandbox: Sandbox,
}

impl User {
    /// One who has not installed anything yet.
    pub fn new(binary: impl Into<PathBuf>) -> Self {
        let sandbox = Sandbox::default();
        sandbox.git(&["init", "--quiet"]);
        sandbox.git(&["commit", "--quiet", "--allow-empty", "--message", "Start"]);
        Self { binary: binary.into(), sandbox }
    }

    /// The same person after `handrail install HOST`.
    #[must_use]
    pub fn of(self, host: &str) -> Self {
        self.succeeds(&["install", host]);
        self
    }

    /// Runs `handrail`.
    pub fn handrail(&self, arguments: &[&str]) -> Run {
        run(self.sandbox.command(&self.binary).args(arguments), "")
    }

    /// Runs `handrail`, and returns all that it printed.
    pub fn succeeds(&self, arguments: &[&str]) -> String {
        let Run { code, stdout, stderr } = self.handrail(arguments);
        assert_eq!(code, Some(0), "handrail {arguments:?}: {stdout}{stderr}");
        stdout + &stderr
    }

    /// Their config file.
    pub fn config_path(&self) -> PathBuf {
        self.succeeds(&["config", "path"]).trim().into()
    }

    /// Replaces their config.
    pub fn configure(&self, toml: &str) {
        self.sandbox.write(self.config_path(), format!("version = 1\n{toml}\n"));
    }

    /// A path in their home.
    pub fn home(&self, path: &str) -> PathBuf {
        self.sandbox.home().join(path)
    }

    /// Writes a file in their home.
    pub fn write(&self, path: &str, text: &str) {
        self.sandbox.write(self.home(path), text);
    }

    /// Reads a file in their home.
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.home(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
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
        let script = r#""$0" approve "$1"; echo "exit $?."; read -r _"#;
        let terminal = Terminal::start(
            self.sandbox.command("sh").args(["-c", script]).arg(&self.binary).arg(code),
        );
        terminal.wait_for("[y/N]");
        terminal.write("y");
        terminal.press("Enter");
        terminal.wait_for("exit 0.");
    }

    /// Puts the binary on the `PATH` of `command`, where a package that the host added looks for it.
    pub fn put_on_path(&self, command: &mut Command) {
        let folder = self.binary.with_file_name("");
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

/// Panics unless `text` holds `part`.
#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

/// The hash by which receipts and Codex's trust name things.
pub fn sha256(text: &str) -> String {
    Sha256::digest(text).iter().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().concat()
}
