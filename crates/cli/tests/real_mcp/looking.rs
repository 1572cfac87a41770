//! The guard looks at a host before it holds a command there.

use std::process::Command;

use serde_json::{Value, json};
use test_sshd::Sshd;

use crate::lab::{Client, Lab, merged};

/// A host with a clone of `origin` in `app`, which `current` links to.
const CHECKOUT: &str = r"
    git init -q -b main origin && cd origin && mkdir src && echo 1 >src/a.js && echo 1 >notes.txt
    printf 'dist\n*.log\n.env\n' >.gitignore && git add . && git commit -qm one && cd ..
    git clone -q origin app && ln -s app current
    cd app && mkdir dist && echo 1 >dist/app.js && echo 1 >x.log";

struct Site {
    lab: Lab,
    client: Client,
}

impl Site {
    fn new(sshd: Sshd, settings: &Value) -> Self {
        let lab = Lab::with(sshd, &merged(&json!({"autoProbe": false}), settings));
        let site = Self { client: lab.client(), lab };
        site.prepare(CHECKOUT);
        site
    }

    fn start() -> Self {
        Self::new(Sshd::builder().config("LogLevel VERBOSE").start(), &json!({}))
    }

    fn prepare(&self, script: &str) {
        let home = self.lab.sshd.home();
        let mut shell = Command::new("sh");
        shell.args(["-ec", script]).current_dir(&home).env_clear().env("HOME", &home);
        shell.env("PATH", "/usr/bin:/bin").env("EMAIL", "a@example.com");
        let output = shell.envs([("GIT_AUTHOR_NAME", "a"), ("GIT_COMMITTER_NAME", "a")]).output();
        assert!(output.as_ref().unwrap().status.success(), "{output:?}");
    }

    /// Why the call is held, if it is, and how many looks were taken.
    fn verdict(&mut self, directory: &str, command: &str) -> (Option<String>, usize) {
        let sessions = |lab: &Lab| lab.sshd.log().matches("Starting session").count();
        let before = sessions(&self.lab);
        let text = self.client.execute(&json!({"cmdString": command, "directory": directory})).ok();
        let held: Option<Value> = serde_json::from_str(&text).ok();
        let reason = held.map(|held| held["reason"].as_str().unwrap().to_owned());
        let looks = sessions(&self.lab) - before - usize::from(reason.is_none());
        (reason, looks)
    }
}

#[test]
fn what_loses_nothing_passes_after_one_look() {
    let mut site = Site::start();
    // The mount is private to this server. Its home is in /tmp, where everything would pass.
    assert_eq!(site.client.shell("mount -n --bind ~ /srv").ok(), "[exit code] 0");
    let app = "/srv/app";
    assert_eq!(site.verdict("~/app", "git status && ls"), (None, 0));
    for (directory, command) in [
        ("~/app", "git reset --hard"),
        ("~/app", "git fetch && git reset --hard origin/main"),
        ("~/current/src", "git checkout -- ."),
        ("app", "git clean -fd"),
        ("", "cd ~/current && git reset --hard"),
        ("", &format!("git -C {app} reset --hard")),
        (app, "rm -f *.log"),
        (app, "rm -rf nonexistent"),
        (app, "rm notes.txt"),
        (app, "rm -rf src"),
        (app, "rm -rf dist"),
        ("", &format!("rm -rf {app}/dist")),
    ] {
        assert_eq!(site.verdict(directory, command), (None, 1), "{command}");
        site.prepare("cd app; git checkout -q .; mkdir -p dist; echo 1 >dist/app.js");
    }
}

