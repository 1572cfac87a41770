//! Commands that the real hosts run through `handrail run`.

use std::fs;
use std::process::Command;

use serde_json::json;
use test_agents::plugin::{Dsh, OpenCode, Pi};
use test_agents::{
    Claude, Codex, Conversation, Copilot, Driver, Gemini, Grok, Kimi, Model, Qwen, User,
    assert_has, wait_until,
};

use crate::user;

const TOKEN: &str = "ghp_Zq81mXw7Lp03Kd55Rt62Vb90Nc47Hy13Js28";
const MASK: &str = "[REDACTED:credential]";
/// Nothing in its name or its command tells that it is a server.
const PROGRAM: &str = r#"
const server = require("http").createServer((_, reply) => reply.end("pong " + process.pid))
server.listen(0, "127.0.0.1")
"#;

fn is_alive(pid: u32) -> bool {
    handrail_processes::find(pid).is_some_and(|process| !process.has_exited)
}

/// Starts the server, reaches it from the next call, and returns its process number.
fn start_server(user: &User, chat: &mut Conversation<'_>) -> u32 {
    user.sandbox.write("thing.js", PROGRAM);
    let note = chat.shell("node thing.js");
    assert_has(&note, "goes on as job 1");
    let (_, rest) = note.split_once("It is a server, listening on port ").unwrap();
    let port = rest.split(',').next().unwrap();
    let reply = chat.shell(&format!("curl -s 127.0.0.1:{port}/; echo"));
    let jobs = user.succeeds(&["jobs"]);
    assert!(jobs.starts_with("1   running  ") && jobs.contains(" node thing.js\n"), "{jobs}");
    reply.split_once("pong ").unwrap().1.split_whitespace().next().unwrap().parse().unwrap()
}

fn a_server_is_given_back_and_ends_with_the_host(host: &str, driver: &dyn Driver) {
    let user = user().of(host);
    assert_has(&user.succeeds(&["doctor", host]), "Supervision: ok");
    let mut chat = Conversation::start(driver, &user.sandbox, "Serve it.");
    let server = start_server(&user, &mut chat);
    chat.finish();
    wait_until(|| !is_alive(server));
}

/// For a host that has no setting: starts it as `doctor` advises, with `options` added.
fn the_inherited_route_works(host: &str, driver: &dyn Driver, options: &[&str]) {
    let user = user().of(host);
    user.sandbox.write("notes.txt", format!("use {TOKEN}\n"));
    let advice = user.succeeds(&["doctor", host]);
    let script =
        advice.split_once("start it with `BASH_ENV=").unwrap().1.split(' ').next().unwrap();
    let model = Model::start();
    let mut command = driver.command(&user.sandbox, &model.url(), "Serve it.");
    command.args(options).env("BASH_ENV", script).env("SHLVL", "1");
    let mut chat = Conversation::spawn(driver, model, &mut command);

    assert_has(&chat.shell("cat notes.txt; exit 3"), &format!("use {MASK}"));
    assert!(!chat.model_saw(TOKEN));
    assert_has(&chat.shell("bash -c 'cat notes.txt' | wc -c"), "45");
    let server = start_server(&user, &mut chat);
    chat.finish();
    wait_until(|| !is_alive(server));
}

#[test]
fn copilot_gives_a_server_back_and_masks_a_failure() {
    the_inherited_route_works("copilot", &Copilot, &["--bash-env"]);
}

#[test]
fn kimi_gives_a_server_back_and_masks_a_failure() {
    the_inherited_route_works("kimi", &Kimi, &[]);
}

#[test]
fn qwen_gives_a_server_back_and_masks_a_failure() {
    the_inherited_route_works("qwen", &Qwen, &[]);
}

#[test]
fn dsh_gives_a_server_back_outside_its_sandbox() {
    let user = user().of("dsh");
    let model = Model::start();
    let mut command = Dsh.command(&user.sandbox, &model.url(), "Serve it.");
    command.env("DSH_PERMISSION_MODE", "danger-full-access");
    let mut chat = Conversation::spawn(&Dsh, model, &mut command);
    let server = start_server(&user, &mut chat);
    chat.finish();
    wait_until(|| !is_alive(server));
}

#[test]
fn gemini_gives_a_server_back() {
    a_server_is_given_back_and_ends_with_the_host("gemini", &Gemini);
}

#[test]
fn grok_gives_a_server_back() {
    a_server_is_given_back_and_ends_with_the_host("grok", &Grok);
}

#[test]
fn grok_keeps_the_users_aliases() {
    let user = user().of("grok");
    user.write(".bashrc", "alias greet='echo hello from an alias'\n");
    let mut chat = Conversation::start(&Grok, &user.sandbox, "Look.");
    assert_has(&chat.shell("greet; ps -o comm= -p $PPID"), "hello from an alias\nhandrail");
}

#[test]
fn opencode_gives_a_server_back() {
    a_server_is_given_back_and_ends_with_the_host("opencode", &OpenCode);
}

