use std::path::Path;

use handrail_core::{Dialect, FileChange, ShellCall, Stage, Tool};
use handrail_hosts::{Host, Mechanism, Message};
use serde_json::{Value, json};

use crate::{decode, host};

fn tool(host: Host, name: &str, arguments: Value) -> Tool {
    host.tool_call(None, name.into(), arguments, Some(Path::new("/app"))).tool
}

fn stage(host: Host, payload: &Value) -> Stage {
    decode(host, payload).event.stage
}

#[test]
fn a_shell_call_has_its_own_folder_timeout_and_background_flag() {
    let cases = [
        (host("claude"), "Bash", json!({"timeout": 4000}), "/app", true, false),
        (
            host("claude"),
            "Bash",
            json!({"timeout": 0, "run_in_background": "true"}),
            "/app",
            false,
            true,
        ),
        (host("claude"), "Monitor", json!({}), "/app", false, true),
        (
            host("codex"),
            "Bash",
            json!({"timeout": 5, "run_in_background": true}),
            "/app",
            false,
            false,
        ),
        (
            host("gemini"),
            "run_shell_command",
            json!({"dir_path": "web", "is_background": true}),
            "/app/web",
            false,
            true,
        ),
        (
            host("opencode"),
            "bash",
            json!({"workdir": "/srv", "timeout": null}),
            "/srv",
            false,
            false,
        ),
    ];
    for (host, name, mut arguments, cwd, timeout, background) in cases {
        arguments["command"] = "ls".into();
        let (command, cwd, traits) = ("ls".into(), Some(cwd.into()), host.shell_traits());
        // On Windows, only these hosts have a tool for bash. OpenCode's follows `SHELL`, once it is decoded.
        let is_bash = cfg!(unix) || matches!(host.name(), "claude" | "dsh" | "pi" | "opencode");
        let dialect = if is_bash { Dialect::Bash } else { Dialect::PowerShell };
        let expected = ShellCall {
            command,
            dialect,
            cwd,
            timeout,
            background,
            traits,
            ..ShellCall::default()
        };
        assert_eq!(tool(host, name, arguments), Tool::Shell(expected), "{host}");
    }
}

#[test]
fn an_edit_is_the_same_in_every_spelling() {
    let patch = "*** Begin Patch\n*** Update File: a\n@@\n-old\n+new\n*** End Patch";
    let calls = [
        (
            host("claude"),
            "Edit",
            json!({"file_path": "a", "old_string": "old\n", "new_string": "new\n"}),
        ),
        (host("codex"), "apply_patch", json!({"command": patch})),
        (
            host("dsh"),
            "str_replace_editor",
            json!({"command": "str_replace", "path": "a", "old_str": "old\n", "new_str": "new\n"}),
        ),
        (
            host("pi"),
            "edit",
            json!({"path": "a", "edits": [{"oldText": "old\n", "newText": "new\n"}]}),
        ),
        (
            host("opencode"),
            "edit",
            json!({"filePath": "a", "oldString": "old\n", "newString": "new\n"}),
        ),
    ];
    let change = FileChange {
        path: "a".into(),
        added: "new\n".into(),
        removed: "old\n".into(),
        deletes: false,
    };
    for (host, name, arguments) in calls {
        assert_eq!(tool(host, name, arguments), Tool::Edit(vec![change.clone()]), "{host}");
    }
}

#[test]
fn a_call_that_the_host_will_reject_is_left_to_it() {
    for arguments in [json!({}), json!({"command": 1}), json!("ls"), json!([])] {
        assert_eq!(tool(host("claude"), "Bash", arguments), Tool::Other);
    }
}

#[test]
fn an_mcp_tool_has_its_server() {
    let expected = Tool::Mcp { server: "my_lab".into(), tool: "ssh_exec".into() };
    assert_eq!(tool(host("claude"), "mcp__my_lab__ssh_exec", json!({})), expected);
    let payload = json!({
        "hook_event_name": "BeforeTool", "tool_name": "mcp_my_lab_ssh_exec", "tool_input": {},
        "mcp_context": {"server_name": "my_lab", "tool_name": "ssh_exec"},
    });
    assert!(matches!(stage(host("gemini"), &payload), Stage::Call(call) if call.tool == expected));
}

