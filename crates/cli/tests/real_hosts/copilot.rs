//! In the real Copilot CLI.

use serde_json::json;
use test_agents::{Conversation, Copilot, assert_has, scenarios};

use crate::{common, user, user_with_awkward_path};

#[test]
fn every_protection_holds() {
    let user = user_with_awkward_path().of("copilot");
    let reads = |log: &str| scenarios::usual_reads("view", json!({"path": log}));
    scenarios::every_protection_holds(&user, &Copilot, reads);
}

#[test]
fn a_rule_works_at_each_moment() {
    let user = user().of("copilot");
    scenarios::rules_at_each_moment(&user);
    let mut chat = Conversation::start(&Copilot, &user.sandbox, "hello");
    scenarios::rules_reach_the_model(&user, &mut chat);
    scenarios::the_turn_continues_once(&mut chat);
}

#[test]
fn a_blocked_message_never_reaches_the_model() {
    common::blocked_message(&user().of("copilot"), &Copilot);
}

#[test]
fn the_ssh_server_answers() {
    common::the_ssh_server_answers("copilot", &Copilot);
}

#[test]
fn a_call_that_also_comes_through_a_projects_claude_code_hooks_counts_once() {
    let user = user().of("copilot").of("claude");
    user.sandbox.write(".claude/settings.json", user.read(".claude/settings.json"));
    common::a_call_that_comes_twice_counts_once(&user, &Copilot);
}

#[test]
fn claude_codes_hooks_in_a_project_are_answered_in_its_terms() {
    let user = user().of("claude");
    user.sandbox.write(".claude/settings.json", user.read(".claude/settings.json"));
    let reads = |log: &str| scenarios::usual_reads("view", json!({"path": log}));
    scenarios::every_protection_holds(&user, &Copilot, reads);
    assert_has(&user.succeeds(&["trace"]), "copilot");
}
