use std::ffi::OsString;
use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use tempfile::TempDir;
use test_support::run;

use crate::conversation::{PATIENCE, POLL};

/// Long enough that a busy program does not get two presses as one double press.
const REPEAT_AFTER: Duration = Duration::from_secs(8);

/// A program's terminal UI, in a tmux server of its own.
#[derive(Debug)]
pub struct Terminal {
    folder: TempDir,
}

impl Terminal {
    /// Starts `command` with only the variables that it sets, in a window of 200 by 50.
    pub fn start(command: &Command) -> Self {
        let terminal = Self { folder: tempfile::tempdir().expect("a scratch folder") };
        let variables = command.get_envs().filter_map(|(name, value)| {
            Some([name, "=".as_ref(), value?].into_iter().collect::<OsString>())
        });
        let mut tmux = terminal.tmux();
        tmux.args(["new-session", "-d", "-x", "200", "-y", "50", "-c"])
            .arg(command.get_current_dir().expect("a working folder"))
            .args(["env", "-i", "TERM=xterm-256color", "LANG=C.UTF-8"])
            .args(variables)
            .arg(command.get_program())
            .args(command.get_args());
        succeed(&mut tmux);
        terminal
    }

    /// What is on the screen.
    pub fn screen(&self) -> String {
        succeed(self.tmux().args(["capture-pane", "-p", "-J"]))
    }

    /// Waits until the screen shows `text`, and returns the screen.
    pub fn wait_for(&self, text: &str) -> String {
        let deadline = Instant::now() + PATIENCE;
        loop {
            let screen = self.screen();
            if screen.contains(text) {
                return screen;
            }
            assert!(Instant::now() < deadline, "{text:?} never showed:\n{screen}");
            thread::sleep(4 * POLL);
        }
    }

    /// Types `text`.
    pub fn write(&self, text: &str) {
        succeed(self.tmux().args(["send-keys", "-l", "--", text]));
    }

    /// Presses a key by tmux's name for it, such as `Enter` or `Escape`.
    pub fn press(&self, key: &str) {
        succeed(self.tmux().args(["send-keys", key]));
    }

    /// Presses `key` until the screen shows `text`, for a UI that ignores keys just after it is drawn.
    pub fn press_until(&self, key: &str, text: &str) {
        let deadline = Instant::now() + PATIENCE;
        let mut pressed: Option<Instant> = None;
        while !self.screen().contains(text) {
            assert!(Instant::now() < deadline, "{text:?} never showed:\n{}", self.screen());
            if pressed.is_none_or(|at| at.elapsed() > REPEAT_AFTER) {
                self.press(key);
                pressed = Some(Instant::now());
            }
            thread::sleep(4 * POLL);
        }
    }

    fn tmux(&self) -> Command {
        let mut tmux = Command::new("tmux");
        tmux.env_clear().env("PATH", "/usr/bin:/bin").args(["-u", "-f", "/dev/null", "-S"]);
        tmux.arg(self.folder.path().join("socket"));
        tmux
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        run(self.tmux().arg("kill-server"), "");
    }
}

/// Waits until `condition` holds, and panics if it never does.
pub fn wait_until(mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !condition() {
        assert!(Instant::now() < deadline, "the condition never held");
        thread::sleep(4 * POLL);
    }
}

fn succeed(tmux: &mut Command) -> String {
    let result = run(tmux, "");
    assert_eq!(result.code, Some(0), "tmux: {}", result.stderr);
    result.stdout
}
