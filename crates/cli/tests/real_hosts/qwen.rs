//! In the real Qwen Code.

use serde_json::json;
use test_agents::{Conversation, Qwen, scenarios};

use crate::{common, user, user_with_awkward_path};

#[test]
fn every_protection_holds() {
    let user = user_with_awkward_path().of("qwen");
    let reads = |log: &str| scenarios::usual_reads("read_file", json!({"file_path": log}));
    scenarios::every_protection_holds(&user, &Qwen, reads);
}

#[test]
fn a_rule_works_at_each_moment() {
    let user = user().of("qwen");
    scenarios::rules_at_each_moment(&user);
    let mut chat = Conversation::start(&Qwen, &user.sandbox, "hello");
    scenarios::rules_reach_the_model(&user, &mut chat);
    scenarios::the_turn_continues_once(&mut chat);
}

#[test]
fn a_blocked_message_never_reaches_the_model() {
    common::blocked_message(&user().of("qwen"), &Qwen);
}

#[test]
fn the_ssh_server_answers() {
    common::the_ssh_server_answers("qwen", &Qwen);
}
