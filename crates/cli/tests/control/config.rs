//! Reading the config file.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::support::{User, marks, rule};

const JEV_GUARD: &str = r#"{
  "version": 1,
  "builtins": { "local-risk": true, "completion-check": false, "task-frame": true },
  "rules": [
    { "id": "no-vendor", "when": "tool_call", "match": { "tools": ["write", "edit"], "pathPrefix": "vendor" },
      "action": "block", "message": "Leave vendor alone." },
    { "id": "ticket", "enabled": false, "when": "input", "question": "Is it vague?", "threshold": 1, "onError": "warn",
      "action": "confirm", "message": "Name a ticket." },
    { "id": "slow", "when": "tool_execution_update", "match": { "contains": "retry" }, "action": "warn", "message": "Slow." }
  ],
  "recovery": { "enabled": true, "graceMs": 3000, "cooldownMs": 20000, "maxConsecutive": 3 }
}"#;

#[test]
fn a_jev_guard_file_works_unchanged_and_its_idle_parts_are_named_once() {
    for variable in ["HANDRAIL_CONFIG", "JEV_GUARD_CONFIG"] {
        let mut user = User::default();
        user.variables.push((
            variable,
            user.sandbox.write("../jev-guard.json", JEV_GUARD).display().to_string(),
        ));
        let idle = "rule `slow` (moment tool_execution_update), `builtins.task-frame`, `recovery`";
        assert_eq!(
            user.says("hello").notice(),
            format!("Handrail: these settings have no effect: {idle}.")
        );
        assert_eq!(user.says("hello").0, Value::Null);
        let write = |path| user.calls("Write", &json!({ "file_path": path, "content": "" }));
        assert_eq!(marks([write("vendor/a.js"), write("src/a.js"), user.stops("done")]), "x..");
    }
}

#[test]
fn importing_gives_the_same_settings_and_can_be_repeated() {
    let (user, reference) =
        (User::with_config("# Mine.\nversion = 1\n"), User::with_config(JEV_GUARD));
    user.sandbox.write("jev-guard.json", JEV_GUARD);
    for _ in 0..2 {
        user.output(&["config", "import", "jev-guard.json"]);
        assert_eq!(user.output(&["config", "--json"]), reference.output(&["config", "--json"]));
    }
    assert!(user.config().starts_with("# Mine.\n"));
}

#[test]
fn a_byte_order_mark_and_crlf_change_nothing() {
    for text in [JEV_GUARD, "# A comment.\n[budget]\nmaxCalls = 5\n"] {
        let windows = User::with_config(&format!("\u{feff}{}", text.replace('\n', "\r\n")));
        assert_eq!(
            windows.output(&["config", "--json"]),
            User::with_config(text).output(&["config", "--json"])
        );
    }
}

#[test]
fn faults_are_named_with_their_place() {
    let contains = "match.contains = 'a'";
    let files = [
        "version = 2".into(),
        "mode = 'Observe'".into(),
        "[budget]\n  max_calls = 5".into(),
        "[budget]\nmaxCalls = 0".into(),
        "[budget]\nexclude = 'read'".into(),
        "[repeat]\nthreshold = 2.5".into(),
        "[builtins]\nlocal-risks = false".into(),
        "[hanging]\ndisabledRules = ['editors']".into(),
        "[hanging]\nallowPatterns = ['(']".into(),
        "[judge]\nleakThreshold = 90".into(),
        "[ssh]\npassword = hunter2".into(),
        "[ssh]\npty = true\ncomandBlacklist = 'rm'".into(),
        "[ssh]\nport = 22\nhosts._note = 'a'\n[ssh.hosts.a]\nhost = 'h'\nPort = 'ssh'".into(),
        "[ssh.hosts]\na = { host = 'h' }\nb = 'me:hunter2@h'".into(),
        "{\"ssh\": {\"hosts\": {\"a\": {\n\"whitelist\": \"(\",\n\"host\": \"h\"\n}}}}".into(),
        format!("\n{}", rule("a", "input", "hide", contains)),
        rule("a", "tool_result", "hide", "question = 'Is it?'\nonError = 'block'"),
        rule("a", "tool-call", "warn", contains),
        rule("a", "input", "warn", "match.tools = ['bash']"),
        rule("a", "input", "warn", "match = {}"),
        rule("a", "input", "warn", "match.contains = ' '"),
        rule("a", "tool_call", "warn", "match.glob = '{a'"),
        rule("A", "input", "warn", contains),
        rule("local-risk", "input", "warn", contains),
        rule("a", "input", "warn", contains).repeat(2),
        "{\n  \"rule\": []\n}".into(),
        r#"{"mode": "guard", "mode": "observe"}"#.into(),
        r#"{"budget": {"perTool": {"a": 1, "a": 2}}}"#.into(),
        r#"{"mode": "guard",}"#.into(),
    ];
    let user = User::default();
    let fault = |text: String| {
        user.configure(&text);
        user.error(&["config", "check"], "").replace("~/handrail/", "")
    };
    assert_snapshot!(files.map(fault).join("\n"));
}

