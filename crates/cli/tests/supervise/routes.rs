//! The scripts by which hosts reach `handrail run`.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use test_agents::{User, assert_has};
use test_support::run;

use crate::support::{HANDRAIL, MASK, TOKEN};

const PI_SCRIPT: &str = ".pi/agent/handrail/shell/bash";

fn print_token() -> String {
    format!("echo {}''{}", TOKEN[0], TOKEN[1])
}

#[test]
fn the_users_own_value_is_put_back_even_after_other_edits() {
    let cases = [
        ("claude", ".claude/settings.json", r#"{"env": {"CLAUDE_CODE_SHELL_PREFIX": "sh -c"}}"#),
        ("pi", ".pi/agent/settings.json", r#"{"shellPath": "/bin/sh"}"#),
        ("opencode", ".config/opencode/opencode.jsonc", r#"{"shell": "/bin/sh"}"#),
        ("codex", ".codex/config.toml", "[shell_environment_policy.set]\nBASH_ENV = \"/mine\"\n"),
        ("gemini", ".gemini/.env", "KEY=1\nBASH_ENV='/mine'\n"),
        ("gemini", ".env", "KEY=1\n"),
    ];
    for (host, file, original) in cases {
        let user = User::new(HANDRAIL);
        user.write(file, original);
        let user = user.of(host);
        assert_has(&user.read(file), "/handrail/shell/bash");
        assert_has(&user.succeeds(&["install", host]), "already installed");
        assert_has(&user.succeeds(&["doctor", host]), "Supervision: ok");

        user.write(file, &format!("{}\n", user.read(file)));
        user.succeeds(&["uninstall", host]);
        let words = |text: &str| text.split_whitespace().collect::<String>();
        assert_eq!(words(&user.read(file)), words(original));
    }
}

#[test]
fn commands_still_run_when_handrail_has_been_removed() {
    let mut user = User::new(HANDRAIL);
    user.binary = user.home("handrail");
    // A child process makes the copy: a file that this one has open for writing could not be run.
    run(user.sandbox.command("cp").arg(HANDRAIL).arg(&user.binary), "");
    let user = user.of("pi");
    let call = || run(user.sandbox.command(user.home(PI_SCRIPT)).args(["-c", &print_token()]), "");
    assert_eq!(call().stdout.trim(), MASK);
    fs::remove_file(&user.binary).unwrap();
    assert_eq!(call().stdout.trim(), TOKEN.concat());
}

#[cfg(target_os = "linux")]
#[test]
fn a_background_child_that_writes_to_the_hosts_file_ends_with_the_host() {
    use crate::support::{eventually, is_alive, start};

    let user = User::new(HANDRAIL).of("pi");
    let script = r#""$1" -c 'sleep 999 & echo $!' >output 2>&1; cat output; read -r _"#;
    let host = user.sandbox.write("host", script);
    let (mut host, _output, child) =
        start(user.sandbox.command("sh").arg(host).arg(user.home(PI_SCRIPT)));
    assert!(is_alive(&child));
    host.kill().unwrap();
    host.wait().unwrap();
    eventually(|| !is_alive(&child));
}

#[test]
fn a_route_that_fails_its_test_is_not_installed() {
    let user = User::new(HANDRAIL);
    let settings = r#"{"shellPath": "/no/such/shell"}"#;
    user.write(".pi/agent/settings.json", settings);
    assert_has(&user.succeeds(&["install", "pi"]), "not supervised, because a test command failed");
    assert_eq!(user.read(".pi/agent/settings.json"), settings);
    assert_has(&user.succeeds(&["doctor", "pi"]), "Supervision: not set up");
}

#[test]
fn doctor_finds_a_broken_script_and_install_mends_it() {
    let user = User::new(HANDRAIL).of("pi");
    fs::set_permissions(user.home(PI_SCRIPT), fs::Permissions::from_mode(0o600)).unwrap();
    assert_has(&user.handrail(&["doctor", "pi"]).stdout, "Supervision: NOT WORKING");
    assert_has(&user.of("pi").succeeds(&["doctor", "pi"]), "Supervision: ok");
}

#[test]
fn with_the_setting_off_install_takes_the_route_out() {
    let user = User::new(HANDRAIL).of("pi");
    user.configure("[builtins]\nsupervise = false");
    let user = user.of("pi");
    assert!(!user.home(PI_SCRIPT).exists());
    assert!(!user.read(".pi/agent/settings.json").contains("shellPath"));
    assert_has(&user.succeeds(&["doctor", "pi"]), "Supervision: off");
}

#[test]
fn hooks_servers_and_nested_shells_are_not_masked() {
    let user = User::new(HANDRAIL).of("claude").of("gemini").of("codex").of("kimi");
    let mut hook = user.sandbox.command(user.home(".claude/handrail/shell/bash"));
    assert_eq!(run(hook.arg(print_token()), "").stdout.trim(), TOKEN.concat());
    for folder in [".gemini", ".codex", ".kimi-code"] {
        let script = user.home(&format!("{folder}/handrail/shell/bash"));
        assert!(script.exists());
        let mut bash = user.sandbox.command("bash");
        bash.env("BASH_ENV", script).args(["-c", &print_token()]);
        assert_eq!(run(&mut bash, "").stdout.trim(), TOKEN.concat());
    }
}

#[test]
fn a_host_without_a_setting_is_told_how_to_have_every_command_supervised() {
    for host in ["copilot", "kimi", "qwen"] {
        let user = User::new(HANDRAIL);
        let note = "every command supervised and its output masked, start it with `BASH_ENV=";
        assert_has(&user.succeeds(&["install", host]), note);
        let state = "Supervision: to have every command supervised, start it with `BASH_ENV=";
        assert_has(&user.succeeds(&["doctor", host]), state);
    }
}

#[test]
fn doctor_says_when_a_project_hides_the_route_of_gemini() {
    let user = User::new(HANDRAIL).of("gemini");
    user.sandbox.write(".env", "PORT=1\n");
    assert_has(&user.succeeds(&["doctor", "gemini"]), "Supervision: not in this folder");
}
