//! In the real Gemini CLI.

use serde_json::json;
use test_agents::{Conversation, Driver, Gemini, Model, Terminal, assert_has, scenarios};

use crate::{user, user_with_awkward_path};

#[test]
fn every_protection_holds() {
    let user = user_with_awkward_path();
    user.write(".gemini/settings.json", "// Mine.\r\n{\r\n}\r\n");
    let user = user.of("gemini");
    let reads = |log: &str| scenarios::usual_reads("read_file", json!({"file_path": log}));
    let mut chat = scenarios::every_protection_holds(&user, &Gemini, reads);
    scenarios::the_turn_is_ended(&user, &mut chat);
}

#[test]
fn a_rule_works_at_each_moment() {
    let user = user().of("gemini");
    scenarios::rules_at_each_moment(&user);
    let mut chat = Conversation::start(&Gemini, &user.sandbox, "hello");
    scenarios::rules_reach_the_model(&user, &mut chat);
    scenarios::the_turn_continues_once(&mut chat);
}

#[test]
fn the_ssh_server_gets_a_variable_that_the_host_would_hide() {
    let (user, model) = (user(), Model::start());
    user.configure("[ssh.hosts.staging]\nhost = '127.0.0.1'\nusername = '${AUTH_USER}'");
    user.succeeds(&["install", "gemini", "--mcp"]);
    let mut command = Gemini.command(&user.sandbox, &model.url(), "hello");
    let mut chat = Conversation::spawn(&Gemini, model, command.env("AUTH_USER", "deployer"));
    assert_has(&chat.mcp("handrail", "list-servers", json!({})), "deployer");
    assert!(chat.model_saw("handrail-ssh"));
}

#[test]
fn a_folder_that_is_not_trusted_is_guarded_too() {
    let (user, model) = (user(), Model::start());
    let settings = json!({"security": {"auth": {"selectedType": "gemini-api-key"}}, "privacy": {"usageStatisticsEnabled": false}, "general": {"enableAutoUpdate": false}, "tools": {"useRipgrep": false}});
    user.write(".gemini/settings.json", &settings.to_string());
    let trust = json!({user.sandbox.project().to_string_lossy(): "DO_NOT_TRUST"});
    user.write(".gemini/trustedFolders.json", &trust.to_string());
    let user = user.of("gemini");
    let log = scenarios::plant_secrets(&user);

    // A headless run would refuse to start there.
    let _terminal = Terminal::start(
        Gemini::program(&user.sandbox, &model.url()).args(["--prompt-interactive", "hello"]),
    );
    let mut chat = Conversation::attach(&Gemini, model);
    assert_has(&chat.call("read_file", json!({"file_path": log})), "[REDACTED");
    assert!(!chat.was_sent(scenarios::TOKEN));
}