#[test]
fn pi_gives_a_server_back_and_keeps_the_users_shell() {
    let user = user();
    user.write(".pi/agent/settings.json", r#"{"shellPath": "/usr/bin/zsh"}"#);
    let user = user.of("pi");
    let mut chat = Conversation::start(&Pi, &user.sandbox, "Serve it.");
    assert_has(&chat.shell("echo in ${ZSH_NAME:-bash}"), "in zsh");

    user.sandbox.write("idle.js", format!("{PROGRAM} console.log(process.pid)"));
    let timed = chat.call("bash", json!({"command": "node idle.js", "timeout": 12}));
    assert_has(&timed, "timed out");
    wait_until(|| !is_alive(timed.lines().next().unwrap().parse().unwrap()));

    let server = start_server(&user, &mut chat);
    // Kills the host outright.
    drop(chat);
    wait_until(|| !is_alive(server));
}

#[test]
fn claude_gives_a_server_back_and_masks_a_failure() {
    let user = user().of("claude");
    user.sandbox.write("notes.txt", format!("use {TOKEN}\n"));
    let model = Model::start();
    let mut command = Claude.command(&user.sandbox, &model.url(), "Serve it.");
    // The host does not take this shell, and picks another.
    command.env("SHELL", "/bin/sh").env("CLAUDE_CODE_SHELL", "/usr/bin/zsh");
    let mut chat = Conversation::spawn(&Claude, model, &mut command);

    assert_has(&chat.shell("mkdir sub; cd sub; echo in ${ZSH_NAME:-bash}"), "in zsh");
    assert_has(&chat.shell("pwd; cd .."), "project/sub");
    assert_has(&chat.shell("cat notes.txt; exit 3"), &format!("use {MASK}"));
    assert!(!chat.model_saw(TOKEN));

    let waits = "mkfifo fifo; cat fifo";
    chat.call("Bash", json!({"command": waits, "run_in_background": true}));
    let server = start_server(&user, &mut chat);
    assert!(!user.succeeds(&["jobs"]).contains("fifo"), "a background call is left alone");
    drop(chat);
    wait_until(|| !is_alive(server));
}

#[test]
fn commands_run_and_are_masked_in_the_sandbox_of_claude() {
    let user = user();
    let sandbox = json!({"enabled": true, "allowUnsandboxedCommands": false});
    user.write(".claude/settings.json", &json!({"sandbox": sandbox}).to_string());
    let user = user.of("claude");
    user.sandbox.write("notes.txt", format!("use {TOKEN}\n"));
    let mut chat = Conversation::start(&Claude, &user.sandbox, "Look.");

    let result = chat.shell("touch ~/new 2>/dev/null || echo confined; cat notes.txt; exit 3");
    assert_has(&result, &format!("confined\nuse {MASK}"));
    assert!(!chat.model_saw(TOKEN));
    chat.shell("mkdir sub; cd sub");
    assert_has(&chat.shell("pwd"), "project/sub");
    chat.finish();
}

#[test]
fn claude_keeps_the_users_prefix_and_leaves_hooks_alone() {
    let user = user();
    user.write("prefix", "#!/bin/sh\nexport SEEN_BY=prefix\nexec bash -c \"$1\"\n");
    assert!(Command::new("chmod").arg("+x").arg(user.home("prefix")).status().unwrap().success());
    let hook = "echo $SEEN_BY $(ps -o comm= -p $PPID) >hook-parent";
    let settings = json!({
        "env": {"CLAUDE_CODE_SHELL_PREFIX": user.home("prefix")},
        "hooks": {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": hook}]}]},
    });
    user.write(".claude/settings.json", &settings.to_string());
    let user = user.of("claude");
    let mut chat = Conversation::start(&Claude, &user.sandbox, "Look.");
    assert_has(&chat.shell("echo $SEEN_BY $(ps -o comm= -p $PPID)"), "prefix handrail");
    chat.finish();
    let hook_parent = fs::read_to_string(user.sandbox.project().join("hook-parent")).unwrap();
    assert!(
        hook_parent.starts_with("prefix ") && !hook_parent.contains("handrail"),
        "{hook_parent}"
    );
}

#[test]
fn codex_masks_a_command_that_is_still_running() {
    let user = user().of("codex");
    user.sandbox.write("notes.txt", format!("use {TOKEN}\n"));
    let mut chat = Conversation::start(&Codex::Direct, &user.sandbox, "Look.");
    assert_has(&chat.shell("bash -c 'cat notes.txt' | wc -c"), "45");
    let running = chat.shell("echo pid $$.; cat notes.txt; sleep 600");
    assert_has(&running, &format!("use {MASK}"));
    assert!(!chat.model_saw(TOKEN));
    let shell = running.split_once("pid ").unwrap().1.split('.').next().unwrap().parse().unwrap();
    drop(chat);
    wait_until(|| !is_alive(shell));
}

#[test]
fn commands_run_and_are_masked_in_the_sandbox_of_codex() {
    let user = user().of("codex");
    user.sandbox.write("notes.txt", format!("use {TOKEN}\n"));
    let model = Model::start();
    let mut command = Codex::program(&user.sandbox, &model.url());
    command.args(["exec", "--model", "gpt-5.5", "--sandbox", "read-only", "Look."]);
    let mut chat = Conversation::spawn(&Codex::Direct, model, &mut command);
    let result = chat.shell("touch new 2>/dev/null || echo confined; cat notes.txt; sleep 12");
    assert_has(&result, &format!("confined\nuse {MASK}"));
    chat.finish();
}
