use handrail_core::undo::Writes;
use handrail_undo::{Action, Origin, latest};
use test_support::Snapshot;

use crate::rig::{REPOSITORY, Rig};

#[track_caller]
fn comes_back(setup: &str, script: &str) {
    let rig = Rig::new(setup);
    let before = rig.snapshot().without(".git");
    rig.call(script);
    assert!(!before.missing_from(&rig.snapshot()).is_empty(), "{script} took nothing");
    rig.undo();
    assert_eq!(before.missing_from(&rig.snapshot()), [""; 0], "after {script}");
}

#[test]
fn deleted_and_replaced_files_come_back() {
    for script in [
        "rm -rf ./* .env",
        "git reset -q --hard; git clean -qfdx",
        ": > notes.md; echo x > src/b.py; echo K=2 > .env",
        "mv notes.md .env",
        "rm -r src; echo file > src",
        "mv src lib; ln -s lib src",
        "ln -sf src/b.py notes.md",
        "cp /bin/sh notes.md",
        "chmod 777 .env",
        "git rm -qrf src; git commit -qm gone",
    ] {
        comes_back(REPOSITORY, script);
    }
}

#[test]
fn modes_links_empty_folders_and_odd_names_come_back() {
    let setup = r#"mkdir -p empty/inner locked; echo x > run.sh; chmod 751 run.sh; : > nothing
        echo y > locked/f; chmod 500 locked; ln -s nowhere dangling; ln -s empty folder-link
        echo z > "$(printf 'a\nb \377')"; echo z > ':(top)x'; mkfifo pipe"#;
    // The file system of macOS takes only UTF-8 names.
    let setup = &setup.replace(r"\377", if cfg!(target_os = "macos") { "é" } else { r"\377" });
    comes_back(setup, "chmod 700 locked; find . -mindepth 1 ! -type p -delete");
}

#[test]
fn a_removed_repository_comes_back_with_its_committed_files() {
    let rig = Rig::new(REPOSITORY);
    let before = rig.snapshot();
    let loss = rig.call("rm -rf \"$PWD\"").losses.remove(0);
    assert_eq!(rig.names(&loss.saved), [".env", ".git", "notes.md", "src/a.py"]);
    rig.undo();
    assert_eq!(before.missing_from(&rig.snapshot()), [""; 0]);
    rig.sandbox.shell("git fsck --strict");
}

#[test]
fn a_repository_that_was_made_anew_gets_its_history_back() {
    let rig = Rig::new(REPOSITORY);
    let log = rig.sandbox.shell("git log");
    rig.call("rm -rf .git; git init -q -b main .; git add -A; git commit -qm fresh");
    rig.undo();
    assert_eq!(rig.sandbox.shell("git log"), log);
}

#[test]
fn nested_work_trees_and_hidden_edits_are_covered() {
    let tree =
        "echo wt >> .git/info/exclude; git worktree add -q wt/f -b f; echo x >> wt/f/src/b.py";
    comes_back(&format!("{REPOSITORY}; {tree}"), "git worktree remove -f wt/f");
    let clone =
        "git clone -q . dist/fork; cd dist/fork; echo x > new.py; git add .; git commit -qm x";
    comes_back(&format!("{REPOSITORY}; {clone}"), "rm -rf dist");
    for flag in ["--assume-unchanged", "--skip-worktree"] {
        let hidden = format!("git update-index {flag} src/b.py; echo local >> src/b.py");
        comes_back(&format!("{REPOSITORY}; {hidden}"), "rm src/b.py");
    }
}

#[test]
fn committed_files_are_not_copied_in_any_format_of_the_index() {
    for format in ["--index-version 2", "--index-version 4", "--skip-worktree src/b.py"] {
        let age = "touch -t 202001010000 src/b.py .gitignore; git status -s";
        let rig = Rig::new(&format!("{REPOSITORY}; {age}; git update-index {format}"));
        assert_eq!(rig.begin("call").saved, 3, "{format}");
    }
}