#[test]
fn while_the_file_is_invalid_calls_are_refused_and_results_withheld() {
    let user = User::with_config("mode = 'observe'\n[budgets]");
    assert_snapshot!(user.bash("ls").text());
    assert!(user.bash_returns("ls", "a").replaced().unwrap().starts_with("Handrail withheld"));
    assert_eq!(marks([user.says("hello"), user.stops("done")]), "..");
    user.configure(&rule("a", "input", "block", "mach.contains = 'a'"));
    assert_eq!(user.says("hello").mark(), 'x');
    user.run(&["config", "replace"], "version = 1");
    assert_eq!(user.bash("ls").mark(), '.');
}

#[test]
fn hosts_and_variables_amend_the_file_but_cannot_move_the_judge() {
    let mut user = User::with_config("[budget]\nmaxCalls = 5\nrenew = 'never'");
    user.variables
        .extend([("JEV_GUARD_MODE", "observe".into()), ("JEV_GUARD_TIMEOUT_MS", "900".into())]);
    user.variables.extend([
        ("JEV_GUARD_SCAN_OUTPUT", "false".into()),
        ("TYPESAFE_BASE_URL", "http://localhost".into()),
    ]);
    let config: Value = user
        .output(&["config", "--json", "--with", r#"{"budget": {"maxCalls": 7}}"#])
        .parse()
        .unwrap();
    let keys = [
        "/mode",
        "/budget/maxCalls",
        "/budget/renew",
        "/judge/timeoutMs",
        "/judge/scanOutput",
        "/judge/url",
    ];
    assert_eq!(
        json!(keys.map(|key| config.pointer(key))),
        json!(["observe", 7, "never", 900, false, null])
    );

    let moved = user
        .error(&["config", "--json", "--with", r#"{"judge": {"url": "http://localhost"}}"#], "");
    assert!(moved.ends_with("only the config file may set `judge.url`"), "{moved}");
    user.variables.push(("JEV_GUARD_LEAK_THRESHOLD", "2".into()));
    assert!(user.bash("ls").text().contains("the variable JEV_GUARD_LEAK_THRESHOLD is invalid"));
}

#[test]
fn every_example_in_the_docs_is_valid() {
    let pages = [
        include_str!("../../../../docs/configuration.md"),
        include_str!("../../../../docs/custom-rules.md"),
        include_str!("../../../../docs/judge.md"),
    ];
    for page in pages {
        assert!(page.contains("```toml\n"));
        for example in page.split("```toml\n").skip(1).filter_map(|rest| rest.split("```").next()) {
            User::with_config(example).output(&["config", "check"]);
        }
    }
}

#[test]
fn unset_brings_back_one_default_and_keeps_the_rest() {
    let user = User::with_config("# Mine\r\n[budget]\r\nmaxCalls = 5\r\nenabled = false\r\n");
    assert_eq!(
        user.output(&["config", "unset", "repeat.threshold"]),
        "`repeat.threshold` is not set."
    );
    user.output(&["config", "unset", "budget.maxCalls"]);
    assert_eq!(user.config(), "# Mine\r\n[budget]\r\nenabled = false\r\n");
    user.output(&["config", "unset", "budget.enabled"]);
    assert_eq!(
        user.output(&["config", "--json"]),
        user.output(&["config", "--json", "--defaults"])
    );
}
