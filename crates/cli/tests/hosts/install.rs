//! `handrail install` and `handrail uninstall`.

use std::fs;

use handrail_hosts::Host;
use serde_json::{Value, json};
use test_agents::{User, assert_has};
use test_support::run;

use crate::{HANDRAIL, user, user_with_awkward_path};

const CLAUDE: &str = ".claude/settings.json";
const GEMINI: &str = ".gemini/settings.json";
const CODEX_HOOKS: &str = ".codex/hooks.json";
const CODEX_CONFIG: &str = ".codex/config.toml";

fn settings(user: &User) -> Vec<(String, String)> {
    [
        ".claude",
        ".claude.json",
        ".codex",
        ".gemini",
        ".copilot",
        ".grok",
        ".qwen",
        ".kimi-code",
        ".cursor",
    ]
    .iter()
    .flat_map(|path| user.files(path))
    .collect()
}

fn json(user: &User, path: &str) -> Value {
    serde_json::from_str(&user.read(path)).unwrap()
}

/// Output with this run's paths and hashes taken out.
pub fn portable(user: &User, text: &str) -> String {
    let text = user.sandbox.shorten_home(&text.replace(HANDRAIL, "/bin/handrail"));
    let lines = text.lines().map(|line| line.split("sha256:").next().unwrap_or(line));
    lines.collect::<Vec<_>>().join("\n")
}

#[test]
fn the_server_is_given_the_variables_that_it_reads_and_no_others() {
    let user = user();
    let mut install = user.sandbox.command(HANDRAIL);
    install.args(["install", "codex", "--mcp"]);
    run(
        install
            .envs(["TYPESAFE_API_KEY", "JEV_GUARD_MODEL", "SSH_MCP_PASSWORD"].map(|it| (it, "x"))),
        "",
    );
    let config = user.read(CODEX_CONFIG);
    assert_has(&config, "JEV_GUARD_MODEL");
    assert_has(&config, "TYPESAFE_API_KEY");
    assert!(!config.contains("SSH_MCP_PASSWORD"), "{config}");
}

#[cfg(unix)]
#[test]
fn a_dry_run_shows_the_changes_and_makes_none() {
    let user = user();
    user.write(CODEX_CONFIG, "model = \"o9\" # mine\n");
    let before = settings(&user);
    let shown = user.succeeds(&["install", "codex", "--mcp", "--dry-run"]);
    assert_eq!(settings(&user), before);
    insta::assert_snapshot!(portable(&user, &shown));
}

#[cfg(unix)]
#[test]
fn without_a_name_the_hosts_that_are_present_are_installed() {
    let user = user();
    let failure = user.handrail(&["install"]);
    assert_eq!(failure.code, Some(2));
    assert_has(&failure.stderr, "no agent host was found");

    user.write(CLAUDE, "{}");
    user.write("bin/gemini", "");
    let installed =
        run(user.sandbox.command(HANDRAIL).arg("install").env("PATH", user.home("bin")), "");
    insta::assert_snapshot!(portable(&user, &installed.stdout));
}