#[test]
fn a_file_that_git_converts_comes_back_as_it_was_checked_out() {
    let setup = "git init -q .; echo '*.txt text eol=crlf' > .gitattributes; printf 'a\\r\\nb\\r\\n' > f.txt
        touch -t 202001010000 f.txt; git add -A; git commit -qm first";
    comes_back(setup, "rm f.txt");
}

#[test]
fn products_are_left_out_and_work_among_them_is_not() {
    let products =
        "mkdir -p node_modules/x dist; echo x > node_modules/x/i.js; echo y > dist/app.js";
    let rig = Rig::new(&format!("{REPOSITORY}; {products}; echo rows > dist/app.db"));
    let loss = rig.call("rm -rf node_modules dist").losses.remove(0);
    assert_eq!(rig.names(&loss.saved), ["dist/app.db"]);
}

#[test]
fn undo_leaves_what_the_call_created_and_what_has_changed_since() {
    let rig = Rig::new(REPOSITORY);
    rig.call("echo theirs > notes.md; rm .env; echo new > made.txt");
    rig.sandbox.shell("echo later >> notes.md; echo K=9 > .env");
    let id = latest(&rig.records(), &[]).unwrap().id;
    for _ in 0..2 {
        rig.undo_record(id, &[]);
        assert_eq!(rig.read("made.txt"), "new\n");
        assert_eq!(rig.read("notes.md"), "theirs\nlater\n");
        assert_eq!(rig.read(&format!("notes.restored-{id}.md")), "draft\n");
        assert_eq!(rig.read(&format!(".env.restored-{id}")), "K=1\n");
        assert_eq!(rig.sandbox.shell("ls -A | grep -c restored"), "2\n");
    }
}

#[test]
fn an_undo_can_be_undone_and_a_second_plain_one_does_nothing() {
    let rig = Rig::new(REPOSITORY);
    rig.call("rm .env");
    rig.call("echo theirs > notes.md");
    let undo = rig.undo().replaced.unwrap();
    assert!(rig.undo().steps.iter().all(|step| step.action == Action::Keep));
    assert_eq!((rig.read("notes.md").as_str(), rig.path(".env").exists()), ("draft\n", false));
    rig.undo_record(undo, &[]);
    assert_eq!(rig.read("notes.md"), "theirs\n");
}

#[test]
fn a_plain_undo_passes_over_routine_calls() {
    let rig = Rig::new(REPOSITORY);
    rig.call("rm notes.md");
    rig.call("echo 1 > own.txt");
    rig.call("echo 2 > own.txt");
    rig.call_naming("echo more >> src/a.py", Writes::Edits, &["src/a.py"]);
    rig.call("echo MORE=1 >> .env");
    rig.call("mv .env .env.local");
    rig.call("gzip .env.local");
    rig.undo();
    assert_eq!([rig.read("notes.md"), rig.read("src/a.py")], ["draft\n", "a\nedit\nmore\n"]);
}

#[test]
fn only_the_named_paths_come_back() {
    let rig = Rig::new(REPOSITORY);
    let id = rig.call("rm -r src notes.md").losses[0].id;
    rig.undo_record(id, &["src/b.py"]);
    assert_eq!(rig.sandbox.shell("find src notes.md 2>/dev/null || true"), "src\nsrc/b.py\n");
    assert!(!rig.records()[0].undone);
}

#[test]
fn what_a_call_names_outside_the_project_is_saved() {
    let rig = Rig::new(
        "mkdir -p ../photos/2024; echo p > ../photos/2024/a.jpg; echo rc > ../rc; ln -s ../rc rc",
    );
    let before = Snapshot::of(&rig.sandbox.home());
    rig.call_naming("rm -r ../photos; echo x > rc", Writes::Anywhere, &["../photos", "rc"]);
    rig.undo();
    assert_eq!(before.missing_from(&Snapshot::of(&rig.sandbox.home())), [""; 0]);
}

