use std::io::Write;
use std::process::Stdio;
use std::time::Duration;
use std::{fs, thread};

use test_support::{Snapshot, run};

use crate::support::{User, bash};

#[test]
fn a_file_over_the_limit_is_told_once_and_replacing_it_is_held() {
    let user = User::in_project();
    user.configure("[undo]\nmaxFileMb = 1");
    user.sandbox.write("data/big.db", "rows\n".repeat(300_000));
    assert_eq!(
        user.bash("make").notice(),
        "Handrail: `undo` does not cover data/big.db: the limit for a file is 1 MiB (`undo.maxFileMb`)."
    );
    assert_eq!(user.bash("make all").notice(), "");
    assert_eq!(user.bash("cp notes.md data/big.db").mark(), 'x');
}

#[test]
fn a_store_that_cannot_be_written_is_told_once_and_stops_only_what_needed_it() {
    let user = User::in_project();
    user.sandbox.write(user.path("state/undo"), "a file in the way");
    let first = user.bash("make");
    assert_eq!(first.mark(), '.');
    assert!(first.notice().starts_with("Handrail cannot save work for `undo`"), "{first:?}");
    assert_eq!(user.bash("make all").notice(), "");

    user.approve(user.attempts("cp .env.example .env").unwrap_err().code());
    user.does("cp .env.example .env");
}

/// A limit on the size of files cuts a write short just as a full disk does.
#[test]
fn a_copy_that_is_cut_short_is_never_put_back() {
    let user = User::in_project();
    user.sandbox.write("thesis.md", "words\n".repeat(200_000));
    let hook = |event: &str, command: &str| {
        let limited = format!(
            "trap '' XFSZ; ulimit -f 512; exec {} hook claude",
            env!("CARGO_BIN_EXE_handrail")
        );
        let mut shell = user.sandbox.command("bash");
        shell.env("HANDRAIL_HOME", user.path("")).args(["-c", &limited]);
        run(&mut shell, user.event(event, bash(command))).stdout
    };
    assert!(hook("PreToolUse", "make").contains("does not cover thesis.md"));
    assert!(hook("PreToolUse", "echo > thesis.md").contains("handrail approve"));

    user.sandbox.shell("rm thesis.md notes.md");
    let undo = user.run(&["undo"], "");
    assert!(undo.stdout.contains("cannot restore thesis.md: it was not saved"), "{undo:?}");
    assert_eq!((undo.code, user.reads("notes.md").as_str()), (Some(1), "draft\n"));
    assert!(!user.sandbox.project().join("thesis.md").exists());
}

#[test]
fn hooks_that_are_killed_at_any_moment_leave_a_sound_store() {
    let user = User::in_project();
    let mut random = fastrand::Rng::with_seed(7);
    for round in 0..12 {
        for file in 0..20 {
            user.sandbox.write(format!("docs/{file}.md"), format!("{round} {file}\n").repeat(2000));
        }
        let mut hook = user.command(&["hook", "claude"]);
        let mut hook = hook.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
        let event = user.event("PreToolUse", bash(&format!("make {round}")));
        hook.stdin.take().unwrap().write_all(event.as_bytes()).unwrap();
        thread::sleep(Duration::from_millis(random.u64(0..120)));
        hook.kill().unwrap();
        hook.wait().unwrap();
    }
    let before = Snapshot::of(&user.sandbox.project()).without(".git");
    user.does("perl ../remove.pl 'docs/* *.md'");
    assert_eq!(fs::read_dir(user.sandbox.project().join("docs")).unwrap().count(), 0);
    user.output(&["undo"]);
    assert_eq!(before.missing_from(&Snapshot::of(&user.sandbox.project())), [""; 0]);
}
