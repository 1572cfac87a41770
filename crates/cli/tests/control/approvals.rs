//! Held calls and `handrail approve`.

use insta::assert_snapshot;
use serde_json::json;

use crate::support::{User, bash, marks, rule, with};

fn user() -> User {
    let rules = ["input", "tool_call"]
        .map(|when| rule(&when.replace('_', "-"), when, "confirm", "match.contains = 'ship'"));
    User::with_config(&rules.concat())
}

fn answer(user: &User, code: &str, answer: &str) -> Option<i32> {
    user.in_terminal(&format!("approve {code}"), &[("[y/N] ", answer)]).code
}

#[test]
fn an_approval_covers_that_call_in_that_session_once() {
    let user = user();
    let held = user.bash("echo ship");
    assert_snapshot!(
        format!("{}\n---\n{}", held.text(), held.notice()).replace(held.code(), "CODE")
    );
    assert_eq!(answer(&user, &held.code().to_lowercase(), "y\n"), Some(0));

    let elsewhere = |key, value| user.hook("PreToolUse", with(bash("echo ship"), key, value));
    assert_eq!(
        marks([user.bash("echo ship it"), elsewhere("session_id", "s2"), elsewhere("cwd", "/")]),
        "xxx"
    );
    let reworded =
        || user.calls("Bash", &json!({ "command": "echo ship", "description": "now approved" }));
    assert_eq!(marks([reworded(), reworded()]), ".x");
}

#[test]
fn only_a_yes_typed_at_a_terminal_approves() {
    let user = user();
    let held = user.bash("echo ship");
    assert_eq!(
        user.error(&["approve", held.code()], "y\n"),
        "only a person can approve a call: run this in a terminal of your own"
    );
    assert_eq!(["\n", "n\n", "\u{4}"].map(|no| answer(&user, held.code(), no)), [Some(1); 3]);
    assert_eq!(user.in_terminal("approve NOSUCH", &[]).code, Some(2));
    assert_eq!(user.bash("echo ship").code(), held.code());
}

#[test]
fn an_approval_does_not_lift_a_block() {
    let user = user();
    assert_eq!(answer(&user, user.bash("echo ship").code(), "yes\n"), Some(0));
    user.configure(&rule("never", "tool_call", "block", "match.contains = 'ship'"));
    assert_eq!(user.bash("echo ship").mark(), 'x');
}

#[test]
fn a_held_message_can_be_approved() {
    let user = user();
    assert_eq!(answer(&user, user.says("ship it").code(), "y\n"), Some(0));
    assert_eq!(marks([user.says("ship it"), user.says("ship it")]), ".x");
}

#[test]
fn the_person_sees_the_call_as_text() {
    let mut user = user();
    assert_eq!(user.output(&["approve"]), "Nothing is waiting for approval.");
    let disguised = "echo ship '\u{1b}[2K\r\u{202e}'\nls";
    let held = user.bash(disguised);
    user.variables.push(("CLAUDE_CODE_SESSION_ATTENDED", "1".into()));
    let question = user.bash(disguised);
    assert_snapshot!(
        format!("{}\n---\n{}", user.output(&["approve"]), question.text())
            .replace(held.code(), "CODE")
    );
}
