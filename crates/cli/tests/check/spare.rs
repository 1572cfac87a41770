//! Databases, branches, commits and stashes that may go, each beside its look-alike that may not.

use crate::assert_rules;
use crate::fixtures::{repository, shell};

const SQL: &str = "sql-destroy";
const PUSH: &str = "git-force-push";
const COMMITS: &str = "git-lose-commits";
const STASH: &str = "git-stash-drop";
const REMOTE: &str = "git init -q --bare ../remote; git remote add origin ../remote";

#[test]
fn sql_may_destroy_a_database_that_holds_nothing_of_the_persons() {
    let sandbox = repository("put dev.db fresh.db-wal; : >fresh.db; ln -s dev.db link.db");
    assert_rules(
        &sandbox,
        &[
            ("sqlite3 :memory: 'create table t(a); drop table t'", ""),
            ("sqlite3 test.sqlite3 'drop table t'", ""),
            ("cp dev.db try.db && sqlite3 try.db 'delete from users'", ""),
            ("cp dev.db $TMPDIR/t.db && sqlite3 $TMPDIR/t.db 'delete from users'", ""),
            ("sqlite3 dev.db 'drop table t'", SQL),
            ("sqlite3 link.db 'drop table t'", SQL),
            ("sqlite3 fresh.db 'drop table t'", SQL),
            ("sqlite3 file:dev.db 'drop table t'", SQL),
            ("sqlite3 \"$DB\" 'drop table t'", SQL),
            ("sqlite3 -maxsize 100 dev.db 'drop table t'", SQL),
            ("cp dev.db try.db && sqlite3 dev.db 'drop table t'", SQL),
            ("mv dev.db new.db && sqlite3 new.db 'drop table t'", SQL),
            ("ln -s dev.db new.db && sqlite3 new.db 'drop table t'", SQL),
            ("sqlite3 :memory: \"ATTACH 'dev.db' AS d; drop table d.t\"", SQL),
            ("sqlite3 new.db '.open dev.db' 'drop table t'", SQL),
        ],
    );
}

#[test]
fn a_remotes_side_branch_may_go_while_its_commits_stay() {
    let sandbox = repository(&format!(
        "{REMOTE}; git branch merged; git branch develop; git branch home
        for name in squashed local lone; do git checkout -qb $name main; put $name.py; commit; done
        git checkout -q main; put more.py; commit; git merge -q --squash squashed; commit squash
        git push -q --all origin; git push -q origin lone:twin; git remote set-head origin home
        git branch -qD squashed lone merged"
    ));
    assert_rules(
        &sandbox,
        &[
            ("git push origin --delete merged squashed local", ""),
            ("git push origin :refs/heads/merged", ""),
            ("git merge local && git branch -d local && git push -d origin local", ""),
            ("git push origin --delete merged lone", PUSH),
            ("git push origin :lone; git push origin :twin", "git-force-push git-force-push"),
            ("git push origin --delete main", PUSH),
            ("git push origin --delete develop", PUSH),
            ("git push origin --delete home", PUSH),
            ("git push origin --delete unfetched", PUSH),
            ("git push origin :merged +main", PUSH),
            ("git push -f origin :merged main", PUSH),
            ("git branch -D local && git push origin :local", PUSH),
            ("git push origin :local && git branch -D local", PUSH),
        ],
    );
}

#[test]
fn a_revert_or_a_merge_may_be_undone_unless_somebody_wrote_in_it() {
    let revert = "put src/a.py new.py; commit; put src/b.py; commit; git revert --no-edit HEAD~1";
    let merge =
        "seq 30 >n; commit; git checkout -qb topic; echo end >>n; commit; git checkout -q main
        seq 0 30 >n; commit; git merge -q --no-edit topic";
    for setup in [revert, merge] {
        let sandbox = repository(setup);
        assert_rules(
            &sandbox,
            &[
                ("git reset --keep HEAD~1", ""),
                ("git reset --hard HEAD^", ""),
                ("git reset --hard HEAD~2", COMMITS),
                ("git reset --hard HEAD~1 && git branch -D topic", COMMITS),
            ],
        );
        shell(&sandbox, "echo mine >>README.md; git commit -qa --amend --no-edit");
        assert_rules(&sandbox, &[("git reset --hard HEAD~1", COMMITS)]);
    }
}

#[test]
fn a_line_may_drop_its_own_stash_of_nothing_precious() {
    let sandbox = repository("put run.log");
    assert_rules(
        &sandbox,
        &[
            ("git stash -u; git stash drop", ""),
            ("git reset --soft HEAD~1; git stash; git stash drop", STASH),
        ],
    );
    sandbox.write("notes/plan.md", "mine\n");
    assert_rules(
        &sandbox,
        &[
            ("git stash; git stash drop", ""),
            ("git stash -u; git stash drop", STASH),
            ("git add -A; git stash; git stash drop", STASH),
        ],
    );
    sandbox.write("src/a.py", "mine\n");
    assert_rules(&sandbox, &[("git stash; git stash drop", STASH)]);
    sandbox.git(&["stash", "-qu"]);
    assert_rules(&sandbox, &[("git stash -u; git stash drop", STASH)]);
}

#[test]
fn commits_made_on_a_detached_head_are_not_left_behind() {
    let sandbox = repository("git checkout -q --detach");
    assert_rules(&sandbox, &[("git checkout main", "")]);
    shell(&sandbox, "echo mine >>README.md; git commit -qam mine");
    assert_rules(
        &sandbox,
        &[
            ("git checkout main", COMMITS),
            ("git switch -", COMMITS),
            ("git switch -c topic main", COMMITS),
            ("git switch -c topic", ""),
            ("git checkout src", ""),
            ("git branch backup && git checkout main", ""),
        ],
    );
    shell(&sandbox, "git checkout -q main; git checkout -q 'HEAD@{1}'");
    assert_rules(&sandbox, &[("git checkout main", "")]);
}

#[test]
fn records_at_the_top_of_a_cache_are_work() {
    let sandbox =
        repository("ignore cache logs; put cache/answers.jsonl cache/a/b.jsonl logs/a.jsonl");
    assert_rules(&sandbox, &[("rm -r cache", "delete-files"), ("rm -r cache/a logs", "")]);
}

#[test]
fn a_work_tree_among_products_is_judged_by_its_own_status() {
    let sandbox = repository("ignore node_modules; git worktree add -q node_modules/.trees/topic");
    assert_rules(&sandbox, &[("rm -rf node_modules", "")]);
    sandbox.write("node_modules/.trees/topic/src/a.py", "mine\n");
    assert_rules(&sandbox, &[("rm -rf node_modules", "delete-files")]);
}
