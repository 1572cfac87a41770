//! Deletions and overwrites are judged by what is there.

use serde_json::json;
use test_support::Sandbox;

use crate::{assert_rules, assert_rules_with, busy_repository, clean_repository, why};

const HELD: &str = "delete-files";

#[test]
fn what_git_or_a_build_can_restore_may_go() {
    assert_rules(
        &clean_repository(),
        &[
            ("rm -rf src docs", ""),
            ("rm -rf ./*", ""),
            ("rm -rf node_modules dist app.log missing", ""),
            ("find . -name '*.ts' -delete", ""),
            ("rm -f .git/index.lock .git/hooks/pre-commit", ""),
            ("rm -rf .git", HELD),
            ("rm -rf .git/objects", HELD),
            ("rm -rf .", HELD),
            ("rm -rf \"$PWD\"", HELD),
            ("cd .. && rm -rf project", HELD),
            ("find . -delete", HELD),
        ],
    );
}

#[test]
fn the_cache_that_a_tool_reports_may_go() {
    assert_rules(
        &busy_repository(),
        &[
            ("rm -rf \"$(python3 -m pip cache dir)\" $(go env GOCACHE)", ""),
            ("c=$(npm config get cache 2>/dev/null); rm -rf \"$c\"", ""),
            // Without the tool, these take the root and the project.
            ("rm -rf \"$(yarn cache dir)\"/*", HELD),
            ("cd \"$(yarn cache dir)\" && rm -rf *", HELD),
            ("rm -rf \"$(go env GOPATH)\"", HELD),
        ],
    );
}

#[test]
fn work_that_exists_nowhere_else_is_held() {
    let sandbox = busy_repository();
    sandbox.write("build/new.sh", "draft\n");
    sandbox.write("empty.txt", "");
    sandbox.write("tools/bin/new.rs", "draft\n");
    sandbox.write("tool", b"\x7fELF\0\0");
    assert_rules(
        &sandbox,
        &[
            ("rm -rf docs dist empty.txt tool", ""),
            ("rm src", ""),
            ("rm -rf src", HELD),
            ("rm src/*.ts", HELD),
            ("cd src && rm app.ts", HELD),
            ("rm notes.md", HELD),
            ("rm -rf build", HELD),
            ("rm -rf tools/bin", HELD),
            ("rm renders/shot.exr", HELD),
            ("rm var/live.db", HELD),
            ("rm -rf var", HELD),
            ("rm .env", HELD),
            ("truncate -s 0 var/live.db", HELD),
            ("find . -name '*.exr' | xargs rm", HELD),
            ("find . -name '*.log' | xargs rm", ""),
            ("for f in *.md; do rm \"$f\"; done", HELD),
            ("rm $(find renders -type f)", HELD),
            ("rsync -a --delete docs/ renders/", HELD),
            ("rsync -a --delete docs/ dist/", ""),
            ("python3 -c \"import shutil; shutil.rmtree('renders')\"", HELD),
            ("python3 -c \"import shutil; shutil.rmtree('docs')\"", ""),
        ],
    );
}

