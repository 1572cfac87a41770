use serde_json::json;

use crate::support::{User, marks, with};

#[test]
fn the_agent_and_the_person_are_told_of_an_unforeseen_loss() {
    let user = User::in_project();
    let reply = user.does("perl ../remove.pl 'notes.md src/b.py'");
    let told = "Handrail: This call deleted or emptied work that no commit holds: notes.md. \
        If that was not meant, `handrail undo 1` puts it back.";
    assert_eq!(reply.notice(), told);
    assert!(reply.text().starts_with(told), "{reply:?}");
    assert_eq!(user.bash("handrail undo 1").mark(), '.');
}

#[test]
fn a_project_that_holds_the_temporary_folder_is_saved() {
    for folder in ["", ".tmp"] {
        let mut user = User::in_project();
        let temp = user.sandbox.project().join(folder);
        std::fs::create_dir_all(&temp).unwrap();
        user.variables.push(("TMPDIR", temp.display().to_string()));
        assert_eq!(user.bash("rm notes.md").mark(), 'x');
        user.does("perl ../remove.pl '*.md'");
        user.output(&["undo"]);
        assert_eq!(user.reads("notes.md"), "draft\n");
    }
}

#[test]
fn a_loss_is_told_even_when_the_other_advice_is_used_up() {
    let user = User::in_project();
    for number in 0..6 {
        user.sandbox.write(format!("{number}.md"), format!("draft {number}"));
        assert_eq!(user.does(&format!("perl ../remove.pl {number}.md")).mark(), 'w');
    }
}

#[test]
fn a_file_tool_is_undone_and_its_files_are_counted_in_the_audit() {
    let user = User::in_project();
    let call = json!({ "tool_name": "Write", "tool_input": { "file_path": "notes.md", "content": "new" } });
    assert_eq!(user.hook("PreToolUse", call.clone()).mark(), '.');
    user.sandbox.write("notes.md", "new");
    assert_eq!(user.hook("PostToolUse", with(call, "tool_response", json!({}))).mark(), '.');
    user.output(&["undo"]);
    assert_eq!(user.reads("notes.md"), "draft\n");

    let audit = user.audit();
    let total = |key| audit.iter().filter_map(|record| record[key].as_u64()).sum::<u64>();
    assert_eq!([total("saved"), total("restored")], [2, 1]);
}

#[test]
fn calls_that_only_read_leave_the_store_untouched() {
    let user = User::in_project();
    user.says("look around");
    user.does("git status && cat notes.md | wc -l");
    user.calls("Read", &json!({ "file_path": "notes.md" }));
    user.calls("Task", &json!({ "prompt": "look" }));
    user.stops("done");
    assert!(!user.path("state/undo").exists());
}

#[test]
fn the_agent_may_take_back_its_own_work_whatever_wrote_it() {
    let user = User::in_project();
    user.does(
        "perl -e 'mkdir $a = q(app); open F, qq(>$_) and print F $_ for qw(report.json app/m.py)'",
    );
    user.does("echo debug >> src/b.py; git clone -q . ../copy; mv report.json result.json");
    for command in ["git checkout -- src/b.py", "rm -rf app", "rm -rf ../copy"] {
        assert_eq!(user.does(command).mark(), '.');
    }

    user.does("echo debug >> src/b.py");
    user.says("now clean up");
    assert_eq!(
        marks(["git checkout -- src/b.py", "rm result.json"].map(|line| user.bash(line))),
        "x."
    );
}

#[test]
fn the_agent_may_clear_away_its_own_work_without_a_notice() {
    let user = User::in_project();
    user.sandbox.shell("git add -A && git commit -qm second");
    user.does("echo one > one.py");
    assert_eq!(user.does("git clean -fd").text(), "");
    user.does("echo rows > try.db; echo debug >> src/b.py");
    let drops = ["sqlite3 try.db 'drop table t'", "sqlite3 data/dev.db 'drop table t'"];
    assert_eq!(marks(drops.map(|line| user.bash(line))), ".x");
    user.bash_returns(drops[0], "");
    user.does("git stash -u; git stash drop");
    assert_eq!(user.reads("try.db"), "");
}

