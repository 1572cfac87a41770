//! The budget, repeats, and the built-in nudges.

use insta::assert_snapshot;
use serde_json::json;

use crate::support::{User, bash, marks, rule, with};

fn distinct_calls(user: &User, count: usize) -> String {
    marks((0..count).map(|number| user.bash(&format!("echo {number}"))))
}

#[test]
fn the_81st_call_is_refused_after_one_warning_and_a_deaf_agent_loses_its_turn() {
    let user = User::default();
    let replies: Vec<_> = (0..85).map(|number| user.bash(&format!("echo {number}"))).collect();
    assert_snapshot!(format!("{}\n---\n{}", replies[63].text(), replies[80].text()));
    assert_eq!(marks(replies), format!("{}w{}xxxXX", ".".repeat(63), ".".repeat(16)));
}

#[test]
fn only_a_person_renews_the_budget() {
    let user = User::with_config(&format!(
        "budget.maxCalls = '2'\n{}",
        rule("no", "input", "block", "match.contains = 'no'")
    ));
    assert_eq!(distinct_calls(&user, 3), ".wx");
    user.says("<task-notification>done</task-notification>");
    user.hook("UserPromptSubmit", json!({ "prompt": "a brief", "agent_id": "helper" }));
    user.hook("SessionStart", json!({ "source": "compact" }));
    assert_eq!(user.says("no").mark(), 'x');
    assert_eq!(distinct_calls(&user, 1), "x");
    user.says("go on");
    assert_eq!(distinct_calls(&user, 3), ".wx");

    user.configure("[budget]\nmaxCalls = 2\nrenew = 'never'");
    user.says("go on");
    assert_eq!(distinct_calls(&user, 1), "x");
    assert_eq!(user.hook("PreToolUse", with(bash("ls"), "session_id", "s2")).mark(), '.');
}

#[test]
fn sub_agents_share_the_budget_and_have_their_own_repeats() {
    let user = User::with_config("budget.maxCalls = 7\nrepeat.threshold = 2");
    let call = |agent: &str| user.hook("PreToolUse", with(bash("ls"), "agent_id", agent));
    assert_eq!(marks(["a", "b", "a", "b", "a", "c", "d", "e"].map(call)), "....xw.x");
}

#[test]
fn exclude_include_and_per_tool_choose_what_is_counted() {
    let read = |user: &User, number: u8| {
        user.calls("Read", &json!({ "file_path": format!("{number}.txt") }))
    };
    let user = User::with_config("budget.maxCalls = 1");
    let poll = || user.calls("TaskOutput", &json!({ "task_id": "1" }));
    let session = |action| user.calls("mcp__ssh__session", &json!({ "action": action }));
    assert_eq!(marks([user.bash("ls"), poll(), session("read"), session("open")]), "w..x");
    assert_eq!(marks((0..8).map(|_| poll())), "........");

    let user = User::with_config("[budget]\nmaxCalls = 1\ninclude = ['*']\nexclude = ['read']");
    assert_eq!(
        marks([user.bash("ls"), read(&user, 1), user.calls("TaskOutput", &json!({}))]),
        "w.x"
    );

    let user =
        User::with_config("[budget]\nmaxCalls = 1\ninclude = ['Ba*']\nperTool = { read = 2 }");
    assert_eq!(
        marks([read(&user, 1), read(&user, 2), read(&user, 3), user.bash("ls"), user.bash("pwd")]),
        "..xwx"
    );
}

#[test]
fn a_retry_counts_once_but_a_reused_id_does_not_hide_a_loop() {
    let user = User::with_config("repeat.threshold = 2");
    let call = with(bash("ls"), "tool_use_id", "call_0");
    assert_eq!(marks((0..4).map(|_| user.hook("PreToolUse", call.clone()))), "....");
    let round = |_| {
        user.hook("PostToolUse", with(call.clone(), "tool_response", "same"));
        user.hook("PreToolUse", call.clone())
    };
    assert_eq!(marks((0..2).map(round)), ".x");
}

#[test]
fn the_seventh_identical_call_is_refused_whatever_its_cosmetics() {
    let user = User::default();
    let call = |number: usize| {
        let first = json!({ "command": "ls", "timeout": 5, "description": number.to_string() });
        user.calls(
            "Bash",
            &if number.is_multiple_of(2) {
                first
            } else {
                json!({ "timeout": 5, "command": " ls\n" })
            },
        )
    };
    assert_eq!(marks((0..7).map(call)), "......x");
    assert_snapshot!(call(7).text());
    assert_eq!(marks([user.bash("pwd"), call(8)]), "..");
}

#[test]
fn cycles_of_two_to_four_calls_stop_after_six_rounds() {
    for length in 2..=4 {
        let user = User::default();
        let calls = (0..=6 * length).map(|number| user.bash(&format!("echo {}", number % length)));
        assert_eq!(marks(calls), format!("{}x", ".".repeat(6 * length)));
    }
}

#[test]
fn polling_is_a_repeat_only_once_its_result_stops_changing() {
    let user = User::default();
    let poll = |progress: usize| {
        let reply = user.bash("cat progress");
        if reply.mark() == '.' {
            user.bash_returns("cat progress", &format!("{}%", progress.min(9)));
        }
        reply
    };
    assert_eq!(marks((0..16).map(poll)), format!("{}x", ".".repeat(9 + 6)));
    user.says("keep looking");
    assert_eq!(poll(16).mark(), '.');
}

#[test]
fn the_third_equal_failure_gets_one_nudge() {
    let user = User::default();
    let fail =
        |number: usize| user.bash_fails("cargo test 2>&1", &format!("1  failed in 0.{number}s"));
    assert_eq!(
        marks([fail(1), user.bash_fails("cargo test 2>&1", "other"), fail(2), fail(3), fail(4)]),
        "...w."
    );
    user.bash_returns("cargo test 2>&1", "ok");
    assert_eq!(marks((0..3).map(fail)), "..w");
    user.says("again");
    user.output(&["disable", "repeated-failure"]);
    assert_eq!(marks((0..3).map(fail)), "...");
}

#[test]
fn unverified_source_changes_force_one_continuation() {
    let user = User::default();
    let after = |commands: &[&str]| {
        user.says("work");
        for command in commands {
            user.bash(command);
            user.bash_returns(command, "");
        }
        marks([user.stops("done"), user.stops("done")])
    };
    assert_eq!(after(&["echo x > notes.md", "echo x > /tmp/try.py"]), "..");
    assert_eq!(after(&["echo x > lib.rs"]), "x.");
    assert_eq!(after(&["echo x > lib.rs", "cargo test 2>&1"]), "..");
    assert_eq!(after(&["sed -i s/a/b/ lib.rs && make test"]), "..");
    assert_eq!(after(&["make test", "sed -i s/a/b/ lib.rs"]), "x.");

    user.says("work");
    user.bash("cargo test");
    user.calls("Write", &json!({ "file_path": "lib.rs", "content": "" }));
    user.bash_returns("cargo test", "ok, but it began before the write");
    user.bash("make test");
    user.bash_fails("make test", "failed");
    assert_snapshot!(user.stops("done").text());
}

#[test]
fn a_request_gets_at_most_four_nudges() {
    let user = User::with_config(&rule("echo", "tool_call", "warn", "match.contains = 'echo'"));
    assert_eq!(distinct_calls(&user, 6), "wwww..");
    user.says("more");
    assert_eq!(distinct_calls(&user, 1), "w");
}