#[test]
fn a_results_text_leaves_out_what_differs_between_equal_results() {
    let gemini = |text: &str| json!({"llmContent": format!("<untrusted_context>\n{text}\nProcess Group PGID: 58\n</untrusted_context>")});
    let cases = [
        (
            host("claude"),
            "Bash",
            json!({"stdout": "out", "stderr": "err", "backgroundTaskId": "b1"}),
            "out\nerr",
            false,
        ),
        (
            host("claude"),
            "Read",
            json!({"type": "text", "file": {"content": "text"}}),
            "text",
            false,
        ),
        (
            host("claude"),
            "Agent",
            json!({"content": [{"text": "done"}], "totalDurationMs": 9}),
            "done",
            false,
        ),
        (
            host("codex"),
            "apply_patch",
            json!("Exit code: 0\nWall time: 1 seconds\nOutput:\nA a"),
            "A a",
            false,
        ),
        (
            host("codex"),
            "mcp__lab__run",
            json!({"content": [{"text": "no"}], "isError": true}),
            "no",
            true,
        ),
        (
            host("gemini"),
            "run_shell_command",
            gemini("Output: Exit Code: 1\nfine"),
            "Exit Code: 1\nfine",
            false,
        ),
        (
            host("gemini"),
            "run_shell_command",
            gemini("Output: no\nExit Code: 3"),
            "no\nExit Code: 3",
            true,
        ),
        (host("gemini"), "read_file", json!({"llmContent": "gone", "error": {}}), "gone", true),
    ];
    for (host, name, response, text, failed) in cases {
        let payload = json!({
            "hook_event_name": host.hook_event(handrail_hosts::Moment::Result), "tool_name": name,
            "tool_input": {"command": "x", "file_path": "a"}, "tool_response": response,
        });
        let Stage::Result(_, result) = stage(host, &payload) else { panic!("{payload}") };
        assert_eq!((result.text.as_str(), result.failed), (text, failed), "{payload}");
    }
}

#[test]
fn what_hooks_put_before_a_prompt_is_not_part_of_it() {
    let payload = json!({"hook_event_name": "BeforeAgent", "prompt": "<hook_context>a</hook_context>\n\nhello"});
    assert_eq!(
        stage(host("gemini"), &payload),
        Stage::Input { text: "hello".into(), from_person: true }
    );
}

#[test]
fn no_damage_to_an_event_makes_an_adapter_panic() {
    let mut random = fastrand::Rng::with_seed(1);
    let junk = [
        json!(null),
        json!(1),
        json!("é"),
        json!([[]]),
        json!({"text": {}, "file": 1, "llmContent": []}),
    ];
    let fields = ["tool_input", "tool_response", "error", "mcp_context", "source", "prompt", "cwd"];
    for host in Host::ALL.iter().filter(|host| host.profile().mechanism == Mechanism::Command) {
        for _ in 0..3000 {
            let (name, tool) = (
                random.choice(host.hook_events().collect::<Vec<_>>()),
                random.choice(host.profile().tools),
            );
            let mut payload = json!({
                "hook_event_name": name, "tool_name": tool.map(|(name, _)| name), "prompt": "p",
                "tool_input": {"command": "x", "file_path": "a", "edits": random.choice(&junk)},
                "tool_response": random.choice(&junk),
            });
            payload[random.choice(fields).unwrap()] = random.choice(&junk).unwrap().clone();
            let bytes = payload.to_string().into_bytes();
            let cut = &bytes[..random.usize(..bytes.len())];
            assert!(host.decode(cut).is_err());
            if name == host.hook_event(handrail_hosts::Moment::Call) {
                assert!(format!("{:?}", host.refuse(cut, "broken")).contains("broken"));
            }
            if let Ok(Message::Guarded(sent)) = host.decode(&bytes) {
                let block = handrail_core::Decision {
                    action: Some(handrail_core::Action::Block),
                    ..Default::default()
                };
                assert!(!format!("{:?}", sent.reply(block)).contains("allow"));
            }
        }
    }
}
