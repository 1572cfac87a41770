//! A binary that is missing, slow or broken.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use serde_json::json;
use test_agents::plugin::{Dsh, OpenCode, Pi};
use test_agents::scenarios::{TOKEN, plant_secrets};
use test_agents::{Claude, Codex, Conversation, Driver, Model, Step, Terminal, User, assert_has};

use crate::common::HANDRAIL;

/// Points the installed package at a script of the test's, and returns the script's path.
fn stand_in(user: &User, package: &str) -> PathBuf {
    let program = user.home("stand-in");
    let record = json!({"version": 1, "program": program});
    user.write(&format!("{package}/installed.json"), &record.to_string());
    program
}

fn fails_closed(host: &str, driver: &dyn Driver, package: &str) {
    let user = User::new(HANDRAIL).of(host);
    let program = stand_in(&user, package);
    // The script that is run never changes, since running a file just written can fail as "busy".
    let runner = user.sandbox.write(user.home("runner"), "#!/bin/sh\n. \"$HOME/behaviour\"\n");
    fs::set_permissions(&runner, fs::Permissions::from_mode(0o755)).expect("our own file");
    let behave = |script: &str| user.write("behaviour", script);
    let model = Model::start();
    let mut command = driver.command(&user.sandbox, &model.url(), "hello");
    command.env("HANDRAIL_PLUGIN_TIMEOUT_MS", "8000");
    let mut chat = Conversation::spawn(driver, model, &mut command);

    let mut refused = |cause: &str| {
        let refusal = chat.shell("touch ran");
        assert_has(&refusal, cause);
        assert_has(&refusal, &format!("`handrail install {host}`"));
        assert!(!user.sandbox.project().join("ran").exists());
    };
    refused("could not be run");
    fs::rename(runner, program).expect("our own file");
    for (script, cause) in [
        ("exit 0", "did not answer in this plugin's format"),
        ("echo '{\"version\": 1, \"act'", "JSON"),
        ("echo 'it panicked' >&2; exit 101", "it panicked"),
        ("kill -s KILL $$", "SIGKILL"),
        ("exec sleep 600", "gave no answer in 8000 ms"),
    ] {
        behave(script);
        refused(cause);
    }

    // The call passes its check, and then breaks the binary before its result is checked.
    plant_secrets(&user);
    user.sandbox.write("show.sh", "cat build.log; : >gone\n");
    behave(&format!(
        r#"while read -r event; do [ -e gone ] && exit 1; printf %s "$event" | '{HANDRAIL}' "$1" "$2"; done"#
    ));
    assert_has(&chat.shell("sh show.sh"), "results withheld");
    assert!(!chat.was_sent(TOKEN) && !chat.model_saw("using ghp_"));
    assert_eq!(chat.finish().code, Some(0));
}

#[test]
fn dsh_refuses_calls_and_withholds_results() {
    fails_closed("dsh", &Dsh, ".dsh/profiles/node_modules/handrail");
}

#[test]
fn pi_refuses_calls_and_withholds_results() {
    fails_closed("pi", &Pi, ".pi/agent/extensions/handrail");
}

#[test]
fn pi_sends_the_withheld_output_of_the_persons_command_once_it_can_be_checked() {
    let user = User::new(HANDRAIL).of("pi");
    user.sandbox.write("notes.txt", "The note is harmless.\n");
    stand_in(&user, ".pi/agent/extensions/handrail");
    let model = Model::start();
    let terminal = Terminal::start(&Pi::interactive(&user.sandbox, &model.url()));
    let mut chat = Conversation::attach(&Pi, model);
    terminal.wait_for("Handrail: not working");
    terminal.write("!cat notes.txt");
    terminal.press_until("Enter", "The note is harmless");
    terminal.write("hello");
    terminal.press("Enter");
    chat.send(&Step::Say("first answer".into()));
    assert!(chat.model_saw("results withheld") && !chat.was_sent("The note is harmless"));

    terminal.wait_for("first answer");
    user.succeeds(&["install", "pi"]);
    terminal.write("again");
    terminal.press("Enter");
    chat.send(&Step::Say("second answer".into()));
    assert!(chat.model_saw("The note is harmless"));
}

#[test]
fn opencode_refuses_calls_and_withholds_results() {
    fails_closed("opencode", &OpenCode, ".config/opencode/handrail");
}

fn refuses_calls_without_the_program(host: &str, driver: &dyn Driver) {
    let user = crate::user_with_awkward_path().of(host);
    let killed = user.sandbox.write(user.home("killed"), "#!/bin/sh\nkill -s KILL $$\n");
    fs::set_permissions(&killed, fs::Permissions::from_mode(0o755)).expect("our own file");
    let mut chat = Conversation::start(driver, &user.sandbox, "hello");
    assert_has(&chat.shell("echo ran"), "ran");
    let mut refused = || {
        let refusal = chat.shell("touch ran");
        assert!(!user.sandbox.project().join("ran").exists(), "{refusal}");
        // A command that merely failed would not name the hook.
        assert_has(&refusal.to_lowercase(), "hook");
    };
    fs::remove_file(&user.binary).expect("our own copy");
    refused();
    fs::rename(killed, &user.binary).expect("our own file");
    refused();
}

#[test]
fn claude_code_refuses_calls_when_the_program_is_missing_or_killed() {
    refuses_calls_without_the_program("claude", &Claude);
}

#[test]
fn codex_refuses_calls_when_the_program_is_missing_or_killed() {
    refuses_calls_without_the_program("codex", &Codex::Direct);
}