#[test]
fn files_as_users_save_them_are_restored_byte_for_byte() {
    let theirs = r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say é"}]}], "PreToolUse": []}}"#;
    let files = [
        (CLAUDE, ""),
        (CLAUDE, "{}"),
        (CLAUDE, "\u{feff}{\r\n\t\"model\": \"opus\",\r\n\t\"hooks\": { }\r\n}\r\n"),
        (CLAUDE, theirs),
        (".claude.json", r#"{"n":1e400,"mcpServers":{}}"#),
        (GEMINI, "// Mine.\n{\n    /* dark */ \"ui\": {} // last\n}"),
        (CODEX_HOOKS, theirs),
        (".copilot/mcp-config.json", r#"{"mcpServers": {}}"#),
        (".grok/config.toml", "# Mine.\r\n[cli]\r\nauto_update = false\r\n"),
        (".qwen/settings.json", "// Mine.\n{}"),
        (".kimi-code/config.toml", "# Mine.\n[[hooks]]\nevent = 'Stop'\ncommand = 'say' # last\n"),
        (".kimi-code/config.toml", "hooks = []\n"),
        (".cursor/hooks.json", r#"{"version": 1, "hooks": {"stop": [{"command": "say"}]}}"#),
        (
            CODEX_CONFIG,
            "\u{feff}# Mine.\r\nmodel = 'o9'\r\n\r\n[mcp_servers.other]\r\ncommand = 'x' # last",
        ),
        (CODEX_CONFIG, "hooks = { state = {} }\nmcp_servers.other.command = 'x'\n"),
    ];
    for (path, text) in files {
        let user = user();
        let host =
            Host::ALL.iter().map(|host| host.name()).find(|host| path.contains(host)).unwrap();
        user.write(path, text);
        let before = settings(&user);

        user.succeeds(&["install", host]);
        user.succeeds(&["install", host, "--mcp"]);
        let installed = settings(&user);
        assert_has(&user.succeeds(&["install", host, "--mcp"]), "already installed");
        assert_eq!(settings(&user), installed);
        user.succeeds(&["doctor"]);
        let written = user.read(path);
        assert_eq!(written.starts_with('\u{feff}'), text.starts_with('\u{feff}'));
        assert!(!text.contains('\r') || !written.replace("\r\n", "").contains('\n'), "{written:?}");
        assert!(
            ["Mine.", "dark", "last"].iter().all(|it| written.contains(it) == text.contains(it))
        );

        user.succeeds(&["uninstall", host]);
        assert_eq!(settings(&user), before);
        assert_has(&user.succeeds(&["uninstall", host]), "already uninstalled");
    }
}

#[test]
fn nothing_is_left_of_an_installation_in_a_fresh_home() {
    let user = user();
    user.succeeds(&["install", "claude", "codex", "gemini", "--mcp"]);
    user.succeeds(&["uninstall"]);
    for path in [".claude", ".claude.json", ".codex", ".gemini"] {
        assert!(!user.home(path).exists(), "{path}");
    }
}

#[test]
fn what_the_user_changed_since_is_kept() {
    let user = user().of("claude");
    let mut edited = json(&user, CLAUDE);
    let theirs = json!({"type": "command", "command": "handrail-notify hook claude"});
    edited["model"] = "opus".into();
    edited["hooks"]["Stop"][0]["hooks"].as_array_mut().unwrap().push(theirs.clone());
    user.write(CLAUDE, &format!("{edited:#}"));

    user.succeeds(&["uninstall", "claude"]);
    assert_eq!(
        json(&user, CLAUDE),
        json!({"hooks": {"Stop": [{"hooks": [theirs]}]}, "model": "opus"})
    );
}

#[test]
fn a_new_copy_takes_the_place_of_the_old_one() {
    let mut user = user_with_awkward_path();
    user.succeeds(&["install", "claude", "codex", "gemini", "--mcp"]);
    user.binary = HANDRAIL.into();
    user.succeeds(&["install", "--mcp"]);
    let moved = without_markers(settings(&user));

    user.succeeds(&["uninstall"]);
    user.succeeds(&["install", "claude", "codex", "gemini", "--mcp"]);
    assert_eq!(without_markers(settings(&user)), moved);
}

/// Each new installation draws other markers for its shell scripts.
fn without_markers(mut files: Vec<(String, String)>) -> Vec<(String, String)> {
    for (_, text) in &mut files {
        if let Some(marker) = text.split("\"marker\":").nth(1).and_then(|it| it.split('}').next()) {
            *text = text.replace(marker, "");
        }
    }
    files
}

#[test]
fn settings_that_the_host_could_not_read_are_left_alone() {
    let files: [(&str, &[u8], &str); 9] = [
        (CLAUDE, b"{\n  // mine\n}", "line 2"),
        (CLAUDE, b"{\"a\": 1,}", "comma"),
        (CLAUDE, b"[]", "not a JSON object"),
        (CLAUDE, b"{\"hooks\": []}", "`hooks` is not an object"),
        (CLAUDE, b"\xff\xfe{\0}\0", "UTF-8"),
        (GEMINI, b"{\"hooks\": {\"BeforeTool\": {}}}", "`BeforeTool` is not a list"),
        (CODEX_HOOKS, b"{\"version\": 1}", "its key \"version\""),
        (CODEX_HOOKS, b"\xef\xbb\xbf{}", "byte order mark"),
        (CODEX_CONFIG, b"model = ", "line 1"),
    ];
    for (path, bytes, cause) in files {
        let user = user();
        let file = user.sandbox.write(user.home(path), bytes);
        let failure = user.handrail(&["install"]);
        assert_eq!(failure.code, Some(2), "{path}: {failure:?}");
        assert_has(&user.sandbox.shorten_home(&failure.stderr), path);
        assert_has(&failure.stderr, cause);
        assert_eq!(fs::read(&file).unwrap(), bytes);
        assert_eq!(fs::read_dir(file.parent().unwrap()).unwrap().count(), 1);
    }
}

#[cfg(unix)]
#[test]
fn a_link_stays_a_link_and_its_file_keeps_its_mode() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let user = user();
    let real = user.sandbox.write(user.home("dotfiles/claude.json"), "{}\n");
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    fs::create_dir(user.home(".claude")).unwrap();
    symlink("../dotfiles/claude.json", user.home(CLAUDE)).unwrap();

    for (command, is_hooked) in [("install", true), ("uninstall", false)] {
        user.succeeds(&[command, "claude"]);
        assert!(user.home(CLAUDE).is_symlink());
        assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
        assert_eq!(user.read("dotfiles/claude.json").contains("PreToolUse"), is_hooked);
    }
}

#[test]
fn the_hosts_variables_move_their_settings() {
    let user = user();
    let mut install = user.sandbox.command(HANDRAIL);
    install.args(["install", "claude", "codex", "gemini"]);
    for variable in ["CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"] {
        install.env(variable, user.home("moved"));
    }
    assert_eq!(run(&mut install, "").code, Some(0));
    let mut paths: Vec<_> = user.files("moved").into_iter().map(|(path, _)| path).collect();
    // Windows has no routes to `handrail run`.
    paths.retain(|path| !path.ends_with("/shell/bash") && path != "moved/.gemini/.env");
    assert_eq!(
        paths,
        [
            "moved/.gemini/extensions/handrail/gemini-extension.json",
            "moved/.gemini/extensions/handrail/hooks/hooks.json",
            "moved/.gemini/settings.json",
            "moved/config.toml",
            "moved/hooks.json",
            "moved/settings.json",
            "moved/skills/handrail/.claude-plugin/plugin.json",
            "moved/skills/handrail/hooks/hooks.json",
            "moved/skills/handrail/hooks/mod.js",
            "moved/skills/handrail/hooks/program.js",
        ]
    );
}

#[test]
fn another_server_under_our_name_is_neither_replaced_nor_removed() {
    let user = user();
    let theirs = r#"{"mcpServers": {"handrail": {"command": "node"}}}"#;
    user.write(".claude.json", theirs);
    assert_has(&user.handrail(&["install", "claude", "--mcp"]).stderr, "another MCP server");
    user.succeeds(&["uninstall", "claude"]);
    assert_eq!(settings(&user), [(".claude.json".into(), theirs.into())]);
}

#[test]
fn in_every_host_our_entries_are_taken_out_of_files_that_have_changed_since() {
    for host in Host::ALL.iter().map(|host| host.name()) {
        let user = user();
        user.succeeds(&["install", host, "--mcp"]);
        for (path, text) in settings(&user) {
            user.write(&path, &format!("{text}\n"));
        }
        user.succeeds(&["uninstall", host]);
        for (path, text) in settings(&user) {
            assert!(!text.contains("handrail"), "{path}: {text}");
        }
    }
}
