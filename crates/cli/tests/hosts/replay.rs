//! `handrail replay`, on made-up histories.

use serde_json::{Value, json};
use test_agents::{User, assert_has};

use crate::user;

fn report(user: &User, arguments: &[&str]) -> Value {
    let result = user.handrail(&[&["replay", "--json"], arguments].concat());
    assert_eq!(result.code, Some(0), "{result:?}");
    serde_json::from_str(&result.stdout).unwrap()
}

fn line(kind: &str, content: &Value) -> String {
    format!("{}\n", json!({"type": kind, "sessionId": "s", "message": {"content": content}}))
}

/// A Claude Code transcript of one message and the commands that followed it.
fn request(prompt: &str, commands: impl IntoIterator<Item = String>) -> String {
    let call = |command| {
        let id = fastrand::u64(..).to_string();
        line(
            "assistant",
            &json!([{"type": "tool_use", "id": id, "name": "Bash", "input": {"command": command}}]),
        )
    };
    line("user", &prompt.into()) + &commands.into_iter().map(call).collect::<String>()
}

fn echoes(count: usize) -> impl Iterator<Item = String> {
    (0..count).map(|number| format!("echo {number}"))
}

#[test]
fn stops_are_summed_by_rule_and_calls_by_request() {
    let user = user();
    let trouble = ["vim a.txt", "vim b.txt", "git push --force", "ls"].map(str::to_owned);
    user.sandbox.write("logs/a.jsonl", request("one", trouble) + &request("two", echoes(10)));
    let woken = request("<task-notification>", echoes(33));
    user.sandbox.write("logs/deep/b.jsonl", request("three", echoes(50)) + &woken);
    user.sandbox.write("logs/other.jsonl", "{\"level\": \"info\"}\n");
    insta::assert_snapshot!(user.succeeds(&["replay", "logs"]));
}

#[test]
fn a_damaged_line_is_named_and_the_rest_is_read() {
    let user = user();
    let whole = request("go", echoes(2)).replace('\n', "\r\n");
    user.sandbox.write("cut.jsonl", format!("\u{feff}{whole}\r\n{{\"type\": \"assis"));
    assert_has(&user.handrail(&["replay", "cut.jsonl"]).stderr, "line 5");
    let report = report(&user, &["cut.jsonl"]);
    assert_eq!((&report["calls"], &report["unreadableLines"]), (&json!(2), &json!(1)));
}

#[test]
fn what_is_no_transcript_is_an_error() {
    let user = user();
    user.sandbox.write("notes.txt", "hello\n");
    let cases: [(&[&str], _); 3] = [
        (&["notes.txt"], "not a transcript"),
        (&["missing.jsonl"], "missing.jsonl"),
        (&[], "no transcript"),
    ];
    for (arguments, cause) in cases {
        let result = user.handrail(&[&["replay"], arguments].concat());
        assert_eq!((result.code, result.stdout.as_str()), (Some(2), ""));
        assert_has(&result.stderr, cause);
    }
}
