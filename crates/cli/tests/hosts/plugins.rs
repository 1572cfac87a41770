//! `install`, `uninstall` and `doctor` for the hosts that load a plugin, by what they do to files.

use std::fs;

use serde_json::{Value, json};
use test_agents::{User, assert_has};
use test_support::run;

use crate::HANDRAIL;

const WEB_MANIFEST: &str = ".dsh/profiles/web/package.json";
const WEB_PATCH: &str = ".dsh/profiles/web/cordis.patch.yml";

/// For each host: its folder, a settings file that `install --mcp` changes, and a user's text for it.
const SETTINGS: [(&str, &str, &str, &str); 3] = [
    ("dsh", ".dsh", WEB_MANIFEST, "{\r\n\t\"dsh\": {\"profile\": {\"bundles\": [\"a\"]}}\r\n}"),
    ("pi", ".pi", ".pi/agent/mcp.json", "{ \"mcpServers\": { \"mine\": {\"command\": \"x\"} } }\n"),
    (
        "opencode",
        ".config/opencode",
        ".config/opencode/opencode.jsonc",
        "{\n  // Mine\n  \"a\": 1,\n}\n",
    ),
];

fn manifest(bundles: &[&str]) -> String {
    json!({"dsh": {"profile": {"bundles": bundles}}}).to_string()
}

#[test]
fn installing_twice_changes_nothing_and_uninstalling_restores_every_byte() {
    for (host, folder, settings, text) in SETTINGS {
        let user = User::new(HANDRAIL);
        user.write(settings, text);
        let before = user.files(folder);
        assert_has(&user.succeeds(&["install", host, "--mcp", "--dry-run"]), "\"handrail\"");
        assert_eq!(user.files(folder), before);

        user.succeeds(&["install", host, "--mcp"]);
        let installed = user.files(folder);
        assert_has(&user.read(settings), "\"handrail\"");
        user.succeeds(&["install", host]);
        assert_eq!(user.files(folder), installed);
        assert_has(&user.succeeds(&["doctor"]), "answered a probe");

        user.succeeds(&["uninstall", host]);
        assert_eq!(user.files(folder), before);
    }
}

#[test]
fn a_home_without_the_host_is_left_without_its_folder() {
    for (host, folder, ..) in SETTINGS {
        let user = User::new(HANDRAIL).of(host);
        user.succeeds(&["uninstall", host]);
        assert!(!user.home(folder).exists(), "{host}");
    }
}

#[test]
fn later_changes_to_the_settings_outlive_uninstalling() {
    for (host, _, settings, text) in SETTINGS {
        let user = User::new(HANDRAIL);
        user.write(settings, text);
        user.succeeds(&["install", host, "--mcp"]);
        user.write(settings, &user.read(settings).replacen('{', "{\"later\": 1,", 1));
        user.succeeds(&["uninstall", host]);
        let left = user.read(settings);
        assert!(left.contains("\"later\": 1") && !left.contains("handrail"), "{left}");
    }
}

#[test]
fn a_file_that_cannot_be_parsed_is_named_and_nothing_is_written() {
    let cases = SETTINGS.map(|(host, folder, settings, _)| (host, folder, settings));
    for (host, folder, settings) in cases.into_iter().chain([("dsh", ".dsh", WEB_PATCH)]) {
        let user = User::new(HANDRAIL);
        user.write(settings, "{\"cut\": [");
        let before = user.files(folder);
        let refusal = user.handrail(&["install", host, "--mcp"]);
        assert_eq!(refusal.code, Some(2));
        assert_has(&user.sandbox.shorten_home(&refusal.stderr), settings);
        assert_eq!(user.files(folder), before);
    }
}

