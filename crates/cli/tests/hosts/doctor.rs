//! `handrail doctor`.

use std::env::consts::EXE_EXTENSION;
use std::fs;

use test_agents::{User, assert_has};

use crate::install::portable;
use crate::{HANDRAIL, user, user_with_awkward_path};

fn complaint(user: &User) -> String {
    let result = user.handrail(&["doctor"]);
    assert_eq!(result.code, Some(1), "{result:?}");
    portable(user, &result.stdout)
}

#[cfg(unix)]
#[test]
fn a_working_installation_is_told_from_a_missing_one() {
    let user = user();
    assert_has(&complaint(&user), "installed in no host");
    user.write(".gemini/settings.json", "{}");
    user.succeeds(&["install", "claude", "codex"]);
    insta::assert_snapshot!(user.succeeds(&["doctor"]));
    assert_eq!(user.handrail(&["doctor", "gemini"]).code, Some(1));
}

#[test]
fn whatever_silently_turns_the_guard_off_is_named() {
    let user = user();
    user.succeeds(&["install", "claude", "codex", "gemini"]);
    let replace = |path, from, to| user.write(path, &user.read(path).replacen(from, to, 1));
    user.configure("mode = 'observe'");
    user.sandbox.write(".claude/settings.local.json", r#"{"disableAllHooks": true}"#);
    replace(".claude/settings.json", r#""PreToolUse": ["#, r#""PreToolUse": [], "Other": ["#);
    replace(".codex/hooks.json", r#""PreToolUse": ["#, r#""PreToolUse": [{"hooks": []},"#);
    replace(".codex/config.toml", "", "features.hooks = false\n");
    replace(".gemini/settings.json", "{", r#"{"hooksConfig": {"disabled": ["handrail"]},"#);
    insta::assert_snapshot!(complaint(&user));
}

#[test]
fn a_moved_or_replaced_program_is_found_by_the_probe() {
    let mut user = user_with_awkward_path().of("claude");
    user.succeeds(&["doctor"]);
    let installed = std::mem::replace(&mut user.binary, HANDRAIL.into());

    fs::remove_file(&installed).unwrap();
    assert_has(&complaint(&user), "has been moved or removed");
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("/bin/echo", &installed).unwrap();
        assert_has(&complaint(&user), "did not stop a probe");
    }

    user.succeeds(&["install"]);
    user.succeeds(&["doctor"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_state_folder_that_cannot_be_written_is_named() {
    let user = user().of("claude");
    let _ = fs::remove_dir_all(user.home(test_support::Sandbox::STATE));
    user.write(test_support::Sandbox::STATE, "");
    assert_has(&complaint(&user), "not counted, saved or recorded");
}

#[test]
fn a_broken_config_is_named() {
    let user = user().of("claude");
    user.configure("budgte = 1");
    assert_has(&complaint(&user), "budgte");
}

#[test]
fn each_hosts_own_switches_are_found() {
    let off = r#"{"disableAllHooks": true}"#;
    let enablement = r#"{"handrail": {"overrides": ["!/*"]}}"#;
    for (host, path, text, report) in [
        ("gemini", ".gemini/extensions/handrail/hooks/hooks.json", "{}", "not trusted"),
        ("gemini", ".gemini/extensions/extension-enablement.json", enablement, "is disabled"),
        ("copilot", ".copilot/settings.json", off, "disableAllHooks"),
        ("qwen", "project/.qwen/settings.json", off, "disableAllHooks"),
        (
            "grok",
            ".grok/disabled-hooks",
            "global/handrail:pre_tool_use[0].hooks[0]",
            "disabled-hooks",
        ),
    ] {
        let user = user().of(host);
        user.succeeds(&["doctor"]);
        user.write(path, text);
        assert_has(&complaint(&user), report);
    }
}

#[test]
fn install_does_not_call_a_host_guarded_whose_hooks_are_off() {
    let user = user().of("copilot");
    user.write(".copilot/settings.json", r#"{"disableAllHooks": true}"#);
    let report = user.succeeds(&["install", "copilot"]);
    assert!(report.contains("not guarded yet") && !report.contains("are guarded"), "{report}");
}

#[test]
fn a_part_that_was_installed_and_then_removed_is_a_fault() {
    for (host, folder) in
        [("claude", ".claude/skills/handrail"), ("gemini", ".gemini/extensions/handrail")]
    {
        let user = user().of(host);
        fs::remove_dir_all(user.home(folder)).unwrap();
        assert_has(&complaint(&user), "is missing or changed");
    }
}

#[test]
fn hooks_outlive_the_package_that_installed_them() {
    for (package, programs) in [("cache", "node_modules/handrail/bin"), ("venv", "bin")] {
        let mut user = user();
        let folder = user.home(package).join(programs);
        let server = folder.join("handrail-mcp").with_extension(EXE_EXTENSION);
        user.sandbox.write(&server, "first version");
        user.write("venv/pyvenv.cfg", "");
        user.move_program_to(&folder);
        assert_has(&user.succeeds(&["install", "claude"]), "Hosts start a copy");
        user.succeeds(&["doctor"]);

        fs::write(server, "second version").unwrap();
        assert_has(&complaint(&user), "another version");
        user.succeeds(&["install"]);
        user.succeeds(&["doctor"]);

        fs::remove_dir_all(user.home(package)).unwrap();
        user.binary = HANDRAIL.into();
        assert_has(&user.succeeds(&["doctor"]), "answered a probe");
    }
}
