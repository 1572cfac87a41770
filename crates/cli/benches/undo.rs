//! Both hooks of a call that may write, beside one `git status` and beside doover.
//!
//! Cases: `20000`, `doover`, `growth`, `plain`, `data` and `200000`.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::process::Command;
use std::thread;
use std::time::Duration;

use handrail_guard::config::UndoSettings;
use handrail_runtime::{Paths, undo_store};
use serde_json::json;
use test_support::timing::{median, report, selected, time};
use test_support::{Sandbox, run, tool};

const HANDRAIL: &str = env!("CARGO_BIN_EXE_handrail");
const ROUNDS: usize = 31;
const FILES_PER_FOLDER: usize = 20;
const UNSAVED: usize = 50;
const DEPENDENCY_FILES: usize = 10_000;
/// A program of which nothing is known.
const COMMAND: &str = "python3 -m tool";

fn main() {
    if selected("20000 files") || selected("doover") || selected("growth") || selected("data") {
        let project = Project::repository(20_000);
        project.usual_calls("20000 files");
        project.peer();
        project.growth();
        project.ignored_data();
    }
    if selected("plain") {
        let project = Project::plain(20_000);
        println!("| plain folder, first call | {:.2?} | {} |", project.call(|| ()), project.size());
        let later = median((0..ROUNDS).map(|_| project.call(|| ())).collect());
        println!("| plain folder, later calls | {later:.2?} | {} |", project.size());
    }
    // The filter `20000` is a part of this name too.
    if std::env::args().all(|word| word != "20000") && selected("200000 files") {
        Project::repository(200_000).usual_calls("200000 files");
    }
}

struct Project {
    sandbox: Sandbox,
}

impl Project {
    fn plain(files: usize) -> Self {
        let sandbox = Sandbox::default();
        let limits_off = "[budget]\nenabled = false\n[repeat]\nenabled = false\n";
        sandbox.write(Paths::under(&sandbox.home()).config, limits_off);
        for number in 0..files {
            sandbox.write(source(number), text(number));
        }
        for number in 0..DEPENDENCY_FILES {
            sandbox.write(Path::new("node_modules").join(source(number)), "");
        }
        Self { sandbox }
    }

    fn repository(files: usize) -> Self {
        let Self { sandbox } = Self::plain(files);
        sandbox.write(".gitignore", "node_modules/\ndata/\n");
        // With this threshold the files go straight into one pack, as in a clone.
        sandbox.shell(
            "git init -q; git -c core.bigFileThreshold=1 add -A; git -c gc.auto=0 commit -qm first",
        );
        sandbox.shell("git repack -qd; git config gc.auto 0");
        for number in 0..UNSAVED / 2 {
            sandbox.write(source(number * 101), "edited\n");
            sandbox.write(format!("notes/{number}.md"), text(number));
        }
        Self { sandbox }
    }

    fn usual_calls(&self, name: &str) {
        self.first_calls(name);
        self.compare(&format!("{name}, a call that changes nothing"), |_| self.call(|| ()));
        self.compare(&format!("{name}, a call that edits and adds a file"), |round| {
            self.call(|| self.edit(round))
        });
        self.compare(&format!("{name}, a file tool"), |round| {
            let path = self.sandbox.project().join(source(7));
            let input = json!({ "file_path": path, "content": "" });
            self.hooks(&mut self.handrail(), "Write", &input, || {
                fs::write(&path, text(round)).unwrap()
            })
        });
        println!("| {name}, store | {} |", self.size());
        self.compare(&format!("{name}, a call that commits"), |round| {
            self.sandbox.write(source(9), text(round));
            self.call(|| drop(self.sandbox.shell(&format!("git commit -qm next {}", source(9)))))
        });
        println!("| {name}, store after those | {} |", self.size());
    }

    /// With an empty store: at once, and after the session's start has had time to scan.
    fn first_calls(&self, name: &str) {
        let store = undo_store(&Paths::under(&self.sandbox.home()), &UndoSettings::default());
        let start = self.event("SessionStart", "", &json!({}), "");
        let (mut cold, mut starts, mut prepared, mut status) = (vec![], vec![], vec![], vec![]);
        for _ in 0..3 {
            fs::remove_dir_all(store.folder()).ok();
            cold.push(self.call(|| ()));
            status.push(self.git_status());
            fs::remove_dir_all(store.folder()).unwrap();
            starts.push(feed(&mut self.handrail(), &start));
            // A model's first reply takes longer than this.
            thread::sleep(median(cold.clone()) * 2);
            prepared.push(self.call(|| ()));
        }
        let status = median(status);
        for (case, times) in [
            ("first call, with no session start", cold),
            ("session start", starts),
            ("first call", prepared),
        ] {
            report(&format!("{name}, {case}"), "git status", (median(times), status));
        }
    }

