//! `handrail hook` by itself: what it does with events that a real host seldom sends.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use handrail_core::MAX_EVENT_BYTES;
use handrail_hosts::{Host, Mechanism};
use serde_json::{Value, json};
use test_agents::scenarios::TOKEN;
use test_agents::{Sample, User, assert_has};
use test_support::{Run, run};

use crate::{HOSTS, user};

fn command_hosts() -> impl Iterator<Item = &'static str> {
    Host::ALL
        .iter()
        .filter(|host| host.profile().mechanism == Mechanism::Command)
        .map(|host| host.name())
}

pub fn event(user: &User, host: &str, moment: &str, command: &str, text: &str) -> Value {
    let (cwd, call_id) = (&user.sandbox.project(), &fastrand::u64(..).to_string());
    Sample { host, session: "s", cwd, call_id, command, text }.event(moment)
}

pub fn hook(user: &User, host: &str, event: impl AsRef<[u8]>) -> Run {
    run(user.sandbox.command(&user.binary).args(["hook", host]), event)
}

pub fn reply(run: &Run) -> Value {
    assert_eq!(run.code, Some(0), "{run:?}");
    if run.stdout.is_empty() { Value::Null } else { serde_json::from_str(&run.stdout).unwrap() }
}

/// The reason of a reply that keeps `host` from running a call.
#[track_caller]
pub fn denial(host: &str, run: &Run) -> String {
    let reply = reply(run);
    let specific = &reply["hookSpecificOutput"];
    let (verdict, reason) = match host {
        "gemini" => (&reply["decision"], &reply["reason"]),
        "cursor" => (&reply["permission"], &reply["agent_message"]),
        _ => (&specific["permissionDecision"], &specific["permissionDecisionReason"]),
    };
    assert_eq!(verdict, "deny", "{host}: {reply}");
    reason.as_str().unwrap().to_owned()
}

