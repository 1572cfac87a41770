//! Branches, stash entries and whole histories that a program drops.

use handrail_undo::Limits;

use crate::rig::{LIMITS, REPOSITORY, Rig};

const REFS: &str = "git stash -q; echo two >> src/a.py; git stash -q; git branch merged
    git checkout -qb topic; git add notes.md; git commit -qm notes; git checkout -q main";
const LIST: &str = "git for-each-ref; git stash list";

#[test]
fn dropped_refs_come_back_however_large_the_history_is() {
    for (script, told) in [
        ("git stash drop -q 1", ".git/logs/refs/stash"),
        ("git stash clear", ".git/logs/refs/stash"),
        ("git branch -qD topic merged", ".git/refs/heads/topic"),
        ("git branch -qD topic # packed", ".git/packed-refs"),
    ] {
        for history_size in [0, LIMITS.history_size] {
            let pack = if script.ends_with("packed") { "git pack-refs --all" } else { "" };
            let setup = format!("{REPOSITORY}; {REFS}; {pack}");
            let rig = Rig::with_limits(&setup, Limits { history_size, ..LIMITS });
            let before = rig.sandbox.shell(LIST);
            assert_eq!(rig.names(&rig.call(script).losses[0].saved), [told], "{script}");
            rig.undo();
            assert_eq!(rig.sandbox.shell(LIST), before, "{script}");
        }
    }
}

#[test]
fn putting_a_branch_back_drops_no_tag_that_was_packed_meanwhile() {
    for (pack, history_size) in [("true", 0), ("git pack-refs --all", LIMITS.history_size)] {
        let setup = format!("{REPOSITORY}; git pack-refs --all; {REFS}; {pack}; git tag v1");
        let rig = Rig::with_limits(&setup, Limits { history_size, ..LIMITS });
        let before = rig.sandbox.shell(LIST);
        rig.call("git branch -qD topic; git pack-refs --all");
        rig.undo();
        assert_eq!(rig.sandbox.shell(LIST), before, "{pack}");
    }
}

#[test]
fn refs_whose_content_stays_are_no_loss() {
    let rig = Rig::new(&format!("{REPOSITORY}; {REFS}"));
    for script in [
        "git stash apply -q 1",
        "git stash drop -q 1",
        "git commit -qam one; git stash pop -q || { git checkout -q --theirs .; git stash drop; }",
        "git branch -qd merged; git branch -m topic other",
        "git pack-refs --all",
    ] {
        assert_eq!(rig.call(script).losses, [], "{script}");
    }
}

#[test]
fn a_history_comes_back_without_a_copy_of_its_large_index() {
    let rig = Rig::new(&format!("mkdir many; (cd many; seq 2100 | xargs touch); {REPOSITORY}"));
    let before = rig.sandbox.shell("git status --short");
    rig.call("rm -rf .git");
    rig.undo();
    assert_eq!(rig.sandbox.shell("git status --short"), before);
}

#[test]
fn a_version_that_was_only_staged_comes_back() {
    let rig = Rig::new(&format!("{REPOSITORY}; git add src; echo later > src/a.py"));
    rig.call("git reset -q --hard");
    rig.undo();
    assert_eq!(rig.sandbox.shell("git show :src/a.py; cat src/a.py"), "a\nedit\nlater\n");
}
