//! The less usual states of a repository, and the less usual ways to name its files.

use serde_json::{Value, json};
use test_support::{Sandbox, run};

use crate::fixtures::{repository, shell};
use crate::{assert_rules, fields, handrail, verdicts};

const DISCARD: &str = "git-discard";
const COMMITS: &str = "git-lose-commits";

#[test]
fn edits_that_git_is_told_to_overlook_are_work() {
    let sandbox = repository(
        "git update-index --assume-unchanged src/a.py README.md; git update-index --skip-worktree src/b.py
        put src/a.py src/b.py",
    );
    assert_rules(
        &sandbox,
        &[
            ("rm src/a.py", "delete-files"),
            ("rm src/b.py", "delete-files"),
            ("rm README.md", ""),
            ("git checkout src/a.py", DISCARD),
            ("git stash && git reset --hard", DISCARD),
        ],
    );
}

#[test]
fn submodules_are_judged_by_their_own_status() {
    let commands = [
        ("git submodule update --init --force", DISCARD),
        ("git submodule foreach git reset --hard", DISCARD),
        ("git submodule deinit -f libs/s", DISCARD),
        ("git reset --hard --recurse-submodules", DISCARD),
        ("git -c submodule.recurse=true checkout -f main", DISCARD),
        ("git rm -f libs/s", DISCARD),
        ("git stash -u && rm -rf libs", "delete-files"),
    ];
    let sandbox = repository("submodule");
    assert_rules(&sandbox, &commands.map(|(command, _)| (command, "")));
    sandbox.write("libs/s/lib.py", "edited\n");
    assert_rules(&sandbox, &commands);
    assert_rules(&sandbox, &[("git reset --hard; git submodule update; git clean -fd", "")]);
    sandbox.git(&["config", "submodule.recurse", "true"]);
    assert_rules(
        &sandbox,
        &[("git reset --hard", DISCARD), ("git reset --hard --no-recurse-submodules", "")],
    );
}

#[test]
fn a_conflict_may_be_given_up_until_somebody_has_worked_on_it() {
    for (operation, setup) in [
        ("merge", "git merge topic"),
        ("rebase", "git rebase main topic"),
        ("cherry-pick", "git cherry-pick topic"),
    ] {
        let sandbox = repository(&format!("diverge; {setup} || true"));
        let abort = format!("git {operation} --abort");
        let commands =
            [&abort, "git reset --hard", "git checkout --theirs src/a.py", "git restore --ours ."];
        assert_rules(&sandbox, &commands.map(|command| (command, "")));
        shell(&sandbox, "git checkout --theirs src/a.py");
        assert_rules(&sandbox, &commands.map(|command| (command, "")));
        sandbox.write("src/a.py", "resolved by hand\n");
        assert_rules(&sandbox, &commands.map(|command| (command, DISCARD)));
        sandbox.git(&["add", "-A"]);
        assert_rules(&sandbox, &[(&abort, DISCARD)]);
    }
}

#[test]
fn content_that_a_commit_has_is_no_work() {
    let sandbox = repository(
        "diverge; chmod +x README.md; git mv src/b.py src/c.py; git checkout topic -- added.py",
    );
    assert_rules(&sandbox, &[("git reset --hard", ""), ("rm -r src", "")]);
    shell(
        &sandbox,
        "echo staged >README.md; git add README.md; git show HEAD:README.md >README.md",
    );
    assert_rules(&sandbox, &[("git reset --hard", DISCARD)]);
}

#[test]
fn a_revision_may_bring_a_file_down_on_an_untracked_one() {
    let sandbox = repository("diverge; put added.py");
    assert_rules(&sandbox, &[("git checkout -f topic", "")]);
    sandbox.write("added.py", "mine\n");
    assert_rules(
        &sandbox,
        &[
            ("git checkout -f topic", DISCARD),
            ("git checkout topic -- added.py", DISCARD),
            ("git restore --source topic .", DISCARD),
            ("git branch backup && git reset --hard topic", DISCARD),
            ("git checkout topic -- src; git checkout topic; git reset --hard", ""),
        ],
    );
}

