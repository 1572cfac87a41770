use serde_json::json;
use test_agents::plugin::OpenCode;
use test_agents::scenarios::{self, TOKEN};
use test_agents::{Conversation, User, assert_has};

use crate::common::{self, HANDRAIL};

#[test]
fn every_protection_holds() {
    common::every_protection_holds(&User::new(HANDRAIL).of("opencode"), &OpenCode, "filePath");
}

#[test]
fn rules_reach_the_model_and_a_failed_call_is_masked() {
    let user = User::new(HANDRAIL);
    user.succeeds(&["install", "opencode", "--mcp"]);
    scenarios::rules_at_each_moment(&user);
    let _port = common::add_ssh_host(&user);
    let mut chat = Conversation::start(&OpenCode, &user.sandbox, "hello");
    assert!(common::ssh_tools_are_offered(&mut chat));
    scenarios::rules_reach_the_model(&user, &mut chat);

    // The error for a missing file lists the files with names like it.
    user.sandbox.write(format!("token ghp_{TOKEN}"), "");
    let error = chat.call("read", json!({"filePath": user.sandbox.project().join("token")}));
    assert_has(&error, "[REDACTED");
    assert_has(&chat.shell("echo later"), "later");
    assert!(!chat.was_sent(TOKEN));
    assert_eq!(chat.finish().code, Some(0));
}

#[test]
fn a_blocked_message_is_not_sent() {
    let user = User::new(HANDRAIL).of("opencode");
    assert_eq!(common::blocked_message(&user, &OpenCode).code, Some(1));
    assert_has(&user.succeeds(&["trace"]), "no-hello");
}
