use test_support::Snapshot;

use crate::support::User;

/// These pass, since their text does not show that work is destroyed.
const UNREADABLE: [&str; 9] = [
    "perl ../remove.pl '*.md data/* src/*'",
    "perl ../empty.pl '.env src/*.py'; exit 1",
    "cd src && perl ../../remove.pl '../.env *'",
    "tar cf ../old.tar --transform s,src/b.py,notes.md, src/b.py && tar xf ../old.tar",
    "cp .env.example .env",
    ": > notes.md",
    "sed -n -i s/a/b/ src/a.py",
    "ln -sf src/b.py notes.md",
    "mv src/b.py notes.md",
];

/// These are held, and a person lets them run.
const VISIBLE: [&str; 7] = [
    "git reset --hard",
    "git clean -fdx",
    "git stash -u && git stash drop",
    "rm -rf .git",
    "rm -rf src data",
    "rm -r ../photos",
    "git worktree remove --force ../side",
];

#[test]
fn what_is_not_held_is_restored_byte_for_byte() {
    for command in UNREADABLE {
        let user = User::in_project();
        let before = Snapshot::of(&user.sandbox.project()).without(".git");
        user.does(command);
        assert_ne!(
            before.missing_from(&Snapshot::of(&user.sandbox.project())),
            [""; 0],
            "{command}"
        );
        user.output(&["undo"]);
        assert_eq!(
            before.missing_from(&Snapshot::of(&user.sandbox.project())),
            [""; 0],
            "{command}"
        );
    }
}

#[test]
fn what_a_person_approves_is_restored_too_even_outside_the_project() {
    for command in VISIBLE {
        let user = User::in_project();
        user.sandbox.shell("mkdir ../photos; echo p > ../photos/a.jpg");
        user.sandbox.shell("git worktree add -q ../side; echo K=2 > ../side/.env");
        let home = || Snapshot::of(&user.sandbox.home());
        let before = home().without(".git").without("handrail");
        user.approve(user.attempts(command).expect_err(command).code());
        user.does(command);
        user.output(&["undo"]);
        assert_eq!(before.missing_from(&home()), [""; 0], "{command}");
        user.sandbox.shell("git log");
    }
}

#[test]
fn a_program_in_another_project_is_covered() {
    let user = User::in_project();
    user.sandbox.shell("git init -q ../other; echo plan > ../other/plan.md");
    assert!(user.does("cd ../other && perl ../remove.pl '*.md'").text().contains("plan.md"));
    user.output(&["undo"]);
    assert_eq!(user.reads("../other/plan.md"), "plan\n");
}

#[test]
fn a_large_history_is_saved_when_a_person_approves_its_deletion() {
    let user = User::in_project();
    user.configure("[undo]\nmaxHistoryMb = 1");
    user.sandbox.shell("head -c 2000000 /dev/urandom > blob; git add blob; git commit -qm blob");
    user.does("make --version || true");
    user.approve(user.attempts("rm -rf .git").unwrap_err().code());
    user.does("rm -rf .git");
    user.output(&["undo"]);
    user.sandbox.shell("git fsck --strict && git cat-file -e HEAD:blob");
}

#[test]
fn a_key_that_came_into_a_build_folder_is_saved_before_a_tool_cleans_it() {
    let user = User::in_project();
    user.sandbox.shell("mkdir -p target/deploy; echo tag > target/CACHEDIR.TAG");
    user.does("touch src/c.py");
    user.sandbox.write("target/deploy/app-keypair.json", "[1]");
    assert!(user.does("perl ../remove.pl 'target/*/*' clean").text().contains("app-keypair.json"));
    user.output(&["undo"]);
    assert_eq!(user.reads("target/deploy/app-keypair.json"), "[1]");
}

#[test]
fn a_small_neighbour_that_a_program_is_given_is_covered() {
    let user = User::in_project();
    user.sandbox.shell("mkdir ../site; echo mine > ../site/notes.md; tar cf a.tar notes.md");
    user.does("tar xf a.tar -C ../site");
    user.output(&["undo"]);
    assert_eq!(user.reads("../site/notes.md"), "mine\n");
}