    fn peer(&self) {
        if !selected("doover") {
            return;
        }
        let input = json!({ "command": COMMAND });
        let theirs = |_| {
            let event = |name| self.event(name, "Bash", &input, "peer");
            let mut doover = ["pre", "post"].map(|stage| {
                let mut doover = self.sandbox.command(tool("doover/bin/doover"));
                doover.args(["hook", stage]);
                doover
            });
            feed(&mut doover[0], &event("PreToolUse")) + feed(&mut doover[1], &event("PostToolUse"))
        };
        let theirs = median((0..3).map(theirs).collect());
        let ours = median((0..3).map(|_| self.call(|| ())).collect());
        report("20000 files, a call that changes nothing", "doover", (ours, theirs));
        println!(
            "| doover's store | {} |",
            self.sandbox.shell("du -sh ~/.doover | cut -f1").trim()
        );
    }

    fn growth(&self) {
        if !selected("growth") {
            return;
        }
        let before = self.size();
        for round in 0..1000 {
            self.call(|| self.edit(ROUNDS + round));
        }
        println!("| 1000 calls that edit and add a file | from {before} to {} |", self.size());
        self.compare("after 1000 calls", |round| self.call(|| self.edit(round)));
    }

    /// One file of 1 GB, and 4 GB in files of 4 MB. They are sparse, to spare the disk.
    fn ignored_data(&self) {
        if !selected("data") {
            return;
        }
        for number in 0..=1000 {
            let mut file =
                File::create(self.sandbox.write(format!("data/{number}.parquet"), "")).unwrap();
            write!(file, "{number}").unwrap();
            file.set_len(if number == 0 { 1_000_000_000 } else { 4_000_000 }).unwrap();
        }
        for number in 1..=3 {
            let times = (self.call(|| ()), self.git_status());
            report(&format!("5 GB of ignored data, call {number}"), "git status", times);
        }
        self.compare("5 GB of ignored data, later calls", |_| self.call(|| ()));
        println!("| 5 GB of ignored data, store | {} |", self.size());
    }

    fn compare(&self, case: &str, call: impl Fn(usize) -> Duration) {
        let (ours, theirs) = (0..ROUNDS).map(|round| (call(round), self.git_status())).unzip();
        report(case, "git status", (median(ours), median(theirs)));
    }

    fn edit(&self, round: usize) {
        self.sandbox.write(source(round % 40), text(round) + "edited\n");
        self.sandbox.write(format!("src/made/{round}.ts"), text(round) + "new\n");
    }

    /// The time of both hooks of a shell call that does `work`.
    fn call(&self, work: impl FnOnce()) -> Duration {
        self.hooks(&mut self.handrail(), "Bash", &json!({ "command": COMMAND }), work)
    }

    fn hooks(
        &self,
        hook: &mut Command,
        tool: &str,
        input: &serde_json::Value,
        work: impl FnOnce(),
    ) -> Duration {
        let id = fastrand::u64(..).to_string();
        let before = feed(hook, &self.event("PreToolUse", tool, input, &id));
        work();
        before + feed(hook, &self.event("PostToolUse", tool, input, &id))
    }

    fn handrail(&self) -> Command {
        let mut hook = self.sandbox.command(HANDRAIL);
        hook.args(["hook", "claude"]).env("HANDRAIL_HOME", self.sandbox.home());
        hook
    }

    fn event(&self, name: &str, tool: &str, input: &serde_json::Value, id: &str) -> String {
        let event = json!({
            "hook_event_name": name, "session_id": "bench", "cwd": self.sandbox.project(),
            "tool_name": tool, "tool_input": input, "tool_use_id": id, "duration_ms": 1,
            "tool_response": { "stdout": "", "stderr": "" },
        });
        event.to_string()
    }

    fn git_status(&self) -> Duration {
        feed(self.sandbox.command("git").args(["status", "--porcelain"]), "")
    }

    fn size(&self) -> String {
        let store = undo_store(&Paths::under(&self.sandbox.home()), &UndoSettings::default());
        format!("{} KiB", store.size() >> 10)
    }
}

fn feed(command: &mut Command, input: &str) -> Duration {
    time(|| {
        let result = run(command, input);
        assert!(
            result.code == Some(0) && !result.stdout.contains("permissionDecision"),
            "{result:?}"
        );
    })
}

fn source(number: usize) -> String {
    let folder = number / FILES_PER_FOLDER;
    format!("src/package{}/module{folder}/file{number}.ts", folder / 25)
}

/// About 1 kB.
fn text(number: usize) -> String {
    format!("export const value{number} = compute({number}, 'some text');\n").repeat(20)
}