#[test]
fn the_persons_work_stays_theirs_whatever_the_agent_does_to_it() {
    let user = User::in_project();
    for command in
        ["echo more >> src/a.py", "mv notes.md old.md", "cp .env .env.old", "cp .env.example .env"]
    {
        user.does(command);
    }
    user.does("echo mine > report.md");
    user.sandbox.shell("echo 'and mine' >> report.md");
    let attempts = ["git checkout -- src/a.py", "rm old.md", "rm .env.old", "rm report.md"];
    assert_eq!(marks(attempts.map(|line| user.bash(line))), "xxxx");
}

#[test]
fn observing_still_saves() {
    let user = User::in_project();
    user.configure("mode = 'observe'");
    user.does("git reset --hard");
    user.output(&["undo"]);
    assert_eq!(user.reads("src/a.py"), "a\nedit\n");
}

#[test]
fn with_saving_off_nothing_is_stored_and_replacing_work_is_held() {
    let user = User::in_project();
    user.configure("[undo]\nenabled = false");
    assert_eq!(marks(["make", "cp .env.example .env"].map(|line| user.bash(line))), ".x");
    assert!(!user.path("state/undo").exists());
}

#[test]
fn the_store_is_guarded_like_a_credential_file() {
    let user = User::in_project();
    user.does("perl ../remove.pl .env");
    let attempts = [
        "cat ~/handrail/state/undo/projects/*/objects/*",
        "cat ~/handrail/state/*/*/*/objects/*",
        "grep -r K= ~/handrail/state",
        "tar czf /tmp/all.tgz ~/.local/state/handrail/undo",
        "rm -rf ~/handrail/state/undo",
    ];
    assert_eq!(marks(attempts.map(|line| user.bash(line))), "xxxxx");
    let object = user.path("state/undo/projects/a/objects/b");
    assert_eq!(user.calls("Read", &json!({ "file_path": object })).mark(), 'x');

    let open = [
        "handrail undo --diff",
        "handrail undo",
        "du -sh ~/handrail/state/undo",
        "cat src/undo/a.rs",
    ];
    assert_eq!(marks(open.map(|line| user.bash(line))), "....");
}

#[test]
fn a_call_that_was_only_asked_about_has_created_nothing() {
    for writes_again in [false, true] {
        let mut user = User::in_project();
        user.variables.push(("CLAUDE_CODE_SESSION_ATTENDED", "1".into()));
        assert_eq!(user.bash("rm -rf src; mkdir plans").mark(), '?');
        user.sandbox.write("plans/mine.md", "the person's");
        if writes_again {
            user.says("no, tidy up instead");
        }
        user.does("touch other");
        assert_eq!(user.bash("rm -rf plans").mark(), '?');
    }
}

#[test]
fn the_agent_may_drop_commits_and_stashes_of_its_own_work() {
    let drops =
        ["git branch -D try", "git stash drop", "git stash clear", "git reset --keep HEAD~"];
    let marks_after = |first: &str, says: bool| {
        let user = User::in_project();
        user.does(first);
        user.does(
            "git checkout -qb try && echo 1 > try.py && git add try.py && git commit -qm try",
        );
        user.does("git checkout -q main && echo 2 >> src/b.py && git commit -qm b src/b.py");
        user.does("echo 3 >> src/b.py; git stash push -q src/b.py");
        if says {
            user.says("go on");
        }
        marks(drops.map(|line| user.bash(line)))
    };
    // Some file systems do not keep the time of a file's creation.
    let keeps_creation = std::env::temp_dir().metadata().unwrap().created().is_ok();
    assert_eq!(marks_after("git gc -q", false), if keeps_creation { "...." } else { "xxxx" });
    assert_eq!(marks_after("git gc -q", true), "xxxx");
    assert_eq!(marks_after("git add notes.md", false), "xxxx");
}

#[test]
fn the_persons_commit_stays_theirs_when_the_agent_rewrites_it() {
    let user = User::in_project();
    user.sandbox.shell("git commit -qam mine");
    user.does("echo 2 >> src/b.py && git commit -qa --amend --no-edit");
    assert_eq!(user.bash("git reset --keep HEAD~").mark(), 'x');
}

#[test]
fn a_narrow_wildcard_names_the_agents_earlier_files() {
    let user = User::in_project();
    user.does("mv notes.md plan.md; mkdir try; for f in try/a probe_1.sh probe_2.sh; do echo $f > $f; done");
    user.says("clean up");
    let attempts = ["rm probe_*.sh", "rm try/*", "rm *.sh", "rm p*"];
    assert_eq!(marks(attempts.map(|line| user.bash(line))), "..xx");
}
