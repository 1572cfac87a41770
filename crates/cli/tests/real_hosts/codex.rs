//! In the real Codex, which is never told to skip its check of the hooks' trust.

use std::fs;

use serde_json::{Value, json};
use test_agents::{Codex, Conversation, Model, Step, Terminal, assert_has, scenarios};

use crate::{user, user_with_awkward_path};

/// What Codex records when the user trusts the hook `touch theirs-ran`.
const THEIR_HASH: &str = "fb85327bff4620537e445d84b45c9bc1e054aa51c4f15eb04bd381fc6199b502";

fn every_protection_holds(codex: Codex) {
    let user = user_with_awkward_path().of("codex");
    let reads = |_: &str| {
        ["cat build.log", "cat build.log; exit 3", "cat build.log >&2"]
            .map(|it| Step::Shell(it.into()))
    };
    let mut chat = scenarios::every_protection_holds(&user, &codex, reads);

    // No hook can end its turn, so each further call is refused.
    for attempt in 1..5 {
        assert_has(&chat.shell(&format!("touch over {attempt}")), "Rule: budget");
    }
    assert!(!user.sandbox.project().join("over").exists());
    assert_eq!(chat.finish().code, Some(0));
}

#[test]
fn every_protection_holds_in_direct_calls() {
    every_protection_holds(Codex::Direct);
}

#[test]
fn every_protection_holds_in_code_mode() {
    every_protection_holds(Codex::CodeMode);
}

#[test]
fn a_rule_works_at_each_moment_and_patches_are_read() {
    let user = user().of("codex");
    scenarios::rules_at_each_moment(&user);
    let mut chat = Conversation::start(&Codex::Direct, &user.sandbox, "hello");
    scenarios::rules_reach_the_model(&user, &mut chat);

    let settings = user.sandbox.write("app.conf", "token = key\n");
    let patch = "*** Begin Patch\n*** Update File: app.conf\n@@\n-token = key\n+token = [REDACTED:credential]\n*** End Patch\n";
    assert_has(&chat.call("apply_patch", json!(patch)), "Handrail refused");
    assert_eq!(fs::read_to_string(settings).unwrap(), "token = key\n");
    scenarios::the_turn_continues_once(&mut chat);
}

#[test]
fn the_user_is_told_of_a_secret_that_an_unsupervised_running_command_showed() {
    let (user, model) = (user().of("codex"), Model::start());
    user.configure("[builtins]\nsupervise = false");
    scenarios::plant_secrets(&user);
    let terminal = Terminal::start(&Codex::interactive(&user.sandbox, &model.url(), "hello"));
    let mut chat = Conversation::attach(&Codex::CodeMode, model);

    assert_has(&chat.shell("cat build.log"), "[REDACTED");
    let running = json!({"cmd": "cat build.log; sleep 60", "login": false, "yield_time_ms": 5000});
    assert_has(&chat.call("exec_command", running), scenarios::TOKEN);
    chat.send(&Step::Say("done".into()));
    terminal.wait_for("a secret reached the model unmasked, in 1 place");
}

#[test]
fn a_hook_added_after_ours_stays_trusted_when_ours_are_gone() {
    let user = user().of("codex");
    let mut hooks: Value = serde_json::from_str(&user.read(".codex/hooks.json")).unwrap();
    let theirs = json!({"hooks": [{"type": "command", "command": "touch theirs-ran"}]});
    hooks["hooks"]["PreToolUse"].as_array_mut().unwrap().push(theirs);
    user.write(".codex/hooks.json", &hooks.to_string());
    let key = format!("{}:pre_tool_use:1:0", user.home(".codex/hooks.json").display());
    let trust = format!("[hooks.state.'{key}']\ntrusted_hash = 'sha256:{THEIR_HASH}'\n");
    user.write(".codex/config.toml", &(user.read(".codex/config.toml") + &trust));

    user.succeeds(&["uninstall", "codex"]);
    let mut chat = Conversation::start(&Codex::Direct, &user.sandbox, "hello");
    assert_has(&chat.shell("echo hi"), "hi");
    assert!(user.sandbox.project().join("theirs-ran").exists());
}

#[test]
fn the_ssh_server_and_its_skill_are_installed() {
    let user = user();
    user.configure("[ssh.hosts.staging]\nhost = '127.0.0.1'\nusername = '${MOCK_KEY}'");
    user.succeeds(&["install", "codex", "--mcp"]);
    let mut chat = Conversation::start(&Codex::Direct, &user.sandbox, "hello");
    assert_has(&chat.mcp("handrail", "list-servers", json!({})), "dummy");
    assert!(chat.model_saw("handrail-ssh"));
}
