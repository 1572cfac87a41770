//! The commands that show and change settings.

use std::fs;

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::support::{User, marks};

const COMMENTED: &str = r#"# My settings.
mode = "guard" # for now

[hanging]
disabledRules = [
  "pager", # I like less
  # Servers are fine here.
  "server",
  "tui",
]

# Releases need a look.
[[rules]]
id = "release"
when = "tool_call"
match = { contains = "publish" } # any tool
action = "confirm"
message = "This publishes."
"#;

fn add<'a>(id: &'a str, more: &[&'a str]) -> Vec<&'a str> {
    [&["add", "--id", id, "--action", "block", "--message", "Say \"no\"."], more].concat()
}

#[test]
fn edits_keep_comments() {
    let user = User::with_config(COMMENTED);
    for edit in [
        ["mode", "observe"],
        ["disable", "release"],
        ["enable", "server"],
        ["disable", "editor"],
        ["disable", "budget"],
        ["disable", "completion-check"],
    ] {
        user.output(&edit);
    }
    user.output(&add("force", &["--program", "git", "--arg", "push", "--arg", "--force"]));
    assert_snapshot!(user.config());
}

#[test]
fn edits_apply_to_the_next_call_in_every_form_of_file() {
    for text in [None, Some("rules = []"), Some("{}"), Some("\u{feff}# Windows\r\n")] {
        let user = text.map(User::with_config).unwrap_or_default();
        let after = |arguments: &[&str]| {
            user.output(arguments);
            user.bash("echo plum")
        };
        let replies = [
            after(&add("plum", &["--contains", "plum"])),
            after(&["disable", "plum"]),
            after(&["enable", "plum"]),
            after(&["mode", "observe"]),
        ];
        assert_eq!(marks(replies), "x.x.", "{text:?}");
        assert!(!user.config().contains("null"));
    }
}

#[test]
fn a_bad_edit_changes_nothing() {
    let user = User::with_config(COMMENTED);
    let errors = [
        user.error(&add("release", &["--contains", "a"]), ""),
        user.error(&add("late", &["--contains", "a", "--when", "turn_end"]), ""),
        user.error(&add("regex", &["--regex", "("]), ""),
        user.error(&add("empty", &[]), ""),
        user.error(&["add"], ""),
        user.error(&["disable", "relaese"], ""),
        user.error(&["config", "replace"], "mode = 'off'"),
        user.error(&["config", "replace"], ""),
        user.error(&["config", "import", "missing.json"], ""),
    ];
    assert_snapshot!(errors.join("\n"));
    assert_eq!(user.config(), COMMENTED);
}

#[cfg(unix)]
#[test]
fn a_linked_config_stays_linked() {
    let user = User::default();
    let real = user.sandbox.write("../dotfiles/handrail.toml", "");
    fs::create_dir_all(user.path("")).unwrap();
    std::os::unix::fs::symlink(&real, user.path("config.toml")).unwrap();
    user.output(&["mode", "observe"]);
    assert_eq!(fs::read_to_string(real).unwrap(), "mode = \"observe\"\n");
}

#[cfg(unix)]
#[test]
fn the_editor_works_on_a_draft_that_is_kept_if_it_is_invalid() {
    let mut user = User::with_config("mode = 'gaurd'\n");
    user.variables = vec![("EDITOR", "perl -pi -e s/gaurd/guard/".into())];
    assert_eq!(user.output(&["config", "edit"]), "Saved ~/handrail/config.toml.");
    assert_eq!(fs::read_dir(user.path("")).unwrap().count(), 1);

    user.variables = vec![("EDITOR", "perl -pi -e s/guard/off/".into())];
    let error = user.error(&["config", "edit"], "");
    let draft = user.path(error.split_once("kept in ~/handrail/").unwrap().1);
    assert_eq!(
        [user.config(), fs::read_to_string(draft).unwrap()],
        ["mode = 'guard'\n", "mode = 'off'\n"]
    );
}

#[cfg(unix)]
#[test]
fn the_wizard_adds_a_rule_and_saves_nothing_when_cancelled() {
    let user = User::with_config("");
    assert_eq!(user.in_terminal("add", &[("turn_end", "q")]).code, Some(2));
    assert_eq!(user.config(), "");
    let dialogue = [
        ("turn_end", "j\n"),
        ("Its id", "plum\n"),
        ("a program", "\n"),
        ("Enter a", "plum\n"),
        ("block", "jj\n"),
        ("Its message", "No plums.\n"),
    ];
    assert_eq!(user.in_terminal("add", &dialogue).code, Some(0));
    let config: Value = user.output(&["config", "--json"]).parse().unwrap();
    let rule = json!({ "id": "plum", "enabled": true, "when": "tool_call", "match": { "contains": "plum" }, "action": "block", "message": "No plums." });
    assert_eq!(config["rules"], json!([rule]));
}

#[test]
fn status_rules_and_trace_tell_what_happened() {
    let user = User::with_config(COMMENTED);
    marks(["echo private > a.rs", "echo publish private"].map(|line| user.bash(line)));
    user.bash_returns("env", "DB=postgres://me:Vx81kq0Zr7@localhost/a");
    let without = |label: &str| {
        user.output(&["status"])
            .lines()
            .filter(|line| !line.starts_with(label))
            .collect::<Vec<_>>()
            .join("\n")
    };
    let trace = user.output(&["trace"]);
    let untimed: Vec<_> =
        trace.lines().filter_map(|line| Some(line.split_once("Z  ")?.1)).collect();
    let rules: Value = user.output(&["rules", "--json"]).parse().unwrap();
    assert_snapshot!(
        [
            without("Rules"),
            user.output(&["status", "--short"]),
            untimed.join("\n"),
            rules[0].to_string()
        ]
        .join("\n---\n")
    );
    assert!(user.output(&["trace", "--session", "s2"]).starts_with("Nothing has been found yet."));
    assert!(user.output(&["rules"]).lines().any(|line| line.starts_with("off  pager ")));
}
