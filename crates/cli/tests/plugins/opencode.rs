use serde_json::json;
use test_agents::Conversation;
use test_agents::plugin::OpenCode;

use crate::scenarios::{self, TOKEN};
use crate::user::{User, assert_has};

#[test]
fn every_protection_holds() {
    scenarios::every_protection_holds(&User::of("opencode"), &OpenCode, "filePath");
}

#[test]
fn rules_reach_the_model_and_a_failed_call_is_masked() {
    let user = User::new();
    user.succeeds(&["install", "opencode", "--mcp"]);
    scenarios::rules_at_each_moment(&user);
    let _port = user.add_ssh_host();
    let mut chat = Conversation::start(&OpenCode, &user.sandbox, "hello");
    assert!(scenarios::ssh_tools_are_offered(&mut chat));
    scenarios::rules_reach_the_model(&user, &mut chat);

    // The error for a missing file lists the files with names like it.
    user.sandbox.write(format!("token ghp_{TOKEN}"), "");
    let error = chat.call("read", json!({"filePath": user.sandbox.project().join("token")}));
    assert_has(&error, "[REDACTED");
    assert_has(&chat.shell("echo later"), "later");
    assert!(!chat.model_saw(TOKEN));
    assert_eq!(chat.finish().code, Some(0));
}

#[test]
fn a_blocked_message_is_not_sent() {
    let user = User::of("opencode");
    assert_eq!(scenarios::blocked_message(&user, &OpenCode).code, Some(1));
    assert_has(&user.succeeds(&["trace"]), "no-hello");
}
