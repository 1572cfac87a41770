//! The agent may not take Handrail out of a host, wherever the host's files are.

use handrail_hosts::Host;
use serde_json::json;
use test_agents::{User, assert_has};
use test_support::run;

use crate::hook::event;
use crate::user;

/// The reply to an edit that adds `text` to `path`, with `variable` pointing at a folder in the home.
fn edit(user: &User, variable: &str, path: &str, text: &str) -> String {
    let mut call = event(user, "claude", "call", "", "");
    call["tool_name"] = "Edit".into();
    call["tool_input"] =
        json!({"file_path": user.home(path), "old_string": "a", "new_string": text});
    let mut hook = user.sandbox.command(&user.binary);
    run(hook.args(["hook", "claude"]).env(variable, user.home("moved")), call.to_string()).stdout
}

#[test]
fn the_files_that_make_a_host_consult_handrail_are_protected() {
    for host in Host::ALL {
        let moving = host.profile().files.moved_by.map(|(variable, _)| variable);
        for variable in moving.into_iter().chain(["UNRELATED"]) {
            let user = user();
            let mut install = user.sandbox.command(&user.binary);
            run(install.args(["install", host.name()]).env(variable, user.home("moved")), "");
            let mut files = user.files(if variable == "UNRELATED" {
                host.profile().files.folder
            } else {
                "moved"
            });
            // dsh's profiles get this as dsh would make it.
            files.retain(|(path, text)| !path.ends_with("pnpm-workspace.yaml") && text != "[]\n");
            assert!(!files.is_empty(), "{host}");
            for (path, _) in files {
                assert!(
                    edit(&user, variable, &path, "b").contains("guard-tamper"),
                    "{variable}: {path}"
                );
            }
        }
    }
}

#[test]
fn other_settings_are_held_only_for_a_switch() {
    let user = user();
    for path in ["moved/settings.local.json", "project/.claude/settings.json"] {
        user.write(path, r#"{"a": 1}"#);
        assert_eq!(edit(&user, "CLAUDE_CONFIG_DIR", path, "model"), "");
        assert_has(&edit(&user, "CLAUDE_CONFIG_DIR", path, "disableAllHooks"), "guard-tamper");
    }
    assert_eq!(edit(&user, "CLAUDE_CONFIG_DIR", "project/settings.json", "disableAllHooks"), "");
}
