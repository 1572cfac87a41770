use std::fs;
use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};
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

    /// Gives them a copy of Handrail in `folder`, which they use from now on.
    pub fn move_program_to(&mut self, folder: &Path) {
        fs::create_dir_all(folder).expect("a writable folder");
        let copy = folder.join(self.binary.file_name().expect("a program"));
        if cfg!(unix) {
            // A process of its own, since a file that any thread here has open for writing cannot be run.
            let copied = run(self.sandbox.command("cp").arg(&self.binary).arg(&copy), "");
            assert_eq!(copied.code, Some(0), "{copied:?}");
        } else {
            fs::copy(&self.binary, &copy).expect("a copy");
        }
        self.binary = copy;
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
        self.sandbox.home().join(path.replace('/', MAIN_SEPARATOR_STR))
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
        let mut files = Vec::new();
        let mut pending = vec![folder.to_owned()];
        while let Some(path) = pending.pop() {
            let Ok(metadata) = self.home(&path).symlink_metadata() else { continue };
            if metadata.is_dir() {
                for child in fs::read_dir(self.home(&path)).expect("a folder") {
                    let name = child.expect("a file").file_name();
                    pending.push(format!("{path}/{}", name.display()));
                }
            } else if metadata.is_file() {
                let text = self.read(&path);
                files.push((path, text));
            }
        }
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