#[test]
fn the_old_plugins_settings_are_carried_over() {
    let user = User::new(HANDRAIL);
    let old = "\
# My settings
- id: block-hanging-commands
  config:
    mode: ask
    disabledRules: [server, no-such-rule]
    allowPatterns: ['^make \"x\"$', '(unclosed']
- insert:
    - id: my-repeats
      name: dsh-repeat-stop
      config: { threshold: '4', exclude: 7 }
";
    user.write(WEB_MANIFEST, &manifest(&["dsh-block-hanging-commands", "dsh-tool-budget"]));
    user.write(WEB_PATCH, old);
    let output = user.succeeds(&["install", "dsh"]);

    let added = r#"- id: "handrail"
  config:
    hanging:
      mode: "ask"
      disabledRules: ["server"]
      allowPatterns: ["^make \"x\"$"]
    budget:
      freeFirstUse: false
      renew: "never"
    repeat:
      threshold: 4
"#;
    assert_eq!(user.read(WEB_PATCH), format!("{old}{added}"));
    for note in ["no-such-rule", "(unclosed", "exclude = 7", "--profile web remove dsh-tool-budget"]
    {
        assert_has(&output, note);
    }
    user.succeeds(&["install", "dsh"]);
    assert_eq!(user.read(WEB_PATCH), format!("{old}{added}"));
    user.succeeds(&["uninstall", "dsh"]);
    assert_eq!(user.read(WEB_PATCH), old);
}

#[test]
fn doctor_reports_what_would_turn_the_guard_off() {
    let moved = json!({"version": 1, "program": "/moved/handrail"}).to_string();
    for (host, path, text, report) in [
        ("dsh", ".dsh/profiles/new/package.json", &*manifest(&["a"]), "profile new does not load"),
        ("dsh", WEB_PATCH, "- {id: handrail, disabled: true}", "profile web disables"),
        ("dsh", WEB_PATCH, "- {id: handrail, config: {budget: {max: 1}}}", "invalid settings"),
        (
            "pi",
            ".pi/agent/settings.json",
            r#"{"extensions": ["-extensions/handrail/pi/handrail.js"]}"#,
            "pi config",
        ),
        ("pi", ".pi/agent/extensions/handrail/installed.json", &moved, "/moved/handrail"),
        (
            "opencode",
            ".config/opencode/handrail/binary.js",
            "syntax(",
            "binary.js is missing or changed",
        ),
        (
            "opencode",
            ".config/opencode/plugins/handrail.js",
            "",
            "handrail.js is missing or changed",
        ),
    ] {
        let user = User::new(HANDRAIL).of(host);
        user.write(path, text);
        let doctor = user.handrail(&["doctor"]);
        assert_eq!(doctor.code, Some(1), "{doctor:?}");
        assert_has(&doctor.stdout, report);
    }
}

#[test]
fn the_hosts_own_variables_move_their_folders() {
    let user = User::new(HANDRAIL);
    for (host, variable, record) in [
        ("dsh", "DSH_HOME", "profiles/node_modules/handrail"),
        ("pi", "PI_CODING_AGENT_DIR", "extensions/handrail"),
        ("opencode", "XDG_CONFIG_HOME", "opencode/handrail"),
    ] {
        run(
            user.sandbox.command(HANDRAIL).env(variable, user.home(host)).args(["install", host]),
            "",
        );
        let record =
            fs::read(user.home(host).join(record).join("installed.json")).expect("a record");
        let record: Value = serde_json::from_slice(&record).expect("JSON");
        assert_eq!(
            record,
            json!({"version": 1, "program": std::path::absolute(HANDRAIL).unwrap()})
        );
    }
}

#[test]
fn dsh_card_settings_are_laid_over_the_profile_key_by_key() {
    let user = User::new(HANDRAIL);
    let profile = json!({"hanging": {"disabledRules": ["editor"]}});
    let card = json!({"hanging": {"allowPatterns": ["^top$"]}});
    let is_refused = |command: &str, layers: Value| {
        let call = json!({"agent": {"id": "s"}, "name": "bash", "arguments": {"command": command}});
        let event = json!({"event": "tools/pre-execute", "payload": call, "settings": layers});
        let hook = run(user.sandbox.command(HANDRAIL).args(["hook", "dsh"]), event.to_string());
        hook.stdout.parse::<Value>().unwrap()["action"] == "block"
    };
    assert!(is_refused("top", json!([profile, {}])));
    assert!(!is_refused("top", json!([profile, card])));
    assert!(!is_refused("vim", json!([profile, card])));
    assert!(is_refused("vim", json!([profile, {"hanging": {"disabledRules": []}}])));
}
