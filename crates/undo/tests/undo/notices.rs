use handrail_core::undo::Writes;

use crate::rig::{REPOSITORY, Rig};

#[test]
fn uncommitted_work_that_vanishes_or_is_emptied_is_told() {
    let rig = Rig::new(REPOSITORY);
    let loss = rig.call("rm notes.md src/b.py; : > .env; echo other > src/a.py").losses.remove(0);
    assert_eq!(rig.names(&loss.saved), [".env", "notes.md"]);
}

#[test]
fn work_that_lives_on_is_no_loss() {
    for script in [
        "mkdir docs; mv notes.md docs/plan.md",
        "git stash -qu",
        "git checkout -qb side; git add -A; git commit -qm side; git checkout -q main",
        "git gc -q --prune=now",
        "rm src/b.py",
        "gzip notes.md",
        "echo formatted > src/a.py; git commit -qam side",
    ] {
        assert_eq!(Rig::new(REPOSITORY).call(script).losses, [], "{script}");
    }
}

#[test]
fn the_persons_file_that_a_program_resets_is_told() {
    let rig = Rig::new(&format!("{REPOSITORY}; seq 20000 > dev.db; seq 20000 > rows.csv; sleep 2"));
    let script = "git checkout -q src; rm dev.db; echo schema > dev.db; seq 9 > rows.csv";
    assert_eq!(rig.names(&rig.call(script).losses[0].saved), ["dev.db", "src/a.py"]);

    rig.call("echo own >> src/b.py");
    assert_eq!(rig.call("git checkout -q src").losses, []);
}

#[test]
fn edits_that_went_into_a_patch_are_no_loss() {
    let losses = |script| {
        let rig = Rig::new(&format!("{REPOSITORY}; sleep 2"));
        rig.call_naming(script, Writes::Anywhere, &["work.patch"]).losses.len()
    };
    assert_eq!(losses("git diff > work.patch; git checkout -q src"), 0);
    assert_eq!(losses("git checkout -q src; git diff src > work.patch"), 1);
}

#[test]
fn an_empty_archive_does_not_keep_a_file() {
    let rig = Rig::new(REPOSITORY);
    assert_eq!(rig.names(&rig.call(": > notes.md.gz; rm notes.md").losses[0].saved), ["notes.md"]);
}

#[test]
fn a_clean_linked_work_tree_is_no_loss() {
    let rig = Rig::new(&format!("{REPOSITORY}; git worktree add -q trees/side"));
    assert_eq!(rig.call("git worktree remove trees/side").losses, []);
}

#[test]
fn what_the_call_names_is_no_surprise() {
    let rig = Rig::new(REPOSITORY);
    let loss = rig.call_naming("rm -r src .env", Writes::Anywhere, &["src"]).losses.remove(0);
    assert_eq!(rig.names(&loss.saved), [".env"]);
}

#[test]
fn the_loss_of_an_interrupted_call_is_told_at_the_end_of_the_turn() {
    let rig = Rig::new(REPOSITORY);
    rig.begin("script");
    rig.sandbox.shell("rm notes.md");
    assert_eq!(rig.store.finish_all("another session").unwrap().losses, []);
    assert_eq!(rig.names(&rig.store.finish_all("session").unwrap().losses[0].saved), ["notes.md"]);
    assert_eq!(rig.store.finish_all("session").unwrap().losses, []);
}

#[test]
fn a_call_that_outlasts_a_message_still_has_its_loss_told() {
    let rig = Rig::new(REPOSITORY);
    rig.begin("script");
    rig.store.finish_all("session").unwrap();
    rig.sandbox.shell("rm notes.md");
    assert_eq!(rig.names(&rig.finish("script").losses[0].saved), ["notes.md"]);
}