#[test]
fn git_reads_its_own_pathspecs_options_and_aliases() {
    let sandbox = repository(
        "put src/a.py; git branch src; echo src/a.py >../edited; echo src/b.py >../clean
        git config alias.undo 'checkout --'; git config alias.wipe '!git reset --hard'
        git config alias.again wipe; git config alias.st status; git config alias.loop loop",
    );
    assert_rules(
        &sandbox,
        &[
            ("git restore 'src/a*'", DISCARD),
            ("git checkout -- 'src/[ac].py'", DISCARD),
            ("git restore ':(icase)SRC'", DISCARD),
            ("git restore . ':!src/b.py'", DISCARD),
            ("git restore . ':!src/a.py'", ""),
            ("git restore 'src/[bc].py' *.md", ""),
            ("git restore --pathspec-from-file ../edited", DISCARD),
            ("git restore --pathspec-from-file=../clean", ""),
            ("git diff | git apply -R", DISCARD),
            ("git diff src/b.py | git apply -R", ""),
            ("git merge --abort; git rebase --abort", ""),
            ("cd absent && git clean -fdx && git reset --hard", ""),
            ("mkdir new && cd new && git init && git reset --hard", ""),
            ("mkdir new && cd new && git reset --hard", DISCARD),
            ("git checkout src/", DISCARD),
            ("git checkout src", ""),
            ("git reset --har", DISCARD),
            ("git checkout --forc main", DISCARD),
            ("git undo src", DISCARD),
            ("git -C src again", DISCARD),
            ("git -c alias.x='reset --hard' x", DISCARD),
            ("git undo README.md; git st; git loop", ""),
        ],
    );
}

#[test]
fn git_says_what_it_would_clean() {
    let sandbox = repository(
        "ignore data dist; put data/dev.db data/__pycache__/m.pyc dist/a.js 'new/a \"b\".md'",
    );
    assert_rules(
        &sandbox,
        &[
            ("git clean -fX -- data/__pycache__/m.pyc", "git-clean"),
            ("git clean -fd", "git-clean"),
            ("git clean -fx new/a*", "git-clean"),
            ("git clean -f; git clean -fdX dist", ""),
        ],
    );
}

#[test]
fn a_work_tree_is_removed_with_its_ignored_files() {
    let sandbox = repository(
        "ignore .env node_modules; put .env
        for tree in idle copied own busy; do git worktree add -q ../$tree; done
        put ../idle/node_modules/a.js ../own/.env ../busy/src/a.py; cp .env ../copied/",
    );
    assert_rules(
        &sandbox,
        &[
            (
                "git worktree remove -f idle; git worktree remove ../copied; git worktree remove busy",
                "",
            ),
            ("git worktree remove ../own", DISCARD),
            ("git worktree remove --force busy", DISCARD),
        ],
    );
}

#[test]
fn a_branch_may_be_overwritten_only_if_its_commits_are_elsewhere() {
    let sandbox = repository("diverge; git branch spare");
    for (branch, rules) in [("topic", COMMITS), ("spare", "")] {
        let commands = [
            format!("git branch -M main {branch}"),
            format!("git branch -C {branch}"),
            format!("git update-ref refs/heads/{branch} main"),
            format!("git update-ref -d refs/heads/{branch}"),
            format!("echo delete refs/heads/{branch} | git update-ref --stdin"),
            format!("git fetch origin +main:{branch}"),
            format!("git fetch -f . main:refs/heads/{branch}"),
            format!("git worktree add -B {branch} ../tree"),
        ];
        assert_rules(&sandbox, &commands.each_ref().map(|command| (command.as_str(), rules)));
    }
    assert_rules(
        &sandbox,
        &[("git fetch origin main:topic; git branch -M trunk; git branch -M topic new", "")],
    );
}

#[test]
fn a_branch_that_was_squashed_or_picked_is_merged() {
    let sandbox = repository(
        "seq 20 >list; commit
        for branch in squashed picked partly; do
            git checkout -qb $branch main; put $branch; commit; echo $branch >>list; commit
        done
        git checkout -q main; { echo 0; seq 20; } >list; commit
        git checkout -qb release; git cherry-pick picked~1 picked partly~1
        git checkout -q main; git merge -q --squash squashed; commit; put squashed; commit",
    );
    assert_rules(
        &sandbox,
        &[("git branch -D squashed picked", ""), ("git branch -D partly", COMMITS)],
    );
}

