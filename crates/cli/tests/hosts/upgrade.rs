//! An installation that version 0.1.0 made, with `--mcp`, in the six hosts that it knew.
//!
//! The stored copy holds each file and its receipt. Paths and hashes are placeholders, and the
//! longer scripts are left out.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use test_agents::{User, assert_has, sha256};
use test_support::{Sandbox, run};

use crate::hook::event;
use crate::user;

const HOSTS: [&str; 6] = ["claude", "codex", "gemini", "dsh", "pi", "opencode"];
const FOLDERS: [&str; 7] =
    [".claude", ".claude.json", ".codex", ".gemini", ".dsh", ".pi", ".config/opencode"];

fn earlier_user() -> User {
    let user = user();
    let binary = user.binary.to_str().unwrap();
    let stored: BTreeMap<String, Value> =
        serde_json::from_str(include_str!("installed-by-0.1.0.json")).unwrap();
    for (path, file) in stored {
        let mut text = file["text"]
            .as_str()
            .unwrap()
            .replace("@BINARY@", binary)
            .replace("@HOME@", user.sandbox.home().to_str().unwrap());
        for name in ["session_start", "user_prompt_submit", "pre_tool_use", "post_tool_use", "stop"]
        {
            let handler = json!({"async": false, "command": format!("{binary} hook codex"), "timeout": 60, "type": "command"});
            text = text.replace(
                &format!("@{name}@"),
                &sha256(&json!({"event_name": name, "hooks": [handler]}).to_string()),
            );
        }
        user.write(&path, &text);
        let receipt = json!({"version": 1, "original": file["original"], "written": sha256(&text), "foldersMade": file["foldersMade"]});
        let name = sha256(user.home(&path).to_str().unwrap());
        user.write(&format!("{}/installed/{name}.json", Sandbox::STATE), &receipt.to_string());
    }
    user
}

fn files(user: &User) -> Vec<(String, String)> {
    FOLDERS.iter().flat_map(|folder| user.files(folder)).collect()
}

fn assert_only_their_own_settings_are_left(user: &User) {
    assert_eq!(files(user), [(".claude/settings.json".into(), "{\"model\": \"opus\"}\n".into())]);
}

#[test]
fn it_keeps_guarding() {
    let user = earlier_user();
    for (host, path, name) in [
        ("claude", ".claude/settings.json", "PreToolUse"),
        ("codex", ".codex/hooks.json", "PreToolUse"),
        ("gemini", ".gemini/settings.json", "BeforeTool"),
    ] {
        let settings: Value = user.read(path).parse().unwrap();
        let line = settings["hooks"][name][0]["hooks"][0]["command"].as_str().unwrap();
        let call = event(&user, host, "call", "vim", "").to_string();
        assert_has(
            &run(user.sandbox.command("sh").args(["-c", line]), call).stdout,
            "Rule: editor",
        );
    }
}

#[test]
fn doctor_says_that_it_works_but_is_out_of_date() {
    let user = earlier_user();
    insta::assert_snapshot!(user.succeeds(&["doctor"]));

    // A file that is no longer as that version wrote it is a fault.
    user.write(".pi/agent/extensions/handrail/binary.js", "");
    assert_has(&user.handrail(&["doctor"]).stdout, "Pi: NOT WORKING");
}

#[test]
fn it_can_be_uninstalled() {
    let user = earlier_user();
    user.succeeds(&["uninstall"]);
    assert_only_their_own_settings_are_left(&user);
}

#[test]
fn it_can_be_upgraded_and_then_uninstalled() {
    let user = earlier_user();
    user.succeeds(&["install"]);
    let report = user.succeeds(&[&["doctor"], &HOSTS[..]].concat());
    assert!(!report.contains("handrail install"), "{report}");
    for (path, added) in [
        (".claude/settings.json", "onFailure"),
        (".claude/settings.json", "args"),
        (".codex/hooks.json", "onFailure"),
        (".codex/config.toml", "tool_timeout_sec"),
        (".pi/agent/mcp.json", "timeout"),
        (".config/opencode/opencode.json", "timeout"),
    ] {
        assert_has(&user.read(path), added);
    }
    assert_eq!(user.read(".claude/settings.json").matches(r#""type""#).count(), 8);
    user.succeeds(&["uninstall"]);
    assert_only_their_own_settings_are_left(&user);
}
