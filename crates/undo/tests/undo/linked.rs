//! A history that is too large to copy is kept by hard links.

use handrail_undo::{Action, Limits, Owner};

use crate::rig::{LIMITS, REPOSITORY, Rig};

const SMALL_HISTORY: Limits = Limits { history_size: 400 << 10, ..LIMITS };
const GROW: &str = "head -c 1000000 /dev/urandom > blob; git add blob; git commit -qm blob";
const TOPIC: &str = "git checkout -qb topic; echo t > t.py; git add t.py; git commit -qm topic
    git checkout -q main; git config user.nick me; git tag v1";
const STATE: &str = "git fsck --strict --no-dangling 2>&1; git log --format=%H; git for-each-ref
    git config user.nick; git status --short; cksum < blob";

fn packed() -> Rig {
    Rig::with_limits(&format!("{REPOSITORY}; {GROW}; git gc -q; {TOPIC}"), SMALL_HISTORY)
}

#[test]
fn it_comes_back_with_its_unpushed_commits() {
    for script in [
        "rm -rf .git",
        "rm -rf \"$PWD\"",
        "rm -rf .git/objects",
        "rm -f .git/objects/pack/*",
        "rm -rf .git; git init -q -b main .; git add -A; git commit -qm fresh",
        "git branch -qD topic; git reflog expire --expire=now --all; git gc -q --prune=now",
    ] {
        for history_size in [SMALL_HISTORY.history_size, LIMITS.history_size] {
            let setup = format!("{REPOSITORY}; {GROW}; git gc -q; {TOPIC}");
            let rig = Rig::with_limits(&setup, Limits { history_size, ..LIMITS });
            let before = rig.sandbox.shell(STATE);
            let loss = rig.call(script).losses.pop().expect(script);
            assert!(rig.names(&loss.saved).contains(&".git".to_owned()), "{script}: {loss:?}");
            rig.undo();
            assert!(rig.undo().steps.iter().all(|step| step.action == Action::Keep), "{script}");
            assert_eq!(rig.sandbox.shell(STATE), before, "{script} within {history_size}");
        }
    }
}

#[test]
fn the_links_follow_growth_commits_and_repacking_and_take_no_room() {
    let rig = Rig::with_limits(&format!("{REPOSITORY}; {TOPIC}"), SMALL_HISTORY);
    for script in [GROW, "git gc -q --prune=now", GROW, "git repack -qad", GROW] {
        let saving = rig.call(script);
        assert!(saving.losses.is_empty() && saving.gaps.is_empty(), "{script}: {saving:?}");
        assert!(rig.store.size() < 1_500_000, "{script}: {}", rig.store.size());
    }
    rig.sandbox.shell("git commit -qam 'between calls'");
    let before = rig.sandbox.shell(STATE);
    rig.call("rm -rf .git blob");
    assert!(rig.store.size() > 3_000_000);
    rig.undo();
    assert_eq!(rig.sandbox.shell(STATE), before);
}

#[test]
fn a_small_history_that_a_large_one_replaces_comes_back() {
    let rig = Rig::with_limits(REPOSITORY, SMALL_HISTORY);
    let before = rig.sandbox.shell("git log");
    rig.call(&format!("rm -rf .git; git init -q -b main .; {GROW}"));
    rig.undo();
    assert_eq!(rig.sandbox.shell("git log"), before);
}

#[test]
fn submodules_and_linked_work_trees_come_back_with_it() {
    let rig = packed();
    rig.sandbox.shell(
        "git clone -q . ../lib; git -c protocol.file.allow=always submodule -q add ../lib lib
        git commit -qm lib; git worktree add -q ../side topic
        cd lib; echo x > x.py; git add x.py; git commit -qm unpushed",
    );
    let state = "git -C lib log; git -C lib status --short; git -C ../side log --format=%H";
    let before = rig.sandbox.shell(state);
    rig.call("rm -rf .git lib");
    rig.undo();
    assert_eq!(rig.sandbox.shell(state), before);
}

#[test]
fn a_large_clone_that_the_agent_made_is_its_own() {
    let rig = packed();
    rig.call("git clone -q --no-local . copy");
    assert_eq!(rig.owner("copy"), Owner::Agent);
    rig.call("git -C copy commit -q --allow-empty -m x; git -C copy gc -q");
    assert_eq!(rig.owner("copy"), Owner::Agent);
}

#[test]
fn lost_histories_do_not_crowd_out_the_last_copy_of_a_file() {
    let clones = "for n in 1 2 3 4 5; do git clone -q --no-local . c$n; done";
    let limits = Limits { total_size: 4 << 20, ..SMALL_HISTORY };
    let rig = Rig::with_limits(&format!("{REPOSITORY}; {GROW}; {clones}"), limits);
    let id = rig.call("rm -rf c? notes.md").losses[0].id;
    assert!(rig.store.size() <= limits.total_size);
    rig.undo_record(id, &["notes.md"]);
    assert_eq!(rig.read("notes.md"), "draft\n");
}
