//! A command that deletes what another lists is judged by the files that are really listed.

use crate::assert_rules;
use crate::fixtures::repository;

const HELD: &str = "delete-files";
const FILES: &str =
    "ignore '*.log' out; put notes.md data/a.csv data/run.log out/a.js out/keep.db old.log
    touch -t 202001010000 old.log; yes | head -c 20000 >data/big.log; echo edit >>src/a.py";

#[test]
fn the_tests_of_find_are_tried_on_each_file() {
    assert_rules(
        &repository(FILES),
        &[
            ("find data -size +10k -delete", ""),
            ("find data -size -10k -delete", HELD),
            ("find . -type f -mtime +30 -delete", ""),
            ("find . -type f -mmin -600 -not -path './.git/*' -delete", HELD),
            ("find data -type f ! -name '*.csv' -delete", ""),
            ("find data -type f ! -name '*.CSV' -delete", HELD),
            ("find data -type f ! -iname '*.CSV' -exec rm {} +", ""),
            ("find out -mindepth 1 -not -name keep.db -print0 | xargs -0 rm -rf", ""),
            ("find out -not -name keep.db -print0 | xargs -0 rm -rf", HELD),
            ("find . -maxdepth 1 -type f \\( -name '*.md' -o -name '*.log' \\) -delete", HELD),
            ("find . -name '*.md' -o -name '*.log' -delete", ""),
            ("find . -name '*.log' -o -size +0 -name 'a.*' -delete", HELD),
            ("find . -path ./src -prune -o -name '*.py' -exec rm {} \\;", ""),
            ("find . -path ./src -prune -o -name '*.py' -delete", HELD),
            ("find . -type l -delete; find . -name '[b-z].py' -delete", ""),
            ("find . -type d -name 'a.*' -exec rm -r {} +", ""),
            ("find . -name 'H*' -delete", HELD),
            (r"find . -regex '.*\.\(log\|js\)' -delete", ""),
            (r"find . -regextype posix-extended -regex '.*\.(log|csv)' -delete", HELD),
            ("find data -size +10k -exec rm {} notes.md \\;", HELD),
            ("rm $(find data -size +10k)", ""),
            ("find data -name '*.csv' -exec rm {}.bak \\;", ""),
            ("mv notes.md out/x.js && find out -name '*.js' -delete", HELD),
        ],
    );
}

#[test]
fn other_lists_and_their_filters_are_followed() {
    assert_rules(
        &repository(&format!("{FILES}; echo old.log >out/logs.txt; echo notes.md >out/work.txt")),
        &[
            ("find data -type f | grep -v csv | xargs rm", ""),
            ("find data -type f | grep -v log | xargs rm", HELD),
            ("ls | grep '\\.log$' | xargs rm", ""),
            ("ls | grep -iE 'NOTES|log' | while read f; do rm \"$f\"; done", HELD),
            ("rm $(ls | grep -v notes)", ""),
            ("git ls-files '*.md' | xargs rm", ""),
            ("git ls-files src | xargs rm", HELD),
            ("git ls-files -o --exclude-standard | xargs rm", HELD),
            ("git ls-files -oi --exclude-standard -- '*.log' | xargs rm", ""),
            ("xargs rm < out/logs.txt; rm $(cat out/logs.txt)", ""),
            ("cat out/work.txt | xargs rm", HELD),
            ("find data -size +10k > out/work.txt && xargs rm < out/work.txt", ""),
            ("python3 list.py > out/logs.txt && xargs rm < out/logs.txt", HELD),
            ("grep -rl x ~ | xargs rm", HELD),
            ("python3 list.py | xargs rm", HELD),
        ],
    );
}

#[test]
fn git_is_judged_by_the_list_that_it_is_handed() {
    let setup = "put docs/d.md; commit; git branch old; git checkout -qb topic; put t.py; commit
        git checkout -q main; rm src/b.py; chmod +x docs/d.md; put src/a.py README.md; git add README.md";
    let (discards, commits) = ("git-discard", "git-lose-commits");
    assert_rules(
        &repository(setup),
        &[
            ("git ls-files -d | xargs git restore --", ""),
            ("git checkout -- $(git diff --name-only -- docs)", ""),
            ("git checkout -- $(git diff --name-only -- docs) src", discards),
            ("git diff --name-only | grep -v src/ | xargs git checkout HEAD --", ""),
            ("git diff --name-only HEAD | grep -v src/ | xargs git checkout HEAD --", discards),
            ("git diff --name-only | xargs git checkout --", discards),
            ("git diff --name-only docs | git restore --pathspec-from-file=-", ""),
            ("git diff --name-only docs > l && git restore --pathspec-from-file=l", ""),
            ("git diff --name-only > l && git restore --pathspec-from-file=l", discards),
            ("printf '%s\\n' docs src/b.py > l && git restore --pathspec-from-file l", ""),
            ("echo src > l; echo docs >> l; git restore --pathspec-from-file l", discards),
            ("git ls-files '*.md' | xargs rm", HELD),
            ("git branch --merged | xargs git branch -D", ""),
            ("for b in $(git branch --merged main | grep -v main); do git branch -D $b; done", ""),
            ("git branch --merged topic | xargs git branch -D", commits),
            ("git branch | grep -v main | xargs git branch -D", commits),
            ("git diff > edits.patch && git checkout .", ""),
            ("git diff > edits.patch && git reset --hard", discards),
            ("git diff HEAD > edits.patch && git reset --hard", ""),
            ("git diff HEAD --stat > edits.txt && git reset --hard", discards),
            ("git diff HEAD > /dev/null && git reset --hard", discards),
        ],
    );
}

#[test]
fn a_list_that_cannot_be_worked_out_passes_once_the_work_is_saved() {
    let sandbox = repository(&format!("{FILES}; put clips/1.mov clips/2.mov"));
    let unsure = ["ls -t data/* | tail -n +3 | xargs rm", "grep -rl generated . | xargs rm"];
    assert_rules(&sandbox, &unsure.map(|command| (command, "")));
    assert_rules(&sandbox, &[("ls -t clips/* | tail -n +2 | xargs rm", HELD)]);
    std::fs::File::create(sandbox.write("data/huge.db", "")).unwrap().set_len(1 << 30).unwrap();
    assert_rules(&sandbox, &unsure.map(|command| (command, HELD)));
}

#[test]
fn a_key_is_found_in_a_folder_that_a_tool_has_marked() {
    assert_rules(
        &repository(
            "ignore target; put target/CACHEDIR.TAG target/debug/a.d target/release/app.jks",
        ),
        &[
            ("rm -rf target", HELD),
            ("find . -name '*.jks' -delete", HELD),
            ("rm -rf target/debug", ""),
        ],
    );
}