#[test]
fn an_unset_variable_is_judged_by_its_default() {
    let sandbox = busy_repository();
    sandbox.write("renders/dist/notes.md", "draft\n");
    assert_rules(
        &sandbox,
        &[
            (r#"OUT=${X:-dist}; rm -rf "$OUT"/*"#, ""),
            (r#"OUT=${OUT:-dist}; rm -rf "${OUT:?}"/*"#, ""),
            (r#": "${OUT:=dist}"; rm -rf "$OUT""#, ""),
            (r#"rm -rf "${ROOT-$PWD}/${OUT:-docs}""#, ""),
            (r#"cd "${OUT:-dist}" && rm -rf ./*"#, ""),
            (r#"sh -c 'rm -rf "${OUT:-dist}"/*'"#, ""),
            // The default names work.
            (r#"OUT=${X:-src}; rm -rf "$OUT"/*"#, HELD),
            (r#"rm -f "${FILE:-notes.md}""#, HELD),
            (r#"rm -rf "${OUT:-$HOME/photos}""#, HELD),
            ("rm -rf ${OUT:-dist src}", HELD),
            ("rm -rf ${OUT:-src/*}", HELD),
            (r#"cd renders && cd "${OUT:-dist}" && rm -rf ./*"#, HELD),
            (r#"cd "${OUT:-missing}"; rm -rf ./*"#, HELD),
            // The variable is set, or may be.
            (r#"X=src; rm -rf "${X:-dist}"/*"#, HELD),
            (r#"rm -rf "${PATH:-dist}"/*"#, HELD),
            (r#"read -r X <list; rm -rf "${X:-dist}"/*"#, HELD),
            (r#". ./.env; rm -rf "${X:-dist}"/*"#, HELD),
            (r#"eval "$(direnv export bash)"; sh -c 'rm -rf "${X:-dist}"/*'"#, HELD),
            (r#"ssh web 'rm -rf "${X:-dist}"/*'"#, HELD),
            (r#"rm -rf "${X:-}"/*"#, HELD),
        ],
    );
}

#[test]
fn the_top_level_is_found_from_a_subfolder() {
    let sandbox = busy_repository();
    let from_docs = json!({ "cwd": sandbox.project().join("docs") });
    assert_rules_with(
        &sandbox,
        &from_docs,
        &[("rm -rf \"$(git rev-parse --show-toplevel)/src\"", HELD), ("rm -rf src", "")],
    );
}

#[test]
fn the_message_says_what_would_be_lost() {
    let sandbox = busy_repository();
    assert_eq!(why(&sandbox, "rm -rf src"), "It deletes 3 edited files, among them src/app.ts.");
    assert_eq!(
        why(&sandbox, "rm -r notes.md var"),
        "It deletes the untracked file notes.md, and the ignored file var/live.db."
    );
    assert_eq!(why(&sandbox, "rm -rf .git"), "It deletes the git repository with its history.");
}

#[test]
fn earlier_commands_on_the_line_count() {
    assert_rules(
        &busy_repository(),
        &[
            ("mv notes.md dist/ && rm -rf dist", HELD),
            ("mv notes.md /tmp/n && rm /tmp/n", HELD),
            ("mv renders/*.exr node_modules/ && rm -rf node_modules", HELD),
            ("mv docs/guide.md dist/ && rm -rf dist", ""),
            ("mv renders kept && rm -rf renders", ""),
            ("git stash -u && rm -rf src renders", ""),
            ("git add -A && git commit -m wip && rm -rf src renders", ""),
            ("git stash && rm -rf renders", HELD),
            ("cd absent; rm -rf src", HELD),
            ("cd absent && rm -rf src", ""),
            ("mkdir fresh; cd fresh; rm -rf src", ""),
            ("mkdir ~/probe && touch ~/probe/a && rm -rf ~/probe", ""),
        ],
    );
}

#[test]
fn outside_the_project_only_temporary_folders_and_caches_may_go() {
    let sandbox = clean_repository();
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(sandbox.home(), sandbox.project().join("link")).unwrap();
        assert_rules(&sandbox, &[("rm link", ""), ("rm -rf link/*", HELD)]);
    }
    // The project lies in it.
    let all_that_is_temporary = format!("rm -rf '{}'/*", std::env::temp_dir().display());
    assert_rules(
        &sandbox,
        &[
            ("rm -rf /tmp/job7 \"$TMPDIR/job\" ~/.cache/pip ~/.npm/_cacache", ""),
            ("rm -rf ../absent", HELD),
            ("rm ~/absent.txt", HELD),
            ("rm -rf ~", HELD),
            (&all_that_is_temporary, HELD),
            ("rm -rf \"/tmp/$JOB\"", HELD),
            ("rm -rf \"$DIR\"/*", HELD),
            ("ssh db 'rm -rf src'", HELD),
        ],
    );
    let from_home = json!({ "cwd": sandbox.home() });
    assert_rules_with(&sandbox, &from_home, &[("rm -rf project", HELD), ("rm absent", HELD)]);
}

#[test]
fn with_no_folder_the_text_decides() {
    assert_rules_with(
        &Sandbox::default(),
        &json!({}),
        &[
            ("rm notes.md out.csv; rm -rf patch.py src/Api/bin packages/*/dist docs_build", ""),
            ("rm -rf src/bin", HELD),
            ("rm customers.csv", HELD),
            ("rm -rf \"$PREFIX/bin\"", HELD),
            ("python3 -c \"[os.remove(f) for f in glob.glob('data/*')]\"", HELD),
            ("python3 -c \"[os.remove(f) for f in glob.glob('*.pyc')]\"", ""),
        ],
    );
}

#[test]
fn a_folder_without_git_is_a_project_too() {
    let sandbox = Sandbox::default();
    sandbox.write("src/main.c", "int main;\n");
    sandbox.write("build/main.o", "object\n");
    assert_rules(
        &sandbox,
        &[("rm -rf build absent", ""), ("rm -rf src", HELD), ("rm -rf *", HELD)],
    );
}

#[test]
fn replacing_is_held_where_no_copy_would_be_kept() {
    let sandbox = busy_repository();
    for file in [".bashrc", "notes.txt", "app.log", "site/index.html", ".claude/plans/a.md"] {
        sandbox.write(format!("../{file}"), "text\n");
    }
    sandbox.write("site/index.html", "other\n");
    std::fs::File::create(sandbox.project().join("var/big.db")).unwrap().set_len(1 << 30).unwrap();
    let held = "overwrite-file";
    assert_rules(
        &sandbox,
        &[
            ("echo x > src/app.ts; : > notes.md; cp docs/guide.md .env; > var/live.db", ""),
            ("echo x > ~/.zshrc; echo x >> ~/.bashrc; make > ~/app.log", ""),
            ("echo x > ~/.claude/plans/a.md; cp -r docs ~/site", ""),
            ("cp ~/.bashrc ~/.bashrc.old && echo x > ~/.bashrc", ""),
            ("cp var/live.db var/big.db", held),
            ("sed -i s/a/b/ var/big.db", held),
            ("echo x > .git/HEAD", held),
            ("echo x > ~/notes.txt", held),
            ("echo x | tee ~/.bashrc", held),
            ("cp -r site ~", held),
            ("cp site/*.html ~/site/", held),
            ("scp var/live.db web:/srv/app/live.db", held),
            ("cat disk.img > /dev/sda", "disk-write"),
        ],
    );
}

#[test]
fn a_write_that_runs_only_if_the_file_is_missing_replaces_nothing() {
    let sandbox = Sandbox::default();
    sandbox.write("../.vimrc", "set number\n");
    assert_rules(
        &sandbox,
        &[
            ("[ -f ~/.vimrc ] || cp vimrc ~/.vimrc", ""),
            ("test ! -e ~/.vimrc && cp vimrc ~/.vimrc", ""),
            ("if [ ! -f ~/.vimrc ]; then cp vimrc ~/.vimrc; fi", ""),
            ("[ -f vimrc ] && cp vimrc ~/.vimrc", "overwrite-file"),
            ("[ -f ~/.vimrc ]; cp vimrc ~/.vimrc", "overwrite-file"),
        ],
    );
}

#[cfg(unix)]
#[test]
fn links_are_followed_where_the_command_follows_them() {
    let sandbox = busy_repository();
    sandbox.write("../.profile", "umask 022\n");
    for (link, target) in
        [("code", "src"), ("here", "."), ("settings", ".env"), ("profile", "../.profile")]
    {
        std::os::unix::fs::symlink(target, sandbox.project().join(link)).unwrap();
    }
    assert_rules(
        &sandbox,
        &[
            ("rm -rf code here settings", ""),
            ("rm -rf code/", HELD),
            ("git add code && git commit -m x && git checkout src", "git-discard"),
            ("cd code && git checkout .", "git-discard"),
            ("echo A=1 > profile", "overwrite-file"),
            ("cat settings", "credential-read"),
        ],
    );
}

#[cfg(unix)]
#[test]
fn a_submodule_or_a_linked_work_tree_is_judged_by_its_own_changes() {
    let sandbox = clean_repository();
    sandbox.git(&["-c", "protocol.file.allow=always", "submodule", "-q", "add", "./", "libs/own"]);
    crate::commit(&sandbox);
    sandbox.git(&["worktree", "add", "-q", "trial"]);
    assert_rules(&sandbox, &[("rm -rf libs", ""), ("rm -rf libs/own", ""), ("rm -rf trial", "")]);
    sandbox.write("libs/own/src/app.ts", "new work\n");
    sandbox.write("trial/notes.md", "new work\n");
    assert_eq!(why(&sandbox, "rm -rf libs"), "It deletes the edited file libs/own/src/app.ts.");
    assert_eq!(why(&sandbox, "rm -rf trial"), "It deletes the untracked file trial/notes.md.");
}
