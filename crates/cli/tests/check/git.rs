//! Git commands are judged by the work tree and the branches.

use crate::{assert_rules, busy_repository, clean_repository, commit, why};

#[test]
fn a_clean_tree_has_nothing_to_discard() {
    assert_rules(
        &clean_repository(),
        &[
            ("git reset --hard", ""),
            ("git checkout -- . && git restore src && git checkout -f main", ""),
            ("git clean -fdx", ""),
            ("git stash drop", ""),
            ("sed -i s/a/b/ src/app.ts && git checkout src/app.ts", ""),
            ("echo more >> src/app.ts && git reset --hard", "git-discard"),
            ("git stash pop && git reset --hard", "git-discard"),
            ("git --git-dir=../other/.git reset --hard", "git-discard"),
        ],
    );
}

#[test]
fn edits_and_untracked_work_are_held() {
    let sandbox = busy_repository();
    sandbox.git(&["add", "src/ui.ts"]);
    assert_rules(
        &sandbox,
        &[
            ("git restore docs/guide.md; git checkout docs; git checkout main", ""),
            ("git restore src/ui.ts", ""),
            ("git checkout HEAD -- src/ui.ts", "git-discard"),
            ("git checkout src", "git-discard"),
            ("git restore '*.ts'", "git-discard"),
            ("git restore '*.md'", ""),
            ("git -C src restore .", "git-discard"),
            ("git -C docs restore .", ""),
            ("git stash && git reset --hard", ""),
            ("git clean -fd docs", ""),
            ("git clean -f -e notes.md", ""),
            ("git stash; git clean -df", "git-clean"),
            ("git stash -u && git clean -df", ""),
            ("git stash -u && git clean -dfx", "git-clean"),
            ("git clean -fdX", "git-clean"),
        ],
    );
    assert_eq!(
        why(&sandbox, "git reset --hard"),
        "It discards 3 edited files, among them src/app.ts."
    );
}

#[test]
fn commits_on_no_other_branch_are_held() {
    let sandbox = clean_repository();
    sandbox.git(&["branch", "merged"]);
    sandbox.git(&["switch", "-q", "-c", "topic"]);
    sandbox.write("topic.md", "work\n");
    commit(&sandbox);
    sandbox.git(&["switch", "-q", "main"]);
    sandbox.write("main.md", "work\n");
    commit(&sandbox);
    assert_rules(
        &sandbox,
        &[
            ("git branch -D merged absent", ""),
            ("git branch -D topic", "git-lose-commits"),
            ("git merge topic && git branch -D topic", ""),
            ("git checkout -B topic", "git-lose-commits"),
            ("git checkout -B fresh", ""),
            ("git branch backup && git reset --hard HEAD~1", ""),
        ],
    );
    assert_eq!(
        why(&sandbox, "git reset --hard HEAD~1"),
        "It leaves 1 commit on no branch or remote."
    );

    sandbox.git(&["update-ref", "refs/remotes/origin/main", "HEAD"]);
    assert_rules(
        &sandbox,
        &[
            ("git reset --hard HEAD~1", ""),
            ("git commit -am x && git reset --hard origin/main", "git-lose-commits"),
        ],
    );
}

#[test]
fn a_stash_is_held_unless_it_was_applied() {
    let sandbox = busy_repository();
    sandbox.git(&["stash", "-q"]);
    assert_rules(
        &sandbox,
        &[("git stash clear", "git-stash-drop"), ("git stash apply && git stash drop", "")],
    );
}

#[test]
fn looking_runs_none_of_the_repositorys_code() {
    let sandbox = clean_repository();
    let trap = format!("touch {}", sandbox.home().join("ran").display());
    sandbox.write(".git/info/attributes", "* filter=trap\n");
    for key in ["core.fsmonitor", "filter.trap.clean", "filter.trap.process"] {
        sandbox.git(&["config", key, &trap]);
    }
    sandbox.git(&["config", "filter.trap.required", "true"]);
    sandbox.write("src/app.ts", "CONTENT\n");
    assert_eq!(why(&sandbox, "git reset --hard"), "It discards the edited file src/app.ts.");
    assert!(!sandbox.home().join("ran").exists());
}

#[test]
fn a_look_that_fails_holds() {
    let sandbox = clean_repository();
    sandbox.write(".git/index", "not an index");
    assert_eq!(
        why(&sandbox, "git reset --hard"),
        "It discards files that could not be looked at in time."
    );
}