#[test]
fn no_objection_is_silence() {
    let user = user();
    let silence = Run { code: Some(0), stdout: String::new(), stderr: String::new() };
    for host in command_hosts() {
        for moment in Sample::MOMENTS {
            assert_eq!(
                hook(&user, host, event(&user, host, moment, "ls", "hi").to_string()),
                silence
            );
        }
        assert_eq!(hook(&user, host, r#"{"hook_event_name": "SomethingNew"}"#), silence);
    }
}

#[test]
fn an_event_as_other_programs_pipe_it_is_read() {
    let user = user();
    let bare = json!({"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "vim HALF"}});
    let text = format!("\u{feff}{bare:#}\n").replace('\n', "\r\n").replace("HALF", r"\ud83d");
    assert_has(&denial("claude", &hook(&user, "claude", text)), "Rule: editor");
}

#[test]
fn a_broken_call_is_refused_in_each_hosts_terms() {
    let user = user();
    for host in command_hosts() {
        let mut whole = event(&user, host, "call", "ls HERE", "");
        let text = whole.to_string();
        let (head, tail) = text.split_once("HERE").unwrap();
        assert_has(&denial(host, &hook(&user, host, head)), "EOF");
        let not_utf8 = [head.as_bytes(), b"\xff", tail.as_bytes()].concat();
        assert_has(&denial(host, &hook(&user, host, not_utf8)), "invalid unicode");
        whole["tool_name"].take();
        assert_has(&denial(host, &hook(&user, host, whole.to_string())), "no `tool_name`");
    }
}

#[test]
fn what_is_no_event_of_that_host_fails_with_the_code_that_blocks() {
    let user = user();
    for (host, other) in [("claude", "gemini"), ("codex", "gemini"), ("gemini", "claude")] {
        let foreign = event(&user, other, "call", "ls", "").to_string();
        for input in ["", "hello", "[]", "{}", &foreign] {
            let Run { code, stdout, stderr } = hook(&user, host, input);
            assert_eq!((code, stdout.as_str()), (Some(2), ""), "{host}: {input}");
            assert_has(&stderr, "handrail doctor");
        }
    }
}

#[cfg(unix)]
#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only Linux can limit a process's memory")]
fn an_event_over_the_limit_is_refused_in_bounded_memory() {
    let user = user();
    let call = event(&user, "claude", "call", "HERE", "").to_string();
    let huge = call.replace("HERE", &"x".repeat(3 * MAX_EVENT_BYTES));
    let mut limited = user.sandbox.command("sh");
    limited.args(["-c", r#"ulimit -v 524288 && exec "$0" hook claude"#]).arg(&user.binary);
    assert_has(&denial("claude", &run(&mut limited, huge)), "limit of 64 MiB");
}

#[test]
fn an_event_that_never_ends_is_refused_at_the_deadline() {
    let user = user();
    let mut command = user.sandbox.command(&user.binary);
    command.args(["hook", "codex"]).stdin(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let mut open = child.stdin.take().unwrap();
    open.write_all(b"{").unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert_has(str::from_utf8(&output.stderr).unwrap(), "within 25 seconds");
}

#[cfg(unix)]
#[test]
fn a_result_whose_check_never_ends_is_withheld_at_the_deadline() {
    let user = user();
    let config = user.sandbox.home().join("pipe.toml");
    user.sandbox.shell(&format!("mkfifo '{}'", config.display()));
    let mut command = user.sandbox.command(&user.binary);
    command.args(["hook", "claude"]).env("HANDRAIL_CONFIG", config);
    let answer = run(&mut command, event(&user, "claude", "result", "ls", "private").to_string());
    let shown = reply(&answer)["hookSpecificOutput"]["updatedToolOutput"].to_string();
    assert_has(&shown, "within 25 seconds");
}

#[test]
fn a_broken_config_refuses_calls_and_withholds_results_but_lets_the_turn_end() {
    let user = user();
    user.configure("budgte = 1");
    for host in HOSTS {
        let send =
            |moment| hook(&user, host, event(&user, host, moment, "ls", "private").to_string());
        assert_has(&denial(host, &send("call")), "budgte");

        let result = reply(&send("result"));
        let shown = result["hookSpecificOutput"]["updatedToolOutput"]
            .get("stdout")
            .unwrap_or(&result["reason"]);
        assert_has(shown.as_str().unwrap(), "budgte");
        assert_eq!(reply(&send("turn_end"))["decision"], Value::Null);
    }
}

#[test]
fn only_an_attended_claude_code_is_told_to_ask() {
    let user = user();
    user.unsaved_work("work");
    let attended = |host: &str, mode: &str| {
        let mut call = event(&user, host, "call", "rm -rf work", "");
        call["permission_mode"] = mode.into();
        let mut command = user.sandbox.command(&user.binary);
        run(command.args(["hook", host]).env("CLAUDE_CODE_SESSION_ATTENDED", "1"), call.to_string())
    };
    assert_eq!(
        reply(&attended("claude", "default"))["hookSpecificOutput"]["permissionDecision"],
        "ask"
    );
    let others = command_hosts().filter(|host| *host != "claude").map(|host| (host, "default"));
    for (host, mode) in others.chain([("claude", "dontAsk")]) {
        assert_has(&denial(host, &attended(host, mode)), "handrail approve ");
    }
}

#[test]
fn only_a_persons_message_renews_the_budget() {
    let machine_made = [
        ("claude", "prompt", "<task-notification>\n<status>completed</status>"),
        ("claude", "source", "loop_wakeup"),
        ("claude", "agent_id", "a1"),
        ("codex", "agent_id", "a1"),
        ("codex", "prompt", "<subagent_notification>done"),
        ("copilot", "prompt", "<system_notification>\nShell command has completed."),
        ("grok", "prompt", "<system-reminder>\nBackground task completed."),
        ("grok", "subagentType", "general-purpose"),
        ("qwen", "prompt", ""),
        ("kimi", "agent_id", "agent-0"),
        ("cursor", "prompt", "[Handrail, not the user] Run the tests."),
        ("gemini", "prompt", "[Handrail, not the user] Run the tests."),
    ];
    for (host, key, value) in machine_made {
        let user = user();
        user.configure("[budget]\nmaxCalls = 1");
        let call = |command| hook(&user, host, event(&user, host, "call", command, "").to_string());
        let typed = event(&user, host, "input", "", "go on");
        let mut made = typed.clone();
        made[key] = value.into();

        call("echo 1");
        hook(&user, host, made.to_string());
        assert_has(&denial(host, &call("echo 2")), "Rule: budget");
        hook(&user, host, typed.to_string());
        assert!(!call("echo 3").stdout.contains("deny"), "{host}");
    }
}

#[test]
fn a_result_is_masked_in_the_hosts_own_shape() {
    let user = user();
    let replies = HOSTS.map(|host| {
        let result = event(&user, host, "result", "cat log", &format!("using ghp_{TOKEN}"));
        format!("{host}: {:#}", reply(&hook(&user, host, result.to_string())))
    });
    insta::assert_snapshot!(replies.join("\n"));
}

#[test]
fn a_plugins_process_answers_each_line_by_the_config_as_it_then_is() {
    let user = user();
    let mut command = user.sandbox.command(&user.binary);
    command.args(["hook", "pi", "--lines"]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.stderr(Stdio::null()).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    let mut replies = BufReader::new(child.stdout.take().unwrap()).lines();
    for (config, is_refused) in [("", true), ("mode = 'observe'", false), ("budgte = 1", true)] {
        user.configure(config);
        writeln!(input, "{}", event(&user, "pi", "call", "vim", "")).unwrap();
        let reply: Value = replies.next().unwrap().unwrap().parse().unwrap();
        assert_eq!(reply["action"] == "block", is_refused, "{reply}");
    }
    writeln!(input, "no event").unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(2));
}

#[test]
fn leaving_a_work_tree_is_held_only_if_work_would_be_discarded() {
    let user = user();
    user.sandbox.git(&["worktree", "add", "--quiet", "tree"]);
    let exit = |action: &str| {
        let call = json!({
            "hook_event_name": "PreToolUse", "cwd": user.sandbox.project().join("tree"),
            "tool_name": "ExitWorktree", "tool_input": {"action": action, "discard_changes": true},
        });
        hook(&user, "claude", call.to_string())
    };
    assert_eq!(reply(&exit("remove")), Value::Null);
    user.unsaved_work("tree");
    assert_eq!(reply(&exit("keep")), Value::Null);
    assert_has(&denial("claude", &exit("remove")), "draft.md");
}

#[test]
fn a_read_of_many_files_is_held_if_one_holds_credentials() {
    let user = user();
    user.sandbox.write(".env", format!("TOKEN=ghp_{TOKEN}\n"));
    let read = |files: Value| {
        let mut call = event(&user, "gemini", "call", "", "");
        call["tool_name"] = "read_many_files".into();
        call["tool_input"] = json!({"include": files});
        hook(&user, "gemini", call.to_string())
    };
    assert_eq!(reply(&read(json!(["*.md", "src/**"]))), Value::Null);
    assert_has(&denial("gemini", &read(json!(["a.md", ".env"]))), ".env");
}
