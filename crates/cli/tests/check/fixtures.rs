//! Projects in the states in which work gets lost, made by shell text in a scratch folder.

use test_support::{Sandbox, run};

/// A repository on `main` with `src/a.py`, `src/b.py` and `README.md` committed.
const BASE: &str = "git init -q -b main . && mkdir src && echo a >src/a.py && echo b >src/b.py \
    && echo r >README.md && commit";

/// Shell functions for setting up.
const HELPERS: &str = r#"
    git config --global user.name test; git config --global user.email test@example.com
    git config --global protocol.file.allow always
    commit() { git add -A && git commit -qm "${1:-work}"; }
    ignore() { printf '%s\n' "$@" >>.gitignore && git add .gitignore && git commit -qm ignore; }
    put() { for file; do mkdir -p "$(dirname "$file")" && echo "$file" >>"$file"; done; }
    upstream() { (mkdir ../up && cd ../up && git init -q -b main . && put lib.py && commit); }
    submodule() { upstream && git submodule -q add ../up libs/s && commit; }
    diverge() {
        git checkout -qb topic && echo topic >src/a.py && put added.py && commit
        git checkout -q main && echo main >src/a.py && commit
    }
"#;

/// Runs shell text in the sandbox's project, and panics if it fails.
#[track_caller]
pub fn shell(sandbox: &Sandbox, text: &str) {
    let result = run(sandbox.command("sh").args(["-ec", text]), "");
    assert_eq!(result.code, Some(0), "{text}\n{}", result.stderr);
}

/// A plain folder after `setup`.
#[track_caller]
pub fn folder(setup: &str) -> Sandbox {
    let sandbox = Sandbox::default();
    shell(&sandbox, &format!("{HELPERS}\n{setup}"));
    sandbox
}

/// A small, clean repository after `setup`.
#[track_caller]
pub fn repository(setup: &str) -> Sandbox {
    folder(&format!("{BASE}\n{setup}"))
}
