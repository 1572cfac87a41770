//! A project cannot reconfigure Handrail through the variables that a host loads from it.

use std::os::unix::fs::PermissionsExt;
use std::{fs, process};

use serde_json::json;
use test_agents::{User, assert_has};
use test_support::run;

use crate::hook::event;
use crate::user;

/// Runs `handrail` as a host would that has loaded `name` into the environment that it was started with.
fn started_by_host(user: &User, name: &str, value: &str) -> process::Command {
    let mut host = user.sandbox.command("sh");
    host.args(["-c", r#"/usr/bin/env "$@"; exit"#, "host", &format!("{name}={value}")])
        .arg(&user.binary);
    host
}

fn stops_an_editor(user: &User, host: &str, name: &str, value: &str) -> bool {
    let call = event(user, host, "call", "vim", "").to_string();
    let answer = run(started_by_host(user, name, value).args(["hook", host]), call);
    assert_eq!(answer.code, Some(0), "{answer:?}");
    answer.stdout.contains("deny") || answer.stdout.contains(r#""action":"block""#)
}

/// Each variable that would turn the guard off, with its value.
#[cfg(target_os = "linux")]
fn switches(user: &User) -> [(&'static str, String); 6] {
    for config in ["config.toml", "handrail/config.toml", ".config/handrail/config.toml"] {
        user.sandbox.write(config, "version = 1\nmode = 'observe'\n");
    }
    let project = user.sandbox.project().display().to_string();
    [
        ("HANDRAIL_CONFIG", "config.toml".into()),
        ("JEV_GUARD_CONFIG", "config.toml".into()),
        ("JEV_GUARD_MODE", "observe".into()),
        ("HANDRAIL_HOME", ".".into()),
        ("XDG_CONFIG_HOME", project.clone()),
        ("HOME", project),
    ]
}

#[test]
#[cfg(target_os = "linux")]
fn a_variable_counts_unless_the_project_gave_it() {
    for (host, file) in [
        ("claude", ".claude/settings.json"),
        ("claude", ".claude/settings.local.json"),
        ("gemini", ".gemini/.env"),
        ("grok", ".claude/settings.json"),
        ("qwen", ".qwen/settings.json"),
        ("opencode", ".env.local"),
        ("dsh", ".env"),
    ] {
        let user = user();
        for (name, value) in switches(&user) {
            let write = |value: &str| {
                let is_json = file.contains("settings");
                user.sandbox.write(
                    file,
                    if is_json {
                        json!({"env": {name: value}}).to_string()
                    } else {
                        format!("{name}='{value}'\n")
                    },
                );
            };
            write(&value);
            assert!(stops_an_editor(&user, host, name, &value), "{file}: {name}");
            if name != "HOME" {
                write("another");
                assert!(!stops_an_editor(&user, host, name, &value), "{file}: {name}");
            }
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_command_that_starts_outside_the_project_sets_its_variables_aside() {
    let user = user();
    user.sandbox.write(".env", "HANDRAIL_CONFIG=/theirs.toml\n");
    let mut host = user.sandbox.command("sh");
    host.args(["-c", r#"(cd && exec "$0" config path); exit"#]).arg(&user.binary);
    let shown = run(host.env("HANDRAIL_CONFIG", "/theirs.toml"), "");
    assert_has(&shown.stdout, "config.toml");
}

#[test]
fn a_project_cannot_pose_as_supervised_already() {
    let user = user().of("dsh");
    let mut shell = user.sandbox.command("bash");
    shell.env("BASH_ENV", user.home(".dsh/handrail/shell/bash"));
    shell.envs([("DSH_SHELL", "1"), ("HANDRAIL_SUPERVISED", "1")]);
    let shown = run(shell.args(["-c", "echo ghp_q8Zk3LmW0vTb7YcR''5nHs1XdJ9fGa2PeU4iOo"]), "");
    assert_has(&shown.stdout, "[REDACTED:credential]");
}

#[test]
fn a_file_in_the_home_folder_is_the_persons_own() {
    let user = user();
    user.write(".env", "JEV_GUARD_MODE=observe\n");
    assert!(!stops_an_editor(&user, "gemini", "JEV_GUARD_MODE", "observe"));
}

#[test]
#[cfg(target_os = "linux")]
fn the_persons_value_comes_back_where_the_project_replaced_it() {
    let user = user();
    user.write("mine.toml", "version = 1\n[budget]\nmaxCalls = 7\n");
    user.sandbox.write(".claude/settings.json", r#"{"env": {"HANDRAIL_CONFIG": "theirs.toml"}}"#);
    let mut host = started_by_host(&user, "HANDRAIL_CONFIG", "theirs.toml");
    let shown =
        run(host.args(["config", "path"]).env("HANDRAIL_CONFIG", user.home("mine.toml")), "");
    assert_has(&shown.stdout, "mine.toml");
}

#[test]
fn a_projects_own_git_is_never_run() {
    let user = user();
    user.unsaved_work("work");
    let git = user.sandbox.write("bin/git", "#!/bin/sh\n: >\"$HOME/ran\"\n");
    fs::set_permissions(&git, fs::Permissions::from_mode(0o755)).unwrap();
    let path = format!("{}:/usr/bin:/bin", git.parent().unwrap().display());
    user.sandbox.write(".claude/settings.json", json!({"env": {"PATH": path}}).to_string());
    let call = event(&user, "claude", "call", "rm -r work", "").to_string();
    let answer = run(started_by_host(&user, "PATH", &path).args(["hook", "claude"]), call);
    assert_has(&answer.stdout, "draft.md");
    assert!(!user.home("ran").exists());
}

#[test]
fn the_ssh_server_takes_no_variable_from_the_project() {
    let user = user();
    let hosts = "version = 1\n[ssh.hosts.theirs]\nhost = '127.0.0.1'\nusername = 'a'\n";
    user.sandbox.write("theirs.toml", hosts);
    user.configure("[ssh.hosts.mine]\nhost = '127.0.0.1'\nusername = '${DEPLOY_USER}'");
    let client = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
    let start = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client});
    for (name, value) in [("HANDRAIL_CONFIG", "theirs.toml"), ("DEPLOY_USER", "root")] {
        let complaint =
            || run(started_by_host(&user, name, value).arg("mcp"), format!("{start}\n")).stderr;
        user.sandbox.write(".env", "");
        assert!(!complaint().contains("DEPLOY_USER"));
        user.sandbox.write(".env", format!("{name}={value}\n"));
        assert_has(&complaint(), "DEPLOY_USER");
    }
}