#[test]
fn a_hold_names_what_would_be_lost() {
    let mut site = Site::start();
    site.prepare(
        "mkdir records; echo rows >records/2020.db; cd app; echo edit >src/a.js
        echo rows >dist/shop.db; echo KEY=1 >.env; echo plan >src/todo.txt",
    );
    for (directory, command, lost) in [
        ("~/app", "git reset --hard", "src/a.js"),
        ("~/current", "git checkout -- src", "src/a.js"),
        ("~/app", "git clean -fd", "src/todo.txt"),
        ("~/app", "rm -rf dist", "dist/shop.db"),
        ("~/app", "rm -rf ../records", "records"),
        ("", "rm -rf ~/current/src", "src/a.js"),
        ("", "rm -rf ~/records", "2020.db"),
        ("~/app", "rm -f x.log; rm .env", ".env"),
    ] {
        let (reason, looks) = site.verdict(directory, command);
        let reason = reason.expect(command);
        let after_command = reason.rsplit_once(command.rsplit("; ").next().unwrap()).unwrap().1;
        assert!(after_command.contains(lost), "{reason}");
        assert_eq!(looks, 1, "{command}");
    }

    site.prepare("cd app; git add src; git commit -qm two");
    let (reason, _) = site.verdict("~/app", "git reset --hard origin/main");
    assert!(reason.as_ref().unwrap().contains("1 commit"), "{reason:?}");
}

#[test]
fn a_database_or_a_credential_file_may_be_made_but_not_replaced() {
    let mut site = Site::start();
    for command in ["cp notes.txt shop.sqlite", "echo KEY=1 > .env"] {
        assert_eq!(site.verdict("~/app", command).0, None);
    }
    for (command, lost) in [
        ("cp src/a.js shop.sqlite", "shop.sqlite"),
        ("mv x.log shop.sqlite", "shop.sqlite"),
        ("echo KEY=2 > .env", ".env"),
    ] {
        let reason = site.verdict("~/app", command).0.expect(command);
        assert!(reason.rsplit_once(command).unwrap().1.contains(lost), "{reason}");
    }
    assert_eq!(site.verdict("~/app", "echo MORE=1 >> .env").0, None);
    assert_eq!(site.verdict("~/app", "echo 2 > notes.txt"), (None, 0));
}

#[test]
fn a_password_that_a_command_loads_on_the_host_is_masked_from_then_on() {
    let password = "Tulip.Garden-1987";
    let mut site = Site::start();
    site.prepare(&format!("echo DB_PASSWORD={password} >app/.env; echo bad {password} >app/x.log"));
    for command in [r#"cd app && . ./.env; echo "bad $DB_PASSWORD""#, "cat app/x.log"] {
        let output = site.client.shell(command).ok();
        assert!(output.starts_with("bad [REDACTED:credential]"), "{output}");
    }
}

#[test]
fn a_look_runs_none_of_the_repositorys_code() {
    let mut site = Site::start();
    site.prepare(
        "cd app; git config filter.x.clean 'touch ~/ran; cat'; git config core.fsmonitor 'touch ~/ran'
        echo '* filter=x' >.git/info/attributes; echo 2 >notes.txt",
    );
    assert!(site.verdict("~/app", "git reset --hard").0.unwrap().contains("notes.txt"));
    assert!(!site.lab.remote("ran").exists());
}

#[test]
fn where_a_look_cannot_see_the_text_decides() {
    let unprivileged = Sshd::builder().unprivileged().config("LogLevel VERBOSE").start();
    let mut site = Site::new(unprivileged, &json!({}));
    site.prepare("mkdir -p closed/data; echo rows >closed/data/a.db; chmod 700 closed");
    assert!(site.verdict("", "rm -rf ~/closed/data").0.is_some());
    let (reason, looks) = site.verdict("~/app", "sudo -n rm -rf dist");
    assert!(reason.is_some() && looks == 0);

    let templated = json!({"commandTemplate": "sh -c <quotedCommand>"});
    let mut site = Site::new(Sshd::builder().config("LogLevel VERBOSE").start(), &templated);
    let (reason, looks) = site.verdict("~/app", "git reset --hard");
    assert!(reason.is_some() && looks == 0);
}
