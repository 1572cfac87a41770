use std::env;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::thread;

use tempfile::TempDir;

/// A scratch home with a project folder in it, for running programs with an empty environment.
#[derive(Debug)]
pub struct Sandbox {
    root: TempDir,
}

impl Default for Sandbox {
    fn default() -> Self {
        // On macOS the temporary folder lies behind a link, which programs would report resolved.
        let parent = if cfg!(unix) { env::temp_dir().canonicalize() } else { Ok(env::temp_dir()) };
        let root = parent.and_then(tempfile::tempdir_in).expect("a scratch folder");
        let sandbox = Self { root };
        fs::create_dir_all(sandbox.project()).expect("a project folder");
        fs::create_dir(sandbox.temp()).expect("a temporary folder");
        sandbox
    }
}

impl Sandbox {
    /// Handrail's config file on this system, below the home.
    pub const CONFIG: &str = if cfg!(windows) {
        "AppData/Roaming/handrail/config.toml"
    } else if cfg!(target_os = "macos") {
        "Library/Application Support/handrail/config.toml"
    } else {
        ".config/handrail/config.toml"
    };

    /// Where Handrail keeps its state on this system, below the home.
    pub const STATE: &str = if cfg!(windows) {
        "AppData/Local/handrail/state"
    } else if cfg!(target_os = "macos") {
        "Library/Application Support/handrail/state"
    } else {
        ".local/state/handrail"
    };

    /// The scratch `HOME`.
    pub fn home(&self) -> PathBuf {
        self.root.path().join("home")
    }

    /// The working folder of every command.
    pub fn project(&self) -> PathBuf {
        self.home().join("project")
    }

    /// The scratch `TMPDIR`.
    pub fn temp(&self) -> PathBuf {
        self.root.path().join("tmp")
    }

    /// `text` with `~` for the home folder, and with the paths below it written as on Unix.
    pub fn shorten_home(&self, text: &str) -> String {
        let home = self.home().display().to_string();
        // JSON doubles each backslash.
        let text = text.replace(&home.replace('\\', r"\\"), "~").replace(&home, "~");
        let words = text.split_inclusive(char::is_whitespace).map(|word| {
            if cfg!(windows) && word.contains(r"~\") {
                word.replace(r"\\", "/").replace('\\', "/")
            } else {
                word.to_owned()
            }
        });
        words.collect()
    }

    /// Writes a file, absolute or relative to the project, with its folders, and returns its path.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.project().join(path);
        fs::create_dir_all(path.parent().expect("a parent folder")).expect("a writable folder");
        fs::write(&path, content).expect("a writable file");
        path
    }

    /// A command that starts in the project and sees nothing of the caller's environment.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .env("HOME", self.home())
            .env("TMPDIR", self.temp())
            .env("PATH", system_path())
            .current_dir(self.project());
        if cfg!(windows) {
            command.envs(env::var_os("SystemRoot").map(|folder| ("SystemRoot", folder)));
            command.env("USERPROFILE", self.home());
            command.env("APPDATA", self.home().join(r"AppData\Roaming"));
            command.env("LOCALAPPDATA", self.home().join(r"AppData\Local"));
            command.envs(["TEMP", "TMP"].map(|name| (name, self.temp())));
        }
        command
    }

    /// Runs a bash script in the project, with a name for git's commits.
    pub fn try_shell(&self, script: &str) -> Run {
        let mut bash = self.command("bash");
        for role in ["AUTHOR", "COMMITTER"] {
            bash.env(format!("GIT_{role}_NAME"), "test");
            bash.env(format!("GIT_{role}_EMAIL"), "test@example.com");
        }
        run(bash.args(["-c", script]), "")
    }

    /// As [`Self::try_shell`], but returns the output, and panics if any command fails.
    pub fn shell(&self, script: &str) -> String {
        let result = self.try_shell(&format!("set -e\n{script}"));
        assert_eq!(result.code, Some(0), "{script}: {}", result.stderr);
        result.stdout
    }

    /// Runs git in the project, and panics if it fails.
    pub fn git(&self, arguments: &[&str]) {
        let identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
        let result = run(self.command("git").args(identity).args(arguments), "");
        assert_eq!(result.code, Some(0), "git {arguments:?}: {}", result.stderr);
    }
}

/// The system's own programs, and git wherever it is installed.
fn system_path() -> OsString {
    let has_git =
        |folder: &PathBuf| folder.join(format!("git{}", env::consts::EXE_SUFFIX)).is_file();
    let mut folders = Vec::new();
    if cfg!(unix) {
        folders.extend(["/usr/bin", "/bin"].map(PathBuf::from));
    }
    if !folders.iter().any(has_git) {
        folders.extend(env::split_paths(&env::var_os("PATH").unwrap_or_default()).find(has_git));
    }
    env::join_paths(folders).expect("folders of a PATH")
}

/// What a finished process left.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Run {
    /// Its exit code, unless a signal ended it.
    pub code: Option<i32>,
    /// Its standard output.
    pub stdout: String,
    /// Its standard error.
    pub stderr: String,
}

/// Runs `command` to its end with `input` as its standard input.
pub fn run(command: &mut Command, input: impl AsRef<[u8]>) -> Run {
    let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = piped.spawn().expect("the program starts");
    let (mut stdin, input) = (child.stdin.take().expect("a pipe"), input.as_ref());
    let output = thread::scope(|scope| {
        // A program may rightly exit before it has read everything.
        scope.spawn(move || stdin.write_all(input).ok());
        child.wait_with_output().expect("the program ends")
    });
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Run { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
}
