//! What `handrail install` offers to import, asked in a real terminal.

use serde_json::json;
use test_agents::{Terminal, User, assert_has};

use crate::HANDRAIL;

#[test]
fn pi_jev_guards_rules_and_key_are_imported_on_a_yes() {
    let user = User::new(HANDRAIL);
    let rule = json!({"id": "no-ship", "when": "tool_call", "match": {"contains": "ship"}, "action": "block", "message": "No."});
    user.write(".pi/agent/jev-guard.json", &json!({"version": 1, "rules": [rule]}).to_string());
    user.write(".pi/agent/jev-guard/auth.json", r#"{"version": 1, "apiKey": "made-up-key"}"#);
    assert_has(&user.succeeds(&["install", "pi"]), "handrail config import");
    assert!(!user.config_path().exists());
    assert_has(&user.succeeds(&["status", "--short"]), "local only");

    let script = r#""$0" install pi; read -r _"#;
    let terminal = Terminal::start(user.sandbox.command("sh").args(["-c", script, HANDRAIL]));
    for question in ["jev-guard.json?", "saved key?"] {
        terminal.wait_for(question);
        terminal.write("y\n");
    }
    terminal.wait_for("Imported the key.");
    assert_has(&user.succeeds(&["rules"]), "no-ship");
    assert_has(&user.succeeds(&["status", "--short"]), "judge on");
    assert!(!user.succeeds(&["install", "pi"]).contains("pi-jev-guard"));
}

#[test]
fn what_is_saved_in_the_config_while_a_question_waits_is_kept() {
    let user = User::new(HANDRAIL);
    user.write(".pi/agent/jev-guard.json", r#"{"version": 1, "mode": "observe"}"#);
    user.write(".ssh/config", "Host web\n");
    let script = r#""$0" install pi --mcp; read -r _"#;
    let terminal = Terminal::start(user.sandbox.command("sh").args(["-c", script, HANDRAIL]));
    for (question, answer, key) in
        [("jev-guard.json?", "y\n", "budget.maxCalls"), ("for none:", "web\n", "repeat.threshold")]
    {
        terminal.wait_for(question);
        user.succeeds(&["config", "set", key, "77"]);
        terminal.write(answer);
    }
    terminal.wait_for("Added web");
    let config = user.succeeds(&["config", "show"]);
    for setting in ["maxCalls = 77", "threshold = 77", "observe", r#"host = "web""#] {
        assert_has(&config, setting);
    }
}
