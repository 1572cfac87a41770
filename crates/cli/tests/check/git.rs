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
            ("echo more >> src/app.ts && git reset --hard", ""),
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
            ("git reset && git restore src/ui.ts", "git-discard"),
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
        &[
            ("git stash clear", "git-stash-drop"),
            ("git stash apply && git stash drop", ""),
            ("git stash apply && git stash drop stash@{1}", "git-stash-drop"),
        ],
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
        "It discards files that could not be looked at, because git reported an error."
    );
}

#[test]
fn a_stash_or_a_commit_saves_only_what_it_takes() {
    let sandbox = busy_repository();
    assert_rules(
        &sandbox,
        &[
            ("git stash push -u -- src && git checkout src", ""),
            ("git stash push src/app.ts && git checkout src", "git-discard"),
            ("git stash -u && cd src && git reset --hard", ""),
            ("git stash -a && git clean -fdx", ""),
            ("git add src && git checkout -- src", ""),
            ("git add notes.md && git commit -m x && rm notes.md", ""),
            ("git add -A && git commit -F message && git reset --hard", ""),
            ("git add -A && git commit -m x src/app.ts && git reset --hard", "git-discard"),
            ("cd docs && git add . && git commit -m x && git reset --hard", "git-discard"),
            ("git add :/ && git commit -m x && git clean -fd", ""),
            ("git add -A && git restore --staged src && git restore src", "git-discard"),
            ("git add -A && git reset notes.md && git commit -m x && git clean -f", "git-clean"),
            ("git stash -u -- . ':!notes.md' && git clean -f", "git-clean"),
            ("git add . && git rm -f notes.md", "git-discard"),
            ("git restore 'src/ap?.ts'", "git-discard"),
            ("git clean -fdX -e .env -e var", "git-clean"),
            ("git clean -fdX -e '!.env' -e '!var'", ""),
        ],
    );
}

#[test]
fn switches_and_new_references_on_the_line_count() {
    let sandbox = clean_repository();
    sandbox.git(&["branch", "base"]);
    sandbox.git(&["switch", "-q", "-c", "topic"]);
    sandbox.write("topic.md", "work\n");
    commit(&sandbox);
    let held = "git-lose-commits";
    assert_rules(
        &sandbox,
        &[
            ("git switch -c trial && git reset --hard main", ""),
            ("git switch -c backup && git switch topic && git reset --hard main", ""),
            ("git switch base && git reset --hard main", ""),
            ("git push origin topic && git reset --hard HEAD~1", ""),
            ("git branch backup && git checkout -B topic main", ""),
            ("git push origin main && git reset --hard HEAD~1", held),
            ("git push --tags && git reset --hard HEAD~1", held),
            ("git branch --contains HEAD && git reset --hard HEAD~1", held),
            ("git checkout docs && git reset --hard HEAD~1", held),
            ("git reset HEAD~1 && git checkout .", held),
            ("git reset --soft HEAD~1 && git commit -m x && git reset --hard", ""),
        ],
    );
    sandbox.git(&["switch", "-q", "main"]);
    assert_rules(
        &sandbox,
        &[
            ("git checkout topic && git reset --hard HEAD~1", held),
            ("git tag archive/topic topic && git branch -D topic", ""),
            ("git push origin :topic; git branch -D topic", "git-force-push git-lose-commits"),
        ],
    );
}
