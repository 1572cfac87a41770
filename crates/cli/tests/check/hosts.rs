//! The same command is a hang on one host and useful on another.

use serde_json::{Value, json};
use test_support::Sandbox;

use crate::{assert_rules_with, fields, verdicts};

#[track_caller]
fn assert_in(context: &Value, table: &[(&str, &str)]) {
    assert_rules_with(&Sandbox::default(), context, table);
}

#[test]
fn standard_input_decides_what_waits() {
    let commands = ["python3", "cat", "rm -i a.tmp", "git log", "sudo ls"];
    for (stdin, rules) in [
        ("null", ["repl", "", "", "", ""]),
        ("open", ["repl", "stdin", "tty-prompt", "", ""]),
        ("pty", ["repl", "stdin", "tty-prompt", "pager", "tty-prompt"]),
    ] {
        assert_in(&json!({ "stdin": stdin }), &commands.into_iter().zip(rules).collect::<Vec<_>>());
    }
}

#[test]
fn claude_code_disables_gits_editor_and_opens_stdin_for_redirections() {
    assert_in(
        &json!({ "host": "claude" }),
        &[
            ("git rebase --continue; EDITOR=vim git commit --amend; cat", ""),
            ("GIT_EDITOR=vim git commit", "git-editor"),
            ("ssh host git commit", "git-editor"),
            ("wc -l < a.txt; cat", "stdin"),
        ],
    );
}

#[test]
fn other_hosts() {
    assert_in(&json!({ "host": "codex" }), &[("npm run dev", ""), ("vim a", "editor")]);
    assert_in(
        &json!({ "host": "dsh", "stdin": "pty" }),
        &[("git log", ""), ("git log | less", "pager")],
    );
    assert_in(
        &json!({ "host": "pi" }),
        &[
            ("npm run dev &", "server"),
            ("npm run dev 2>&1 | tee log &", "server"),
            ("npm run dev > log 2>&1 &", ""),
            ("npm run dev & sleep 2; kill $!", ""),
            ("while true; do date; done & sleep 2; kill $!", ""),
            ("trap 'kill $!' EXIT; while true; do date; done & sleep 2", ""),
            ("kill $old; while true; do date; done & sleep 2", "endless"),
        ],
    );
}

#[test]
fn a_timeout_excuses_less_than_the_background_does() {
    assert_in(&json!({ "timeout": true }), &[("npm run dev; vim a", "editor")]);
    assert_in(&json!({ "timeout": 5000 }), &[("tail -f a", "")]);
    assert_in(
        &json!({ "background": true }),
        &[("npm run dev; vim a", ""), ("rm -rf ~", "delete-files")],
    );
}

#[test]
fn shell_structure() {
    assert_in(
        &json!({}),
        &[
            ("if npm run dev; then echo up; fi", "server"),
            ("x=$(tail -f a)", "follow"),
            ("npm run dev & wait", "server"),
            ("npm run dev 2>&1 | tee log &", ""),
            ("npm run dev | head", "server"),
            ("while true; do date; sleep 1; done", "endless"),
            ("while true; do curl -f localhost && break; done", ""),
            ("python3 -c 'while True: pass'", "endless"),
            ("e=vim; $e a", "editor"),
            ("${EDITOR:-vi} a", "editor"),
            ("tr -dc a-z < /dev/urandom", "endless"),
            ("tr -dc a-z < /dev/urandom | head -c 8", ""),
            ("vim a || true", "editor"),
            ("vim a; if then", "editor"),
        ],
    );
    assert_in(
        &json!({ "shell": "pwsh" }),
        &[
            (r#"& "C:\Program Files\nodejs\npm.cmd" run dev"#, "server"),
            ("Start-Job { npm run dev }", ""),
        ],
    );
}

#[test]
fn advice_is_in_the_hosts_terms_and_passes_there() {
    let sandbox = Sandbox::default();
    let mut all_advice = Vec::new();
    for (host, shell) in [
        ("claude", "bash"),
        ("gemini", "bash"),
        ("pi", "bash"),
        ("opencode", "bash"),
        ("dsh", "pwsh"),
        ("pi", "pwsh"),
    ] {
        let query = |command: &str| json!({ "command": command, "host": host, "shell": shell });
        let advice = fields(&verdicts(&sandbox, &[query("npm run dev")])[0], "instead").join(" ");
        let suggestions: Vec<Value> = advice.split('`').skip(1).step_by(2).map(query).collect();
        assert!(
            verdicts(&sandbox, &suggestions).iter().all(|verdict| verdict["decision"] == "pass"),
            "{advice}"
        );
        all_advice.push(format!("{host} {shell}: {advice}"));
    }
    insta::assert_snapshot!(all_advice.join("\n"));
}

#[test]
fn start_process_holds_the_call_only_where_its_handles_are_waited_for() {
    let logged = "Start-Process node -ArgumentList 'server.js' -RedirectStandardOutput a.log; 'up'";
    let hidden = "Start-Process node -ArgumentList 'server.js' -WindowStyle Hidden";
    let on = |host| json!({ "host": host, "shell": "pwsh" });
    assert_rules_with(&Sandbox::default(), &on("pi"), &[(logged, "server"), (hidden, "")]);
    assert_rules_with(&Sandbox::default(), &on("claude"), &[(logged, "")]);
}
