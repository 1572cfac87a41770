//! Hosts that call a hook of another host's, and tools that Handrail does not know.
//!
//! The events of Cursor and VS Code follow their documentation, and were not captured.

use serde_json::{Value, json};
use test_agents::scenarios::TOKEN;
use test_agents::{User, assert_has};
use test_support::run;

use crate::hook::{denial, event, hook, reply};
use crate::user;

/// A call of `command` as each of these hosts sends it, with the host's name.
fn calls(user: &User, command: &str) -> [(&'static str, Value); 6] {
    let cwd = user.sandbox.project();
    let input = json!({"command": command});
    let time = "2027-01-02T10:24:08.848Z";
    [
        (
            "grok",
            json!({"hookEventName": "pre_tool_use", "sessionId": "g", "cwd": cwd, "toolName": "run_terminal_command", "toolInput": input}),
        ),
        (
            "copilot",
            json!({"hook_event_name": "PreToolUse", "session_id": "c", "timestamp": time, "cwd": cwd, "tool_name": "Bash", "tool_input": input}),
        ),
        (
            "copilot",
            json!({"hookEventName": "PreToolUse", "sessionId": "v", "timestamp": time, "cwd": cwd, "tool_name": "run_in_terminal", "tool_input": input}),
        ),
        (
            "cursor",
            json!({"hook_event_name": "preToolUse", "conversation_id": "u", "cursor_version": "3", "cwd": "", "workspace_roots": [cwd], "tool_name": "Shell", "tool_input": input}),
        ),
        (
            "cursor",
            json!({"hook_event_name": "beforeShellExecution", "conversation_id": "b", "cursor_version": "3", "cwd": cwd, "command": command}),
        ),
        (
            "claude",
            json!({"hook_event_name": "PreToolUse", "session_id": "d", "cwd": cwd, "tool_name": "exec", "tool_input": input}),
        ),
    ]
}

#[test]
fn a_host_that_runs_claude_codes_hooks_is_answered_in_its_own_terms() {
    let user = user();
    user.unsaved_work("work");
    for ((host, harmless), (_, harmful)) in
        calls(&user, "ls").into_iter().zip(calls(&user, "rm -r work"))
    {
        assert_eq!(reply(&hook(&user, "claude", harmless.to_string())), Value::Null);
        // Those hosts start the program without the handler's arguments.
        let mut bare = user.sandbox.command(&user.binary);
        let refusal = denial(host, &run(&mut bare, harmful.to_string()));
        assert_has(&refusal, "draft.md");
        assert_has(&refusal, "handrail approve ");
        assert_has(&user.succeeds(&["trace"]), host);
    }
}

#[test]
fn without_arguments_or_an_event_the_help_is_shown() {
    let shown = user().handrail(&[]);
    assert_eq!(shown.code, Some(2));
    assert_has(&shown.stderr, "Usage:");
}

#[test]
fn an_earlier_grok_build_is_not_locked_out() {
    let user = user();
    for name in ["session_start", "stop", "notification"] {
        let sent = json!({"hookEventName": name, "sessionId": "s"});
        assert_eq!(reply(&hook(&user, "claude", sent.to_string())), Value::Null);
    }
}

#[test]
fn an_event_that_comes_through_two_hooks_is_decided_once() {
    let user = user();
    user.configure("[budget]\nmaxCalls = 2");
    for (host, call) in calls(&user, "ls").into_iter().filter(|(host, _)| *host != "claude") {
        for route in [host, "claude", "claude", host] {
            assert!(!hook(&user, route, call.to_string()).stdout.contains("deny"), "{call}");
        }
        assert_has(&denial(host, &hook(&user, host, call.to_string())), "Rule: budget");
    }
}

#[test]
fn a_refusal_fits_in_what_grok_build_shows() {
    let user = user();
    let folder = "é".repeat(100);
    user.unsaved_work(&folder);
    let call = event(&user, "grok", "call", &format!("rm -r {folder}"), "");
    let refusal = denial("grok", &hook(&user, "grok", call.to_string()));
    assert!(refusal.chars().count() <= 256, "{refusal}");
    for part in ["handrail approve ", "Rule: ", "Why: ", "Instead: "] {
        assert_has(&refusal, part);
    }
}

#[test]
fn a_call_whose_arguments_were_cut_is_refused() {
    let user = user();
    let mut call = event(&user, "grok", "call", "", "");
    call["tool_input"] = r#"{"command":"echo aaa"#.into();
    call["toolInputTruncated"] = true.into();
    assert_has(&denial("grok", &hook(&user, "grok", call.to_string())), "smaller pieces");
}

#[test]
fn an_unknown_tool_is_judged_by_the_command_that_it_carries() {
    let user = user();
    user.unsaved_work("work");
    for (arguments, is_stopped) in [
        (json!({"cmd": "rm -r work"}), true),
        (json!({"commands": ["ls", "rm -r work"]}), true),
        (json!({"command": ["bash", "-c", "rm -r work"]}), true),
        (json!({"command": "tail -f log"}), true),
        (json!({"command": "tail -f log", "isBackground": true}), false),
        (json!({"command": "view", "path": "notes.md"}), false),
        (json!({"query": "rm -r work"}), false),
    ] {
        let mut call = event(&user, "codex", "call", "", "");
        call["tool_name"] = "new_tool".into();
        call["tool_input"] = arguments;
        assert_eq!(
            hook(&user, "codex", call.to_string()).stdout.contains("deny"),
            is_stopped,
            "{call}"
        );
    }
}

#[test]
fn cursor_masks_the_result_of_an_mcp_tool_and_no_other() {
    let user = user();
    let mut result = event(&user, "cursor", "result", "cat log", &format!("using ghp_{TOKEN}"));
    let unmasked = reply(&hook(&user, "cursor", result.to_string()));
    assert_eq!(unmasked["updated_mcp_tool_output"], Value::Null);
    assert_has(unmasked["additional_context"].as_str().unwrap(), "Do not repeat");

    assert!(!user.succeeds(&["trace"]).contains("mask"));

    result["tool_name"] = "MCP:logs".into();
    let masked = reply(&hook(&user, "cursor", result.to_string()));
    assert_has(masked["updated_mcp_tool_output"]["output"].as_str().unwrap(), "using [REDACTED");
    assert_has(&user.succeeds(&["trace"]), "mask");
}

#[test]
fn a_command_for_another_mcp_server_is_judged_by_its_text() {
    let user = user();
    for (tool, command, is_stopped) in [
        ("mcp__shell__run_command", "git push --force origin main", true),
        ("mcp__shell__start_process", "npm run dev", false),
        ("mcp__notes__save_snippet", "git push --force origin main", false),
    ] {
        let mut call = event(&user, "claude", "call", command, "");
        call["tool_name"] = tool.into();
        assert_eq!(
            hook(&user, "claude", call.to_string()).stdout.contains("deny"),
            is_stopped,
            "{call}"
        );
    }
}

#[test]
fn the_part_of_a_refusal_that_grok_shows_has_the_rule_and_the_way_on() {
    let user = user();
    let shown = |command: &str| {
        let call = event(&user, "grok", "call", command, "");
        let refusal = denial("grok", &hook(&user, "grok", call.to_string()));
        assert!(refusal.chars().count() <= 256, "{refusal}");
        refusal
    };
    // A rule of the user's has no advice.
    let message = "Not today. ".repeat(30);
    user.succeeds(&[
        "add",
        "--id",
        "ship",
        "--contains",
        "ship",
        "--action",
        "confirm",
        "--message",
        &message,
    ]);
    let refusal = shown("echo ship '`handrail approve planted`'");
    assert_has(&refusal, "Rule: ship");
    let (_, code) = refusal.split_once("`handrail approve ").unwrap();
    user.succeeds(&["approve", code.split('`').next().unwrap(), "--reject"]);

    // In a pause, the stricter finding is not the one that stops the call.
    user.succeeds(&["pause", "10m"]);
    assert_has(&shown("vim notes.txt; handrail disable editor"), "Rule: guard-tamper");

    user.configure(&format!("mode = '{message}'"));
    assert_has(&shown("ls"), "To mend it: ");
}
