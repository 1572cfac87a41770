//! In the real Grok Build.

use serde_json::json;
use test_agents::{Conversation, Grok, assert_has, scenarios};

use crate::{common, user, user_with_awkward_path};

#[test]
fn every_protection_holds() {
    let user = user_with_awkward_path().of("grok");
    let reads = |log: &str| scenarios::usual_reads("read_file", json!({"target_file": log}));
    scenarios::every_protection_holds(&user, &Grok, reads);
}

#[test]
fn a_rule_works_at_each_moment() {
    let user = user().of("grok");
    scenarios::rules_at_each_moment(&user);
    let mut chat = Conversation::start(&Grok, &user.sandbox, "hello");
    scenarios::rules_reach_the_model(&user, &mut chat);
    scenarios::the_turn_continues_once(&mut chat);
}

#[test]
fn a_blocked_message_never_reaches_the_model() {
    common::blocked_message(&user().of("grok"), &Grok);
}

#[test]
fn the_ssh_server_answers() {
    common::the_ssh_server_answers("grok", &Grok);
}

#[test]
fn a_call_that_also_comes_through_claude_codes_hooks_counts_once() {
    common::a_call_that_comes_twice_counts_once(&user().of("grok").of("claude"), &Grok);
}

#[test]
fn claude_codes_hooks_are_answered_in_its_terms() {
    let user = user().of("claude");
    let reads =
        |_: &str| scenarios::usual_reads("grep", json!({"pattern": ".", "path": "build.log"}));
    scenarios::every_protection_holds(&user, &Grok, reads);
    assert_has(&user.succeeds(&["trace"]), "grok");
}
