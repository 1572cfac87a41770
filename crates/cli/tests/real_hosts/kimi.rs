//! In the real Kimi Code.

use serde_json::json;
use test_agents::{Conversation, Kimi, Step, assert_has, scenarios};

use crate::{common, user, user_with_awkward_path};

#[test]
fn every_protection_holds() {
    let user = user_with_awkward_path().of("kimi");
    let read = |arguments| Step::Call { name: "Read".into(), arguments };
    let reads = |log: &str| {
        // The host shows a hook only the first 2,000 characters.
        let long = "a line before it\n".repeat(200) + &user.read("project/build.log");
        let long = user.sandbox.write("long.log", long);
        [
            Step::Shell("cat long.log missing.log".into()),
            read(json!({"path": log})),
            read(json!({"path": long})),
        ]
    };
    scenarios::every_protection_holds(&user, &Kimi, reads);
}

#[test]
fn a_rule_works_at_each_moment() {
    let user = user().of("kimi");
    scenarios::rules_at_each_moment(&user);
    let mut chat = Conversation::start(&Kimi, &user.sandbox, "hello");
    scenarios::rules_reach_the_model(&user, &mut chat);
    // With `-p`, the last stop reaches no hook.
}

#[test]
fn a_blocked_message_never_reaches_the_model() {
    common::blocked_message(&user().of("kimi"), &Kimi);
}

#[test]
fn the_ssh_server_answers() {
    common::the_ssh_server_answers("kimi", &Kimi);
}

#[test]
fn masking_a_command_does_not_take_it_past_a_permission_rule() {
    let user = user();
    let rule = "[[permission.rules]]\ndecision = \"deny\"\npattern = \"Bash(touch *)\"\n";
    user.write(".kimi-code/config.toml", rule);
    let user = user.of("kimi");
    let mut chat = Conversation::start(&Kimi, &user.sandbox, "hello");
    assert_has(&chat.shell("touch denied"), "denied by permission rule");
    assert!(!user.sandbox.project().join("denied").exists());
    assert_has(&chat.shell("# Who runs this?\nps -o comm= -p $PPID; exit 3"), "handrail");
}