#[test]
fn a_stash_may_be_dropped_while_it_is_applied() {
    let sandbox = repository("put src/a.py new.py; git stash -qu; git stash apply -q");
    assert_rules(&sandbox, &[("git stash drop", ""), ("git stash clear", "")]);
    shell(&sandbox, "rm new.py");
    assert_rules(&sandbox, &[("git stash drop 0", "git-stash-drop")]);
}

#[test]
fn a_file_that_matches_its_lfs_pointer_is_not_edited() {
    let sandbox = repository(
        "echo '*.bin filter=lfs' >.gitattributes
        echo 'oid sha256:5891b5b522d5df086d0ff0b110fbd9d21bb4fc7163af34d08286a2e846f6be03' >big.bin
        commit; git config filter.lfs.clean false; echo hello >big.bin",
    );
    assert_rules(&sandbox, &[("git reset --hard", ""), ("rm big.bin", "")]);
    sandbox.write("big.bin", "other\n");
    assert_rules(&sandbox, &[("git reset --hard", DISCARD)]);
}

/// The verdict on `command` when the guard's own environment has `variable` set.
fn verdict_with(sandbox: &Sandbox, variable: (&str, &str), command: &str) -> Value {
    let query = json!({ "command": command, "cwd": sandbox.project() }).to_string();
    let result = run(handrail(sandbox).args(["check", "--jsonl"]).envs([variable]), query);
    serde_json::from_str(&result.stdout).unwrap()
}

#[test]
fn another_users_repository_is_looked_at_like_any_other() {
    let sandbox = repository("ignore dist; put dist/a.js src/a.py");
    let foreign = ("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1");
    assert_eq!(verdict_with(&sandbox, foreign, "rm -rf dist README.md")["decision"], "pass");
    assert_eq!(
        fields(&verdict_with(&sandbox, foreign, "rm -rf src"), "why"),
        ["It deletes the edited file src/a.py."]
    );
}

#[test]
fn without_git_products_may_go_and_the_reason_is_true() {
    let sandbox = repository("ignore dist; put dist/a.js node_modules/x/i.js");
    let no_git = ("PATH", "/absent");
    assert_eq!(verdict_with(&sandbox, no_git, "rm -rf dist node_modules")["decision"], "pass");
    assert_eq!(
        fields(&verdict_with(&sandbox, no_git, "rm README.md"), "why"),
        ["It deletes the possibly uncommitted file README.md (git could not be started to tell)."]
    );
}

/// Follows the advice for real: it must pass, keep the work, and clear the hold.
#[test]
fn advice_that_is_followed_clears_the_hold() {
    for (setup, command) in [
        ("put src/a.py README.md", "git checkout src"),
        ("put 'src/[id] x.py'; commit; put 'src/[id] x.py'", "git reset --hard"),
        ("put $(seq 20); commit; put $(seq 20)", "git restore ."),
        ("diverge; echo added.py >.git/info/exclude; echo mine >added.py", "git checkout -f topic"),
        ("submodule; put libs/s/lib.py", "git submodule update -f"),
        ("put notes.md new/a.py dist/a.js", "git clean -fd"),
        ("ignore .env data dist; put .env data/dev.db dist/a.js", "git clean -fdx"),
        ("ignore .env data dist; put .env data/dev.db dist/a.js", "git clean -fdX"),
        ("diverge", "git reset --hard HEAD~1"),
        ("diverge", "git reset --keep HEAD~1"),
        ("diverge", "git branch -D topic"),
        ("diverge", "git checkout -B topic"),
        (
            "git worktree add -q --detach ../tree; cd ../tree; put a; commit",
            "git worktree remove ../tree",
        ),
    ] {
        let sandbox = repository(setup);
        let verdict =
            verdicts(&sandbox, &[json!({ "command": command, "cwd": sandbox.project() })])
                .remove(0);
        let instead = fields(&verdict, "instead").concat();
        let advice = instead.split('`').nth(1).unwrap_or_else(|| panic!("{command}: {verdict}"));
        if advice.starts_with('-') {
            assert_rules(&sandbox, &[(&format!("{command} {advice}"), "")]);
            continue;
        }
        assert_rules(&sandbox, &[(&format!("{advice} && {command}"), "")]);
        shell(&sandbox, advice);
        assert_rules(&sandbox, &[(command, "")]);
    }
}
