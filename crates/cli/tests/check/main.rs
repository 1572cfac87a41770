//! `handrail check`, through the real binary. The commands are text, and none is ever run.
#![cfg_attr(not(unix), allow(dead_code, reason = "the tests with repositories need a POSIX shell"))]

#[cfg(unix)]
mod contents;
mod deletions;
#[cfg(unix)]
mod fixtures;
mod git;
#[cfg(unix)]
mod git_states;
mod hosts;
mod interface;
mod labelled;
#[cfg(target_os = "linux")]
mod limits;
#[cfg(unix)]
mod lists;
mod scripts;
mod secrets;
#[cfg(unix)]
mod spare;

use std::process::Command;

use serde_json::{Value, json};
use test_support::{Sandbox, run};

fn handrail(sandbox: &Sandbox) -> Command {
    sandbox.command(env!("CARGO_BIN_EXE_handrail"))
}

/// The verdicts on `queries`, in order.
fn verdicts(sandbox: &Sandbox, queries: &[Value]) -> Vec<Value> {
    let input = queries.iter().map(Value::to_string).collect::<Vec<_>>().join("\n");
    let result = run(handrail(sandbox).args(["check", "--jsonl"]), input);
    assert_eq!((result.code, result.stderr.as_str()), (Some(0), ""));
    let verdicts: Vec<Value> = result.stdout.lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!(verdicts.len(), queries.len());
    verdicts
}

/// One field of each finding in a verdict.
fn fields<'a>(verdict: &'a Value, name: &str) -> Vec<&'a str> {
    verdict["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| finding[name].as_str().unwrap())
        .collect()
}

/// Asserts the rules, joined by spaces, that each command meets when `shared` completes its query.
#[track_caller]
fn assert_rules_with(sandbox: &Sandbox, shared: &Value, table: &[(&str, &str)]) {
    let query = |(command, _): &(&str, &str)| {
        let mut query = shared.clone();
        query["command"] = json!(command);
        query
    };
    let found = verdicts(sandbox, &table.iter().map(query).collect::<Vec<_>>());
    let wrong = table
        .iter()
        .zip(&found)
        .filter(|((_, rules), verdict)| fields(verdict, "rule").join(" ") != *rules);
    let wrong: Vec<String> = wrong
        .map(|((command, rules), verdict)| format!("{command:?} should meet {rules:?}: {verdict}"))
        .collect();
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

/// The same for commands that start in the sandbox's project.
#[track_caller]
fn assert_rules(sandbox: &Sandbox, table: &[(&str, &str)]) {
    assert_rules_with(sandbox, &json!({ "cwd": sandbox.project() }), table);
}

/// Why a command that starts in the project is stopped.
fn why(sandbox: &Sandbox, command: &str) -> String {
    fields(&verdicts(sandbox, &[json!({ "command": command, "cwd": sandbox.project() })])[0], "why")
        .join(" ")
        .replace(std::path::MAIN_SEPARATOR, "/")
}

/// A repository on `main` in which everything is committed, or is an ignored build product.
fn clean_repository() -> Sandbox {
    let sandbox = Sandbox::default();
    sandbox.write(".gitignore", "node_modules/\ndist/\nvar/\n.env\n*.log\n");
    for file in [
        "src/app.ts",
        "src/db.ts",
        "src/ui.ts",
        "docs/guide.md",
        "build/release.sh",
        "node_modules/a/index.js",
        "dist/app.js",
        "app.log",
    ] {
        sandbox.write(file, "content\n");
    }
    sandbox.git(&["init", "-q", "-b", "main"]);
    commit(&sandbox);
    sandbox
}

/// The same with three edited files, untracked work and ignored data.
fn busy_repository() -> Sandbox {
    let sandbox = clean_repository();
    for file in [
        "src/app.ts",
        "src/db.ts",
        "src/ui.ts",
        "notes.md",
        "renders/shot.exr",
        "var/live.db",
        ".env",
    ] {
        sandbox.write(file, "new work\n");
    }
    sandbox
}

fn commit(sandbox: &Sandbox) {
    sandbox.git(&["add", "-A"]);
    sandbox.git(&["commit", "-q", "-m", "work"]);
}