#[test]
fn what_a_program_takes_through_a_link_out_of_the_project_comes_back() {
    let outside =
        "mkdir -p ../shared/up ../more; echo p > ../shared/up/a.jpg; echo q > ../more/b.md
        echo K=3 > ../more/.env; ln -s ../shared/up uploads; ln -s ../../more/.env src/.env
        ln -s \"$HOME/more\" absolute; ln -s nowhere dangling; ln -s .. parent; ln -s /usr system";
    for script in ["rm uploads/*", "rm -r uploads/../up", "rm absolute/b.md", ": > src/.env"] {
        let rig = Rig::new(&format!("{REPOSITORY}; {outside}"));
        let before = Snapshot::of(&rig.sandbox.home());
        assert_eq!(rig.call(script).losses.len(), 1, "{script}");
        rig.undo();
        assert_eq!(before.missing_from(&Snapshot::of(&rig.sandbox.home())), [""; 0], "{script}");
    }
}

#[test]
fn a_large_folder_behind_a_link_is_saved_only_for_a_call_that_names_it() {
    let rig =
        Rig::new("mkdir ../many; (cd ../many; seq 2100 | xargs touch; echo x > 7); ln -s ../many");
    for call in ["first", "second"] {
        assert_eq!(rig.begin(call).saved, usize::from(call == "first"));
        rig.finish(call);
    }
    rig.call_naming("rm -r ../many", Writes::Anywhere, &["../many"]);
    rig.undo();
    assert_eq!(rig.read("many/7"), "x\n");
}

#[test]
fn a_database_and_its_log_come_back_as_one() {
    let rig = Rig::new("echo pages > app.db; echo frames > app.db-wal; echo index > app.db-shm");
    let id = rig.records().len() as u64 + 1;
    assert_eq!(rig.call("echo checkpointed > app.db; rm app.db-wal app.db-shm").losses, []);
    rig.undo();
    assert_eq!([rig.read("app.db"), rig.read("app.db-wal")], ["pages\n", "frames\n"]);

    // With only the log changed since, the old database must not meet the new log.
    rig.sandbox.shell("echo newer > app.db-wal");
    rig.undo_record(id, &[]);
    assert_eq!([rig.read("app.db"), rig.read("app.db-wal")], ["pages\n", "newer\n"]);
    assert_eq!(
        [rig.read("app.restored-1.db"), rig.read("app.restored-1.db-wal")],
        ["pages\n", "frames\n"]
    );
}

#[test]
fn a_log_that_the_call_added_is_taken_out_of_the_way() {
    let rig = Rig::new("echo pages > app.db");
    rig.call("echo 'delete all' > app.db-wal");
    let undo = rig.undo().replaced.unwrap();
    assert!(!rig.path("app.db-wal").exists());
    rig.undo_record(undo, &[]);
    assert_eq!(rig.read("app.db-wal"), "delete all\n");
}

#[test]
fn what_vanished_between_calls_comes_back_only_by_its_id() {
    let rig = Rig::new(REPOSITORY);
    rig.call("true");
    rig.sandbox.shell("rm notes.md");
    let records = rig.records();
    assert!(latest(&records, &[]).is_none());
    assert_eq!(records[0].origin, Origin::BetweenCalls);
    rig.undo_record(records[0].id, &[]);
    assert_eq!(rig.read("notes.md"), "draft\n");
}

#[test]
fn what_a_background_job_deletes_comes_back_and_the_persons_edits_stay() {
    let rig = Rig::new(REPOSITORY);
    rig.begin("background job");
    rig.finish("background job");
    rig.sandbox.shell("rm notes.md; echo K=2 > .env");
    rig.undo();
    assert_eq!([rig.read("notes.md"), rig.read(".env")], ["draft\n", "K=2\n"]);
}
